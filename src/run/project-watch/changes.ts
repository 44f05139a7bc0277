import { isFile, isSymlink } from '../../store/disk.ts'
import { bestEffort } from '../../store/disk-files.ts'
import { type FileChange, type FileState, isInState, vaultFolder } from '../../store/file-state.ts'
import type { Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { foldersAbove } from '../../verify/tests/test-paths.ts'
import { type Baseline, stateBefore } from './baseline.ts'
import { statIn } from './seen-files.ts'

/** What `undo` needs to take a set-up back. */
export interface Changes {
  files: FileChange[]
  /** The folders that are new, parents first. */
  folders: string[]
}

/** Compares each of `paths` with the baseline. `capture` stores a file that differs. */
export async function changesAmong(
  project: Project,
  baseline: Baseline,
  paths: string[],
  capture: (path: string, mode: number) => Promise<FileState | null>,
): Promise<Changes> {
  const files: FileChange[] = []
  for (const path of paths.toSorted()) {
    const before = stateBefore(baseline, path)
    if (before === undefined || baseline.files.get(path)?.entry.kind === 'repository') continue
    const stat = statIn(project, path)
    const isThere = stat && (isFile(stat) || isSymlink(stat))
    if (before ? isThere && isInState(project, path, before) : !isThere) continue
    files.push({ path, before, after: isThere ? await capture(path, stat.mode) : null })
  }
  const folders = new Set(files.flatMap(({ path }) => [...foldersAbove(path)]))
  for (const path of baseline.files.keys()) for (const folder of foldersAbove(path)) folders.delete(folder)
  folders.delete('')
  return { files, folders: [...folders].sort() }
}

/** Destroys the copies in the vault that `kept` does not need. */
export function dropCopies({ store }: Project, { vaulted }: Baseline, kept: FileChange[]): void {
  for (const [path, { content }] of vaulted) {
    if (kept.some((each) => each.path === path)) continue
    bestEffort(() => store.host.disk.remove(`${vaultFolder(store)}/${content}`))
  }
}

/** The files of the tree `after` that are now otherwise, given all that differs from the tree `input` now. */
export function alteredSince(objects: ObjectReader, input: Link, after: Link, changes: FileChange[]): string[] {
  const frozen = new Map(Array.from(diffTrees(objects, input, after), (each) => [each.path, each.after]))
  const now = new Map(changes.map((each) => [each.path, each]))
  return [...new Set([...frozen.keys(), ...now.keys()])].sort().filter((path) => {
    const change = now.get(path)
    if (!frozen.has(path)) return Boolean(change?.before)
    const [link, content] = [frozen.get(path)?.link, change?.after?.content]
    // A file that holds a secret was frozen as a masked copy, which cannot be compared.
    return Boolean(link) && typeof content !== 'string' && content?.hash !== link?.hash
  })
}
