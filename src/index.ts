export type { Diagnostic, Envelope } from './envelope.ts'
export { type ErrorKind, TeaError } from './errors.ts'
export * from './run/library.ts'
export { type Recovery, recover } from './run/recovery.ts'
export type { Replay } from './run/replay.ts'
export { type Hash, Link } from './store/link.ts'
export { type Run, type RunKind, type RunSummary, readRun } from './store/manifest.ts'
export type { ObjectReader, ObjectState } from './store/objects.ts'
export { type Published, publish, publishedRuns, rollback } from './store/publication.ts'
export { restoreTree } from './store/restore.ts'
export { resolveRev } from './store/revs.ts'
export { findRunFile } from './store/run-files.ts'
export type { Store } from './store/store.ts'
export { listTags, setTag } from './store/tags.ts'
export { type Entry, readTree, walkTree } from './store/tree.ts'
export { diffTrees } from './store/tree-diff.ts'
export { undo } from './store/undo.ts'
export * from './store/upkeep/library.ts'
export * from './verify/criteria/library.ts'
export * from './verify/runner-output/library.ts'
export { readCriteria } from './workflows/criteria.ts'
export { type Check, type DoctorOptions, doctor } from './workflows/doctor.ts'
export * from './workflows/framework/library.ts'
export { replay } from './workflows/replay.ts'
export * from './workflows/sharing-library.ts'
export { snapshot } from './workflows/snapshot.ts'
export * from './workflows/tavo/library.ts'
export { runTests, type TestRun, type TestRunOptions } from './workflows/test-run.ts'
export * from './workflows/trace/library.ts'

import { openProject as open, type Project, type ProjectOptions } from './store/project.ts'

export type { Project, ProjectOptions }

/** Opens a project and its store, by default those of the current folder. Call `project.store.close()` when done. */
export function openProject(options: Partial<ProjectOptions> = {}): Promise<Project> {
  return open({ cwd: process.cwd(), env: process.env, writes: true, ...options })
}
