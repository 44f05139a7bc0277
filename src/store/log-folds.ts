import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import * as v from 'valibot'
import { withChecksum, withoutChecksum } from './checksum.ts'
import { MAX_NODE_BYTES } from './limits.ts'
import { decodeNode, encodeNode, parseNode } from './node.ts'

/** A log entry takes a whole disk block for a few hundred bytes, so `gc` folds each full group of them into one file. */
export const FOLD_ENTRIES = 32

/** The first entry of the group that holds `number`. */
export function foldStart(number: number): number {
  return number - ((number - 1) % FOLD_ENTRIES)
}

/** Undefined if the entries are too large to be read back as one node. */
export function encodeFold(entries: Buffer[]): Buffer | undefined {
  if (entries.reduce((sum, { length }) => sum + length, 0) > MAX_NODE_BYTES / 2) return undefined
  return withChecksum(brotliCompressSync(encodeNode(entries), { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }))
}

/** Undefined if the fold is damaged. */
export function decodeFold(bytes: Buffer): Buffer[] | undefined {
  const payload = withoutChecksum(bytes)
  try {
    const plain = payload && brotliDecompressSync(payload, { maxOutputLength: MAX_NODE_BYTES })
    return plain && parseNode(v.array(v.instance(Buffer)), decodeNode(plain))
  } catch {
    return undefined
  }
}
