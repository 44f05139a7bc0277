import { TASKS } from '../../verify/tavo/api-cards.ts'
import type { Context } from '../../verify/tavo/context.ts'
import { finding } from '../../verify/tavo/diagnostic.ts'
import { agentContext, INSPECT_TEMPLATE } from '../../workflows/tavo/agent-context.ts'
import { withApp } from '../../workflows/tavo/app.ts'
import { fitSummary, MAX_SUMMARY_BYTES } from '../../workflows/tavo/context-budget.ts'
import { parseChoice } from '../arguments.ts'
import { encodeEnvelope } from '../outcome.ts'
import { oneLine, plural } from '../text.ts'
import { tavoCommand } from './tavo-command.ts'

/** Stands in for the duration while the size is measured, with more digits than any real one. */
const LONG_MS = 99_999_999.99

export default tavoCommand({
  about: [`A summary takes at most ${MAX_SUMMARY_BYTES} bytes. If it had to be cut, a warning says how.`],
  options: {
    task: { value: 'task', help: `One of: ${TASKS.join(', ')}` },
    target: { value: 'name', help: 'The route, component, store or file to focus on' },
    detail: { value: 'level', help: 'summary (the default), or full, which adds the whole inventory' },
  },
  examples: ['tavo agent-context --json --task modify-route --target /account'],
  failure: ([problem]) => {
    const { message = '', suggestedFix, file, line } = problem ?? {}
    const invalid = finding('agent-context-invalid', message.slice(0, 1000), { suggestedFix, file, line })
    return { data: null, diagnostics: [invalid] }
  },
  async run(call) {
    const { flags } = call
    const task = flags.task === undefined ? null : parseChoice('--task', flags.task, TASKS)
    const detail = parseChoice('--detail', flags.detail ?? 'summary', ['summary', 'full'])
    const { data, diagnostics, fingerprint } = await withApp(call, task === 'repair' ? 'code' : 'paths', (app) =>
      agentContext(app, { task, target: flags.target ?? null, detail }),
    )
    const nextActions = [{ command: INSPECT_TEMPLATE, reason: 'Get the details and the hash of one thing.' }]
    const isWhole = detail === 'full' || !flags.json
    const fitted = isWhole
      ? { data, diagnostics }
      : fitSummary(data, diagnostics, (summary) => {
          return Buffer.byteLength(encodeEnvelope(call.name, { ...summary, nextActions }, LONG_MS)) < MAX_SUMMARY_BYTES
        })
    return { ...fitted, nextActions, fingerprint, text: () => describe(data) }
  },
})

function describe({ project, focus, api, recipes }: Context): string {
  const { name, routeCount, componentCount, storeCount } = project
  const counts = [plural(routeCount, 'route'), plural(componentCount, 'component'), plural(storeCount, 'store')]
  return [
    `${oneLine(name)}: ${counts.join(', ')}`,
    ...(focus ? [`Focus: ${oneLine(String(focus.file))}, SHA-256 ${focus.sha256}`] : []),
    ...api.map((card) => `${card.id} (${card.import}): ${card.useWhen}`),
    ...recipes.map(({ command }) => command),
    'Pass --json for all of it.',
  ].join('\n')
}
