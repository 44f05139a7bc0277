import { deserialize, serialize } from 'node:v8'
import { readCache, writeCache } from './cache.ts'
import { type FileStat, isSymlink } from './disk.ts'
import { type Hash, Link, sha256 } from './link.ts'
import type { Project } from './project.ts'
import { FIELD_COUNT, fieldsOf, isFolderRow, type Rows, startSweep, statAt, sweepBatches } from './stat-sweep.ts'
import { type DirectoryEntry, type Entry, WITHHELD } from './tree.ts'

/** Rises when the same file would be frozen differently, as when a kind of credential file is added. */
const VERSION = 3
const HASH_BYTES = 32
const WITHHELD_HASH = '0'.repeat(2 * HASH_BYTES)
/** Writing one row of the cache costs about as much as reading this many bytes of a file again. */
const BYTES_PER_ROW = 256
const BYTES_PER_OPEN = 16 << 10

/** A folder comes after those inside it, and has its number of entries as `nlink`. */
interface Columns extends Rows {
  hashes: Buffer
}

/** The rows of one folder: its own, and those of its files up to `end`. */
export interface CachedFolder {
  row: number
  end: number
  /** Files are nearly always asked for in the order in which they were noted, which needs no look-up. */
  expected: number
  byName?: Map<string, number>
}

/** A file as a freeze found it: the row that still holds, or what was read. */
export type SeenFile = number | { name: string; entry: Entry; stat: FileStat }

/** What an earlier freeze of a project saw, so that a file with the same size, inode and times is not read again. */
export class StatCache {
  readonly #project: Project
  readonly #name: string
  readonly #epoch: number
  readonly #startMs: number
  #old: Columns = { names: '', hashes: Buffer.alloc(0), fields: new Float64Array() }
  readonly #folders = new Map<string, CachedFolder>()
  #names: string[] = []
  #isUnchanged: Uint8Array = new Uint8Array()
  readonly #next: (CachedFolder | Columns)[] = []
  #nextRows = 0
  #missedBytes = 0

  constructor(project: Project) {
    const { store } = project
    this.#project = project
    this.#name = `stat-${VERSION}-${sha256(project.root + process.versions.v8).slice(0, 16)}`
    this.#epoch = store.state.epoch
    this.#startMs = store.host.now().getTime()
  }

