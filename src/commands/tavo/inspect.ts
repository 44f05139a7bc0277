import { verifyCommand } from '../../verify/change/verify-command.ts'
import { finding } from '../../verify/tavo/diagnostic.ts'
import { type App, withApp } from '../../workflows/tavo/app.ts'
import { ENTITY_KINDS, findEntity } from '../../workflows/tavo/inspect.ts'
import type { Outcome } from '../outcome.ts'
import { safeJson } from '../text.ts'
import { tavoCommand, usageError } from './tavo-command.ts'

export default tavoCommand({
  usage: '[kind] [target]',
  about: [
    'The kind is route, component, store, file or api. `file` works in any project.',
    "`tavo inspect plugins` has the project's own @tavojs/core check its plugins.",
  ],
  options: {},
  examples: [
    'tavo inspect route /blog/:id --json',
    'tavo inspect file README.md --json',
    'tavo inspect plugins --json',
  ],
  commandOf: ({ positionals }) => (positionals[0] === 'plugins' ? 'inspect-plugins' : undefined),
  run(call) {
    const [kind, target] = call.positionals
    if (kind !== 'plugins') return withApp(call, 'paths', (app) => inspect(app, kind, target))
    if (target !== undefined)
      throw usageError('`inspect plugins` takes no target.', 'Run `tavo inspect plugins --json`.')
    return withApp(call, 'plugins', async (app) => {
      const { data, diagnostics } = await (await import('../../workflows/tavo/plugins.ts')).pluginPreflight(app)
      return { data, diagnostics, text: () => safeJson(data, 2) }
    })
  },
})

async function inspect(app: App, word: string | undefined, target: string | undefined): Promise<Outcome> {
  const kind = ENTITY_KINDS.find((each) => each === word || (each !== 'api' && `${each}s` === word))
  const entity = kind && target ? await findEntity(app, kind, target) : undefined
  const data = { kind: word ?? null, target: target ?? null, entity: entity ?? null }
  if (entity) {
    const nextActions = entity.file
      ? [{ command: verifyCommand([entity.file]), reason: 'Verify it after a change.' }]
      : []
    return { data, nextActions, fingerprint: entity, text: () => safeJson(entity, 2) }
  }
  const kinds = `Give one of ${ENTITY_KINDS.join(', ')}, and then its name.`
  const listing = '`tavo inventory` lists what there is. A route is named by its path, such as /blog/:id.'
  const failure =
    !word || !target
      ? finding('inspect-target-required', 'A kind and a target are needed.', { suggestedFix: kinds })
      : finding('inspect-target-not-found', `There is no ${word} ${target}.`, { suggestedFix: kind ? listing : kinds })
  return { data, diagnostics: [failure], text: () => '' }
}
