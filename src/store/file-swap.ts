import { dirname } from 'node:path'
import * as v from 'valibot'
import { hasCode, TeaError } from '../errors.ts'
import { isSymlink, type Owner } from './disk.ts'
import { createFile, makeFolders, removeIfPresent, STAGED_PREFIX, unless, withFile } from './disk-files.ts'
import { type FileChange, FileChangeSchema, type FileState, isInState, streamContent } from './file-state.ts'
import type { ObjectReader } from './objects.ts'
import type { Project } from './project.ts'
import { assertChangeable } from './project-paths.ts'

/** A file transaction that has begun and not ended. */
export const IntentSchema = v.strictObject({
  type: v.literal('intent'),
  id: v.pipe(v.string(), v.regex(/^[0-9a-f]{16}$/)),
  files: v.array(FileChangeSchema),
  /** The folders it has to make, parents first. */
  folders: v.array(v.string()),
})
export type Intent = v.InferOutput<typeof IntentSchema>

/** A file that was edited after a crash. It stays as it is, and its old version is put at `savedAs`. */
export interface Conflict {
  path: string
  savedAs: string | null
}

/** Puts both versions of each file beside it, so that going back needs no disk space. No file is changed yet. */
export function stageFiles(project: Project, objects: ObjectReader, intent: Intent): void {
  const { disk } = project.store.host
  for (const folder of intent.folders) makeFolders(disk, `${project.root}/${folder}`, { sync: true })
  forEachFile(intent, ({ path, before, after }, index) => {
    assertChangeable(project, path)
    const owner = disk.lstat(`${project.root}/${path}`)
    if (before) stage(project, objects, stagedPath(project, intent, index, 'old'), before, { owner, sync: false })
    if (after) stage(project, objects, stagedPath(project, intent, index, 'new'), after, { owner, sync: true })
  })
  forEachFile(intent, ({ path, before }) => {
    assertChangeable(project, path)
    if (isInState(project, path, before)) return
    throw new TeaError('FILE_CHANGED', `${path} was edited while it was being replaced.`, {
      hint: 'Nothing was changed. Run the command again.',
      kind: 'check',
    })
  })
}

/** Replaces the files with their staged versions. */
export function swapIn(project: Project, intent: Intent): void {
  const { disk } = project.store.host
  forEachFile(intent, ({ path, after }, index) => {
    if (after) disk.rename(stagedPath(project, intent, index, 'new'), `${project.root}/${path}`)
    else disk.remove(`${project.root}/${path}`)
  })
  syncFolders(project, intent.files)
}

/** An error gains `file`, the project file that it is about, since a failed write names no path. */
function forEachFile(intent: Intent, action: (change: FileChange, index: number) => void): void {
  for (const [index, change] of intent.files.entries()) {
    try {
      action(change, index)
    } catch (error) {
      throw Object.assign(error as Error, { file: change.path })
    }
  }
}

/**
 * Brings every file back to its old state. It can be cut short and run again at any point.
 * Only the process that staged the old versions may trust them: they were not synced.
 */
export function swapBack(
  project: Project,
  objects: ObjectReader,
  intent: Intent,
  staged: 'trusted' | 'suspect',
): Conflict[] {
  const { disk } = project.store.host
  const conflicts: Conflict[] = []
  for (const [index, { path, before, after }] of intent.files.entries()) {
    assertChangeable(project, path)
    if (isInState(project, path, before)) continue
    const isEdited = !isInState(project, path, after, 'bytes')
    if (isEdited && isInState(project, path, before, 'bytes')) continue
    const destination = isEdited ? `${path}.before-${intent.id.slice(0, 8)}` : path
    if (isEdited) conflicts.push({ path, savedAs: before && destination })
    if (before) {
      const old = stagedPath(project, intent, index, 'old')
      if (staged === 'suspect' || !disk.lstat(old)) {
        makeFolders(disk, dirname(old), { sync: true })
        const owner = disk.lstat(`${project.root}/${path}`) ?? disk.lstat(old)
        removeIfPresent(disk, old)
        stage(project, objects, old, before, { owner, sync: true })
      } else if (!isSymlink(before)) {
        withFile(disk, old, 'read', (file) => disk.sync(file))
      }
      disk.rename(old, `${project.root}/${destination}`)
    } else if (!isEdited) {
      disk.remove(`${project.root}/${path}`)
    }
  }
  unstage(project, intent)
  removeEmptyFolders(project, intent.folders)
  return conflicts
}

/** Removes what is left of the staged files, for good. */
export function unstage(project: Project, intent: Intent): void {
  for (const path of stagedPaths(project, intent)) removeIfPresent(project.store.host.disk, path)
  syncFolders(project, intent.files)
}

export function stagedPaths(project: Project, intent: Intent, versions: readonly Version[] = ['old', 'new']): string[] {
  return intent.files.flatMap((_, index) => versions.map((version) => stagedPath(project, intent, index, version)))
}

/** `folders` lists parents first. One that holds anything stays. */
export function removeEmptyFolders(project: Project, folders: string[]): void {
  for (const folder of folders.toReversed()) {
    assertChangeable(project, folder)
    unless(['ENOENT', 'ENOTDIR', 'ENOTEMPTY', 'EEXIST'], () =>
      project.store.host.disk.removeFolder(`${project.root}/${folder}`),
    )
  }
}

type Version = 'old' | 'new'

/** Beside the destination, because a rename cannot cross file systems. */
function stagedPath(project: Project, intent: Intent, index: number, version: Version): string {
  return `${dirname(`${project.root}/${intent.files[index]?.path}`)}/${STAGED_PREFIX}${intent.id}-${index}.${version}`
}

/** `owner` is that of the file to be replaced. Without it, an edit by root would take a user's file from them. */
function stage(
  project: Project,
  objects: ObjectReader,
  path: string,
  state: FileState,
  options: { owner: Owner | undefined; sync: boolean },
): void {
  const { disk } = project.store.host
  const chunks = streamContent(project, objects, state)
  if (isSymlink(state)) disk.symlink(Buffer.concat([...chunks]), path)
  else createFile(disk, path, chunks, { exactPermissions: state.mode & 0o7777, ...options })
}

function syncFolders(project: Project, files: FileChange[]): void {
  for (const folder of new Set(files.map(({ path }) => dirname(`${project.root}/${path}`)))) {
    try {
      project.store.host.disk.syncFolder(folder)
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error
    }
  }
}
