import { push } from '../maps.ts'
import { MAX_TREE_DEPTH, MAX_TREE_ENTRIES, pastLimit } from './limits.ts'
import { type Hash, Link } from './link.ts'
import { childPath, nameFromBytes, nameToBytes } from './names.ts'
import { decodeNode, malformed, type NodeValue } from './node.ts'
import { type ObjectReader, type ObjectWriter, putNode } from './objects.ts'

/** The position in this list is the number that is stored. */
const ENTRY_KINDS = ['file', 'executable', 'symlink', 'directory', 'repository', 'withheld'] as const
export type EntryKind = (typeof ENTRY_KINDS)[number]

/**
 * A symlink's object is its target, and a nested repository's is the text of its commit id. A directory's size is that
 * of all below it. A withheld file has a name and nothing else.
 */
export type Entry =
  | { kind: Exclude<EntryKind, 'withheld'>; sizeBytes: number; link: Link }
  | { kind: 'withheld'; sizeBytes: 0; link: null }

/** Entries by name. One that has been read is in the byte order of its names. */
export type Tree = Map<string, Entry>

export const WITHHELD: Entry = { kind: 'withheld', sizeBytes: 0, link: null }

export type FileEntry = Entry & { kind: 'file' | 'executable' }
export type DirectoryEntry = Entry & { kind: 'directory' }

export function isFileEntry(entry: Entry | undefined): entry is FileEntry {
  return entry?.kind === 'file' || entry?.kind === 'executable'
}

export function putTree(writer: Pick<ObjectWriter, 'put'>, tree: Tree): DirectoryEntry {
  const rows: [Buffer, number, number, Link | null][] = []
  let sizeBytes = 0
  for (const [name, entry] of tree) {
    if (!isValidName(name)) throw new TypeError(`A tree cannot hold the name ${JSON.stringify(name)}.`)
    rows.push([nameToBytes(name), ENTRY_KINDS.indexOf(entry.kind), entry.sizeBytes, entry.link])
    sizeBytes += entry.sizeBytes
  }
  rows.sort((a, b) => Buffer.compare(a[0], b[0]))
  return { kind: 'directory', sizeBytes, link: putNode(writer, rows) }
}

/** Stores a tree of files given by path: as content, or as entries that are already stored. */
export function putFiles(
  writer: Pick<ObjectWriter, 'put'>,
  files: Iterable<readonly [string, Uint8Array | string | Entry]>,
): DirectoryEntry {
  const tree: Tree = new Map()
  const folders = new Map<string, [string, Uint8Array | string | Entry][]>()
  for (const [path, content] of files) {
    const slash = path.indexOf('/')
    if (slash >= 0) {
      push(folders, path.slice(0, slash), [path.slice(slash + 1), content])
    } else if (typeof content === 'string' || content instanceof Uint8Array) {
      tree.set(path, { kind: 'file', sizeBytes: Buffer.byteLength(content), link: writer.put(content) })
    } else {
      tree.set(path, content)
    }
  }
  for (const [name, below] of folders) tree.set(name, putFiles(writer, below))
  return putTree(writer, tree)
}

export function readTree(objects: ObjectReader, link: Link): Tree {
  const rows = decodeNode(objects.read(link))
  if (!Array.isArray(rows)) throw malformed('a tree is not a list')
  const tree: Tree = new Map()
  let previous: Uint8Array = Buffer.alloc(0)
  for (const row of rows as NodeValue[]) {
    const [bytes, code, sizeBytes, target] = Array.isArray(row) && row.length === 4 ? (row as NodeValue[]) : []
    if (!(bytes instanceof Uint8Array) || Buffer.compare(previous, bytes) >= 0) throw malformed('a tree is not sorted')
    const name = nameFromBytes(bytes)
    if (!isValidName(name)) throw malformed(`a tree holds the name ${JSON.stringify(name)}`)
    const kind = typeof code === 'number' ? ENTRY_KINDS[code] : undefined
    const fits = target instanceof Link && (target.codec === 'node') === (kind === 'directory')
    if (kind === 'withheld' && target === null) tree.set(name, WITHHELD)
    else if (kind && kind !== 'withheld' && fits && typeof sizeBytes === 'number') {
      tree.set(name, { kind, sizeBytes, link: target })
    } else throw malformed(`the tree entry ${JSON.stringify(name)} is not valid`)
    previous = bytes
  }
  return tree
}