  /** Begins to compare every row with the disk. Nothing counts as unchanged until the returned function has finished that. */
  startSweep(): () => void {
    this.#load()
    const job = startSweep(this.#project, this.#old)
    return () => {
      const names = job.fields.length > 0 ? job.names.split('\0') : []
      for (let row = names.length - 1, end = names.length; row >= 0; row--) {
        if (!isFolderRow(job.fields, row)) continue
        this.#folders.set(names[row] ?? '', { row, end, expected: row + 1 })
        end = row
      }
      sweepBatches(this.#project.store.host.disk, job, names)
      this.#names = names
      this.#isUnchanged = job.isUnchanged
    }
  }

  /** Undefined unless `path` was a folder then, and still is. */
  folder(path: string): CachedFolder | undefined {
    const folder = this.#folders.get(path)
    return folder && this.#isUnchanged[folder.row] ? folder : undefined
  }

  /** The row of an unchanged file. Most lie in unchanged folders, so an entry is only made when it is asked for. */
  unchangedFile(folder: CachedFolder, name: string): number | undefined {
    let row: number | undefined = folder.expected
    if (row === folder.end || this.#names[row] !== name) {
      const first = folder.row + 1
      folder.byName ??= new Map(this.#names.slice(first, folder.end).map((each, index) => [each, first + index]))
      row = folder.byName.get(name)
      if (row === undefined) return undefined
    }
    folder.expected = row + 1
    return this.#isUnchanged[row] ? row : undefined
  }

  isWithheld(row: number): boolean {
    return this.#old.hashes[row * HASH_BYTES] === 0 && this.#hashAt(row) === WITHHELD_HASH
  }

  nameOf(row: number): string {
    return this.#names[row] ?? ''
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

  /** The tree of a folder whose entries are all unchanged, if it has lost none. Its rows then stay as they are. */
  keepFolder(folder: CachedFolder, entryCount: number): DirectoryEntry | undefined {
    const { nlink, size } = this.statOf(folder.row)
    if (nlink !== entryCount) return undefined
    this.#next.push(folder)
    this.#nextRows += folder.end - folder.row
    return { kind: 'directory', sizeBytes: size, link: new Link('node', this.#hashAt(folder.row)) }
  }

  /** Packs the rows at once, because holding an object for every file keeps the collector busy. */
  noteFolder(path: string, { link, sizeBytes }: DirectoryEntry, entryCount: number, files: SeenFile[]): void {
    const kept = files.filter((file) => typeof file === 'number' || this.#canTellChange(file.entry, file.stat))
    const names = [path]
    const hashes = Buffer.allocUnsafe((kept.length + 1) * HASH_BYTES)
    const fields = new Float64Array((kept.length + 1) * FIELD_COUNT)
    hashes.write(link.hash, 'hex')
    fields.set(fieldsOf({ size: sizeBytes, ino: 0, mtimeMs: 0, ctimeMs: 0, mode: 0, dev: 0, nlink: entryCount }))
    for (const file of kept) {
      const isOld = typeof file === 'number'
      const hash = isOld ? this.#hashAt(file) : (file.entry.link?.hash ?? WITHHELD_HASH)
      hashes.write(hash, names.length * HASH_BYTES, 'hex')
      fields.set(fieldsOf(isOld ? this.statOf(file) : file.stat), names.length * FIELD_COUNT)
      names.push(isOld ? this.nameOf(file) : file.name)
      if (!isOld) this.#missedBytes += file.stat.size + BYTES_PER_OPEN
    }
    this.#next.push({ names: names.join('\0'), hashes, fields })
    this.#nextRows += names.length
  }

  /** Call only once the objects that were noted are durable. The old cache stays while that is cheaper. */
  save(root: Hash): void {
    const lostRows = this.#old.hashes.length / HASH_BYTES - this.#nextRows
    if (this.#missedBytes + lostRows * BYTES_PER_ROW * 4 <= this.#nextRows * BYTES_PER_ROW) return
    const folders = this.#next.map((folder) => ('row' in folder ? this.#columnsOf(folder) : folder))
    const fields = new Float64Array(this.#nextRows * FIELD_COUNT)
    let at = 0
    for (const folder of folders) {
      fields.set(folder.fields, at)
      at += folder.fields.length
    }
    const names = folders.map((folder) => folder.names).join('\0')
    const hashes = Buffer.concat(folders.map((folder) => folder.hashes))
    writeCache(this.#project.store, this.#name, serialize({ epoch: this.#epoch, root, names, hashes, fields }))
  }

  /** Only a sweep needs the old rows, and a freeze from memory makes none. */
  #load(): void {
    const { store } = this.#project
    const bytes = readCache(store, this.#name)
    const old: (Columns & { epoch: number; root: Hash }) | undefined = bytes && deserialize(bytes)
    // If the store has the root and has dropped nothing since, it has every other row's object too.
    if (old?.epoch !== this.#epoch || !store.objects.has(old.root)) return
    if (store.packs().filter((pack) => pack.index).length === store.state.packs.length) this.#old = old
  }

  /** An edit within the same tick of the file system's clock would leave every field as it is. */
  #canTellChange(entry: Entry, stat: FileStat): boolean {
    const tickMs = stat.ctimeMs % 1000 === 0 ? 2000 : 50
    return entry.kind !== 'repository' && stat.ctimeMs < this.#startMs - tickMs
  }

  #columnsOf({ row, end }: CachedFolder): Columns {
    return {
      names: this.#names.slice(row, end).join('\0'),
      hashes: this.#old.hashes.subarray(row * HASH_BYTES, end * HASH_BYTES),
      fields: this.#old.fields.subarray(row * FIELD_COUNT, end * FIELD_COUNT),
    }
  }

  #hashAt(row: number): Hash {
    return this.#old.hashes.toString('hex', row * HASH_BYTES, (row + 1) * HASH_BYTES)
  }
}

export function kindOf(stat: Pick<FileStat, 'mode'>): 'file' | 'executable' | 'symlink' {
  if (isSymlink(stat)) return 'symlink'
  return stat.mode & 0o100 ? 'executable' : 'file'
}
