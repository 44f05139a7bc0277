import * as v from 'valibot'
import { parseJson, parseShape } from '../../parse.ts'
import { sortByText } from '../tavo/order.ts'
import { whyUnsafe } from './paths.ts'
import { Sha256Schema } from './plan.ts'
import { refuse } from './refusal.ts'
import { verifyCommand } from './verify-command.ts'

export const MAX_RECEIPT_BYTES = 16 << 20

/** Stands in a stored receipt for the hash of a credential file. */
export const WITHHELD_HASH = 'withheld'

const ResultSchema = v.strictObject({
  id: v.string(),
  kind: v.string(),
  status: v.picklist(['planned', 'applied', 'rolled-back', 'failed']),
})

export const ReceiptSchema = v.strictObject({
  schemaVersion: v.literal(1),
  dryRun: v.boolean(),
  transaction: v.picklist(['planned', 'committed', 'rolled-back', 'rejected']),
  fileHashes: v.record(v.string(), v.nullable(Sha256Schema)),
  operations: v.array(ResultSchema),
  verificationCommand: v.string(),
})
export type Receipt = v.InferOutput<typeof ReceiptSchema>

const STATUS = { planned: 'planned', committed: 'applied', 'rolled-back': 'rolled-back' } as const

export function makeReceipt(
  transaction: keyof typeof STATUS,
  operations: { id: string; kind: string }[],
  hashes: [file: string, hash: string | null][],
  failedId?: string,
): Receipt {
  const sorted = sortByText(hashes, ([file]) => file)
  return {
    schemaVersion: 1,
    dryRun: transaction === 'planned',
    transaction,
    fileHashes: Object.fromEntries(sorted),
    operations: operations.map(({ id, kind }) => ({
      id,
      kind,
      status: id === failedId ? 'failed' : STATUS[transaction],
    })),
    verificationCommand: verifyCommand(sorted.map(([file]) => file)),
  }
}

export function rejectedReceipt(dryRun: boolean): Receipt {
  const verificationCommand = 'tavo change --from-json <plan> --dry-run'
  return { schemaVersion: 1, dryRun, transaction: 'rejected', fileHashes: {}, operations: [], verificationCommand }
}

const SavedEnvelopeSchema = v.object({
  schemaVersion: v.optional(v.literal(1)),
  command: v.optional(v.literal('change')),
  ok: v.optional(v.boolean()),
  data: v.strictObject({
    ...ReceiptSchema.entries,
    // Kept as it is: parsing a record would pass over files with names such as `constructor`.
    fileHashes: v.custom<Receipt['fileHashes']>(
      (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
      'Expected an object of hashes',
    ),
  }),
})

/** Reads the saved output of `change`, and refuses any but the well-formed receipt of a committed change. */
export function readCommittedReceipt(bytes: Uint8Array, source: string): Receipt {
  const invalid = (reason: string): never =>
    refuse(
      'verify-receipt-invalid',
      `${source} ${reason}.`,
      'Save all that a successful `tavo change`, without --dry-run, prints on stdout.',
    )
  const value = parseJson(v.unknown(), bytes, source)
  if (v.is(v.object({ fileHashes: v.unknown() }), value)) invalid('is a bare receipt, without the envelope around it')
  const { ok, data: receipt } = parseShape(SavedEnvelopeSchema, value, source)
  if (receipt.transaction !== 'committed') invalid(`is of a change that was ${receipt.transaction}, not committed`)
  if (ok === false || receipt.dryRun || receipt.operations.some(({ status }) => status !== 'applied')) {
    invalid('says both that its change was committed and that it was not')
  }
  const hashes = Object.entries(receipt.fileHashes)
  if (hashes.length < Math.max(1, receipt.operations.length)) invalid('lacks the hashes of files that it changed')
  for (const [file, hash] of hashes) {
    const reason = whyUnsafe(file)
    if (reason) invalid(`names ${JSON.stringify(file)}, but ${reason}`)
    if (hash !== null && !v.is(Sha256Schema, hash)) invalid(`gives ${file} a hash that is not 64 lower-case hex digits`)
  }
  return receipt
}
