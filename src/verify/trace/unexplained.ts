import { shortId } from '../../store/link.ts'
import { readRun } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { nameOf } from '../junit/changes.ts'
import { fitOfFile } from '../junit/fit.ts'
import type { TestIdentity } from '../junit/names.ts'
import { readTestRunVerdict } from '../junit/recorded.ts'
import type { TestResult } from '../junit/result.ts'
import { strayIn } from '../junit/stray.ts'
import type { Inventory } from '../tests/inventory.ts'
import { identifyTest, newestResults, type ResultSet } from './result-sets.ts'
import type { Gate, TracedCriterion } from './verdict.ts'
import { UNEXPLAINED_FAILURE } from './vocabulary.ts'
import { clip } from './wording.ts'

const MAX_NAME_LENGTH = 120

/**
 * The failures among `sets`, oldest first, that no known test accounts for. Any test that the criteria rest on may be at
 * fault, so each stands until its command is run again, or all those tests are.
 */
export function findUnexplained(
  objects: ObjectReader,
  sets: ResultSet[],
  inventory: Inventory,
  criteria: TracedCriterion[],
): Gate['reasons'] {
  let cited: { test: TestIdentity; counts: boolean }[] | undefined
  return sets.flatMap(({ source, results }, index) => {
    const isRun = 'run' in source
    if (isRun && source.isRerun) return []
    const unexplained = isRun ? readTestRunVerdict(objects, readRun(objects, source.run)).unexplained : undefined
    if (!unexplained && !results.some(({ status }) => status === 'failed')) return []
    cited ??= criteria.flatMap(({ tests }) =>
      tests.map((each) => ({ test: identifyTest(inventory, each), counts: each.counts })),
    )

    // A report alone does not say how its command ended, and may be a copy of the very report of this run.
    const later = sets.slice(index + 1).filter((each) => !unexplained || 'run' in each.source)
    const stray = unexplained
      ? undefined
      : findStray(
          results,
          later,
          inventory,
          cited.map(({ test }) => test),
        )
    if (!unexplained && !stray) return []
    const resultOf = newestResults(later, inventory)
    const counted = cited.filter(({ counts }) => counts)
    if (counted.length > 0 && counted.every(({ test }) => resultOf(test)?.status === 'passed')) return []

    const name = isRun ? `Test run ${shortId(source.run)}` : source.file
    const message = stray
      ? `${name} has a failure that fits no known test: ${JSON.stringify(clip(nameOf(stray), MAX_NAME_LENGTH))}. Fix it, and record the tests again.`
      : `${name} failed on these files, and no test's result accounts for it. ${unexplained?.reason} Run the same command again with tea run, or record every test with tea run --junit.`
    return [{ code: UNEXPLAINED_FAILURE, message }]
  })
}

function findStray(
  results: TestResult[],
  later: ResultSet[],
  inventory: Inventory,
  cited: TestIdentity[],
): TestResult | undefined {
  const replaced = new Set(later.flatMap((set) => set.results.filter(({ status }) => status !== 'skipped').map(nameOf)))
  const citedFiles = [...new Set(cited.map(({ file }) => file))]
  const testFiles = [
    ...inventory.files.keys(),
    ...[...inventory.outside, ...inventory.unparsed].map(({ file }) => file),
  ]
  const isIn = (paths: string[], { file }: TestResult) =>
    file !== null && paths.some((path) => fitOfFile(file, path) > 0)
  const isStray = strayIn(results, [...new Set([...inventory.tests, ...cited])])
  return results.find(
    (result) =>
      result.status === 'failed' &&
      !replaced.has(nameOf(result)) &&
      isStray(result) &&
      // A failure in a file of other tests is of those tests, whichever of them it is.
      (isIn(citedFiles, result) || !isIn(testFiles, result)),
  )
}
