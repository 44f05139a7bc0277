import { TeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import { resolveRev } from '../store/revs.ts'
import { writeReport } from '../viewer/report.ts'
import { PAGE_MARK } from '../viewer/shell.ts'
import { ALLOW_OPTION, noteOutput, outputPath } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { cyan, formatSize, oneLine, plural, yellow } from './text.ts'

export default storeCommand({
  usage: '[rev] [later]',
  about: [
    'With two REVs it shows them side by side.',
    'It holds the prompts, transcripts, patches and cited tests; a likely credential in any of them stops it.',
  ],
  options: {
    output: { short: 'o', value: 'file', help: 'The HTML file to write' },
    compare: { value: 'rev', help: 'An earlier run to show beside it' },
    ...ALLOW_OPTION,
  },
  examples: ['report latest -o report.html', 'report v1.0 latest -o since-1.0.html'],
  async run({ flags, positionals: [rev = 'latest', later], openProject, cwd, terminal }) {
    if (!flags.output) throw new TeaError('USAGE', 'Say where the page goes.', { hint: 'Pass -o report.html' })
    if (later !== undefined && flags.compare !== undefined)
      throw new TeaError('USAGE', 'A page compares two runs, not three.', { hint: 'Leave out --compare or one REV.' })
    const project = await openProject()
    const earlier = later === undefined ? flags.compare : rev
    const run = await resolveRev(project, later ?? rev)
    const before = earlier === undefined ? undefined : await resolveRev(project, earlier)
    const path = outputPath(project, cwd, flags.output, (head) => head.toString().startsWith(PAGE_MARK))
    const report = await writeReport(project, before ? [before, run] : [run], path, {
      allow: flags.allow,
      onProgress: (count) => terminal.progress(() => `Writing the page: ${plural(count, 'object')}`),
    })
    await noteOutput(project, path)
    const names = report.runs.map((id) => cyan(shortId(id))).join(' and ')
    const failures = report.notReplayed.map(
      (id) => `Run ${shortId(id)} does not replay, and the page says so. See why with: tea replay ${shortId(id)}`,
    )
    const lines = [
      `Wrote ${oneLine(flags.output)} (${formatSize(report.sizeBytes)}, ${plural(report.fileCount, 'stored file')}) for ${names}`,
      ...failures.map(yellow),
    ]
    return {
      data: { ...report, file: path },
      diagnostics: failures.map((message) => ({ code: 'REPLAY_MISMATCH', level: 'warning' as const, message })),
      text: () => lines.join('\n'),
    }
  },
})
