import { TeaError } from '../errors.ts'

/** Files and folders in one tree, where a repeated folder counts each time it appears. */
export const MAX_TREE_ENTRIES = 5_000_000
/** Folders within folders. A path of 4,096 bytes cannot go deeper. */
export const MAX_TREE_DEPTH = 2048
/** One encoded node, such as a folder of about a million names. */
export const MAX_NODE_BYTES = 64 << 20
/** Lists and maps within each other, in one node. */
export const MAX_NODE_DEPTH = 64
/** Values in one node. Each takes far more memory than the single byte that may encode it. */
export const MAX_NODE_VALUES = 6_000_000
/** The most of one file that is held in memory to be parsed. Anything larger is only ever streamed. */
export const MAX_WHOLE_BYTES = 512 << 20

export function pastLimit(what: string, limit: number, unit: string): TeaError {
  return new TeaError('LIMIT_EXCEEDED', `${what} has more than ${limit.toLocaleString('en')} ${unit}.`, {
    hint: 'That is past what tea-store reads; docs/durability.md lists the limits.',
    kind: 'check',
  })
}
