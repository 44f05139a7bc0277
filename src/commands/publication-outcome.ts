import { shortId } from '../store/link.ts'
import type { Published } from '../store/publication.ts'
import { seriesOf } from '../store/ref-names.ts'
import type { Outcome } from './outcome.ts'
import { cyan, indent, oneLine, verdictWord } from './text.ts'

export function publicationOutcome({ run, replaced, files }: Published): Outcome {
  const instead = replaced && replaced !== run.id ? `, in place of ${shortId(replaced)}` : ''
  const head = `${seriesOf(run)} now shows ${verdictWord(run.outcome ?? run.status)} from run ${cyan(shortId(run.id))}${instead}`
  return {
    data: { run: run.id, key: run.key, outcome: run.outcome, replaced, files },
    text: () => [head, ...files.map((path) => indent(oneLine(path)))].join('\n'),
  }
}
