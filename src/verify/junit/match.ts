import { failsWhole, fitOf } from './fit.ts'
import { canonical, keysOfResult, keysOfTest, rowOf, type TestIdentity, templateOf } from './names.ts'
import { isFromNode, type TestResult, type TestStatus } from './result.ts'

export interface Execution {
  status: TestStatus
  /** The index of the set that decided it. */
  set: number
}

const WORST_FIRST: TestStatus[] = ['failed', 'passed', 'skipped']

/**
 * Finds how a test fared in `sets` of results, oldest first. A later result replaces an earlier one, row by row, but
 * a skip replaces nothing. A result belongs to whichever of `allTests` it fits best. Where it fits several alike, a
 * failure counts against them all, and a pass counts only if there is one for each.
 */
export function resultMatcher(
  sets: readonly (readonly TestResult[])[],
  allTests: readonly TestIdentity[] = [],
): (test: TestIdentity) => Execution | undefined {
  if (sets.length === 0) return () => undefined
  const testsByKey = indexBy(allTests, keysOfTest)
  const indexed = sets.map((set) => {
    const results = [...set, ...set.flatMap(failedParents)]
    return { results, byKey: indexBy(results, keysOfResult), failures: set.filter(({ status }) => status === 'failed') }
  })
  const bestFits = new Map<TestResult, { fit: number; count: number }>()
  const bestFitOf = (result: TestResult) => {
    const known = bestFits.get(result)
    if (known) return known
    const fits = lookUp(testsByKey, keysOfResult(result)).map((test) => fitOf(result, test))
    const fit = fits.reduce((best, each) => Math.max(best, each), 0)
    const best = { fit, count: fits.filter((each) => each === fit).length }
    bestFits.set(result, best)
    return best
  }

  return (test) => {
    const rows = new Map<string, Execution>()
    const isRow = templateOf(test.title)
    indexed.forEach(({ results, byKey, failures }, set) => {
      const named = lookUp(byKey, keysOfTest(test)).filter(
        (result) => fitOf(result, test) >= (bestFitOf(result).fit || 1),
      )
      const fromTemplate = (result: TestResult) =>
        isRow?.(canonical(result.name)) && bestFitOf(result).fit === 0 && fitOf(result, test) > 0
      const own = isRow ? [...named, ...results.filter(fromTemplate)] : named
      for (const [row, group] of indexBy(own, (result) => [rowOf(result, test)])) {
        const status = statusOf(group, (result) =>
          bestFitOf(result).fit === fitOf(result, test) ? bestFitOf(result).count : 1,
        )
        if (status === undefined || (status === 'skipped' && rows.size > 0)) continue
        if (status !== 'skipped') rows.delete(WHOLE_FILE)
        rows.set(row, { status, set })
      }
      if (failures.some((result) => failsWhole(result, test))) rows.set(WHOLE_FILE, { status: 'failed', set })
    })
    const executions = [...rows.values()].sort((a, b) => b.set - a.set)
    return WORST_FIRST.map((status) => executions.find((each) => each.status === status)).find(Boolean)
  }
}

const WHOLE_FILE = '\0'

function statusOf(results: TestResult[], claimants: (result: TestResult) => number): TestStatus | undefined {
  if (results.some(({ status }) => status === 'failed')) return 'failed'
  const passed = results.filter(({ status }) => status === 'passed')
  const isEnough = (some: TestResult[]) => some.every((result) => some.length >= claimants(result))
  if (passed.length > 0) return isEnough(passed) ? 'passed' : undefined
  return isEnough(results) ? 'skipped' : undefined
}

/** Node reports a test that has subtests as a suite, so it has no result of its own, but it fails with them. */
function failedParents(result: TestResult): TestResult[] {
  if (result.status !== 'failed' || !isFromNode(result)) return []
  return result.suites.map((name, depth) => ({ ...result, name, suites: result.suites.slice(0, depth) }))
}

function indexBy<T>(items: readonly T[], keysOf: (item: T) => string[]): Map<string, T[]> {
  const index = new Map<string, T[]>()
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = index.get(key)
      if (group) group.push(item)
      else index.set(key, [item])
    }
  }
  return index
}

function lookUp<T>(index: Map<string, T[]>, keys: string[]): T[] {
  return [...new Set(keys.flatMap((key) => index.get(key) ?? []))]
}
