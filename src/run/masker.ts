import { asBuffer, joinChunks } from '../store/link.ts'
import {
  CONTEXT_LENGTH,
  escapeRegExp,
  MASK,
  MAX_SECRET_LENGTH,
  OPEN_PRIVATE_KEY,
  SECRET_SHAPES,
} from '../store/secret-shapes.ts'
import { SecretFinder } from '../store/secret-values.ts'

const MASK_BYTES = Buffer.from(MASK)
const NO_BYTES = Buffer.alloc(0)
const PREFIXES = SECRET_SHAPES.flatMap((shape) => shape.prefixes)
const OPEN_TOKEN = new RegExp(PREFIXES.map(escapeRegExp).join('|'))
const TOKEN_CHARACTER = /[\w./-]/

export interface MaskStream {
  /** Returns what is now known to be safe. Only an ending that may be the start of a secret is held back. */
  push(chunk: Uint8Array): Buffer
  end(): Buffer
}

/** Replaces known values and well-known token shapes. It works on bytes, and leaves all others exactly as they were. */
export class Masker {
  readonly #finder: SecretFinder
  readonly #spellings: string[]

  constructor(values: Iterable<string> = []) {
    this.#finder = new SecretFinder(Array.from(values, (value) => ({ name: 'a known value', value })))
    this.#spellings = this.#finder.spellings.map(({ value }) => value)
  }

  /** The parts of these bytes that would be masked. */
  secretsIn(bytes: Buffer): Buffer[] {
    return this.#finder.find(bytes.toString('latin1')).map(({ start, end }) => bytes.subarray(start, end))
  }

  text(text: string): string {
    const bytes = Buffer.from(text)
    const masked = this.bytes(bytes)
    return masked.equals(bytes) ? text : masked.toString()
  }

  bytes(bytes: Uint8Array): Buffer {
    const parts = [...this.chunks([bytes])].filter((part) => part.length > 0)
    return joinChunks(parts)
  }

  /** Masks every string in a JSON value, keys included. */
  json<T>(value: T): T {
    if (typeof value === 'string') return this.text(value) as T
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as T
    if (typeof value !== 'object' || value === null) return value
    if ('toJSON' in value && typeof value.toJSON === 'function') return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)])) as T
  }

  *chunks(chunks: Iterable<Uint8Array>): Generator<Buffer> {
    const stream = this.stream()
    for (const chunk of chunks) yield stream.push(chunk)
    yield stream.end()
  }

  stream(): MaskStream {
    let held: Buffer = NO_BYTES
    /** The bytes of `held` before this are already written or masked, and are kept only to be searched. */
    let done = 0
    let maskedUntil = 0
    const advance = (chunk: Buffer, isLast: boolean): Buffer => {
      const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk
      const text = bytes.toString('latin1')
      const cut = isLast ? text.length : this.#undecidedFrom(text)
      const parts: Buffer[] = []
      for (const { start, end } of this.#finder.find(text)) {
        if (start >= cut) break
        if (end <= done || (start < done && start >= maskedUntil)) continue
        if (start >= done) parts.push(bytes.subarray(done, start), MASK_BYTES)
        done = maskedUntil = end
      }
      if (cut > done) parts.push(bytes.subarray(done, cut))
      const kept = Math.max(0, cut - CONTEXT_LENGTH)
      done = Math.max(done, cut) - kept
      maskedUntil -= kept
      held = Buffer.from(bytes.subarray(kept))
      return joinChunks(parts)
    }
    return { push: (chunk) => advance(asBuffer(chunk), false), end: () => advance(NO_BYTES, true) }
  }

  /** The first place at which more text could begin or lengthen a match. */
  #undecidedFrom(text: string): number {
    const window = Math.max(0, text.length - MAX_SECRET_LENGTH)
    let word = text.length
    while (word > window && TOKEN_CHARACTER.test(text.charAt(word - 1))) word--
    const token = text.slice(word).search(OPEN_TOKEN)
    const key = text.slice(window).search(OPEN_PRIVATE_KEY)
    let cut = Math.min(token < 0 ? text.length : word + token, key < 0 ? text.length : window + key)
    for (const needles of [PREFIXES, this.#spellings]) {
      for (const needle of needles) {
        const first = needle.charAt(0)
        let at = text.indexOf(first, text.length - needle.length + 1)
        while (at >= 0 && at < cut && !needle.startsWith(text.slice(at))) at = text.indexOf(first, at + 1)
        if (at >= 0 && at < cut) cut = at
      }
    }
    return cut
  }
}
