import * as v from 'valibot'
import type { Hash } from '../link.ts'
import { type NodeValue, NodeValueSchema } from '../node.ts'
import { ObjectReader } from '../objects.ts'
import { PagedMap } from '../paged-map.ts'
import { parseRemote } from './damage.ts'
import type { PutPage, RemotePages } from './pages.ts'
import type { PagePointer } from './records.ts'

/** Not an `Error`, since taking a stack trace for each of many thousand keys would cost more than the look-ups. */
class PageNeeded {
  readonly hash: Hash

  constructor(hash: Hash) {
    this.hash = hash
  }
}

/** A map on a remote, as of one entry of its log. It is the store's paged map, fetched as far as it is used. */
export class RemoteMap {
  /** What was set. `get` and `has` see it at once, and `last` does not. */
  readonly changes = new Map<string, NodeValue>()
  readonly #pages: RemotePages
  readonly #map: PagedMap<NodeValue>

  constructor(pages: RemotePages, root: PagePointer | null) {
    const copies = (hash: Hash) => {
      const page = pages.held.get(hash)
      if (!page) throw new PageNeeded(hash)
      return [{ sizeBytes: page.length, chunks: () => [page] }]
    }
    this.#pages = pages
    this.#map = new PagedMap(new ObjectReader(() => [{ copies }]), root && pages.follow(root), NodeValueSchema)
  }

  async has(key: string): Promise<boolean> {
    return (await this.get(v.unknown(), key)) !== undefined
  }

  async get<S extends v.GenericSchema>(schema: S, key: string): Promise<v.InferOutput<S> | undefined> {
    return (await this.getMany(schema, [key]))[0]
  }

  /** Takes one round of requests for each level of the map, however many the keys are. */
  async getMany<S extends v.GenericSchema>(schema: S, keys: string[]): Promise<(v.InferOutput<S> | undefined)[]> {
    const values = await this.#withPages(keys, (key) => (this.changes.has(key) ? this.changes : this.#map).get(key))
    return values.map((value) => (value === undefined || value === null ? undefined : parseRemote(schema, value)))
  }

  /** The last `limit` entries under `prefix`, last first, with the prefix taken off their keys. */
  async last<S extends v.GenericSchema>(
    schema: S,
    prefix: string,
    limit = Number.POSITIVE_INFINITY,
  ): Promise<[string, v.InferOutput<S>][]> {
    const [entries = []] = await this.#withPages([prefix], () => {
      const found: [string, v.InferOutput<S>][] = []
      for (const [key, value] of this.#map.entries(prefix, 'descending')) {
        if (found.push([key.slice(prefix.length), parseRemote(schema, value)]) >= limit) break
      }
      return found
    })
    return entries
  }

  set(key: string, value: NodeValue): void {
    this.changes.set(key, value)
  }

  async setMissing(entries: (readonly [string, NodeValue])[]): Promise<void> {
    const values = await this.getMany(
      v.unknown(),
      entries.map(([key]) => key),
    )
    for (const [index, [key, value]] of entries.entries()) if (values[index] === undefined) this.set(key, value)
  }

  /** Fetches the pages that the changes touch. The function returned puts the new ones, and gives the new root. */
  async prepareToSave(): Promise<(put: PutPage) => PagePointer | null> {
    await this.#withPages([...this.changes.keys()], (key) => this.#map.get(key))
    for (const [key, value] of this.changes) this.#map.set(key, value)
    return (put) => {
      const root = this.#map.save({ put })
      return root && this.#pages.pointTo(root)
    }
  }

  /** The map reads synchronously, so a step that meets an absent page is run again once that page has come. */
  async #withPages<T>(keys: string[], step: (key: string) => T): Promise<T[]> {
    const results: T[] = []
    for (let waiting = [...keys.entries()]; waiting.length > 0; ) {
      const needed = new Set<Hash>()
      waiting = waiting.filter(([index, key]) => {
        try {
          results[index] = step(key)
          return false
        } catch (error) {
          if (!(error instanceof PageNeeded)) throw error
          needed.add(error.hash)
          return true
        }
      })
      await this.#pages.fetch([...needed])
    }
    return results
  }
}
