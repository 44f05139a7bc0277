import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import {
  bestEffort,
  createOnce,
  listIfPresent,
  randomName,
  readAt,
  readFileIfPresent,
  replaceFile,
  withFile,
  writeAt,
} from './disk-files.ts'
import type { Host } from './host.ts'
import { type Hash, sha256 } from './link.ts'
import { decodeFold, encodeFold, FOLD_ENTRIES, foldStart } from './log-folds.ts'
import { decodeNode, encodeNode, HashSchema, LinkSchema, type NodeValue, NodeValueSchema, parseNode } from './node.ts'

export const MAP_NAMES = ['refs', 'history', 'runs', 'tombstones'] as const
export type MapName = (typeof MAP_NAMES)[number]

/** The whole state of a store at one moment. */
export const OperationSchema = v.strictObject({
  type: v.literal('operation'),
  number: v.number(),
  parent: v.nullable(HashSchema),
  time: v.string(),
  verb: v.string(),
  /** What it acted on: a run's id, a ref or a tag. Never free text, because the log cannot be purged. */
  subject: v.string(),
  /** Rises whenever objects are dropped. While it stands still, what was in the store still is. */
  epoch: v.number(),
  packs: v.array(v.pipe(v.string(), v.regex(/^[\w.-]+\.pack$/))),
  refs: v.nullable(LinkSchema),
  history: v.nullable(LinkSchema),
  runs: v.nullable(LinkSchema),
  tombstones: v.nullable(LinkSchema),
  /** What it did to those four maps, where null deletes a key. With these, the log can stand in for a damaged page. */
  changes: v.array(v.strictTuple([v.picklist(MAP_NAMES), v.string(), NodeValueSchema])),
  /** Whether `changes` lists the maps in full, so that no earlier entry is needed to rebuild them. */
  isCheckpoint: v.boolean(),
})

export type Operation = v.InferOutput<typeof OperationSchema>

export interface LogEntry {
  id: Hash
  operation: Operation
}

export const entryName = (number: number) => String(number).padStart(12, '0')

/** The numbered entries in `log/`. Creating the next one is the store's only commit point. */
export class OperationLog {
  readonly folder: string
  readonly #host: Host
  readonly #wasBegun: () => boolean
  #lastFold: { bytes: Buffer; entries: Buffer[] | undefined } | undefined

  /** `wasBegun` tells, by other files, a log that has been lost from one that has no entry yet. */
  constructor(host: Host, folder: string, wasBegun: () => boolean = () => false) {
    this.#wasBegun = wasBegun
    this.#host = host
    this.folder = folder
  }

  /** The newest entry, looked for from `known` or from the hint. Undefined in an empty store. */
  head(known?: number): LogEntry | undefined {
    const number = this.newestNumber(known)
    return number === 0 ? undefined : (this.find(number) ?? this.read(number))
  }

