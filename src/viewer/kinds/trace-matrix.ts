import type { Run } from '../../store/manifest.ts'
import type { Row } from '../../verify/trace/compare.ts'
import type { TracedCriterion, TracedTest, TraceVerdict } from '../../verify/trace/verdict.ts'
import { describeBasis, describeExecution, describePriority, statusWord } from '../../verify/trace/wording.ts'
import { badge, pairs } from '../blocks.ts'
import type { Block, Inline, MatrixRow, Standing } from '../model.ts'
import type { Reader } from '../reader.ts'

/** Each criterion with its tests, how it is known, and from which run. */
export function matrixOf(reader: Reader, run: Run, { criteria, setApart }: TraceVerdict): Block {
  const [standings, facts, testFacts, paths] = [
    pool<Standing>(),
    pool<[string, Inline]>(),
    pool<Inline[]>(),
    pool<string>(),
  ]
  const rowOf = (row: Row, standing: Omit<Standing, 'story' | 'priority'>, known: [string, Inline][]) => {
    const { id, text, story, priority, source } = row
    const origin = pairs({ Priority: describePriority(row), Source: !source && 'Proposed by the agent' })
    return {
      id,
      text,
      standing: standings.positionOf({ story, priority, ...standing }),
      facts: [...known, ...origin].map(facts.positionOf),
      ...(source && { file: paths.positionOf(source.file), line: source.line }),
    }
  }
  const counted = criteria.map((criterion): MatrixRow => {
    const standing = {
      status: badge(statusWord(criterion)),
      group: criterion.coverage === 'FULL' ? 'covered' : 'gap',
      basis: describeBasis({ ...criterion, judgedBy: null }),
      execution: describeExecution(criterion),
    } as const
    const known = pairs({
      'Known from': knownFrom(criterion),
      Rationale: criterion.rationale,
      'Live records': criterion.live.join(', '),
      'Next step': criterion.nextStep,
    })
    const tests = criterion.tests.map((test) => {
      const { title, file, line } = test
      const note = test.counts ? test.note : `Not counted: ${test.note ?? test.state}`
      return {
        title,
        file: paths.positionOf(file),
        line,
        facts: testFacts.positionOf(factsOf(test)),
        ...(note && { note }),
      }
    })
    const suggestions = criterion.suggestions.map(({ file, line, title, reason }) => ({
      title: title ?? 'The whole file',
      file: paths.positionOf(file),
      line,
      facts: testFacts.positionOf([reason]),
    }))
    return { ...rowOf(criterion, standing, known), tests, ...(suggestions.length > 0 && { suggestions }) }
  })
  const apart = setApart.map((row): MatrixRow => {
    const status = { badge: row.status, tone: 'plain' } as const
    const standing = { status, group: 'set-apart', basis: 'mapping file', execution: '' } as const
    return { ...rowOf(row, standing, pairs({ 'Left out of the counts': row.reason })), tests: [] }
  })
  const cited = new Set(criteria.flatMap(({ tests }) => tests.map(({ file }) => file)))
  const files = paths.items.map((path) => (cited.has(path) ? reader.input(run, path) : reader.mention(run, path)))
  const shared = { standings: standings.items, facts: facts.items, testFacts: testFacts.items, files }
  return { type: 'matrix', matrix: { rows: [...counted, ...apart], ...shared } }
}

/** A list that holds each value once. */
function pool<T>(): { items: T[]; positionOf(item: T): number } {
  const items: T[] = []
  const positions = new Map<string, number>()
  return {
    items,
    positionOf(item) {
      const key = JSON.stringify(item)
      const position = positions.get(key) ?? items.push(item) - 1
      positions.set(key, position)
      return position
    },
  }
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

function factsOf({ level, state, checked, result }: TracedTest): Inline[] {
  const source = result?.run ? ['in run', { run: result.run }] : ['in a JUnit file']
  return [
    ...(state === 'active' ? [] : [badge(state)]),
    result ? [badge(result.status), ...source] : 'not executed',
    level === 'other' ? 'level unknown' : level,
    ...(checked === 'text' ? ['checked against the text only'] : []),
  ]
}
