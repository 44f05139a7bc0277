import * as v from 'valibot'
import { Link } from './link.ts'
import { LinkSchema, type NodeValue, parseNode } from './node.ts'
import { type ObjectReader, type ObjectWriter, putNode } from './objects.ts'

const MAX_KEYS = 24

const PageSchema = v.union([
  v.strictObject({ keys: v.array(v.string()), values: v.array(v.custom<NodeValue>(() => true)) }),
  v.strictObject({ keys: v.array(v.string()), pages: v.array(LinkSchema) }),
])

/** In a branch, no key under `pages[i]` is less than `keys[i]`, except under the first page. */
type Page = { keys: string[]; values: NodeValue[] } | { keys: string[]; pages: (Link | Page)[] }

/** A sorted map stored as a copy-on-write B-tree, so that a change writes a few pages however large the map is. */
export class PagedMap<T extends NodeValue> {
  readonly #objects: ObjectReader
  readonly #schema: v.GenericSchema<unknown, T>
  readonly #loaded = new Map<string, Page>()
  /** A `Page` here or in a branch has been changed and not yet saved. */
  #root: Link | Page | null

  constructor(objects: ObjectReader, root: Link | null, schema: v.GenericSchema<unknown, T>) {
    this.#objects = objects
    this.#root = root
    this.#schema = schema
  }

  get(key: string): T | undefined {
    for (let next = this.#root; next; ) {
      const page = this.#load(next)
      if ('values' in page) {
        const value = page.values[page.keys.indexOf(key)]
        return value === undefined ? undefined : parseNode(this.#schema, value)
      }
      next = page.pages[slotOf(page.keys, key)] ?? null
    }
    return undefined
  }

  /** The entries whose key begins with `prefix`, in key order. */
  *entries(prefix = '', order: 'ascending' | 'descending' = 'ascending'): Generator<[string, T]> {
    if (this.#root) yield* this.#entries(this.#root, prefix, order)
  }

  set(key: string, value: T): void {
    const pages = this.#change(this.#root ?? { keys: [], values: [] }, key, value)
    this.#root = pages.length > 1 ? { keys: pages.map(firstKey), pages } : (pages[0] ?? null)
  }

  delete(key: string): void {
    if (this.#root && this.get(key) !== undefined) this.#root = this.#change(this.#root, key, undefined)[0] ?? null
  }

  save(writer: Pick<ObjectWriter, 'put'>): Link | null {
    const save = (page: Link | Page): Link => {
      if (page instanceof Link) return page
      return putNode(writer, 'values' in page ? page : { keys: page.keys, pages: page.pages.map(save) })
    }
    this.#root = this.#root && save(this.#root)
    return this.#root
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
  #change(at: Link | Page, key: string, value: T | undefined): Page[] {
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
  return Math.max(
    0,
    keys.findLastIndex((each) => each <= key),
  )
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
