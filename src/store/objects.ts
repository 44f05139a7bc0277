import { createHash } from 'node:crypto'
import type * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { push } from '../maps.ts'
import { MAX_NODE_BYTES, MAX_WHOLE_BYTES } from './limits.ts'
import { type Codec, type Hash, joinChunks, Link, sha256, shortId } from './link.ts'
import { decodeNode, encodeNode, linksOf, type NodeValue, parseNode } from './node.ts'
import { type Copy, LARGE_OBJECT_BYTES, type ObjectSource, type Pack } from './pack.ts'
import type { Location } from './pack-index.ts'

/** `not-kept` is the target of a weak link that is absent, which is allowed. `missing` is a strong one, which is not. */
export type ObjectState = 'intact' | 'purged' | 'not-kept' | 'missing' | 'corrupt'

/** Reads objects from packs, a bundle or memory. Every read checks the hash. */
export class ObjectReader {
  readonly #sources: () => readonly ObjectSource[]
  readonly isPurged: (hash: Hash) => boolean

  constructor(sources: () => readonly ObjectSource[], isPurged: (hash: Hash) => boolean = () => false) {
    this.#sources = sources
    this.isPurged = isPurged
  }

  /** Whether a copy is listed. Its bytes are not read. */
  has(hash: Hash): boolean {
    return this.sizeOf(hash) !== undefined
  }

  sizeOf(hash: Hash): number | undefined {
    for (const source of this.#sources()) {
      const [copy] = source.copies(hash)
      if (copy) return copy.sizeBytes
    }
    return undefined
  }

  /** The result may be shared with a cache: do not change it. */
  read(link: Link): Buffer {
    for (const copy of this.#copies(link.hash)) {
      if (copy.sizeBytes > (link.codec === 'node' ? MAX_NODE_BYTES : MAX_WHOLE_BYTES))
        throw tooLarge(link, copy.sizeBytes)
      const bytes = readWhole(copy)
      if (sha256(bytes) === link.hash) return bytes
    }
    throw this.#unreadable(link.hash)
  }

  readNode<S extends v.GenericSchema>(schema: S, link: Link): v.InferOutput<S> {
    return parseNode(schema, decodeNode(this.read(link)))
  }

