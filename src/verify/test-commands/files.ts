import { posix } from 'node:path'
import type { Hash, Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { type Entry, isFileEntry, readTree, type Tree } from '../../store/tree.ts'

/** A project's files, by normalised path from its root. The root itself is the empty string. */
export interface ProjectFiles {
  read(path: string): Uint8Array | undefined
  /** The names in a folder, or undefined if no folder is there. */
  list(path: string): string[] | undefined
}

const MAX_LINKS = 40

/** The files of a frozen tree. Symbolic links are followed while they stay inside it. */
export function treeFiles(objects: ObjectReader, root: Link): ProjectFiles {
  // Without this, reading every file of a folder would decode that folder once for each.
  const trees = new Map<Hash, Tree>()
  function open(link: Link): Tree {
    const tree = trees.get(link.hash) ?? readTree(objects, link)
    trees.set(link.hash, tree)
    return tree
  }
  function find(path: string, links = 0): Entry | undefined {
    const names = path.split('/').filter(Boolean)
    let entry: Entry | undefined = { kind: 'directory', sizeBytes: 0, link: root }
    for (const [at, name] of names.entries()) {
      entry = entry?.kind === 'directory' ? open(entry.link).get(name) : undefined
      if (entry?.kind !== 'symlink') continue
      const target = objects.read(entry.link).toString()
      if (posix.isAbsolute(target) || links >= MAX_LINKS) return undefined
      const next = posix.join(...names.slice(0, at), target, ...names.slice(at + 1))
      return find(next === '.' ? '' : next, links + 1)
    }
    return entry
  }
  return {
    read(path) {
      const entry = find(path)
      return isFileEntry(entry) ? objects.read(entry.link) : undefined
    },
    list(path) {
      const entry = find(path)
      return entry?.kind === 'directory' ? [...open(entry.link).keys()] : undefined
    },
  }
}
