import { basename, dirname, join, resolve } from 'node:path'
import { type Disk, isFile } from './disk.ts'
import { readFile, readFileIfPresent, unless } from './disk-files.ts'

export interface Repository {
  worktree: string
  /** Empty for the main worktree. */
  worktreeName: string
  /** The Git folder that all worktrees share. */
  commonFolder: string
}

/** Finds the repository around a folder from Git's documented layout, which is quicker than starting `git`. */
export function findRepository(disk: Disk, start: string): Repository | undefined {
  for (const folder of ancestors(start)) {
    const repository = repositoryAt(disk, folder)
    if (repository) return repository
  }
  return undefined
}

export function repositoryAt(disk: Disk, worktree: string): Repository | undefined {
  let gitFolder = join(worktree, '.git')
  const stat = disk.lstat(gitFolder)
  if (!stat) return undefined
  if (isFile(stat)) gitFolder = resolve(worktree, readFile(disk, gitFolder).toString().replace('gitdir:', '').trim())
  if (!disk.lstat(join(gitFolder, 'HEAD'))) return undefined
  const common = readFileIfPresent(disk, join(gitFolder, 'commondir'))?.toString().trim()
  const commonFolder = unless(['ENOENT'], () => disk.realPath(resolve(gitFolder, common ?? '.')))
  if (commonFolder === undefined) return undefined
  return { worktree, worktreeName: common === undefined ? '' : basename(gitFolder), commonFolder }
}

/** A folder, then each of its parents. */
export function* ancestors(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder
    if (folder === dirname(folder)) return
  }
}
