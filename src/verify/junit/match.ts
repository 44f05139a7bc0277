import { indexBy } from '../../maps.ts'
import { MASK } from '../../store/secret-shapes.ts'
import { failsWhole, fitOf } from './fit.ts'
import {
  canonical,
  fixedLengthOf,
  keysOfResult,
  keysOfTest,
  patternOf,
  rowOf,
  type TestIdentity,
  templateOf,
} from './names.ts'
import { isFromNode, isOfParent, type TestResult, type TestStatus } from './result.ts'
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
  const testsByKey = indexBy(allTests, keysOfTest)
  const indexed = sets.map((reported) => {
    const set = reported.flatMap((result) => unmasked(result, allTests))
    const results = [...set.filter((result) => !isOfParent(result)), ...parentResults(set, allTests)]
    const names = results.map(({ name }) => canonical(name))
    // A failure of a whole file or class has no name, or one that no test has.
    const isUnowned = (result: TestResult) => lookUp(testsByKey, keysOfResult(result)).length === 0
    const failures = set.filter((result) => result.status === 'failed' && isUnowned(result))
    return { results, names, byKey: indexBy(results, keysOfResult), failures, isCutShort: cutShortIn(set) }
  })
  const templates = new Map(
    allTests.flatMap((test) => (templateOf(patternOf(test)) ? [[test, templateOf(patternOf(test))]] : [])),
  )
  const claims = new Map<TestResult, Claim>()
  const claimOn = (result: TestResult): Claim => {
    let claim = claims.get(result)
    if (claim) return claim
    claim = bestOf(lookUp(testsByKey, keysOfResult(result)).map((test) => fitOf(result, test)))
    if (claim.fit === 0) {
      const name = canonical(result.name)
      claim = bestOf(Array.from(templates, ([test, isRow]) => (isRow?.(name) ? fitOfRow(result, test) : 0)))
    }
    claims.set(result, claim)
    return claim
  }

  return (test) => {
    const rows = new Map<string, Execution>()
    const isRow = templateOf(patternOf(test))
    indexed.forEach(({ results, names, byKey, failures, isCutShort }, set) => {
      const fits = new Map([
        ...(isRow ? results.filter((_, at) => isRow(names[at] ?? '')) : []).map(
          (each) => [each, fitOfRow(each, test)] as const,
        ),
        ...lookUp(byKey, keysOfTest(test)).map((each) => [each, fitOf(each, test)] as const),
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

/** How well the tests that fit a result best fit it, and how many they are. */
interface Claim {
  fit: number
  count: number
}

function bestOf(fits: number[]): Claim {
  const fit = fits.reduce((best, each) => Math.max(best, each), 0)
  return { fit, count: fits.filter((each) => each === fit).length }
}

/** Below 1, so that a test with the very name comes before any template, and a fuller template before a barer one. */
function fitOfRow(result: TestResult, test: TestIdentity): number {
  const fixedLength = fixedLengthOf(patternOf(test))
  const isAnchored = fixedLength > 0 || result.file !== null || test.suites.length > 0
  const fit = isAnchored && result.name !== '' ? fitOf(result, test) : 0
  return fit === 0 ? 0 : (fit * 1000 + fixedLength) / 1e12
}

function statusOf(results: TestResult[], claimants: (result: TestResult) => number): TestStatus | undefined {
  if (results.some(({ status }) => status === 'failed')) return 'failed'
  const passed = results.filter(({ status }) => status === 'passed')
  const isEnough = (some: TestResult[]) => some.every((result) => some.length >= claimants(result))
  if (passed.length > 0) return isEnough(passed) ? 'passed' : undefined
  return isEnough(results) ? 'skipped' : undefined
}

/** A word of a title or path may also be a secret's value. Masking it must not hide the test's failure. */
function unmasked(result: TestResult, allTests: readonly TestIdentity[]): TestResult[] {
  if (![result.name, result.file, result.classname].some((text) => text?.includes(MASK))) return [result]
  const fits = (masked: string, text: string) => masked === text || templateOf(masked.replaceAll(MASK, '%s'))?.(text)
  const keys = keysOfResult(result)
  const owners = allTests.filter(
    (test) =>
      (!result.file?.includes(MASK) || fits(result.file, canonical(test.file))) &&
      keysOfTest(test).some((own) => keys.some((key) => fits(key, own))),
  )
  if (owners.length > 1 && result.status !== 'failed') return []
  const hidesPlace = [result.file, result.classname].some((text) => text?.includes(MASK))
  return owners.map(({ file, suites, title }) => ({
    ...result,
    ...(result.name.includes(MASK) && { name: isFromNode(result) ? title : [...suites, title].join(' > ') }),
    ...(hidesPlace && { file }),
  }))
}

function lookUp<T>(index: Map<string, T[]>, keys: string[]): T[] {
  return [...new Set(keys.flatMap((key) => index.get(key) ?? []))]
}
