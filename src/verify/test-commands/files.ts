import { posix } from 'node:path'
import type { Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { findEntry, isFileEntry, readTree } from '../../store/tree.ts'

/** A project's files, by normalised path from its root. The root itself is the empty string. */
export interface ProjectFiles {
  read(path: string): Uint8Array | undefined
  /** The names in a folder, or undefined if no folder is there. */
  list(path: string): string[] | undefined
}

const MAX_LINKS = 40

/** The files of a frozen tree. Symbolic links are followed while they stay inside it. */
export function treeFiles(objects: ObjectReader, root: Link): ProjectFiles {
  function find(path: string, links = 0): ReturnType<typeof findEntry> {
    const direct = findEntry(objects, root, path)
    if (direct && direct.kind !== 'symlink') return direct
    const names = path.split('/')
    for (let depth = 1; depth <= names.length && links < MAX_LINKS; depth++) {
      const entry = findEntry(objects, root, names.slice(0, depth).join('/'))
      if (!entry) break
      if (entry.kind !== 'symlink') continue
      const target = objects.read(entry.link).toString()
      if (posix.isAbsolute(target)) break
      const next = posix.join(...names.slice(0, depth - 1), target, ...names.slice(depth))
      return find(next === '.' ? '' : next, links + 1)
    }
    return undefined
  }
  return {
    read(path) {
      const entry = find(path)
      return isFileEntry(entry) ? objects.read(entry.link) : undefined
    },
    list(path) {
      const entry = find(path)
      return entry?.kind === 'directory' ? [...readTree(objects, entry.link).keys()] : undefined
    },
  }
}