  newestNumber(known = 0): number {
    const hinted = this.#hint()?.operation.number ?? 0
    let number = Math.max(known, hinted)
    if (!this.#exists(number)) number = Math.max(hinted, this.numbers().at(-1) ?? 0)
    if (number === 0 && this.#wasBegun()) number = 1
    while (this.#exists(number + 1)) number++
    return number
  }

  /** Throws unless the entry's own file is intact. */
  read(number: number): LogEntry {
    const entry = this.inspect(number)
    if (typeof entry !== 'string') return entry
    throw new TeaError('LOG_DAMAGED', `Entry ${number} of the operation log is ${entry}.`, {
      hint: 'Run `tea fsck` to see what is affected, and `tea fsck --repair` to mend it.',
      kind: 'check',
    })
  }

  /** An entry from its own file or, failing that, from the hint. */
  find(number: number): LogEntry | undefined {
    const entry = this.inspect(number)
    if (typeof entry !== 'string') return entry
    const hint = this.#hint()
    return hint?.operation.number === number ? hint : undefined
  }

  inspect(number: number): LogEntry | 'missing' | 'corrupt' {
    const bytes = readFileIfPresent(this.#host.disk, this.pathOf(number))
    if (!bytes) return 'missing'
    const entry = decodeEntry(bytes.length > 0 ? bytes : this.#folded(number))
    return entry?.operation.number === number ? entry : 'corrupt'
  }

  /** Returns undefined if another writer took that number first. The operation's packs must be durable. */
  append(operation: Operation): LogEntry | undefined {
    const { disk } = this.#host
    const bytes = encodeEntry(operation)
    const staged = `${this.folder}/${this.#host.owner()}.${randomName()}.staged`
    if (!createOnce(disk, this.pathOf(operation.number), staged, bytes, 0o600)) return undefined
    const hint = Buffer.concat([Buffer.alloc(4), bytes])
    hint.writeUInt32BE(bytes.length)
    bestEffort(() => withFile(disk, `${this.folder}/hint`, 'update', (file) => writeAt(disk, file, hint, 0)))
    return { id: bytes.toString('hex', bytes.length - 32), operation }
  }

  /** One of the maps as of entry `number`, from the log alone. `read` may pass over an entry by returning undefined. */
  rebuild(
    map: MapName,
    number: number,
    read: (number: number) => LogEntry | undefined = (each) => this.find(each) ?? this.read(each),
  ): [string, NodeValue][] {
    const newest = new Map<string, NodeValue>()
    for (let each = number; each > 0; each--) {
      const operation = read(each)?.operation
      for (const [name, key, value] of operation?.changes ?? []) {
        if (name === map && !newest.has(key)) newest.set(key, value)
      }
      if (operation?.isCheckpoint) break
    }
    return [...newest].filter(([, value]) => value !== null)
  }

  /**
   * Folds the full groups of entries before `number`. Their files stay, empty, because a writer that has fallen behind
   * must still find those numbers taken.
   */
  foldBefore(number: number): void {
    const { disk } = this.#host
    for (let first = 1; first + FOLD_ENTRIES <= number; first += FOLD_ENTRIES) {
      const numbers = Array.from({ length: FOLD_ENTRIES }, (_, index) => first + index)
      const unfolded = numbers.filter((each) => disk.lstat(this.pathOf(each))?.size)
      if (unfolded.length === 0) continue
      const entries = numbers.map((each) => this.inspect(each)).filter((entry) => typeof entry !== 'string')
      const fold = entries.length === FOLD_ENTRIES && encodeFold(entries.map(({ operation }) => encodeEntry(operation)))
      if (!fold) continue
      replaceFile(disk, this.foldPathOf(first), [fold], { permissions: 0o600, sync: true })
      for (const each of unfolded) replaceFile(disk, this.pathOf(each), [], { permissions: 0o600 })
    }
  }

  foldPathOf(number: number): string {
    return `${this.pathOf(foldStart(number))}.fold`
  }

  /** Every entry number on disk, in order. This lists the folder, so ordinary commands avoid it. */
  numbers(): number[] {
    const names = listIfPresent(this.#host.disk, this.folder).filter((name) => /^\d{12}$/.test(name))
    return names.map(Number).sort((a, b) => a - b)
  }

  pathOf(number: number): string {
    return `${this.folder}/${entryName(number)}`
  }

  #folded(number: number): Buffer {
    const bytes = readFileIfPresent(this.#host.disk, this.foldPathOf(number)) ?? Buffer.alloc(0)
    if (!this.#lastFold?.bytes.equals(bytes)) this.#lastFold = { bytes, entries: decodeFold(bytes) }
    return this.#lastFold.entries?.[number - foldStart(number)] ?? Buffer.alloc(0)
  }

  #exists(number: number): boolean {
    return this.#host.disk.lstat(this.pathOf(number)) !== undefined
  }

  /** A copy of a recent entry. It is written only once that entry is durable, so it also shows a log that was cut. */
  #hint(): LogEntry | undefined {
    const { disk } = this.#host
    // The file never shrinks, so only the part that is in use is read.
    const read = (file: number) => {
      const length = readAt(disk, file, Buffer.alloc(4), 0)
      const sizeBytes = length.length === 4 ? Math.min(length.readUInt32BE(0), disk.size(file)) : 0
      return decodeEntry(readAt(disk, file, Buffer.allocUnsafe(sizeBytes), 4))
    }
    return bestEffort(() => withFile(disk, `${this.folder}/hint`, 'read', read))
  }
}

/** The operation, then its hash. */
export function encodeEntry(operation: Operation): Buffer {
  const bytes = encodeNode(operation)
  return Buffer.concat([bytes, Buffer.from(sha256(bytes), 'hex')])
}

export function decodeEntry(bytes: Buffer): LogEntry | undefined {
  const id = sha256(bytes.subarray(0, -32))
  if (bytes.length <= 32 || id !== bytes.toString('hex', bytes.length - 32)) return undefined
  return { id, operation: parseNode(OperationSchema, decodeNode(bytes.subarray(0, -32))) }
}
