import type { Stats } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { realDisk } from '../../store/disk.ts'
import { bestEffort, makeFolders, readFile, replaceFile } from '../../store/disk-files.ts'
import { type Hash, sha256 } from '../../store/link.ts'
import type { Environment } from '../../store/project.ts'
import { relativeInside } from '../../store/project-paths.ts'

/** A hash of the source, set by the bundler, so that no release reads another's results. */
declare const BUILD_ID: string | undefined

const KEEP_MS = 30 * 24 * 3600 * 1000
/** Longer than a tick of the clock that stamps files: of most file systems, and of those that count whole seconds. */
const TICK_MS = { fine: 50, coarse: 3000 }

/**
 * What was parsed from a project's files. It is kept in the user's cache folder, so that reading a project writes nothing
 * to it. An entry is used if the file's size, inode and times are unchanged, or else if its hash is.
 */
export class SourceCache {
  readonly #root: string
  readonly #path: string | undefined
  readonly #startedMs = Date.now()
  /** By `kind:file`, a line of the stamp, the hash and the JSON, with tabs between. */
  #rows: Map<string, string> | undefined
  readonly #used = new Set<string>()
  #isChanged = false

  constructor(root: string, env: Environment) {
    const base = [env.XDG_CACHE_HOME, env.LOCALAPPDATA].find((each) => each && isAbsolute(each))
    const folder = join(base ?? join(env.HOME || (bestEffort(homedir) ?? ''), '.cache'), 'tea-store', 'sources')
    const isUsable = typeof BUILD_ID === 'string' && isAbsolute(folder) && relativeInside(root, folder) === undefined
    this.#root = root
    this.#path = isUsable ? join(folder, sha256(root).slice(0, 32)) : undefined
  }

  /** The known result for a file, or a function that works it out from the file's text and keeps it. */
  find<T>(kind: string, file: string, stat: Stamp): Parsed<T> | ((parse: (text: string) => T) => Parsed<T>) {
    const key = `${kind}:${file}`
    const rows = this.#load()
    const old = rows.get(key) ?? ''
    const hashAt = old.indexOf('\t') + 1
    const oldHash = old.slice(hashAt, hashAt + 64)
    const json = old.slice(hashAt + 65)
    // In whole microseconds, because fractions are slow to print.
    const stamp = `${stat.size} ${stat.ino} ${Math.round(stat.mtimeMs * 1000)} ${Math.round(stat.ctimeMs * 1000)}\t`
    this.#used.add(key)
    if (old.startsWith(stamp)) return { hash: oldHash, value: JSON.parse(json) }

    const bytes = readFile(realDisk, realDisk.realPath(`${this.#root}/${file}`))
    const hash = sha256(bytes)
    // Within one tick, the file could be written again and keep its stamp.
    const isSettled = stat.ctimeMs < this.#startedMs - (stat.ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine)
    const keep = (text: string): Parsed<T> => {
      const row = `${isSettled ? stamp : '\t'}${hash}\t${text}`
      if (row !== old && !/[\t\n]/.test(key)) {
        rows.set(key, row)
        this.#isChanged = true
      }
      return { hash, value: JSON.parse(text) }
    }
    return oldHash === hash && json ? keep(json) : (parse) => keep(JSON.stringify(parse(bytes.toString())))
  }

  save(): void {
    const path = this.#path
    if (!this.#isChanged || !path) return
    bestEffort(() => {
      const isLive = (key: string) => this.#used.has(key) || realDisk.lstat(`${this.#root}/${key.replace(/^\w+:/, '')}`)
      const lines = [...this.#load()].filter(([key]) => isLive(key)).map(([key, row]) => `${key}\t${row}`)
      const body = Buffer.from(lines.join('\n'))
      makeFolders(realDisk, dirname(path), { permissions: 0o700 })
      if (!realDisk.lstat(path)) this.#prune(dirname(path))
      replaceFile(realDisk, path, [Buffer.from(headerOf(body)), body], { permissions: 0o600 })
    })
  }

  #load(): Map<string, string> {
    if (this.#rows) return this.#rows
    this.#rows = new Map()
    const path = this.#path
    const bytes = path && bestEffort(() => readFile(realDisk, path))
    if (!bytes) return this.#rows
    const body = bytes.subarray(bytes.indexOf('\n') + 1)
    if (bytes.toString('utf8', 0, bytes.length - body.length) !== headerOf(body)) return this.#rows
    for (const line of body.toString().split('\n')) {
      const tab = line.indexOf('\t')
      this.#rows.set(line.slice(0, tab), line.slice(tab + 1))
    }
    return this.#rows
  }

  #prune(folder: string): void {
    for (const name of realDisk.list(folder)) {
      const writtenMs = realDisk.lstat(join(folder, name))?.mtimeMs ?? this.#startedMs
      if (writtenMs < this.#startedMs - KEEP_MS) realDisk.remove(join(folder, name))
    }
  }
}

export type Stamp = Pick<Stats, 'size' | 'ino' | 'mtimeMs' | 'ctimeMs'>

export interface Parsed<T> {
  hash: Hash
  value: T
}

const headerOf = (body: Buffer) => `${BUILD_ID} ${sha256(body)}\n`
