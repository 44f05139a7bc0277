import type { TestPlace, TracedCriterion, TraceVerdict } from './verdict.ts'

/** A criterion of a verdict, counted or set apart. */
export type Row = TracedCriterion | TraceVerdict['setApart'][number]

export interface CriterionChange {
  id: string
  /** The coverage, or null where the criterion is absent. */
  before: string | null
  after: string | null
  text: string
  isReworded: boolean
  priority: { before: string; after: string } | null
  /** The tests that count for it on one side only. */
  gained: TestPlace[]
  lost: TestPlace[]
}

export function rowsOf(verdict: TraceVerdict): Row[] {
  return [...verdict.criteria, ...verdict.setApart]
}

export function statusOf(row: Row): string {
  return 'coverage' in row ? row.coverage : row.status
}

/** The criteria whose coverage, text, priority or tests differ. One that was only renumbered is the same criterion. */
export function compareCriteria(before: Row[], after: Row[]): CriterionChange[] {
  const earlier = new Map<Row, Row>()
  const unpaired = new Set(before)
  const pairBy = (keyOf: (row: Row) => string) => {
    if (earlier.size === after.length) return
    const waiting = new Map([...unpaired].reverse().map((row) => [keyOf(row), row]))
    for (const row of after) {
      const match = earlier.has(row) ? undefined : waiting.get(keyOf(row))
      if (match && unpaired.delete(match)) earlier.set(row, match)
    }
  }
  pairBy(({ id, hash }) => `${id} ${hash}`)
  pairBy(({ story, hash }) => `${story} ${hash}`)
  pairBy(({ id }) => id)
  return [
    ...after.map((row) => changeOf(earlier.get(row), row, row)),
    ...[...unpaired].map((row) => changeOf(row, undefined, row)),
  ].filter(
    (change) =>
      change.before !== change.after ||
      change.isReworded ||
      change.priority ||
      change.gained.length + change.lost.length > 0,
  )
}

function changeOf(before: Row | undefined, after: Row | undefined, { id, text }: Row): CriterionChange {
  const [from, to] = haveSameTests(before, after) ? [NO_TESTS, NO_TESTS] : [countedTests(before), countedTests(after)]
  const only = (these: typeof from, others: typeof from) =>
    [...these].flatMap(([key, test]) => (others.has(key) ? [] : [test]))
  return {
    id,
    before: before ? statusOf(before) : null,
    after: after ? statusOf(after) : null,
    text,
    isReworded: before !== undefined && after !== undefined && before.hash !== after.hash,
    priority:
      before && after && before.priority !== after.priority ? { before: before.priority, after: after.priority } : null,
    gained: only(to, from),
    lost: only(from, to),
  }
}

const NO_TESTS = new Map<string, TestPlace>()
const testsOf = (row: Row | undefined) => (row && 'tests' in row ? row.tests : [])

function haveSameTests(before: Row | undefined, after: Row | undefined): boolean {
  if (before === after) return true
  const [from, to] = [testsOf(before), testsOf(after)]
  return (
    from.length === to.length &&
    from.every(
      ({ file, title, counts }, at) => file === to[at]?.file && title === to[at].title && counts === to[at].counts,
    )
  )
}

function countedTests(row: Row | undefined): Map<string, TestPlace> {
  const tests = testsOf(row).filter(({ counts }) => counts)
  return new Map(tests.map(({ file, line, title }) => [`${file}\0${title}`, { file, line, title }]))
}
