import * as v from 'valibot'
import { Link } from './link.ts'
import { LinkSchema, type NodeValue, NodeValueSchema, parseNode } from './node.ts'
import { ObjectError, type ObjectReader, type ObjectWriter, putNode } from './objects.ts'

const MAX_KEYS = 24

const PageSchema = v.union([
  v.strictObject({ keys: v.array(v.string()), values: v.array(NodeValueSchema) }),
  v.strictObject({ keys: v.array(v.string()), pages: v.array(LinkSchema) }),
])

/** In a branch, `keys[i]` is the first key under `pages[i]`. */
type Page = { keys: string[]; values: NodeValue[] } | { keys: string[]; pages: (Link | Page)[] }

type Entries = Iterable<readonly [string, NodeValue]>

/** A sorted map stored as a copy-on-write B-tree, so that a change writes a few pages however large the map is. */
export class PagedMap<T extends NodeValue> {
  /** Each key that was set or deleted, with its value or null. */
  readonly changes = new Map<string, T | null>()
  readonly #objects: ObjectReader
  readonly #schema: v.GenericSchema<unknown, T>
  readonly #rebuild: (() => Entries) | undefined
  readonly #loaded = new Map<string, Page>()
  /** A `Page` here or in a branch has been changed and not yet saved. */
  #root: Link | Page | null

  /** `rebuild` gives the same entries from elsewhere. It is called only if a page cannot be read. */
  constructor(objects: ObjectReader, root: Link | null, schema: v.GenericSchema<unknown, T>, rebuild?: () => Entries) {
    this.#objects = objects
    this.#root = root
    this.#schema = schema
    this.#rebuild = rebuild
  }

  get(key: string): T | undefined {
    try {
      for (let next = this.#root; next; ) {
        const page = this.#load(next)
        if ('values' in page) {
          const value = page.values[page.keys.indexOf(key)]
          return value === undefined ? undefined : parseNode(this.#schema, value)
        }
        next = page.pages[slotOf(page.keys, key)] ?? null
      }
      return undefined
    } catch (error) {
      this.#recover(error)
      return this.get(key)
    }
  }

  /** The entries whose key begins with `prefix`, in key order. */
  *entries(prefix = '', order: 'ascending' | 'descending' = 'ascending'): Generator<[string, T]> {
    let last: string | undefined
    try {
      for (const entry of this.#root ? this.#entries(this.#root, prefix, order) : []) {
        last = entry[0]
        yield entry
      }
    } catch (error) {
      this.#recover(error)
      for (const entry of this.entries(prefix, order)) {
        if (last === undefined || (order === 'ascending' ? entry[0] > last : entry[0] < last)) yield entry
      }
    }
  }

  set(key: string, value: T): void {
    // Looking the key up first loads every page that the change needs, or recovers from a damaged one.
    this.get(key)
    this.#apply(key, value)
    this.changes.set(key, value)
  }

  delete(key: string): void {
    if (this.get(key) === undefined) return
    this.#apply(key, undefined)
    this.changes.set(key, null)
  }

  /** Replaces every page, so that the map holds just `entries` and the changes made so far. */
  reset(entries: Entries): void {
    this.#root = null
    for (const [key, value] of new Map([...entries, ...this.changes])) if (value !== null) this.#apply(key, value)
  }

  save(writer: Pick<ObjectWriter, 'put'>): Link | null {
    const save = (page: Link | Page): Link => {
      if (page instanceof Link) return page
      return putNode(writer, 'values' in page ? page : { keys: page.keys, pages: page.pages.map(save) })
    }
    this.#root = this.#root && save(this.#root)
    return this.#root
  }

  #recover(error: unknown): void {
    if (!(error instanceof ObjectError && this.#rebuild)) throw error
    this.reset(this.#rebuild())
  }

  #apply(key: string, value: NodeValue | undefined): void {
    const pages = this.#change(this.#root ?? { keys: [], values: [] }, key, value)
    this.#root = pages.length > 1 ? { keys: pages.map(firstKey), pages } : (pages[0] ?? null)
  }

  *#entries(at: Link | Page, prefix: string, order: 'ascending' | 'descending'): Generator<[string, T]> {
    const page = this.#load(at)
    const first = slotOf(page.keys, prefix)
    const slots = [...page.keys.entries()].filter(([slot, key]) => slot === first || key.startsWith(prefix))
    for (const [slot, key] of order === 'ascending' ? slots : slots.reverse()) {
      if ('pages' in page) {
        const child = page.pages[slot]
        if (child) yield* this.#entries(child, prefix, order)
      } else if (key.startsWith(prefix)) {
        yield [key, parseNode(this.#schema, page.values[slot] ?? null)]
      }
    }
  }

  /** Returns the pages that replace `at`: none if it emptied, two if it split. */
  #change(at: Link | Page, key: string, value: NodeValue | undefined): Page[] {
    const page = this.#load(at)
    const slot = slotOf(page.keys, key)
    const found = page.keys[slot]
    if ('pages' in page) {
      const children = this.#change(page.pages[slot] ?? { keys: [], values: [] }, key, value)
      const keys = page.keys.toSpliced(slot, 1, ...children.map(firstKey))
      const pages = page.pages.toSpliced(slot, 1, ...children)
      return split(keys).map(([from, to]) => ({ keys: keys.slice(from, to), pages: pages.slice(from, to) }))
    }
    const position = found !== undefined && found < key ? slot + 1 : slot
    const removed = found === key ? 1 : 0
    const keys = page.keys.toSpliced(position, removed, ...(value === undefined ? [] : [key]))
    const values = page.values.toSpliced(position, removed, ...(value === undefined ? [] : [value]))
    return split(keys).map(([from, to]) => ({ keys: keys.slice(from, to), values: values.slice(from, to) }))
  }

  #load(at: Link | Page): Page {
    if (!(at instanceof Link)) return at
    const page = this.#loaded.get(at.hash) ?? this.#objects.readNode(PageSchema, at)
    this.#loaded.set(at.hash, page)
    return page
  }
}

const firstKey = (page: Page) => page.keys[0] ?? ''

/** The last slot whose key is not above `key`, or the first slot. */
function slotOf(keys: string[], key: string): number {
  const slot = keys.findLastIndex((each) => each <= key)
  return Math.max(0, slot)
}

function split(keys: string[]): [number, number][] {
  if (keys.length === 0) return []
  const middle = keys.length >> 1
  return keys.length <= MAX_KEYS
    ? [[0, keys.length]]
    : [
        [0, middle],
        [middle, keys.length],
      ]
}
