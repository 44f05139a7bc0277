import { setTimeout as sleep } from 'node:timers/promises'
import { TeaError } from '../../errors.ts'
import { randomName } from '../disk-files.ts'
import { type Hash, Link, sha256 } from '../link.ts'
import { decodeCanonicalNode, encodeNode, type NodeValue } from '../node.ts'
import { entryName } from '../operation-log.ts'
import type { Store } from '../store.ts'
import { type Backend, inParallel } from './backend.ts'
import { Catalogue, parseRemote, RemoteFiles, remoteDamaged } from './catalogue.ts'
import { ChangesSchema, type RemoteEntry, RemoteEntrySchema } from './records.ts'

const VERSION = Buffer.from('tea-store remote 1\n')
const MAX_INLINE_BYTES = 8 << 10

/** A place in a remote's log. Number 0 is before the first entry. */
export type Mark = { number: number; id: Hash | null }

type Changes = [string, NodeValue][]

export const START: Mark = { number: 0, id: null }

/** A remote's own hash-chained log, which advances only by creating the next entry. */
export class RemoteLog {
  readonly files: RemoteFiles
  readonly #store: Store
  readonly #backend: Backend
  readonly #entries = new Map<number, Mark & RemoteEntry>()
  #head: (Mark & RemoteEntry) | undefined

  constructor(store: Store, backend: Backend) {
    this.files = new RemoteFiles(store, backend)
    this.#store = store
    this.#backend = backend
  }

  get head(): Mark {
    return this.#head ? { number: this.#head.number, id: this.#head.id } : START
  }

  catalogue(): Catalogue {
    return new Catalogue(this.files, this.#head?.catalogue ?? null)
  }

  /** Reads the head. Returns false if nothing was ever pushed here. */
  async open(): Promise<boolean> {
    const [version, hint] = await Promise.all([this.#backend.get('version'), this.#backend.get('hint')])
    if (version && !version.equals(VERSION))
      throw this.#notRemote(`its format is ${JSON.stringify(version.toString().slice(0, 40).trim())}`)
    await this.#refresh(/^\d{12}$/.test(String(hint)) ? Number(hint) : 0)
    return version !== undefined || this.#head !== undefined
  }

  /** Marks the place as a remote, and proves that the service refuses to create what exists. */
  async prepareToWrite(exists: boolean): Promise<void> {
    if (!exists) {
      const names = await this.#backend.list('')
      // Another first push may have begun just now.
      if (names.some((name) => !name.startsWith('.') && name !== 'lost+found') && !names.includes('version'))
        throw this.#notRemote('it holds other files')
      if (!(await this.#backend.create('version', VERSION))) return
    }
    if (!(await this.#backend.create('version', VERSION))) return
    throw new TeaError(
      'REMOTE_UNSAFE',
      `${this.#backend.address} ignores conditional writes, so two pushes could overwrite each other.`,
      {
        hint: 'Use a service that honours If-None-Match on PUT, such as AWS S3, or a folder.',
        kind: 'environment',
      },
    )
  }

  /** Throws unless the log still holds the entry that was seen before. */
  async assertHolds(seen: Mark): Promise<void> {
    if (seen.number > 0 && (seen.number > this.head.number || (await this.#find(seen.number))?.id !== seen.id))
      throw this.#rewritten(seen.number)
  }

  /** What the entries after `mark` set, in order. Each entry is checked against the one before. */
  async changesSince(mark: Mark): Promise<Changes> {
    const numbers = Array.from({ length: this.head.number - mark.number }, (_, index) => mark.number + 1 + index)
    let parent = mark.id
    const entries = (await inParallel(numbers, (number) => this.#find(number))).map((entry, index) => {
      if (!entry || entry.parent !== parent) throw this.#rewritten(mark.number + 1 + index)
      parent = entry.id
      return entry
    })
    const read = async ({ changes }: RemoteEntry) =>
      changes instanceof Link
        ? parseRemote(ChangesSchema, decodeCanonicalNode(await this.files.read('pages', changes.hash)))
        : changes
    return (await inParallel(entries, read)).flat()
  }

  /** Adds one entry. `change` runs again on the newer catalogue whenever another writer comes first. */
  async commit<T>(change: (catalogue: Catalogue) => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      const catalogue = this.catalogue()
      const result = await change(catalogue)
      const { changes } = catalogue
      if (changes.length === 0) return result
      const [number, time] = [this.head.number + 1, this.#store.host.now().toISOString()]
      const entry: RemoteEntry = {
        type: 'push',
        number,
        parent: this.head.id,
        time,
        nonce: randomName(),
        catalogue: await catalogue.save(),
        changes: await this.#inlineOrLink(changes),
      }
      const node = encodeNode(entry)
      const id = sha256(node)
      const isCreated = await this.#backend.create(
        `log/${entryName(number)}`,
        Buffer.concat([node, Buffer.from(id, 'hex')]),
      )
      // A write that was sent twice is refused the second time, though it is ours.
      if (isCreated || (await this.#find(number))?.id === id) {
        this.#head = { ...entry, id }
        this.#entries.set(number, this.#head)
        await this.#backend.put('hint', Buffer.from(entryName(number))).catch(() => {})
        return result
      }
      await sleep(Math.random() * Math.min(50 * 2 ** tries, 2000))
      await this.#refresh(number)
      if (this.head.number < number) throw remoteDamaged(`entry ${number} of its log can be neither created nor read`)
    }
  }

  async #inlineOrLink(changes: Changes): Promise<Changes | Link> {
    const bytes = Buffer.from(encodeNode(changes))
    if (bytes.length <= MAX_INLINE_BYTES) return changes
    await this.files.write('pages', bytes)
    return Link.of(bytes, 'node')
  }

  async #refresh(known: number): Promise<void> {
    const newestAfter = async (number: number) =>
      Number((await this.#backend.list('log', entryName(number))).findLast((name) => /^\d{12}$/.test(name)) ?? number)
    const number = await newestAfter(known)
    this.#head = number === 0 ? undefined : await this.#find(number)
    // The hint is written only after its entry, so an entry that it names was there once.
    if (number > 0 && !this.#head)
      throw this.#rewritten(
        number,
        'Restore the remote from a backup, or remove its `hint` file and pass --accept-rewrite.',
      )
  }

  async #find(number: number): Promise<(Mark & RemoteEntry) | undefined> {
    const known = this.#entries.get(number)
    if (known) return known
    const bytes = await this.#backend.get(`log/${entryName(number)}`)
    if (!bytes) return undefined
    const node = bytes.subarray(0, -32)
    const id = sha256(node)
    const entry =
      id === bytes.subarray(-32).toString('hex') && parseRemote(RemoteEntrySchema, decodeCanonicalNode(node))
    if (!entry || entry.number !== number) throw remoteDamaged(`entry ${number} of its log is corrupt`)
    this.#entries.set(number, { ...entry, id })
    return { ...entry, id }
  }

  #rewritten(number: number, hint = 'Find out who did that. If it was meant, pass --accept-rewrite.'): TeaError {
    const message = `The history of ${this.#backend.address} was rewritten: entry ${number} of its log is gone, or is not what it was.`
    return new TeaError('REMOTE_REWRITTEN', message, { hint, kind: 'check' })
  }

  #notRemote(reason: string): TeaError {
    return new TeaError(
      'NOT_A_REMOTE',
      `${this.#backend.address} is not a remote that this release can use: ${reason}.`,
      {
        hint: 'Name a place that `tea push` has written, or a new or empty one.',
        kind: 'environment',
      },
    )
  }
}
