import { shortId } from '../../store/link.ts'
import { readRun } from '../../store/manifest.ts'
import { readRecordedResults } from '../../verify/junit/recorded.ts'
import type { StandingRun } from '../../verify/junit/standing.ts'
import type { Inventory } from '../../verify/tests/inventory.ts'
import { readFacts } from '../../verify/trace/context.ts'
import { identifyTest, newestResults } from '../../verify/trace/result-sets.ts'
import { findUnexplained } from '../../verify/trace/unexplained.ts'
import { hasUnexplained } from '../../verify/trace/verdict.ts'
import type { Contradictions } from './newer-evidence.ts'
import type { Present } from './present.ts'

/** Returns a function that says how the test runs of the present files, oldest first, contradict an earlier verdict. */
export function compareResults(present: Present, testRuns: StandingRun[]): Contradictions {
  const { objects } = present
  const timed = testRuns.map((source) => ({ source, time: readRun(objects, source.run).time }))
  const opened = new Map<string, ReturnType<typeof open>>()
  const open = (count: number, inventory: Inventory) => {
    const sets = testRuns.slice(-count).map((source) => ({ source, results: readRecordedResults(objects, source.run) }))
    return { sets, resultOf: newestResults(sets, inventory) }
  }

  return async (run, request, verdict) => {
    const newerCount = timed.filter(({ time }) => time > run.time).length
    const isStanding = (id: string) => testRuns.some((each) => each.run === id && !each.isRerun)
    const hasLapsed =
      hasUnexplained(verdict) &&
      (newerCount > 0 ||
        readFacts({ objects, context: run.context }).results.some(
          (each) => 'run' in each && !each.isRerun && !isStanding(each.run),
        ))
    const lapsed = hasLapsed ? ['the test run that held its gate back is no longer the newest of these files'] : []
    if (newerCount === 0) return lapsed

    const { inventory } = await present.linksFor(request)
    const key = JSON.stringify([newerCount, request.testDirs])
    const { sets, resultOf } = opened.get(key) ?? open(newerCount, inventory)
    opened.set(key, { sets, resultOf })
    const changed = verdict.criteria
      .flatMap(({ tests }) => tests)
      .flatMap((test) => {
        const { file, title, state, result, counts } = test
        const found = resultOf(identifyTest(inventory, test))
        if (!found || found.status === result?.status) return []
        const wasAwaited = result !== null || state === 'conditional' || state === 'excluded'
        const matters = found.status === 'passed' ? wasAwaited : counts
        return matters ? [`test ${found.status} in run ${shortId(found.run ?? '')}: ${file}, ${title}`] : []
      })
    const failures =
      verdict.gate && verdict.gate.status !== 'FAIL' ? findUnexplained(objects, sets, inventory, verdict.criteria) : []
    return [...changed, ...failures.map(({ message }) => message), ...lapsed]
  }
}