  /**
   * Reads an object of any size. A large one is checked as it passes, and throws after its last chunk if it is wrong.
   * Where the bytes cannot be taken back, as on stdout, call `verify` first.
   */
  *stream(link: Link): Generator<Buffer> {
    const copies = [...this.#copies(link.hash)]
    if (copies.every((copy) => copy.sizeBytes <= LARGE_OBJECT_BYTES)) return yield this.read(link)
    const copy = copies.length === 1 ? copies[0] : copies.find((each) => matches(each, link.hash))
    const hasher = createHash('sha256')
    for (const chunk of copy?.chunks() ?? []) {
      hasher.update(chunk)
      yield chunk
    }
    if (hasher.digest('hex') !== link.hash) throw this.#unreadable(link.hash)
  }

  /**
   * Calls `visit` once for each distinct object, in the order that reads fastest. Its chunks are those of `stream`:
   * going through them throws if the object cannot be read. They must be used before `visit` ends.
   */
  async readMany(links: Iterable<Link>, visit: (link: Link, chunks: Iterable<Buffer>) => unknown): Promise<void> {
    const unread = new Map<Hash, Link>()
    const byPack = new Map<Pack, Location[]>()
    for (const link of links) {
      if (unread.has(link.hash)) continue
      unread.set(link.hash, link)
      const [copy] = this.#copies(link.hash)
      if (!copy?.place || copy.sizeBytes > LARGE_OBJECT_BYTES) continue
      push(byPack, copy.place.pack, copy.place.location)
    }
    for (const [pack, locations] of byPack) {
      let chunks: Buffer[] = []
      for await (const { pieces } of pack.sweep(locations)) {
        for (const { location, bytes, isFirst, isLast } of pieces) {
          if (isFirst) chunks = [bytes]
          else chunks.push(bytes)
          const whole = isLast && joinChunks(chunks)
          const link = unread.get(location.hash)
          if (!whole || !link || sha256(whole) !== link.hash) continue
          unread.delete(link.hash)
          const visiting = visit(link, [whole])
          if (visiting instanceof Promise) await visiting
        }
      }
    }
    for (const link of unread.values()) await visit(link, this.stream(link))
  }

  /** Throws unless the object is intact. */
  verify(link: Link): void {
    if (this.state(link) !== 'intact') throw this.#unreadable(link.hash)
  }

  /** Rehashes the object. Pass a `Link` for a strong link, and a bare hash for a weak one. */
  state(target: Link | Hash): ObjectState {
    const hash = target instanceof Link ? target.hash : target
    if (this.isPurged(hash)) return 'purged'
    for (const copy of this.#copies(hash)) if (matches(copy, hash)) return 'intact'
    if (this.has(hash)) return 'corrupt'
    return target instanceof Link ? 'missing' : 'not-kept'
  }

  /** Visits each object that `roots` link strongly, once, parents first. `enter` may refuse an object and all below it. */
  *walk(roots: Iterable<Link>, enter: (link: Link) => boolean = () => true): Generator<Link> {
    const seen = { raw: new Set<Hash>(), node: new Set<Hash>() }
    const stack = [...roots].reverse()
    for (let link = stack.pop(); link; link = stack.pop()) {
      if (seen[link.codec].has(link.hash)) continue
      seen[link.codec].add(link.hash)
      if (!enter(link)) continue
      yield link
      if (link.codec === 'node') for (const child of linksOf(decodeNode(this.read(link))).reverse()) stack.push(child)
    }
  }

  *#copies(hash: Hash): Generator<Copy> {
    if (this.isPurged(hash)) return
    for (const source of this.#sources()) yield* source.copies(hash)
  }

  #unreadable(hash: Hash): ObjectError {
    return new ObjectError(hash, this.isPurged(hash) ? 'purged' : this.has(hash) ? 'corrupt' : 'missing')
  }
}

/** Takes new objects, and can read them back at once. */
export interface ObjectWriter {
  readonly objects: ObjectReader
  put(bytes: Uint8Array | string, codec?: Codec): Link
  /** For content of any size. `open` may be called twice: to hash, and then to store what is not there yet. */
  putChunks(open: () => Iterable<Uint8Array>): Promise<{ link: Link; sizeBytes: number }>
  /** While this is set, await `drain()` before putting much more. */
  readonly needsDrain: boolean
  drain(): Promise<void>
}

export function putNode(writer: Pick<ObjectWriter, 'put'>, value: NodeValue): Link {
  return writer.put(encodeNode(value), 'node')
}

export function hashChunks(chunks: Iterable<Uint8Array>): { link: Link; sizeBytes: number } {
  const hasher = createHash('sha256')
  let sizeBytes = 0
  for (const chunk of chunks) {
    hasher.update(chunk)
    sizeBytes += chunk.length
  }
  return { link: new Link('raw', hasher.digest('hex')), sizeBytes }
}

export class ObjectError extends TeaError {
  readonly object: Hash
  readonly state: 'purged' | 'missing' | 'corrupt'

  constructor(object: Hash, state: ObjectError['state']) {
    super(`OBJECT_${state.toUpperCase()}`, `Object ${shortId(object)} is ${state}.`, {
      hint:
        state === 'purged'
          ? 'Its bytes were destroyed on purpose; `tea purge --list` says who, when and why.'
          : 'Run `tea fsck` to see which runs are affected.',
      kind: 'check',
    })
    this.object = object
    this.state = state
  }
}

/** A large object is gathered as its chunks come, so that it is not held twice. */
function readWhole(copy: Copy): Buffer {
  if (copy.sizeBytes <= LARGE_OBJECT_BYTES) return joinChunks([...copy.chunks()])
  const whole = Buffer.allocUnsafe(copy.sizeBytes)
  let filled = 0
  for (const chunk of copy.chunks()) filled += chunk.copy(whole, filled)
  return whole.subarray(0, filled)
}

function matches(copy: Copy, hash: Hash): boolean {
  return hashChunks(copy.chunks()).link.hash === hash
}

function tooLarge(link: Link, sizeBytes: number): TeaError {
  return new TeaError('OBJECT_TOO_LARGE', `Object ${shortId(link.hash)} has ${sizeBytes} bytes, too many to parse.`, {
    hint: 'Read it with `tea cat`, which streams.',
  })
}
