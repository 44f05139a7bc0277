import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { TeaError } from '../errors.ts'
import { type Disk, isFolder } from './disk.ts'
import { STAGED_PREFIX, unless } from './disk-files.ts'
import { isWithin } from './names.ts'
import type { Project } from './project.ts'

export const LEASE_FOLDER = '.tea-lease'

/**
 * Resolves a path that a user typed, following every link, and returns it project-relative with forward slashes.
 * It need not exist. `what` names it in the error, such as `--target`.
 */
export function resolveInProject(project: Project, path: string, what = 'The path'): string {
  const inside = relativeInside(project.root, realPathOfNew(project.store.host.disk, resolve(project.root, path)))
  if (inside !== undefined) return inside
  throw new TeaError('PATH_OUTSIDE_PROJECT', `${what} ${path} leads outside the project at ${project.root}.`, {
    hint: 'Use a path inside the project, or name another project with --project-root.',
  })
}

/** The real path of something that need not exist yet. A dangling link on the way is refused. */
export function realPathOfNew(disk: Disk, path: string): string {
  const real = unless(['ENOENT', 'ENOTDIR'], () => disk.realPath(path))
  if (real !== undefined) return real
  if (!disk.lstat(path)) return join(realPathOfNew(disk, dirname(path)), basename(path))
  // Another process may have made it between the two calls.
  const made = unless(['ENOENT', 'ENOTDIR'], () => disk.realPath(path))
  if (made !== undefined) return made
  throw new TeaError('DANGLING_LINK', `${path} is a link to something that does not exist.`, {
    hint: 'Remove the link, or create its target.',
  })
}

/** `path` relative to `root` with forward slashes, or undefined if it lies outside. */
export function relativeInside(root: string, path: string): string | undefined {
  const inside = relative(root, path).replaceAll(sep, '/')
  return inside === '..' || inside.startsWith('../') || isAbsolute(inside) ? undefined : inside
}

/** Git's folder, in any spelling that some file system takes for it. */
export function isGitFolderName(name: string): boolean {
  return /^(\.git|git~1)[. ]*(:.*)?$/i.test(name.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, ''))
}

/** Names that belong to tea-store itself, and are never frozen or changed. */
export function isOwnName(name: string): boolean {
  if (!name.startsWith('.tea-')) return false
  return ['.tea-store', '.tea-store-adopted', LEASE_FOLDER].includes(name) || name.startsWith(STAGED_PREFIX)
}

/** Refuses a project-relative path that a file transaction must not write. */
export function assertChangeable(project: Project, path: string): void {
  const refuse = (reason: string) =>
    new TeaError('PATH_REFUSED', `${path} cannot be written: ${reason}.`, {
      hint: 'Choose an ordinary file inside the project.',
      file: path,
    })
  const names = path.split('/')
  const isPlain = (name: string) => !['', '.', '..'].includes(name) && !name.includes('\0') && !name.includes(sep)
  if (!names.every(isPlain)) throw refuse('it is not a plain path inside the project')
  if (names.some(isGitFolderName)) throw refuse("it is in Git's own folder")
  const store = relativeInside(project.root, project.store.path)
  if (names.some((name) => isOwnName(name.toLowerCase())) || (store !== undefined && isWithin(path, store))) {
    throw refuse('it belongs to the store')
  }
  for (let depth = 1; depth < names.length; depth++) {
    const folder = names.slice(0, depth).join('/')
    const stat = project.store.host.disk.lstat(join(project.root, folder))
    if (stat && !isFolder(stat)) throw refuse(`${folder} is a file or a link, not a folder`)
  }
}
