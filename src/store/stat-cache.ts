import { deserialize, serialize } from 'node:v8'
import { readCache, writeCache } from './cache.ts'
import type { FileStat } from './disk.ts'
import { type Hash, sha256 } from './link.ts'
import type { Project } from './project.ts'

/** Rises when the same file would be frozen differently, as when a kind of credential file is added. */
const VERSION = 1
const FIELDS = 4
const FOLDER = -1
const WITHHELD_HASH = '0'.repeat(64)

interface Columns {
  epoch: number
  paths: string
  hashes: string
  /** Size, inode, mtime and ctime of a file. For a folder: its size, `FOLDER`, and the number of its entries. */
  numbers: Float64Array
}

/** What the last freeze of a project saw, so that a file with the same size, inode and times is not read again. */
export class StatCache {
  readonly #project: Project
  readonly #name: string
  readonly #epoch: number
  readonly #startMs: number
  readonly #old: Columns | undefined
  readonly #rows = new Map<string, number>()
  readonly #next = { paths: [] as string[], hashes: [] as string[], numbers: [] as number[] }

  constructor(project: Project) {
    const { store } = project
    this.#project = project
    this.#name = `stat-${VERSION}-${sha256(project.root + process.versions.v8).slice(0, 16)}`
    this.#epoch = store.state.epoch
    this.#startMs = store.host.now().getTime()
    const bytes = readCache(store, this.#name)
    const old: Columns | undefined = bytes && deserialize(bytes)
    // The root is the last row. If the store has it and has dropped nothing since, it has every other row's object too.
    if (old?.epoch !== this.#epoch || !store.objects.has(old.hashes.slice(-64))) return
    this.#old = old
    old.paths.split('\0').forEach((path, row) => void this.#rows.set(path, row))
  }

  /** The hash of an unchanged file; null if it was withheld; undefined if it must be read. */
  file(path: string, stat: FileStat): Hash | null | undefined {
    const row = this.#rows.get(path)
    if (row === undefined || !this.#old) return undefined
    const { numbers, hashes } = this.#old
    const at = row * FIELDS
    if (numbers[at] !== stat.size || numbers[at + 1] !== stat.ino) return undefined
    if (numbers[at + 2] !== stat.mtimeMs || numbers[at + 3] !== stat.ctimeMs) return undefined
    const hash = hashes.slice(row * 64, row * 64 + 64)
    return hash === WITHHELD_HASH ? null : hash
  }

  /** The tree of a folder whose entries are all unchanged, if it has lost none. */
  folder(path: string, entryCount: number): { hash: Hash; sizeBytes: number } | undefined {
    const row = this.#rows.get(path)
    if (row === undefined || !this.#old) return undefined
    const { numbers, hashes } = this.#old
    if (numbers[row * FIELDS + 1] !== FOLDER || numbers[row * FIELDS + 2] !== entryCount) return undefined
    return { hash: hashes.slice(row * 64, row * 64 + 64), sizeBytes: numbers[row * FIELDS] ?? 0 }
  }

  noteFile(path: string, stat: FileStat, hash: Hash | null): void {
    // An edit within the same tick of the file system's clock would leave every field as it is.
    const tickMs = stat.ctimeMs % 1000 === 0 ? 2000 : 50
    if (stat.ctimeMs < this.#startMs - tickMs) {
      this.#note(path, hash ?? WITHHELD_HASH, stat.size, stat.ino, stat.mtimeMs, stat.ctimeMs)
    }
  }

  noteFolder(path: string, entryCount: number, hash: Hash, sizeBytes: number): void {
    this.#note(path, hash, sizeBytes, FOLDER, entryCount, 0)
  }

  /** Call only once the objects that were noted are durable. */
  save(): void {
    const { paths, hashes, numbers } = this.#next
    const columns: Columns = {
      epoch: this.#epoch,
      paths: paths.join('\0'),
      hashes: hashes.join(''),
      numbers: Float64Array.from(numbers),
    }
    writeCache(this.#project.store, this.#name, serialize(columns))
  }

  #note(path: string, hash: Hash, size: number, inode: number, mtimeMs: number, ctimeMs: number): void {
    this.#next.paths.push(path)
    this.#next.hashes.push(hash)
    this.#next.numbers.push(size, inode, mtimeMs, ctimeMs)
  }
}
