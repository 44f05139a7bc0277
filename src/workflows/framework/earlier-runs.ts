import type { OpenRun } from '../../run/lifecycle.ts'
import { type FileChange, isInState } from '../../store/file-state.ts'
import { type Link, shortId } from '../../store/link.ts'
import { type Run, readRun } from '../../store/manifest.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { storedRef } from '../../store/ref-names.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { undoSteps } from '../../store/undo.ts'
import type { Case } from '../../verify/framework/case.ts'
import { type Compared, isApplicationCode, projectChanges, strayChanges } from '../../verify/framework/check-changes.ts'
import { readCase } from '../../verify/framework/judge.ts'
import { readSetupRequest } from '../../verify/framework/request.ts'
import { folderOf, isForeignPath } from '../../verify/tests/test-paths.ts'
import { ifReadable } from './paths.ts'

/** A run of the set-up that is being resumed, and the files that are still as it left them. */
export interface EarlierRun {
  input: Link
  standing: Set<string>
  /** Undefined if it ended before it could look at the project again. */
  seen: Omit<Case, 'journal'> | undefined
}

/** The runs that worked on this journal before, newest first. That includes those that failed or were killed. */
export function earlierRuns(open: OpenRun, after: Link, runId: string | null): EarlierRun[] {
  const { project, transaction } = open
  const { objects } = transaction
  const found: EarlierRun[] = []
  for (const { kind, workspace, run: link } of project.store.state.history()) {
    if (kind !== 'framework' || workspace !== project.scopes.workspace) continue
    const run = ifReadable(() => readRun(objects, link.hash))
    const request = run && ifReadable(() => readSetupRequest(objects, run.request))
    const changed = run && ifReadable(() => changedBy(open, run, after))
    if (!run || !request || !changed) continue
    // A new set-up that ended before it wrote any record is no part of the one that was there.
    if (!request.resume && ![...changed.keys()].some((path) => isWithin(path, folderOf(request.journal)))) continue
    const seen = ifReadable(() => readCase({ ...run, objects }))
    if ((seen?.facts.journal?.runId ?? runId) !== runId) break
    found.push({ input: run.input, seen, standing: new Set([...changed.keys()].filter((path) => changed.get(path))) })
    if (!request.resume) break
  }
  return found
}

/** A Resume must not launder what an earlier run of the same set-up had no right to change. */
export function inheritedChanges(seen: Compared, earlier: EarlierRun[]): string[] {
  const facts = { ...seen.facts, changedCredentials: [], inherited: [] }
  const paths = earlier.flatMap(({ input, standing }) => {
    const since = { ...seen, input, facts }
    const changes = projectChanges(since).filter(({ path }) => standing.has(path))
    return strayChanges(since, changes).map(({ path }) => path)
  })
  return [...new Set(paths)].sort()
}

/** Each file that a run changed, and whether it still is as the run left it. */
function changedBy({ project, transaction: { objects } }: OpenRun, run: Run, now: Link): Map<string, boolean> {
  // The undo step is all that a killed run has. Of any other, it adds the code that the test commands rewrote.
  const inStep = (ifReadable(() => filesOfStep(project, run)) ?? []).filter(
    ({ path }) => !run.after || (isApplicationCode(path) && !isForeignPath(path)),
  )
  const changed = new Map(inStep.map(({ path, after }) => [path, isInState(project, path, after, 'bytes')]))
  if (!run.after) return changed
  const since = new Set(Array.from(diffTrees(objects, run.after, now), ({ path }) => path))
  for (const { path } of diffTrees(objects, run.input, run.after))
    changed.set(path, changed.get(path) || !since.has(path))
  return changed
}

function filesOfStep({ store, scopes }: Project, run: Run): FileChange[] {
  for (const { subject, files } of undoSteps(store.objects, store.state.refs.get(storedRef(scopes, 'undo')))) {
    if (subject.endsWith(` ${shortId(run.id)}`)) return files
  }
  return []
}
