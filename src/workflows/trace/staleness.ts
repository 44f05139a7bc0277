import { declaredOutputs } from '../../store/declared-outputs.ts'
import { readRevision } from '../../store/git.ts'
import type { Hash } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { diffTrees, type FileDifference } from '../../store/tree-diff.ts'
import { readTraceRequest } from '../../verify/trace/request.ts'
import { readTraceVerdict, type TraceVerdict } from '../../verify/trace/verdict.ts'
import { findNewerEvidence } from './newer-evidence.ts'
import { readPresent } from './present.ts'

/** Why each of these verdicts no longer describes the project. Nothing is written. `known` holds any already read. */
export async function findStaleness(
  project: Project,
  runs: Run[],
  known?: Map<Run, TraceVerdict>,
): Promise<string[][]> {
  const { objects } = project.store
  const requests = runs.map((run) =>
    objects.has(run.request.hash) ? readTraceRequest(objects, run.request) : undefined,
  )
  const present = await readPresent(
    project,
    requests.filter((request) => request !== undefined),
  )
  const contradictionsOf = findNewerEvidence(project, present, runs)
  const outputs = new Set(declaredOutputs(project))
  const changesSince = new Map<Hash, FileDifference[]>()
  let revision: Promise<string | null> | undefined

  const reasons: string[][] = []
  for (const [index, run] of runs.entries()) {
    const request = requests[index]
    const verdict = known?.get(run) ?? (run.verdict && objects.has(run.verdict.hash) && readTraceVerdict(objects, run))
    if (!request || !verdict) {
      reasons.push(['its request or verdict is no longer in the store'])
      continue
    }
    const changes =
      changesSince.get(run.input.hash) ??
      [...diffTrees(present.objects, run.input, present.tree)].filter(({ path }) => !outputs.has(path))
    changesSince.set(run.input.hash, changes)
    const own =
      changes.length > 0
        ? await (await import('./changed-files.ts')).describeChanges(present, request, verdict, changes)
        : []
    if (verdict.live?.records.length) {
      revision ??= readRevision(project)
      if ((await revision) !== run.revision) own.push('the revision moved, and live results are tied to one')
    }
    reasons.push([...own, ...(await contradictionsOf(run, request, verdict))])
  }
  return reasons
}
