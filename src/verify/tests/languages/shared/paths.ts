import { posix } from 'node:path'
import picomatch from 'picomatch'

/** Joins the parts of a path as a configuration file gives them, with either kind of slash. */
export function within(...parts: string[]): string {
  const path = posix.join('.', ...parts.map((part) => part.replaceAll('\\', '/'))).replace(/\/$/, '')
  return path === '.' ? '' : path
}

export function relativeTo(folder: string, path: string): string {
  return folder === '' ? path : path.slice(folder.length + 1)
}

export function stemOf(path: string): string {
  return posix.parse(path).name
}

const matchers = new Map<string, (path: string) => boolean>()

/** Whether a glob names this path or a folder above it. With `loose`, a star crosses folders, as in Python's `fnmatch`. */
export function covers(glob: string, path: string, loose = false): boolean {
  if (glob === '' || path === glob || path.startsWith(`${glob}/`)) return true
  if (!/[*?[]/.test(glob)) return false
  const key = `${loose} ${glob}`
  const matches = matchers.get(key) ?? picomatch([glob, `${glob}/**`], { dot: true, bash: loose, nonegate: true })
  matchers.set(key, matches)
  return matches(path)
}
