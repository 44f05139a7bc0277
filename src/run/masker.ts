import { asBuffer, joinChunks } from '../store/link.ts'
import {
  CONTEXT_LENGTH,
  escapeRegExp,
  findSecretShapes,
  MASK,
  MAX_SECRET_LENGTH,
  OPEN_PRIVATE_KEY,
  SECRET_SHAPES,
} from '../store/secret-shapes.ts'

/** A shorter value would be found in ordinary text, and masking it there would garble the evidence. */
const MIN_SECRET_LENGTH = 8

const MASK_BYTES = Buffer.from(MASK)
const NO_BYTES = Buffer.alloc(0)
const PREFIXES = SECRET_SHAPES.flatMap((shape) => shape.prefixes)
const OPEN_TOKEN = new RegExp(PREFIXES.map(escapeRegExp).join('|'))
const TOKEN_CHARACTER = /[\w./-]/
/** A long value is searched for by this many of its first bytes, and then compared. */
const NEEDLE_LENGTH = 24

export interface MaskStream {
  /** Returns what is now known to be safe. Only an ending that may be the start of a secret is held back. */
  push(chunk: Uint8Array): Buffer
  end(): Buffer
}

/** Replaces known values and well-known token shapes. It works on bytes, and leaves all others exactly as they were. */
export class Masker {
  /** As latin1, so that a character is a byte. */
  readonly #values: string[]
  readonly #anyValue: RegExp | undefined

  constructor(values: Iterable<string> = []) {
    const secrets = [...values].filter((value) => value.length >= MIN_SECRET_LENGTH)
    const spellings = [
      ...secrets.flatMap(spellingsOf).map((spelling) => Buffer.from(spelling)),
      // Windows PowerShell writes redirected output as UTF-16.
      ...secrets.map((value) => Buffer.from(value, 'utf16le')),
    ]
    this.#values = [...new Set(spellings.map((bytes) => bytes.toString('latin1')))]
    const needles = new Set(this.#values.map((value) => escapeRegExp(value.slice(0, NEEDLE_LENGTH))))
    this.#anyValue = needles.size > 0 ? new RegExp([...needles].join('|'), 'g') : undefined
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
      for (const { start, end } of this.#find(text)) {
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

  #find(text: string): { start: number; end: number }[] {
    const ranges: { start: number; end: number }[] = findSecretShapes(text)
    const pattern = this.#anyValue
    if (!pattern) return ranges
    pattern.lastIndex = 0
    for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
      const start = found.index
      pattern.lastIndex = start + 1
      for (const value of this.#values)
        if (text.startsWith(value, start)) ranges.push({ start, end: start + value.length })
    }
    return ranges.sort((a, b) => a.start - b.start)
  }

  /** The first place at which more text could begin or lengthen a match. */
  #undecidedFrom(text: string): number {
    const window = Math.max(0, text.length - MAX_SECRET_LENGTH)
    let word = text.length
    while (word > window && TOKEN_CHARACTER.test(text.charAt(word - 1))) word--
    const token = text.slice(word).search(OPEN_TOKEN)
    const key = text.slice(window).search(OPEN_PRIVATE_KEY)
    let cut = Math.min(token < 0 ? text.length : word + token, key < 0 ? text.length : window + key)
    for (const needles of [PREFIXES, this.#values]) {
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

/** The ways programs print a value: in JSON, in JSON within JSON, in a URL, in XML, in a shell, and as base64. */
function spellingsOf(value: string): string[] {
  const quote = (text: string) => JSON.stringify(text).slice(1, -1)
  const xml = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;')
  const bytes = Buffer.from(value)
  // Inside longer base64, such as that of `user:password`, only whole groups of three bytes are spelled the same.
  const base64 = [0, 1, 2]
    .map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'))
    .filter((encoded) => encoded.length >= 12)
  const lines = value.split(/\r?\n/).filter((line) => line.length >= 32 && !/^-----|\s/.test(line))
  const url = encodeURIComponent(value.toWellFormed())
  const shell = value.replaceAll("'", "'\\''")
  return [value, quote(value), quote(quote(value)), url, xml, xml.replaceAll('>', '&gt;'), shell, ...base64, ...lines]
}
