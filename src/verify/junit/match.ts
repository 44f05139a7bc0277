import { indexBy } from '../../maps.ts'
import { failsWhole, fitOf } from './fit.ts'
import { canonical, keysOfResult, keysOfTest, patternOf, rowOf, type TestIdentity, templateOf } from './names.ts'
import { Namesakes, placesOfResult, placesOfTest } from './namesakes.ts'
import { fitOfRow, resultOwners, unmasked } from './owners.ts'
import { isOfParent, type TestResult, type TestStatus } from './result.ts'
import { cutShortIn, parentResults } from './subtests.ts'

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
  const { isNamed, claimOn } = resultOwners(allTests)
  const indexed = sets.map((reported) => {
    const set = reported.flatMap((result) => unmasked(result, allTests))
    const results = [...set.filter((result) => !isOfParent(result)), ...parentResults(set, allTests)]
    const names = results.map(({ name }) => canonical(name))
    // A failure of a whole file or class has no name, or one that no test has.
    const failures = set.filter((result) => result.status === 'failed' && !isNamed(result))
    return {
      results,
      names,
      byKey: new Namesakes(results, keysOfResult, placesOfResult),
      failures,
      isCutShort: cutShortIn(set),
    }
  })

  return (test) => {
    const rows = new Map<string, Execution>()
    const isRow = templateOf(patternOf(test))
    indexed.forEach(({ results, names, byKey, failures, isCutShort }, set) => {
      const fits = new Map([
        ...(isRow ? results.filter((_, at) => isRow(names[at] ?? '')) : []).map(
          (each) => [each, fitOfRow(each, test)] as const,
        ),
        ...byKey.find(keysOfTest(test), () => placesOfTest(test)).map((each) => [each, fitOf(each, test)] as const),
      ])
      const own = [...fits].flatMap(([result, fit]) => (fit > 0 && fit >= claimOn(result).fit ? [result] : []))
      const claimants = (result: TestResult) => (claimOn(result).fit === fits.get(result) ? claimOn(result).count : 1)
      for (const [row, group] of indexBy(own, (result) => [rowOf(result, test)])) {
        const status = statusOf(group, claimants)
        if (status === undefined || (status === 'skipped' && rows.size > 0)) continue
        if (status !== 'skipped') rows.delete(WHOLE_FILE)
        rows.set(row, { status, set })
      }
      if (failures.some((result) => failsWhole(result, test)) || (own.length === 0 && isCutShort(test))) {
        rows.set(WHOLE_FILE, { status: 'failed', set })
      }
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
