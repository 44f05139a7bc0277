import { setTimeout as sleep } from 'node:timers/promises'
import { TeaError } from '../../errors.ts'
import { randomName } from '../disk-files.ts'
import type { Host } from '../host.ts'
import { type Hash, sha256 } from '../link.ts'
import { decodeCanonicalNode, encodeNode, type NodeValue } from '../node.ts'
import { entryName } from '../operation-log.ts'
import { type Backend, inParallel } from './backend.ts'
import { parseRemote, remoteDamaged } from './damage.ts'
import type { RemotePages } from './pages.ts'
import { ChangesSchema, type RemoteEntry, RemoteEntrySchema } from './records.ts'
import { RemoteMap } from './remote-map.ts'

const VERSION = Buffer.from('tea-store remote 1\n')
const MAX_INLINE_BYTES = 8 << 10

/** A place in a remote's log. Number 0 is before the first entry. */
export type Mark = { number: number; id: Hash | null }

type Changes = [string, NodeValue][]

export interface RemoteMaps {
  /** The runs, refs, signatures and purges. */
  catalogue: RemoteMap
  /** For each object but a manifest, a pack that holds it. */
  index: RemoteMap
}

export const START: Mark = { number: 0, id: null }

/** A remote's own hash-chained log, which advances only by creating the next entry. */
export class RemoteLog {
  readonly #pages: RemotePages
  readonly #host: Host
  readonly #backend: Backend
  readonly #entries = new Map<number, Mark & RemoteEntry>()
  #head: (Mark & RemoteEntry) | undefined

  constructor(host: Host, backend: Backend, pages: RemotePages) {
    this.#pages = pages
    this.#host = host
    this.#backend = backend
  }

  get head(): Mark {
    return this.#head ? { number: this.#head.number, id: this.#head.id } : START
  }

  /** As of the head. */
  maps(): RemoteMaps {
    const { catalogue = null, index = null } = this.#head ?? {}
    return { catalogue: new RemoteMap(this.#pages, catalogue), index: new RemoteMap(this.#pages, index) }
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
      Array.isArray(changes)
        ? changes
        : parseRemote(ChangesSchema, decodeCanonicalNode(await this.#pages.read(changes)))
    return (await inParallel(entries, read)).flat()
  }

  /** Adds one entry. `change` runs again on the newer maps whenever another writer comes first. */
  async commit<T>(change: (maps: RemoteMaps) => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      const maps = this.maps()
      const result = await change(maps)
      if (maps.catalogue.changes.size + maps.index.changes.size === 0) return result
      const [number, time] = [this.head.number + 1, this.#host.now().toISOString()]
      const saved = await this.#save(maps)
      const entry: RemoteEntry = { type: 'push', number, parent: this.head.id, time, nonce: randomName(), ...saved }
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

  async #save({ catalogue, index }: RemoteMaps): Promise<Pick<RemoteEntry, 'catalogue' | 'index' | 'changes'>> {
    const [saveCatalogue, saveIndex] = await Promise.all([catalogue.prepareToSave(), index.prepareToSave()])
    const changes = [...catalogue.changes]
    const encoded = encodeNode(changes)
    return this.#pages.write((put) => ({
      changes: encoded.length <= MAX_INLINE_BYTES ? changes : this.#pages.pointTo(put(encoded)),
      catalogue: saveCatalogue(put),
      index: saveIndex(put),
    }))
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
