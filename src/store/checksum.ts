import { crc32 } from 'node:zlib'

export const CHECKSUM_BYTES = 4
const POLYNOMIAL = 0xedb88320

export function checksumOf(content: Uint8Array): Buffer {
  const checksum = Buffer.allocUnsafe(CHECKSUM_BYTES)
  checksum.writeUInt32BE(crc32(content))
  return checksum
}

/** The content, then its CRC-32. */
export function withChecksum(content: Uint8Array): Buffer {
  return Buffer.concat([content, checksumOf(content)])
}

/** The content, or undefined if it does not match the checksum after it. */
export function withoutChecksum(bytes: Buffer): Buffer | undefined {
  const content = bytes.subarray(0, -CHECKSUM_BYTES)
  return content.length > 0 && crc32(content) === bytes.readUInt32BE(content.length) ? content : undefined
}

/**
 * What `bytes` may have been before one byte was damaged, each with a valid checksum. The first guess is that the
 * checksum itself was hit. The caller must check a guess by other means.
 */
export function* guessOriginals(bytes: Buffer): Generator<Buffer> {
  const content = bytes.subarray(0, -CHECKSUM_BYTES)
  if (content.length === 0) return
  yield withChecksum(content)
  // A CRC is linear: run the difference backwards, and it shrinks to a single byte at the place where that byte changed.
  let difference = crc32(content) ^ bytes.readUInt32BE(content.length)
  for (let at = content.length - 1; at >= 0 && difference !== 0; at--) {
    for (let bit = 0; bit < 8; bit++)
      difference = difference < 0 ? ((difference ^ POLYNOMIAL) << 1) | 1 : difference << 1
    if (difference >>> 8 !== 0) continue
    const guess = Buffer.from(bytes)
    guess.writeUInt8(guess.readUInt8(at) ^ difference, at)
    yield guess
  }
}
