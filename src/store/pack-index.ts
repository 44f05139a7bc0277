import { crc32 } from 'node:zlib'
import type { Disk } from './disk.ts'
import { readAt } from './disk-files.ts'
import type { Hash } from './link.ts'

const ENTRY_BYTES = 48
const BUCKETS = 256
const FANOUT_BYTES = BUCKETS * 8
const FOOTER_BYTES = FANOUT_BYTES + 8
const MAGIC = 'TEAI'

/** Where an object begins: `offset` bytes into the plain bytes of the frame at position `frame` of the pack. */
export interface Location {
  hash: Hash
  frame: number
  offset: number
  sizeBytes: number
}

/** Encodes the index that ends a pack: entries in hash order, then a count and a checksum for each first byte. */
export function encodeIndex(locations: Location[]): Buffer {
  const sorted = locations
    .map((location) => ({ location, leading: leadingOf(location.hash) >>> 2 }))
    .sort(
      (a, b) =>
        a.leading - b.leading || (a.location.hash < b.location.hash ? -1 : +(a.location.hash > b.location.hash)),
    )
  const footerStart = sorted.length * ENTRY_BYTES
  const bytes = Buffer.alloc(footerStart + FOOTER_BYTES)
  sorted.forEach(({ location }, index) => {
    const at = index * ENTRY_BYTES
    bytes.write(location.hash, at, 'hex')
    bytes.writeUIntBE(location.frame, at + 32, 6)
    bytes.writeUInt32BE(location.offset, at + 38)
    bytes.writeUIntBE(location.sizeBytes, at + 42, 6)
  })
  for (let bucket = 0, end = 0; bucket < BUCKETS; bucket++) {
    const start = end
    while (end < footerStart && bytes[end] === bucket) end += ENTRY_BYTES
    bytes.writeUInt32BE(end / ENTRY_BYTES, footerStart + bucket * 8)
    if (end > start) bytes.writeUInt32BE(crc32(bytes.subarray(start, end)), footerStart + bucket * 8 + 4)
  }
  bytes.writeUInt32BE(crc32(bytes.subarray(footerStart, footerStart + FANOUT_BYTES)), footerStart + FANOUT_BYTES)
  bytes.write(MAGIC, bytes.length - MAGIC.length)
  return bytes
}

/** A pack's index, read a bucket at a time. A method returns undefined when the part it needs is damaged. */
export class PackIndex {
  /** The position of the first entry, which is also where the frames end. */
  readonly start: number
  readonly #read: (position: number, length: number) => Buffer
  readonly #fanout: Buffer
  readonly #buckets: (Buffer | undefined)[] = []

  private constructor(read: (position: number, length: number) => Buffer, fanout: Buffer, start: number) {
    this.#read = read
    this.#fanout = fanout
    this.start = start
  }

  static open(disk: Disk, file: number, packBytes: number): PackIndex | undefined {
    if (packBytes < FOOTER_BYTES) return undefined
    const read = (position: number, length: number) => readAt(disk, file, Buffer.allocUnsafe(length), position)
    const footer = read(packBytes - FOOTER_BYTES, FOOTER_BYTES)
    const fanout = footer.subarray(0, FANOUT_BYTES)
    if (footer.toString('latin1', FANOUT_BYTES + 4) !== MAGIC) return undefined
    if (footer.readUInt32BE(FANOUT_BYTES) !== crc32(fanout)) return undefined
    const start = packBytes - FOOTER_BYTES - fanout.readUInt32BE(FANOUT_BYTES - 8) * ENTRY_BYTES
    return start < 0 ? undefined : new PackIndex(read, fanout, start)
  }

  /** Every copy of the object. */
  find(hash: Hash): Location[] | undefined {
    const leading = leadingOf(hash)
    const entries = this.#bucket(leading >>> 24)
    if (!entries) return undefined
    let low = 0
    for (let high = entries.length / ENTRY_BYTES; low < high; ) {
      const middle = (low + high) >>> 1
      if (entries.readUInt32BE(middle * ENTRY_BYTES) < leading) low = middle + 1
      else high = middle
    }
    const found: Location[] = []
    for (let at = low * ENTRY_BYTES; at < entries.length && entries.readUInt32BE(at) === leading; at += ENTRY_BYTES) {
      const location = decodeEntry(entries, at)
      if (location.hash === hash) found.push(location)
    }
    return found
  }

  all(): Location[] | undefined {
    const locations: Location[] = []
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const entries = this.#bucket(bucket)
      if (!entries) return undefined
      for (let at = 0; at < entries.length; at += ENTRY_BYTES) locations.push(decodeEntry(entries, at))
    }
    return locations
  }

  #bucket(bucket: number): Buffer | undefined {
    if (this.#buckets[bucket]) return this.#buckets[bucket]
    const first = bucket === 0 ? 0 : this.#fanout.readUInt32BE(bucket * 8 - 8)
    const end = this.#fanout.readUInt32BE(bucket * 8)
    if (end < first || end > this.#fanout.readUInt32BE(FANOUT_BYTES - 8)) return undefined
    const entries = this.#read(this.start + first * ENTRY_BYTES, (end - first) * ENTRY_BYTES)
    if (end > first && crc32(entries) !== this.#fanout.readUInt32BE(bucket * 8 + 4)) return undefined
    this.#buckets[bucket] = entries
    return entries
  }
}

/** The first four bytes of a hash, which nearly always settle a comparison. */
const leadingOf = (hash: Hash) => Number.parseInt(hash.slice(0, 8), 16)

function decodeEntry(entries: Buffer, at: number): Location {
  return {
    hash: entries.toString('hex', at, at + 32),
    frame: entries.readUIntBE(at + 32, 6),
    offset: entries.readUInt32BE(at + 38),
    sizeBytes: entries.readUIntBE(at + 42, 6),
  }
}
