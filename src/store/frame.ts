import { brotliCompress, brotliDecompress, brotliDecompressSync, constants, crc32 } from 'node:zlib'
import { CHECKSUM_BYTES, withoutChecksum } from './checksum.ts'
import type { Disk } from './disk.ts'
import { readAt } from './disk-files.ts'
import type { Hash } from './link.ts'

const MAGIC = Buffer.from('TEAF')
export const HEADER_BYTES = 21
const LISTED_BYTES = 42
const STORED = 0
const BROTLI = 1
const WORTH_A_THREAD_BYTES = 32 << 10

/** No frame may inflate beyond this, whatever its header claims. */
export const MAX_FRAME_BYTES = 16 << 20
export const MAX_FRAME_OBJECTS = 1 << 16

/** An object whose last byte lies in a frame, just before offset `end` of its plain bytes. */
export interface ListedObject {
  hash: Hash
  sizeBytes: number
  end: number
}

export interface Frame {
  /** Its length in the pack. The next frame follows at once. */
  sizeBytes: number
  plainBytes: number
  /** As it lies in the pack. */
  bytes: Buffer
  objects(): ListedObject[]
  /** Undefined if the payload does not inflate to the stated length. */
  plain(): Buffer | undefined
  /** The same, on the thread pool. */
  inflate(): Promise<Buffer | undefined>
}

/** Compresses on the thread pool, and resolves to the frame's parts in order. */
export async function encodeFrame(plain: Buffer, objects: ListedObject[], quality: number): Promise<Buffer[]> {
  const compressed = await compress(plain, quality)
  const payload = compressed.length < plain.length ? compressed : plain
  const head = Buffer.allocUnsafe(HEADER_BYTES + objects.length * LISTED_BYTES)
  MAGIC.copy(head)
  head[4] = payload === plain ? STORED : BROTLI
  head.writeUInt32BE(plain.length, 5)
  head.writeUInt32BE(payload.length, 9)
  head.writeUInt32BE(objects.length, 13)
  head.writeUInt32BE(crc32(head.subarray(0, 17)), 17)
  objects.forEach((object, index) => {
    const at = HEADER_BYTES + index * LISTED_BYTES
    head.write(object.hash, at, 'hex')
    head.writeUIntBE(object.sizeBytes, at + 32, 6)
    head.writeUInt32BE(object.end, at + 38)
  })
  const checksum = Buffer.allocUnsafe(CHECKSUM_BYTES)
  checksum.writeUInt32BE(payload.length > 0 ? crc32(payload, crc32(head)) : crc32(head))
  return [head, payload, checksum]
}

function compress(plain: Buffer, quality: number): Promise<Buffer> {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: quality,
    [constants.BROTLI_PARAM_SIZE_HINT]: plain.length,
    [constants.BROTLI_PARAM_LGWIN]: plain.length > 4 << 20 ? constants.BROTLI_MAX_WINDOW_BITS : 22,
  }
  // With room for all the output, the thread finishes without waiting for the busy main thread to take a chunk.
  const options = { params, chunkSize: plain.length + 1024 }
  return new Promise((resolve, reject) => {
    brotliCompress(plain, options, (error, result) => (error ? reject(error) : resolve(result)))
  })
}

/** Reads the frame at `position`. Returns undefined if there is none, or if it is cut or fails its checksum. */
export function readFrame(disk: Disk, file: number, position: number): Frame | undefined {
  const header = readAt(disk, file, Buffer.allocUnsafe(HEADER_BYTES), position)
  const sizeBytes = withoutChecksum(header) ? frameSizeOf(header) : undefined
  if (sizeBytes === undefined) return undefined
  const bytes = readAt(disk, file, Buffer.allocUnsafe(sizeBytes), position)
  return bytes.length === sizeBytes && withoutChecksum(bytes) ? decodeFrame(bytes) : undefined
}

/** The length of the frame that `header` begins, or undefined if no frame may begin so. */
export function frameSizeOf(header: Buffer): number | undefined {
  if (header.length < HEADER_BYTES || !header.subarray(0, 4).equals(MAGIC)) return undefined
  const plainBytes = header.readUInt32BE(5)
  const payloadBytes = header.readUInt32BE(9)
  const count = header.readUInt32BE(13)
  if (plainBytes > MAX_FRAME_BYTES || payloadBytes > plainBytes || count > MAX_FRAME_OBJECTS) return undefined
  return HEADER_BYTES + count * LISTED_BYTES + payloadBytes + CHECKSUM_BYTES
}

/** `bytes` must have the length that `frameSizeOf` gives. */
export function decodeFrame(bytes: Buffer): Frame {
  const plainBytes = bytes.readUInt32BE(5)
  const count = bytes.readUInt32BE(13)
  const payload = bytes.subarray(HEADER_BYTES + count * LISTED_BYTES, -CHECKSUM_BYTES)
  const options = { maxOutputLength: plainBytes || 1, chunkSize: plainBytes + 64 }
  const checked = (plain: Buffer | undefined) => (plain?.length === plainBytes ? plain : undefined)
  const listed = (at: number) => ({
    hash: bytes.toString('hex', at, at + 32),
    sizeBytes: bytes.readUIntBE(at + 32, 6),
    end: bytes.readUInt32BE(at + 38),
  })
  const plain = () => {
    try {
      return checked(bytes[4] === STORED ? payload : brotliDecompressSync(payload, options))
    } catch {
      return undefined
    }
  }
  return {
    sizeBytes: bytes.length,
    plainBytes,
    bytes,
    objects: () => Array.from({ length: count }, (_, index) => listed(HEADER_BYTES + index * LISTED_BYTES)),
    plain,
    inflate: () =>
      new Promise((resolve) => {
        if (bytes[4] === STORED || plainBytes < WORTH_A_THREAD_BYTES) resolve(plain())
        else brotliDecompress(payload, options, (error, result) => resolve(error ? undefined : checked(result)))
      }),
  }
}

/** Where a frame might begin after the damage at `position`, or undefined if no frame follows. */
export function seekFrame(disk: Disk, file: number, position: number): number | undefined {
  const window = Buffer.allocUnsafe(1 << 16)
  for (let start = position + 1; ; start += window.length - MAGIC.length) {
    const bytes = readAt(disk, file, window, start)
    const found = bytes.indexOf(MAGIC)
    if (found >= 0) return start + found
    if (bytes.length < window.length) return undefined
  }
}