/** The entry at `path` below a tree. The empty path is the tree itself. Symbolic links are not followed. */
export function findEntry(objects: ObjectReader, root: Link, path: string): Entry | undefined {
  let entry: Entry | undefined = { kind: 'directory', sizeBytes: 0, link: root }
  for (const name of path.split('/').filter(Boolean)) {
    entry = entry?.kind === 'directory' ? readTree(objects, entry.link).get(name) : undefined
  }
  return entry
}

/** The bytes of the file at `path` below a tree, or undefined if no file is there. */
export function readTreeFile(objects: ObjectReader, root: Link, path: string): Buffer | undefined {
  const entry = findEntry(objects, root, path)
  return isFileEntry(entry) ? objects.read(entry.link) : undefined
}

/** Every entry below a tree that is not a directory, with its path. `enter` may pass over a directory. */
export function* walkTree(
  objects: ObjectReader,
  root: Link,
  folder = '',
  enter: (path: string) => boolean = () => true,
): Generator<[string, Entry]> {
  const read = guardedReader(objects, root)
  const open = [{ folder, entries: read(root, 0).entries() }]
  for (let top = open.at(-1); top; top = open.at(-1)) {
    const { done, value } = top.entries.next()
    if (done) {
      open.pop()
      continue
    }
    const [name, entry] = value
    const path = childPath(top.folder, name)
    if (entry.kind !== 'directory') yield [path, entry]
    else if (enter(path)) open.push({ folder: path, entries: read(entry.link, open.length).entries() })
  }
}

const REPEATS_BEFORE_MEASURING = 20_000

/**
 * Reads the folders of one walk below `root`, within the limits. A few small objects can repeat a folder billions of
 * times, so once repeats are many the whole tree is measured.
 */
export function guardedReader(objects: ObjectReader, root: Link): (link: Link, depth: number) => Tree {
  const seen = new Set<Hash>()
  let repeats = 0
  let count = 0
  return (link, depth) => {
    const tree = readTree(objects, link)
    count += tree.size
    assertWithinLimits(count, depth)
    const wasFew = repeats < REPEATS_BEFORE_MEASURING
    if (seen.has(link.hash)) repeats += tree.size
    if (wasFew && repeats >= REPEATS_BEFORE_MEASURING) assertTreeLimits(objects, root)
    seen.add(link.hash)
    return tree
  }
}

/** Refuses a tree that is past the limits, in time that follows its distinct folders. Call it before a walk of your own. */
export function assertTreeLimits(objects: ObjectReader, root: Link): void {
  const measured = new Map<Hash, { count: number; height: number }>()
  const measure = (link: Link, depth: number) => {
    let size = measured.get(link.hash)
    if (!size) {
      assertWithinLimits(0, depth)
      const tree = readTree(objects, link)
      size = { count: tree.size, height: 0 }
      for (const entry of tree.values()) {
        if (entry.kind !== 'directory') continue
        const below = measure(entry.link, depth + 1)
        size.count += below.count
        size.height = Math.max(size.height, below.height + 1)
      }
      measured.set(link.hash, size)
    }
    assertWithinLimits(size.count, depth + size.height)
    return size
  }
  measure(root, 0)
}

function assertWithinLimits(count: number, depth: number): void {
  if (count > MAX_TREE_ENTRIES) throw pastLimit('A stored tree', MAX_TREE_ENTRIES, 'files and folders')
  if (depth > MAX_TREE_DEPTH) throw pastLimit('A stored tree', MAX_TREE_DEPTH, 'levels of folders')
}

function isValidName(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !name.includes('/') && !name.includes('\0')
}
