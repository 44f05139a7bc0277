// CARv1 framing. A library would hold each block in memory, and a block here may be a transcript of several GiB.
import { varint } from 'multiformats'
import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import type { Disk } from '../disk.ts'
import { readAt } from '../disk-files.ts'
import { MAX_NODE_BYTES } from '../limits.ts'
import { Link } from '../link.ts'
import { decodeCanonicalNode, encodeNode, LinkSchema } from '../node.ts'

const CID_BYTES = 36
const MAX_VARINT_BYTES = 8
const WINDOW_BYTES = 1 << 20
const HeaderSchema = v.strictObject({ roots: v.array(LinkSchema), version: v.literal(1) })

export function encodeHeader(roots: Link[]): Buffer {
  const header = encodeNode({ roots, version: 1 })
  return Buffer.concat([encodeLength(header.length), header])
}

/** What precedes a block's bytes. */
export function encodeSectionHead(link: Link, sizeBytes: number): Buffer {
  return Buffer.concat([encodeLength(CID_BYTES + sizeBytes), Buffer.from(link.cidHex, 'hex')])
}

export interface Section {
  link: Link
  /** Of the block's first byte. */
  position: number
  sizeBytes: number
}

/** Reads a CAR file from its start. Only one spelling of the framing is accepted, so no bit of it can change unseen. */
export class CarReader {
  readonly roots: Link[]
  readonly #disk: Disk
  readonly #file: number
  readonly #sizeBytes: number
  readonly #firstSection: number
  readonly #buffer: Buffer
  #window: Buffer = Buffer.alloc(0)
  #windowStart = 0

  constructor(disk: Disk, file: number) {
    this.#disk = disk
    this.#file = file
    this.#sizeBytes = disk.size(file)
    this.#buffer = Buffer.allocUnsafe(Math.min(WINDOW_BYTES, this.#sizeBytes))
    const { start, length } = this.#lengthAt(0)
    const header = length <= MAX_NODE_BYTES && decodeHeader(readAt(disk, file, Buffer.allocUnsafe(length), start))
    if (!header) throw invalidBundle('it does not begin with a CARv1 header')
    this.roots = header.roots
    this.#firstSection = start + length
  }

  *sections(): Generator<Section> {
    for (let position = this.#firstSection; position < this.#sizeBytes; ) {
      const { start, length } = this.#lengthAt(position)
      const link = length >= CID_BYTES && Link.fromCidBytes(this.#peek(start, CID_BYTES))
      if (!link) throw invalidBundle(`the block at byte ${position} has no valid address`)
      yield { link, position: start + CID_BYTES, sizeBytes: length - CID_BYTES }
      position = start + length
    }
  }

  /** A block's bytes while going through the file in order. Each chunk is valid until the next is asked for. */
  *peekChunks({ position, sizeBytes }: Section): Generator<Buffer> {
    for (let done = 0; done < sizeBytes; done += WINDOW_BYTES)
      yield this.#peek(position + done, Math.min(WINDOW_BYTES, sizeBytes - done))
  }

  *chunks({ position, sizeBytes }: Section): Generator<Buffer> {
    for (let done = 0; done < sizeBytes; done += WINDOW_BYTES) {
      yield readAt(
        this.#disk,
        this.#file,
        Buffer.allocUnsafe(Math.min(WINDOW_BYTES, sizeBytes - done)),
        position + done,
      )
    }
  }

  #lengthAt(position: number): { start: number; length: number } {
    const bytes = this.#peek(position, Math.min(MAX_VARINT_BYTES, this.#sizeBytes - position))
    const width = bytes.findIndex((byte) => byte < 0x80) + 1
    const [length] =
      width > 0 && (width === 1 || bytes[width - 1] !== 0) ? varint.decode(bytes) : [Number.POSITIVE_INFINITY]
    if (position + width + length <= this.#sizeBytes) return { start: position + width, length }
    throw invalidBundle(
      position === 0 ? 'it is not a CAR file, or is cut short' : `it is cut short or damaged at byte ${position}`,
    )
  }

  #peek(position: number, length: number): Buffer {
    if (position < this.#windowStart || position + length > this.#windowStart + this.#window.length) {
      this.#window = readAt(this.#disk, this.#file, this.#buffer, position)
      this.#windowStart = position
    }
    return this.#window.subarray(position - this.#windowStart, position - this.#windowStart + length)
  }
}

export function invalidBundle(reason: string, cause?: unknown): TeaError {
  return new TeaError('BUNDLE_INVALID', `The bundle is not sound: ${reason}.`, {
    hint: 'Get a new copy from whoever exported it.',
    kind: 'check',
    cause,
  })
}

function encodeLength(length: number): Uint8Array {
  return varint.encodeTo(length, new Uint8Array(varint.encodingLength(length)))
}

function decodeHeader(bytes: Buffer) {
  try {
    return v.parse(HeaderSchema, decodeCanonicalNode(bytes))
  } catch {
    return undefined
  }
}
