import { shortId } from '../store/link.ts'
import { describeOverwritten, type Published } from '../store/publication.ts'
import { seriesOf } from '../store/ref-names.ts'
import type { Outcome } from './outcome.ts'
import { cyan, indent, oneLine, verdictWord, yellow } from './text.ts'

export function publicationOutcome({ run, replaced, files, overwritten }: Published): Outcome {
  const instead = replaced && replaced !== run.id ? `, in place of ${shortId(replaced)}` : ''
  const head = `${seriesOf(run)} now shows ${verdictWord(run.outcome ?? run.status)} from run ${cyan(shortId(run.id))}${instead}`
  const diagnostics = overwritten.map((file) => ({
    code: 'REPORT_OVERWRITTEN',
    level: 'warning' as const,
    file,
    message: describeOverwritten(file),
  }))
  return {
    data: { run: run.id, key: run.key, outcome: run.outcome, replaced, files, overwritten },
    diagnostics,
    text: () =>
      [
        head,
        ...files.map((path) => indent(oneLine(path))),
        ...diagnostics.map(({ message }) => yellow(oneLine(message))),
      ].join('\n'),
  }
}
