import { deflateSync, inflateSync } from 'node:zlib'
import * as v from 'valibot'
import { indexBy } from '../../maps.ts'
import { readCache, writeCache } from '../cache.ts'
import { randomName } from '../disk-files.ts'
import { MAX_NODE_BYTES } from '../limits.ts'
import { asBuffer, type Hash, Link, sha256 } from '../link.ts'
import { decodeNode, encodeNode, linksOf } from '../node.ts'
import type { Store } from '../store.ts'
import { type Backend, inParallel } from './backend.ts'
import { remoteDamaged } from './damage.ts'
import { joinRanges } from './ranges.ts'
import { type PagePlace, type PagePointer, StoredPageSchema } from './records.ts'

const GAP_BYTES = 4 << 10
const MAX_CACHED_PAGES = 512
const CacheSchema = v.array(v.strictTuple([v.string(), v.instance(Uint8Array)]))

/** Adds a page to the file that is being written. The pages that it links must have been added or read before. */
export type PutPage = (bytes: Uint8Array | string) => Link

/**
 * The pages of a remote's maps. All that one push changes go into one file, so writing is one request however many they
 * are, and a page is stored with the places of those it links, so reading is a request for a range.
 */
export class RemotePages {
  readonly held = new Map<Hash, Buffer>()
  readonly #store: Store
  readonly #backend: Backend
  readonly #cacheName: string
  readonly #places = new Map<Hash, PagePlace>()
  readonly #fetching = new Map<Hash, Promise<unknown>>()
  /** Branches as they are stored, by place, least recently used first. With them a look-up reads only a leaf. */
  readonly #branches: Map<string, Uint8Array>

  constructor(store: Store, backend: Backend, remoteId: string) {
    this.#store = store
    this.#backend = backend
    this.#cacheName = `pages-${remoteId}`
    const cached = readCache(store, this.#cacheName)
    this.#branches = new Map(cached && v.parse(CacheSchema, decodeNode(cached)))
  }

  follow({ link, place }: PagePointer): Link {
    this.#places.set(link.hash, place)
    return link
  }

  pointTo(link: Link): PagePointer {
    return { link, place: this.#placeOf(link.hash) }
  }

  async read(pointer: PagePointer): Promise<Buffer> {
    const { hash } = this.follow(pointer)
    await this.fetch([hash])
    return this.held.get(hash) ?? Buffer.alloc(0)
  }

  /** Brings these pages into `held`. */
  async fetch(hashes: Hash[]): Promise<void> {
    const fresh = hashes.filter((hash) => !this.held.has(hash) && !this.#fetching.has(hash))
    const fetching = this.#download(fresh.filter((hash) => !this.#takeFromCache(hash)))
    for (const hash of fresh) this.#fetching.set(hash, fetching)
    await Promise.all(new Set(hashes.map((hash) => this.#fetching.get(hash))))
  }

  /** Sends the pages that `fill` puts, as one file. */
  async write<T>(fill: (put: PutPage) => T): Promise<T> {
    const file = randomName()
    const parts: Buffer[] = []
    let position = 0
    const result = fill((content) => {
      const bytes = Buffer.from(content)
      const link = Link.of(bytes, 'node')
      const places = linksOf(decodeNode(bytes)).map(({ hash }) => this.#placeOf(hash))
      const stored = deflateSync(encodeNode([bytes, places]))
      this.#places.set(link.hash, [file, position, stored.length])
      this.#hold(link.hash, bytes, places, stored)
      parts.push(stored)
      position += stored.length
      return link
    })
    await this.#backend.put(`pages/${file}`, Buffer.concat(parts))
    return result
  }

  saveCache(): void {
    if (this.#store.exists && this.#branches.size > 0)
      writeCache(this.#store, this.#cacheName, encodeNode([...this.#branches].slice(-MAX_CACHED_PAGES)))
  }

  #download(hashes: Hash[]): Promise<unknown> {
    const pages = hashes.map((hash) => {
      const [file, start, length] = this.#placeOf(hash)
      return { hash, file, start, end: start + length }
    })
    const reads = [...indexBy(pages, ({ file }) => [file])].flatMap(([file, inFile]) =>
      joinRanges(inFile, GAP_BYTES).map((range) => ({ key: `pages/${file}`, range })),
    )
    return inParallel(reads, async ({ key, range }) => {
      const part = await this.#backend.read(key, range)
      if (!part) throw remoteDamaged(`${key} is missing`)
      for (const { hash, start, end } of range.parts) {
        if (!this.#take(hash, part.bytes.subarray(start - range.start, end - range.start)))
          throw remoteDamaged(`${key} is corrupt`)
      }
    })
  }

  #takeFromCache(hash: Hash): boolean {
    const stored = this.#branches.get(this.#placeOf(hash).join())
    return stored !== undefined && this.#take(hash, stored)
  }

  /** False if `stored` is not that page. */
  #take(hash: Hash, stored: Uint8Array): boolean {
    const page = decodeStored(stored)
    if (!page || sha256(page[0]) !== hash) return false
    const [bytes, places] = page
    for (const [index, link] of linksOf(decodeNode(bytes)).entries()) {
      const place = places[index]
      if (!place) return false
      this.follow({ link, place })
    }
    this.#hold(hash, asBuffer(bytes), places, stored)
    return true
  }

  #hold(hash: Hash, bytes: Buffer, linked: PagePlace[], stored: Uint8Array): void {
    this.held.set(hash, bytes)
    if (linked.length === 0) return
    const key = this.#placeOf(hash).join()
    this.#branches.delete(key)
    this.#branches.set(key, stored)
  }

  #placeOf(hash: Hash): PagePlace {
    const place = this.#places.get(hash)
    if (!place) throw new TypeError(`No page that was read links ${hash}.`)
    return place
  }
}

function decodeStored(stored: Uint8Array): v.InferOutput<typeof StoredPageSchema> | undefined {
  try {
    return v.parse(StoredPageSchema, decodeNode(inflateSync(stored, { maxOutputLength: MAX_NODE_BYTES })))
  } catch {
    return undefined
  }
}
