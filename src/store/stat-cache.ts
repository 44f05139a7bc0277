import { deserialize, serialize } from 'node:v8'
import { readCache, writeCache } from './cache.ts'
import { type FileStat, isSymlink } from './disk.ts'
import { type Hash, Link, sha256 } from './link.ts'
import type { Project } from './project.ts'
import { FIELD_COUNT, fieldsOf, statAt, sweep } from './stat-sweep.ts'
import { type DirectoryEntry, type Entry, WITHHELD } from './tree.ts'

/** Rises when the same file would be frozen differently, as when a kind of credential file is added. */
const VERSION = 2
const WITHHELD_HASH = '0'.repeat(64)
/** Writing one row of the cache costs about as much as reading this many bytes of a file again. */
const BYTES_PER_ROW = 256
const BYTES_PER_OPEN = 16 << 10

/** One row for each file and folder, children first. A folder has mode 0, and its number of entries as `nlink`. */
interface Columns {
  epoch: number
  paths: string
  hashes: string
  fields: Float64Array
}

/** What an earlier freeze of a project saw, so that a file with the same size, inode and times is not read again. */
export class StatCache {
  readonly #project: Project
  readonly #name: string
  readonly #epoch: number
  readonly #startMs: number
  readonly #old: Columns = { epoch: 0, paths: '', hashes: '', fields: new Float64Array() }
  readonly #paths: string[] = []
  readonly #rows = new Map<string, number>()
  #isUnchanged: Uint8Array | undefined
  /** The rows of the next cache. A number stands for a row of the old one. */
  readonly #next: (number | { path: string; hash: Hash; stat: FileStat })[] = []
  #missedBytes = 0

  constructor(project: Project) {
    const { store } = project
    this.#project = project
    this.#name = `stat-${VERSION}-${sha256(project.root + process.versions.v8).slice(0, 16)}`
    this.#epoch = store.state.epoch
    this.#startMs = store.host.now().getTime()
    const bytes = readCache(store, this.#name)
    const old: Columns | undefined = bytes && deserialize(bytes)
    // The root is the last row. If the store has it and has dropped nothing since, it has every other row's object too.
    if (old?.epoch !== this.#epoch || old.hashes === '' || !store.objects.has(old.hashes.slice(-64))) return
    if (store.packs().filter((pack) => pack.index).length !== store.state.packs.length) return
    this.#old = old
    this.#paths = old.paths.split('\0')
  }

  /** Compares every row with the disk. Until this is called, nothing counts as unchanged. */
  sweep(): void {
    this.#isUnchanged = sweep(this.#project, this.#old.paths, this.#paths, this.#old.fields)
    this.#paths.forEach((path, row) => void this.#rows.set(path, row))
  }

  /** The row of an unchanged file. Most lie in unchanged folders, so an entry is only made when it is asked for. */
  unchangedFile(path: string): number | undefined {
    const row = this.#rows.get(path)
    if (row === undefined || !this.#isUnchanged?.[row]) return undefined
    this.#next.push(row)
    return row
  }

  isWithheld(row: number): boolean {
    return this.#old.hashes.startsWith(WITHHELD_HASH, row * 64)
  }

  statOf(row: number): FileStat {
    return statAt(this.#old.fields, row)
  }

  entryOf(row: number): Entry {
    const stat = this.statOf(row)
    return this.isWithheld(row)
      ? WITHHELD
      : { kind: kindOf(stat), sizeBytes: stat.size, link: new Link('raw', this.#hashAt(row)) }
  }

  /** The tree of a folder whose entries are all unchanged, if it has lost none. */
  unchangedFolder(path: string, entryCount: number): DirectoryEntry | undefined {
    const row = this.#rows.get(path)
    if (row === undefined) return undefined
    const { mode, nlink, size } = statAt(this.#old.fields, row)
    if (mode !== 0 || nlink !== entryCount) return undefined
    this.#next.push(row)
    return { kind: 'directory', sizeBytes: size, link: new Link('node', this.#hashAt(row)) }
  }

  noteFile(path: string, entry: Entry, stat: FileStat): void {
    // An edit within the same tick of the file system's clock would leave every field as it is.
    const tickMs = stat.ctimeMs % 1000 === 0 ? 2000 : 50
    if (entry.kind === 'repository' || stat.ctimeMs >= this.#startMs - tickMs) return
    this.#missedBytes += stat.size + BYTES_PER_OPEN
    // A copy of the few fields, because holding every full stat object keeps the collector busy.
    const { size, ino, mtimeMs, ctimeMs, mode, dev, nlink } = stat
    this.#next.push({
      path,
      hash: entry.link?.hash ?? WITHHELD_HASH,
      stat: { size, ino, mtimeMs, ctimeMs, mode, dev, nlink },
    })
  }

  noteFolder(path: string, { link, sizeBytes }: DirectoryEntry, entryCount: number): void {
    const stat = { size: sizeBytes, ino: 0, mtimeMs: 0, ctimeMs: 0, mode: 0, dev: 0, nlink: entryCount }
    this.#next.push({ path, hash: link.hash, stat })
  }

  /** Call only once the objects that were noted are durable. The old cache stays while that is cheaper. */
  save(): void {
    const rows = this.#next
    const lostRows = this.#paths.length - rows.length
    if (this.#missedBytes + lostRows * BYTES_PER_ROW * 4 <= rows.length * BYTES_PER_ROW) return
    const fields = new Float64Array(rows.length * FIELD_COUNT)
    for (const [index, row] of rows.entries()) {
      fields.set(fieldsOf(typeof row === 'number' ? statAt(this.#old.fields, row) : row.stat), index * FIELD_COUNT)
    }
    const paths = rows.map((row) => (typeof row === 'number' ? this.#paths[row] : row.path)).join('\0')
    const hashes = rows.map((row) => (typeof row === 'number' ? this.#hashAt(row) : row.hash)).join('')
    writeCache(
      this.#project.store,
      this.#name,
      serialize({ epoch: this.#epoch, paths, hashes, fields } satisfies Columns),
    )
  }

  #hashAt(row: number): Hash {
    return this.#old.hashes.slice(row * 64, row * 64 + 64)
  }
}

export function kindOf(stat: Pick<FileStat, 'mode'>): 'file' | 'executable' | 'symlink' {
  if (isSymlink(stat)) return 'symlink'
  return stat.mode & 0o100 ? 'executable' : 'file'
}
