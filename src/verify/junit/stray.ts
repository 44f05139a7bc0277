import { failsWhole } from './fit.ts'
import type { TestIdentity } from './names.ts'
import { resultOwners, unmasked } from './owners.ts'
import { isFromNode, isOfParent, type TestResult } from './result.ts'
import { cutShortIn } from './subtests.ts'

/**
 * Tells the failures of a report that count against none of `allTests`: those of a hook, of a test whose title is
 * computed, or of a compiled copy of a file.
 */
export function strayIn(
  set: readonly TestResult[],
  allTests: readonly TestIdentity[],
): (failure: TestResult) => boolean {
  const { claimOn } = resultOwners(allTests)
  const oneOfEachFile = [...new Map(allTests.map((test) => [test.file, test])).values()]
  const suitesThatRan = new Set(set.flatMap(({ suites }) => suites))
  const isOwned = (failure: TestResult) =>
    isOfParent(failure) ||
    [failure, ...parentsOf(failure)].some((result) => claimOn(result).fit > 0) ||
    oneOfEachFile.some((test) => failsWhole(failure, test)) ||
    (isFromNode(failure) && !suitesThatRan.has(failure.name) && allTests.some(cutShortIn([failure])))
  return (failure) => !unmasked(failure, allTests).some(isOwned)
}

/** The tests that fail with a subtest, which the source need not name. */
function parentsOf(result: TestResult): TestResult[] {
  const { suites, name } = result
  if (isFromNode(result)) return suites.map((name, depth) => ({ ...result, name, suites: suites.slice(0, depth) }))
  return /^Test\w*\//.test(name) ? [{ ...result, name: name.slice(0, name.indexOf('/')) }] : []
}
