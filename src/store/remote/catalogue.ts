import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { readCache, writeCache } from '../cache.ts'
import { type Hash, Link, sha256 } from '../link.ts'
import { type NodeValue, NodeValueSchema } from '../node.ts'
import { ObjectReader } from '../objects.ts'
import { PagedMap } from '../paged-map.ts'
import type { Store } from '../store.ts'
import { type Backend, inParallel } from './backend.ts'

/** Files of a remote that are named by their hash. They never change, so they are kept in the store's cache. */
export class RemoteFiles {
  readonly backend: Backend
  readonly held = new Map<Hash, Buffer>()
  readonly #store: Store
  readonly #fetching = new Map<Hash, Promise<Buffer>>()

  constructor(store: Store, backend: Backend) {
    this.#store = store
    this.backend = backend
  }

  read(folder: 'pages' | 'lists', hash: Hash): Promise<Buffer> {
    const fetching = this.#fetching.get(hash) ?? this.#fetch(`${folder}/${hash}`, hash)
    this.#fetching.set(hash, fetching)
    return fetching
  }

  async write(folder: 'pages' | 'lists', bytes: Buffer): Promise<void> {
    const hash = sha256(bytes)
    await this.backend.put(`${folder}/${hash}`, bytes)
    this.#keep(hash, bytes)
  }

  async #fetch(key: string, hash: Hash): Promise<Buffer> {
    const cached = this.held.get(hash) ?? readCache(this.#store, `remote-${hash}`)
    if (cached && sha256(cached) === hash) {
      this.held.set(hash, cached)
      return cached
    }
    const bytes = await this.backend.get(key)
    if (!bytes || sha256(bytes) !== hash) throw remoteDamaged(`${key} is ${bytes ? 'corrupt' : 'missing'}`)
    this.#keep(hash, bytes)
    return bytes
  }

  #keep(hash: Hash, bytes: Buffer): void {
    this.held.set(hash, bytes)
    if (this.#store.exists) writeCache(this.#store, `remote-${hash}`, bytes)
  }
}

class PageNeeded extends Error {
  readonly hash: Hash

  constructor(hash: Hash) {
    super(hash)
    this.hash = hash
  }
}

/** What a remote holds, as of one entry of its log. It is the store's paged map, fetched a page at a time. */
export class Catalogue {
  readonly #files: RemoteFiles
  readonly #map: PagedMap<NodeValue>

  constructor(files: RemoteFiles, root: Link | null) {
    const copies = (hash: Hash) => {
      const page = files.held.get(hash)
      if (!page) throw new PageNeeded(hash)
      return [{ sizeBytes: page.length, chunks: () => [page] }]
    }
    this.#files = files
    this.#map = new PagedMap(new ObjectReader(() => [{ copies }]), root, NodeValueSchema)
  }

  get changes(): [string, NodeValue][] {
    return [...this.#map.changes]
  }

  async get<S extends v.GenericSchema>(schema: S, key: string): Promise<v.InferOutput<S> | undefined> {
    const value = await this.#withPages(() => this.#map.get(key))
    return value === undefined || value === null ? undefined : parseRemote(schema, value)
  }

  /** The last `limit` entries under `prefix`, last first, with the prefix taken off their keys. */
  async last<S extends v.GenericSchema>(
    schema: S,
    prefix: string,
    limit = Number.POSITIVE_INFINITY,
  ): Promise<[string, v.InferOutput<S>][]> {
    return this.#withPages(() => {
      const found: [string, v.InferOutput<S>][] = []
      for (const [key, value] of this.#map.entries(prefix, 'descending')) {
        if (found.push([key.slice(prefix.length), parseRemote(schema, value)]) >= limit) break
      }
      return found
    })
  }

  set(key: string, value: NodeValue): Promise<void> {
    return this.#withPages(() => this.#map.set(key, value))
  }

  /** Sends the changed pages, and returns the new root. */
  async save(): Promise<Link | null> {
    const pages: Buffer[] = []
    const put = (bytes: Uint8Array | string) => {
      pages.push(Buffer.from(bytes))
      return Link.of(bytes, 'node')
    }
    const root = this.#map.save({ put })
    await inParallel(pages, (page) => this.#files.write('pages', page))
    return root
  }

  /** The map reads synchronously, so a step that meets an absent page is run again once that page has come. */
  async #withPages<T>(step: () => T): Promise<T> {
    for (;;) {
      try {
        return step()
      } catch (error) {
        if (!(error instanceof PageNeeded)) throw error
        await this.#files.read('pages', error.hash)
      }
    }
  }
}

export function parseRemote<S extends v.GenericSchema>(schema: S, value: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, value)
  if (!result.success) throw remoteDamaged(`a record is malformed (${result.issues[0].message})`)
  return result.output
}

export function remoteDamaged(reason: string): TeaError {
  return new TeaError('REMOTE_DAMAGED', `The remote is damaged: ${reason}.`, {
    hint: 'Restore it from a backup, or push to a new prefix from a store that has the runs.',
    kind: 'check',
  })
}
