import * as v from 'valibot'
import { isSystemError, TeaError } from '../errors.ts'
import { formatJson, parseJson } from '../parse.ts'
import type { Disk } from '../store/disk.ts'
import { readFileIfPresent, replaceFile } from '../store/disk-files.ts'
import type { Hash } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import type { Store } from '../store/store.ts'
import { writeEvidenceFolder } from './evidence-folder.ts'
import { spoolFolder } from './spool.ts'

/** What a run has still to do outside the store. Its paths are of this machine, so it is no part of the run. */
const LooseEndsSchema = v.object({
  movedAside: v.optional(v.array(v.object({ path: v.string(), aside: v.string() }))),
  evidence: v.optional(
    v.object({
      folder: v.string(),
      agent: v.string(),
      model: v.nullable(v.string()),
      timeoutMs: v.number(),
      capabilities: v.array(v.string()),
    }),
  ),
})
type LooseEnds = v.InferOutput<typeof LooseEndsSchema>
export type MovedAside = NonNullable<LooseEnds['movedAside']>

const noteOf = (store: Store, start: Hash) => `${spoolFolder(store, start)}/loose-ends.json`

/** Tells recovery what to do if this process is killed. An attempt must have begun. */
export function noteLooseEnds(store: Store, start: Hash, ends: LooseEnds): void {
  replaceFile(store.host.disk, noteOf(store, start), [Buffer.from(formatJson(ends))], { sync: true })
}

/** Does what a killed run had noted, once it is sealed and before its spool is removed. */
export function tieLooseEnds(project: Project, run: Run): void {
  const { disk } = project.store.host
  const note = noteOf(project.store, run.start.hash)
  try {
    const bytes = readFileIfPresent(disk, note)
    const { movedAside = [], evidence } = bytes ? parseJson(LooseEndsSchema, bytes, note) : {}
    putBack(disk, movedAside)
    if (!evidence || !disk.lstat(evidence.folder)) return
    const { folder, ...header } = evidence
    writeEvidenceFolder(project, folder, run, { ...header, mode: 'live', failureClass: 'interrupted' })
  } catch (error) {
    // The run is safe in the store. A folder that has become unusable must not stop the command that came upon it.
    if (!(error instanceof TeaError || isSystemError(error))) throw error
  }
}

/** Returns each file to its place, unless a newer one has been written there. */
export function putBack(disk: Disk, moved: MovedAside): void {
  for (const { path, aside } of moved.filter(({ aside }) => disk.lstat(aside))) {
    if (disk.lstat(path)) disk.remove(aside)
    else disk.rename(aside, path)
  }
}
