import type { Run } from '../../store/manifest.ts'
import type { Row } from '../../verify/trace/compare.ts'
import type { TracedCriterion, TracedTest, TraceVerdict } from '../../verify/trace/verdict.ts'
import { describeBasis, describeExecution, describePriority, statusWord } from '../../verify/trace/wording.ts'
import { badge, pairs } from '../blocks.ts'
import type { Block, Inline, MatrixRow, StoredFile } from '../model.ts'
import type { Reader } from '../reader.ts'

/** Each criterion with its tests, how it is known, and from which run. */
export function matrixOf(reader: Reader, run: Run, { criteria, setApart }: TraceVerdict): Block {
  const files: StoredFile[] = []
  const cited = new Set(criteria.flatMap(({ tests }) => tests.map(({ file }) => file)))
  const positions = new Map<string, number>()
  const fileAt = (path: string) => {
    const position =
      positions.get(path) ?? files.push(cited.has(path) ? reader.input(run, path) : reader.mention(run, path)) - 1
    positions.set(path, position)
    return position
  }
  const documents = new Map<string, StoredFile>()
  const documentAt = (path: string) => {
    const file = documents.get(path) ?? reader.mention(run, path)
    documents.set(path, file)
    return file
  }
  const common = ({ id, text, story, priority }: Row) => ({ id, text, story, priority })
  const origin = (row: Row) => ({
    Priority: describePriority(row),
    Source: row.source ? { file: documentAt(row.source.file), line: row.source.line } : 'Proposed by the agent',
  })
  const counted = criteria.map(
    (criterion): MatrixRow => ({
      ...common(criterion),
      status: badge(statusWord(criterion)),
      group: criterion.coverage === 'FULL' ? 'covered' : 'gap',
      basis: describeBasis({ ...criterion, judgedBy: null }),
      execution: describeExecution(criterion),
      facts: pairs({
        'Known from': knownFrom(criterion),
        Rationale: criterion.rationale,
        'Live records': criterion.live.join(', '),
        'Next step': criterion.nextStep,
        ...origin(criterion),
      }),
      tests: criterion.tests.map((test) => ({
        title: test.title,
        file: fileAt(test.file),
        line: test.line,
        facts: testFacts(test),
        note: test.counts ? test.note : `Not counted: ${test.note ?? test.state}`,
      })),
      suggestions: criterion.suggestions.map(({ file, line, title, reason }) => ({
        title: title ?? 'The whole file',
        file: fileAt(file),
        line,
        facts: [reason],
        note: null,
      })),
    }),
  )
  const apart = setApart.map(
    (row): MatrixRow => ({
      ...common(row),
      status: { badge: row.status, tone: 'plain' },
      group: 'set-apart',
      basis: 'mapping file',
      execution: '',
      facts: pairs({ 'Left out of the counts': row.reason, ...origin(row) }),
      tests: [],
      suggestions: [],
    }),
  )
  return { type: 'matrix', rows: [...counted, ...apart], files }
}

function knownFrom({ basis, judgedBy }: TracedCriterion): Inline {
  if (basis === 'judged' && judgedBy) {
    const { agent, model, run } = judgedBy
    const judge = `Judged by ${agent}${model ? ` (${model})` : ''} in`
    return run ? [`${judge} run`, { run }] : `${judge} this run`
  }
  return {
    declared: 'Declared by a label in a test',
    judged: 'Judged by an agent',
    mapped: 'The mapping file',
    live: 'A live record',
    none: '',
  }[basis]
}

function testFacts({ level, state, checked, result }: TracedTest): Inline[] {
  const source = result?.run ? ['in run', { run: result.run }] : ['in a JUnit file']
  return [
    ...(state === 'active' ? [] : [badge(state)]),
    result ? [badge(result.status), ...source] : 'not executed',
    level === 'other' ? 'level unknown' : level,
    ...(checked === 'text' ? ['checked against the text only'] : []),
  ]
}
