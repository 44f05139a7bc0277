import { dirname } from 'node:path'
import { type Disk, isFile, isFolder } from '../disk.ts'
import { listIfPresent, readChunks, removeAll, unless } from '../disk-files.ts'
import { evidenceFolders } from '../evidence-folders.ts'
import { vaultFolder } from '../file-state.ts'
import type { Hash } from '../link.ts'
import { hashChunks } from '../objects.ts'
import type { Store } from '../store.ts'

/** Every file that holds evidence outside the packs: in the vault, the spools and the evidence folders. */
export function looseFiles(store: Store): string[] {
  const folders = [vaultFolder(store), `${store.path}/spool`, ...evidenceFolders(store)]
  return folders.flatMap((folder) => filesBelow(store.host.disk, folder))
}

/** Never follows a link. */
export function filesBelow(disk: Disk, path: string): string[] {
  const stat = disk.lstat(path)
  if (isFolder(stat)) return listIfPresent(disk, path).flatMap((name) => filesBelow(disk, `${path}/${name}`))
  return isFile(stat) ? [path] : []
}

export function sizeOfFiles(disk: Disk, path: string): number {
  return filesBelow(disk, path).reduce((sum, file) => sum + (disk.lstat(file)?.size ?? 0), 0)
}

/** Undefined if no regular file is there. */
export function hashFile(disk: Disk, path: string): Hash | undefined {
  if (!isFile(disk.lstat(path))) return undefined
  return unless(['ENOENT'], () => hashChunks(readChunks(disk, path)).link.hash)
}

/** Removes files and folders so that a power cut cannot bring them back. */
export function removeDurably(disk: Disk, paths: string[]): void {
  for (const path of paths) removeAll(disk, path)
  for (const folder of new Set(paths.map((path) => dirname(path)))) unless(['ENOENT'], () => disk.syncFolder(folder))
}
