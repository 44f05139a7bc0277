import { TeaError } from '../errors.ts'
import { type Disk, isFolder } from './disk.ts'
import { bestEffort, listIfPresent, makeFolders, removeAll } from './disk-files.ts'
import type { Hash, Link } from './link.ts'
import type { ObjectReader } from './objects.ts'
import { isGitFolderName, realPathOfNew } from './project-paths.ts'
import { type RestoredContent, type WriteOptions, writeContents } from './restore-files.ts'
import { walkTree } from './tree.ts'

export interface Restored {
  fileCount: number
  /** What the tree names but has no bytes for. */
  skipped: { path: string; reason: 'withheld' | 'purged' | 'repository' }[]
}

/**
 * Writes a tree into a new or empty folder. Everything is created exclusively, so nothing is ever written through a
 * link or over a name that differs only in case. After a failure the folder is as it was.
 */
export async function restoreTree(
  disk: Disk,
  objects: ObjectReader,
  tree: Link,
  destination: string,
  options: WriteOptions = {},
): Promise<Restored> {
  const stat = disk.lstat(realPathOfNew(disk, destination))
  const existed = stat !== undefined
  const fault = stat && (!isFolder(stat) ? 'a file' : listIfPresent(disk, destination).length > 0 && 'not empty')
  if (fault)
    throw new TeaError('FOLDER_NOT_EMPTY', `${destination} is ${fault}.`, { hint: 'Name a new or empty folder.' })
  const { folders, files, restored } = planRestore(objects, tree)
  makeFolders(disk, destination)
  try {
    // Folders come first, so that no link can take the name of one.
    for (const path of folders) disk.makeFolder(`${destination}/${path}`)
    await writeContents(disk, objects, destination, [...files.values()], options)
  } catch (error) {
    bestEffort(() => {
      for (const name of existed ? disk.list(destination) : ['']) removeAll(disk, `${destination}/${name}`)
    })
    throw error
  }
  return restored
}

function planRestore(objects: ObjectReader, tree: Link) {
  const restored: Restored = { fileCount: 0, skipped: [] }
  const folders: string[] = []
  const files = new Map<Hash, RestoredContent>()
  const assertSafe = (path: string) => {
    const name = path.slice(path.lastIndexOf('/') + 1)
    if (isGitFolderName(name) || (process.platform === 'win32' && /[\\:]/.test(name))) throw unsafe(path)
  }
  const enter = (path: string) => {
    assertSafe(path)
    return folders.push(path) > 0
  }
  for (const [path, { kind, link, sizeBytes }] of walkTree(objects, tree, '', enter)) {
    assertSafe(path)
    if (link === null || objects.isPurged(link.hash)) {
      restored.skipped.push({ path, reason: link ? 'purged' : 'withheld' })
    } else if (kind === 'repository') {
      folders.push(path)
      restored.skipped.push({ path, reason: 'repository' })
    } else {
      const { hash } = link
      if (!files.get(hash)?.copies.push({ path, kind })) files.set(hash, { hash, sizeBytes, copies: [{ path, kind }] })
      restored.fileCount++
    }
  }
  return { folders, files, restored }
}

function unsafe(path: string): TeaError {
  return new TeaError('UNSAFE_TREE', `The stored tree holds ${path}, a name that is not safe to write.`, {
    hint: 'Read its files one at a time with `tea cat`.',
    kind: 'check',
  })
}
