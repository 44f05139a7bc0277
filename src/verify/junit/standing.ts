import type { Hash } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { nameOf } from './changes.ts'
import { readResults, readTestRunRequest, readTestRunVerdict, type TestRunVerdict } from './recorded.ts'

export interface RecordedRun {
  run: Run
  verdict: TestRunVerdict
  /** The same for runs of the same words in the same folder. */
  command: string
}

export interface StandingRun {
  run: Hash
  /** Set if a later run has taken its place, so that only the results of its tests are left of its failure. */
  isRerun?: true
}

export function readTestRun(objects: ObjectReader, run: Run): RecordedRun {
  const request = objects.isPurged(run.request.hash) ? undefined : readTestRunRequest(objects, run)
  const command = request ? JSON.stringify([request.folder, request.argv]) : run.request.hash
  const verdict = readTestRunVerdict(objects, run)
  return { run, verdict, command }
}

/** Whether a run says how its command fares on the frozen files. One that skipped all, or edited them, does not. */
export function isConclusive({ verdict, changedInputs, unexplained }: TestRunVerdict): boolean {
  if (verdict === 'fail' || unexplained) return true
  return (verdict === 'pass' || verdict === 'unknown') && changedInputs.length === 0
}

/** Of the runs of one tree, oldest first, those that later ones have not replaced whole. */
export function findStandingRuns(objects: ObjectReader, runs: RecordedRun[]): StandingRun[] {
  return runs.flatMap((earlier, index) => {
    const { verdict, testSet, unexplained } = earlier.verdict
    const later = runs.slice(index + 1)
    const hasResults = testSet !== null && !later.some((each) => each.verdict.testSet === testSet)
    if (!hasResults && !unexplained) return []
    const isRerun = (verdict === 'fail' || unexplained) && later.some((each) => repeats(objects, earlier, each))
    if (!isRerun) return [{ run: earlier.run.id }]
    return hasResults ? [{ run: earlier.run.id, isRerun: true as const }] : []
  })
}

function repeats(objects: ObjectReader, earlier: RecordedRun, later: RecordedRun): boolean {
  // A mistyped command can never be made to pass.
  if (earlier.verdict.unexplained?.showsTests === false && later.verdict.verdict === 'pass') return true
  if (later.command !== earlier.command || !isConclusive(later.verdict)) return false
  if (later.verdict.testSet === null) return true
  // The environment may pick other tests for the same words, as it does for each shard.
  const executed = readResults(objects, later.run).filter(({ status }) => status !== 'skipped')
  const names = new Set(executed.map(nameOf))
  return readResults(objects, earlier.run).every((result) => result.status !== 'passed' || names.has(nameOf(result)))
}
