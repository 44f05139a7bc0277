import { existsSync, readFileSync } from 'node:fs'
import { type Hash, sha256 } from '../../store/link.ts'
import type { Stamp, UserCache } from './user-cache.ts'

export interface Parsed<T> {
  hash: Hash
  value: T
}

/** What was parsed from files. An entry is used if the file's size, inode and times are unchanged, or else its hash. */
export class SourceCache<T> {
  readonly #root: string
  readonly #cache: UserCache
  readonly #name: string
  /** By file, a line of the stamp, the hash and the JSON, with tabs between. */
  #rows: Map<string, string> | undefined
  readonly #used = new Set<string>()
  #isChanged = false

  constructor(root: string, cache: UserCache, name: string) {
    this.#root = root
    this.#cache = cache
    this.#name = name
  }

  /** The known result for a file, or a function that works it out from the file's text and keeps it. */
  find(file: string, stat: Stamp): Parsed<T> | ((parse: (text: string) => T) => Parsed<T>) {
    const rows = this.#load()
    const old = rows.get(file) ?? ''
    const hashAt = old.indexOf('\t') + 1
    const oldHash = old.slice(hashAt, hashAt + 64)
    const json = old.slice(hashAt + 65)
    // In whole microseconds, because fractions are slow to print.
    const stamp = `${stat.size} ${stat.ino} ${Math.round(stat.mtimeMs * 1000)} ${Math.round(stat.ctimeMs * 1000)}\t`
    this.#used.add(file)
    if (old.startsWith(stamp)) return { hash: oldHash, value: JSON.parse(json) }

    const source = readSource(`${this.#root}/${file}`)
    const { hash } = source
    const keep = (text: string): Parsed<T> => {
      const row = `${this.#cache.isSettled(stat) ? stamp : '\t'}${hash}\t${text}`
      if (row !== old && !/[\t\n]/.test(file)) {
        rows.set(file, row)
        this.#isChanged = true
      }
      return { hash, value: JSON.parse(text) }
    }
    return oldHash === hash ? keep(json) : (parse) => keep(JSON.stringify(parse(source.text)))
  }

  save(): void {
    if (!this.#isChanged) return
    const lines: string[] = []
    this.#load().forEach((row, file) => {
      if (this.#used.has(file) || existsSync(`${this.#root}/${file}`)) lines.push(`${file}\t${row}`)
    })
    this.#cache.write(this.#name, lines.join('\n'))
  }

  #load(): Map<string, string> {
    if (this.#rows) return this.#rows
    this.#rows = new Map()
    for (const line of this.#cache.read(this.#name)?.split('\n') ?? []) {
      const tab = line.indexOf('\t')
      this.#rows.set(line.slice(0, tab), line.slice(tab + 1))
    }
    return this.#rows
  }
}

/** Node reads text in one call and bytes in four. The bytes are needed only if they are not UTF-8, for their hash. */
function readSource(path: string): { text: string; hash: Hash } {
  const text = readFileSync(path, 'utf8')
  const content = text.includes('\ufffd') ? readFileSync(path) : text
  return { text: content.toString(), hash: sha256(content) }
}
