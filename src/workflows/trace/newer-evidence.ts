import { type Hash, shortId } from '../../store/link.ts'
import { type Run, readRun } from '../../store/manifest.ts'
import { ObjectError } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { isRevoked } from '../../store/publication.ts'
import { findEntry } from '../../store/tree.ts'
import type { resultMatcher } from '../../verify/junit/match.ts'
import { readRecordedResults } from '../../verify/junit/recorded.ts'
import {
  isSameLevels,
  type JudgingRun,
  judgementKey,
  mayLendJudgements,
  readJudgingRun,
} from '../../verify/trace/judgements.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import type { TraceVerdict } from '../../verify/trace/verdict.ts'
import { findTestRuns } from '../test-run-results.ts'
import type { Present } from './present.ts'

type Contradictions = (run: Run, request: TraceRequest, verdict: TraceVerdict) => Promise<string[]>

/** Returns a function that says which test results and judgements, recorded since one of `runs`, contradict it. */
export function findNewerEvidence(project: Project, present: Present, runs: Run[]): Contradictions {
  const testRuns = findTestRuns(project, present.objects, present.tree, { declared: present.declared }).map((id) =>
    readRun(present.objects, id),
  )
  const judgingRuns = judgingRunsSince(project, runs.map(({ time }) => time).sort()[0] ?? '')
  const matchers = new Map<string, ReturnType<typeof resultMatcher>>()

  const byResults: Contradictions = async (run, request, { criteria }) => {
    const newer = testRuns.filter(({ time }) => time > run.time)
    if (newer.length === 0) return []
    const { inventory } = await present.linksFor(request)
    const { resultMatcher } = await import('../../verify/junit/match.ts')
    const key = JSON.stringify([newer.length, request.testDirs])
    const find =
      matchers.get(key) ??
      resultMatcher(
        newer.map(({ id }) => readRecordedResults(present.objects, id)),
        inventory.tests,
      )
    matchers.set(key, find)
    return criteria
      .flatMap(({ tests }) => tests)
      .flatMap(({ file, line, title, state, result, counts }) => {
        const test = inventory.files.get(file)?.tests.find((each) => each.line === line && each.title === title)
        const found = find(test ?? { file, title, suites: [] })
        if (!found || found.status === result?.status) return []
        const wasAwaited = result !== null || state === 'conditional' || state === 'excluded'
        const matters = found.status === 'passed' ? wasAwaited : counts
        return matters ? [`test ${found.status} in run ${shortId(newer[found.set]?.id ?? '')}: ${file}, ${title}`] : []
      })
  }

  const byJudgements = (run: Run, request: TraceRequest, { criteria }: TraceVerdict) => {
    const newer = judgingRuns.filter((each) => each.time > run.time && isSameLevels(request, each))
    return criteria.flatMap(({ id, basis, coverage, execution, judgedBy, source, story, hash }) => {
      if (judgedBy?.run && isRevoked(project, judgedBy.run)) return [`the judgement of ${id} was revoked`]
      if (newer.length === 0 || !source || basis === 'mapped' || basis === 'live' || execution === 'failed') return []
      const key = judgementKey({ path: source.file, story, hash })
      const holds = ({ byKey }: JudgingRun) =>
        byKey
          .get(key)
          ?.files.every(([path, fileHash]) => findEntry(present.objects, present.tree, path)?.link?.hash === fileHash)
      const newest = newer.find(holds)
      const kept = newest?.byKey.get(key)
      const differs = kept && (coverage === 'FULL' ? kept.coverage !== 'FULL' : !kept.isGap)
      return newest && differs ? [`${id} was judged ${kept.coverage} in run ${shortId(newest.id)}`] : []
    })
  }
  return async (...given) => [...new Set([...(await byResults(...given)), ...byJudgements(...given)])]
}

/** Newest first. */
function judgingRunsSince(project: Project, since: string): (JudgingRun & { time: string })[] {
  const { state } = project.store
  const read = (id: Hash) => {
    try {
      return readJudgingRun(state.objects, id)
    } catch (error) {
      if (error instanceof ObjectError && error.state === 'purged') return undefined
      throw error
    }
  }
  const runs = []
  for (const summary of state.history()) {
    if (summary.time <= since) break
    const found = mayLendJudgements(summary) && !isRevoked(project, summary.run.hash) && read(summary.run.hash)
    if (found) runs.push({ ...found, time: summary.time })
  }
  return runs
}
