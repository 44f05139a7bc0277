import * as v from 'valibot'
import { hasCode, TeaError } from '../errors.ts'
import {
  bestEffort,
  createFile,
  listIfPresent,
  randomName,
  readFileIfPresent,
  withFile,
  writeAt,
} from './disk-files.ts'
import type { Host } from './host.ts'
import { type Hash, sha256 } from './link.ts'
import { decodeNode, encodeNode, HashSchema, LinkSchema, parseNode } from './node.ts'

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
})

export type Operation = v.InferOutput<typeof OperationSchema>

export interface LogEntry {
  id: Hash
  operation: Operation
}

const NAME_DIGITS = 12
const entryName = (number: number) => String(number).padStart(NAME_DIGITS, '0')

/** The numbered entries in `log/`. Creating the next one is the store's only commit point. */
export class OperationLog {
  readonly folder: string
  readonly #host: Host

  constructor(host: Host, folder: string) {
    this.#host = host
    this.folder = folder
  }

  /** The newest entry, looked for from `known` or from the hint. Undefined in an empty store. */
  head(known?: number): LogEntry | undefined {
    let number = known ?? this.#hint() ?? 0
    if (!this.#exists(number)) number = this.numbers().at(-1) ?? 0
    while (this.#exists(number + 1)) number++
    return number === 0 ? undefined : this.read(number)
  }

  read(number: number): LogEntry {
    const bytes = readFileIfPresent(this.#host.disk, this.pathOf(number))
    const id = bytes && bytes.length > 32 && sha256(bytes.subarray(0, -32))
    if (id && id === bytes.toString('hex', bytes.length - 32)) {
      const operation = parseNode(OperationSchema, decodeNode(bytes.subarray(0, -32)))
      if (operation.number === number) return { id, operation }
    }
    throw new TeaError('LOG_DAMAGED', `Entry ${number} of the operation log is ${bytes ? 'corrupt' : 'missing'}.`, {
      hint: 'Run `tea fsck` to see what is affected.',
      kind: 'check',
    })
  }

  /** Returns undefined if another writer took that number first. The operation's packs must be durable. */
  append(operation: Operation): LogEntry | undefined {
    const { disk } = this.#host
    const bytes = encodeNode(operation)
    const id = sha256(bytes)
    const staged = `${this.folder}/${this.#host.owner()}.${randomName()}.staged`
    createFile(disk, staged, [Buffer.concat([bytes, Buffer.from(id, 'hex')])], { permissions: 0o600, sync: true })
    try {
      disk.link(staged, this.pathOf(operation.number))
    } catch (error) {
      if (hasCode(error, 'EEXIST')) return undefined
      throw error
    } finally {
      bestEffort(() => disk.remove(staged))
    }
    disk.syncFolder(this.folder)
    const hint = Buffer.from(entryName(operation.number))
    bestEffort(() => withFile(disk, `${this.folder}/hint`, 'update', (file) => writeAt(disk, file, hint, 0)))
    return { id, operation }
  }

  /** Every entry number on disk, in order. This lists the folder, so ordinary commands avoid it. */
  numbers(): number[] {
    const names = listIfPresent(this.#host.disk, this.folder).filter((name) => /^\d{12}$/.test(name))
    return names.map(Number).sort((a, b) => a - b)
  }

  pathOf(number: number): string {
    return `${this.folder}/${entryName(number)}`
  }

  #exists(number: number): boolean {
    return this.#host.disk.lstat(this.pathOf(number)) !== undefined
  }

  #hint(): number | undefined {
    const text = bestEffort(() => readFileIfPresent(this.#host.disk, `${this.folder}/hint`))?.toString() ?? ''
    return /^\d{12}$/.test(text) ? Number(text) : undefined
  }
}
