import { hash as digest } from 'node:crypto'

/** A SHA-256 digest as 64 lower-case hex digits. In a stored node, a bare hash is a weak link. */
export type Hash = string

/** `raw` objects are plain bytes; `node` objects are DAG-CBOR and may link to others. */
export type Codec = 'raw' | 'node'

const CID_PREFIXES = { raw: '01551220', node: '01711220' } as const
const CODECS = new Map((['raw', 'node'] as const).map((codec) => [Number.parseInt(CID_PREFIXES[codec], 16), codec]))

/** A strong link to an object: a CIDv1, kept as hex because that is cheap to compare and to use as a key. */
export class Link {
  readonly codec: Codec
  readonly hash: Hash

  constructor(codec: Codec, hash: Hash) {
    this.codec = codec
    this.hash = hash
  }

  static of(bytes: Uint8Array | string, codec: Codec = 'raw'): Link {
    return new Link(codec, sha256(bytes))
  }

  /** Reads a binary CID. Returns undefined for any version, codec or hash function that the store does not use. */
  static fromCidBytes(bytes: Uint8Array): Link | undefined {
    const cid = asBuffer(bytes)
    const codec = cid.length === 36 ? CODECS.get(cid.readUInt32BE(0)) : undefined
    return codec && new Link(codec, cid.toString('hex', 4))
  }

  /** The binary CID, as hex. */
  get cidHex(): string {
    return CID_PREFIXES[this.codec] + this.hash
  }

  toJSON(): Hash {
    return this.hash
  }
}

export function sha256(bytes: Uint8Array | string): Hash {
  return digest('sha256', bytes, 'hex')
}

/** The digits of an id that are shown to people. */
export function shortId(hash: Hash): string {
  return hash.slice(0, 12)
}

/** A view of the same memory, with Buffer's methods. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

/** The chunks as one buffer. A single one is not copied. */
export function joinChunks(chunks: Buffer[]): Buffer {
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)
}
