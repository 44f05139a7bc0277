import { resolve } from 'node:path'
import { recoverBeforeWriting } from '../run/recovery.ts'
import { importBundle } from '../store/bundle/import.ts'
import { shortId } from '../store/link.ts'
import { readKey, TRUST_OPTION } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { cyan, indent, plural, verdictWord } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '<file>',
  about: [
    'The whole bundle is checked first, so a damaged one changes nothing. Nothing is published.',
    'Imported runs are for reading. With --trust, their judgements and test results also count here.',
  ],
  options: TRUST_OPTION,
  examples: ['import evidence.car', 'import evidence.car --trust ci.key.pub'],
  async run({ flags, positionals: [file = ''], openProject, cwd }) {
    const trust = flags.trust.map((path) => readKey('public', cwd, path))
    const project = await openProject({ writes: true })
    await recoverBeforeWriting(project)
    const imported = await importBundle(project, resolve(cwd, file), { trust })
    const { runs, usedRuns, added, trusted, purged } = imported
    const rows = [...runs, ...usedRuns].map((id) => {
      const { kind = '', key = '', outcome, status = '' } = project.store.state.summaryOf(id) ?? {}
      return [cyan(shortId(id)), kind, key, verdictWord(outcome ?? status), added.includes(id) ? '' : 'already here']
    })
    const lines = [
      `Imported ${plural(added.length, 'run')}`,
      indent(table(rows)),
      trusted.length > 0
        ? 'A trusted key signed them, so verdicts here may rest on them.'
        : 'Their origin was not checked, so no verdict here will rest on them.',
      purged.length > 0 &&
        `The exporter had purged ${plural(purged.length, 'file')}, so not every run replays; see \`tea purge --list\`.`,
    ]
    return { data: imported, text: () => lines.filter(Boolean).join('\n') }
  },
})
