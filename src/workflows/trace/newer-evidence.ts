import { type Hash, shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { isRevoked } from '../../store/publication.ts'
import { findEntry } from '../../store/tree.ts'
import {
  isSameLevels,
  type JudgingRun,
  judgementKey,
  mayLendJudgements,
  readJudgingRun,
} from '../../verify/trace/judgements.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import { hasUnexplained, type TraceVerdict } from '../../verify/trace/verdict.ts'
import { findTestRuns } from '../test-run-results.ts'
import { unlessPurged } from '../unless-purged.ts'
import type { Present } from './present.ts'

export type Contradictions = (run: Run, request: TraceRequest, verdict: TraceVerdict) => Promise<string[]>

/** Returns a function that says which test results and judgements, recorded since one of `runs`, contradict it. */
export function findNewerEvidence(project: Project, present: Present, runs: Run[]): Contradictions {
  const testRuns = findTestRuns(project, present.objects, present.tree, { declared: present.declared })
  const judgingRuns = judgingRunsSince(project, runs.map(({ time }) => time).sort()[0] ?? '')
  let compare: Promise<Contradictions> | undefined

  const byResults: Contradictions = async (run, request, verdict) => {
    if (testRuns.length === 0 && !hasUnexplained(verdict)) return []
    compare ??= import('./newer-results.ts').then(({ compareResults }) => compareResults(present, testRuns))
    return (await compare)(run, request, verdict)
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
  const read = (id: Hash) => unlessPurged(() => readJudgingRun(state.objects, id))
  const runs = []
  for (const summary of state.history()) {
    if (summary.time <= since) break
    const found = mayLendJudgements(summary) && !isRevoked(project, summary.run.hash) && read(summary.run.hash)
    if (found) runs.push({ ...found, time: summary.time })
  }
  return runs
}
