import { formatJson } from '../../parse.ts'
import type { Survey } from './survey.ts'
import type { TraceVerdict } from './verdict.ts'

/** A mapping file for a person to finish: each open or merely labelled criterion, with the tests that look related. */
export function draftMapping(
  { criteria, inventory }: Pick<Survey, 'criteria' | 'inventory'>,
  verdict: TraceVerdict,
): string {
  const localIds = new Map(criteria.map(({ id, localId }) => [id, localId]))
  const entries = verdict.criteria
    .filter(({ basis, coverage }) => basis !== 'mapped' && (basis !== 'judged' || coverage !== 'FULL'))
    .map(({ id, source, story, text, tests, suggestions }) => {
      const related = [...tests.filter(({ counts }) => counts), ...suggestions].flatMap(({ file, title, line }) =>
        title === null ? [] : [{ file, title, line }],
      )
      const offered = [...new Map(related.map((test) => [`${test.file}:${test.line}`, test])).values()]
      const isRepeated = (file: string, title: string) =>
        (inventory.files.get(file)?.tests.filter((test) => test.title === title).length ?? 0) > 1
      return {
        id: localIds.get(id) ?? id,
        ...(source && { document: source.file }),
        ...(story && { story }),
        text,
        confirmed: false,
        coverage: offered.length > 0 ? 'FULL' : 'NONE',
        rationale: '',
        // A line goes out of date with the next edit, so it is given only where the title is not enough.
        tests: offered.map(({ file, title, line }) => ({ file, title, ...(isRepeated(file, title) && { line }) })),
      }
    })
  return formatJson({ schemaVersion: 1, criteria: entries })
}
