import { TeaError } from '../errors.ts'
import type { Disk } from './disk.ts'
import { bestEffort, createFile, listIfPresent, makeFolders, removeAll } from './disk-files.ts'
import type { Link } from './link.ts'
import { childPath } from './names.ts'
import type { ObjectReader } from './objects.ts'
import { isGitFolderName } from './project-paths.ts'
import { readTree } from './tree.ts'

export interface Restored {
  fileCount: number
  /** What the tree names but has no bytes for. */
  skipped: { path: string; reason: 'withheld' | 'purged' | 'repository' }[]
}

/**
 * Writes a tree into a new or empty folder. Everything is created exclusively, so nothing is ever written through a
 * link or over a name that differs only in case. After a failure the folder is as it was.
 */
export function restoreTree(disk: Disk, objects: ObjectReader, tree: Link, destination: string): Restored {
  const existed = disk.lstat(destination) !== undefined
  if (listIfPresent(disk, destination).length > 0) {
    throw new TeaError('FOLDER_NOT_EMPTY', `${destination} is not empty.`, { hint: 'Name a new or empty folder.' })
  }
  const restored: Restored = { fileCount: 0, skipped: [] }
  const writeFolder = (link: Link, folder: string) => {
    for (const [name, entry] of readTree(objects, link)) {
      const path = childPath(folder, name)
      const absolute = `${destination}/${path}`
      if (isGitFolderName(name) || (process.platform === 'win32' && /[\\:]/.test(name))) throw unsafe(path)
      if (entry.kind === 'withheld' || objects.isPurged(entry.link.hash)) {
        restored.skipped.push({ path, reason: entry.link ? 'purged' : 'withheld' })
      } else if (entry.kind === 'directory' || entry.kind === 'repository') {
        disk.makeFolder(absolute)
        if (entry.kind === 'directory') writeFolder(entry.link, path)
        else restored.skipped.push({ path, reason: 'repository' })
      } else {
        if (entry.kind === 'symlink') disk.symlink(objects.read(entry.link), absolute)
        else
          createFile(disk, absolute, objects.stream(entry.link), { permissions: entry.kind === 'file' ? 0o666 : 0o777 })
        restored.fileCount++
      }
    }
  }
  makeFolders(disk, destination)
  try {
    writeFolder(tree, '')
  } catch (error) {
    bestEffort(() => {
      for (const name of existed ? disk.list(destination) : ['']) removeAll(disk, `${destination}/${name}`)
    })
    throw error
  }
  return restored
}

function unsafe(path: string): TeaError {
  return new TeaError('UNSAFE_TREE', `The stored tree holds ${path}, a name that is not safe to write.`, {
    hint: 'Read its files one at a time with `tea cat`.',
    kind: 'check',
  })
}
