import { formatJson } from '../../parse.ts'
import { sha256 } from '../../store/link.ts'
import { type Entry, isFileEntry, walkTree } from '../../store/tree.ts'
import { applyEdit, editOf } from '../../verify/change/edit.ts'
import { makeReceipt, type Receipt, WITHHELD_HASH } from '../../verify/change/receipt.ts'
import { Refusal } from '../../verify/change/refusal.ts'
import { type ChangeRequest, readChangeRequest } from '../../verify/change/request.ts'
import type { Evidence, Judge } from '../../verify/judge.ts'

/** Applies the plan to the stored old bytes, compares the result with the stored new ones, and derives the receipt. */
const judge: Judge<Receipt | { mismatches: string[] }> = {
  rules: 'change/1',
  async judge({ objects, request, input, after }) {
    const { plan, targets } = readChangeRequest(objects, request)
    const oldFiles = new Map(walkTree(objects, input))
    const newFiles = new Map(after ? walkTree(objects, after) : [])
    const operations = new Map(plan.operations.map((operation) => [operation.id, operation]))
    const named = new Set(targets.map(({ path }) => path))
    const mismatches = [...new Set([...oldFiles.keys(), ...newFiles.keys()])].filter((path) => !named.has(path))
    const hashes = targets.map((target): [string, string | null] => {
      const [old, stored] = [oldFiles.get(target.path), newFiles.get(target.path)]
      const hash = stored ? (stored.link?.hash ?? WITHHELD_HASH) : null
      const operation = operations.get(target.operation)
      const hasNoEdit = !target.edit && operation && ('withheld' in operation || operation.kind === 'generate')
      const isWithheld = hasNoEdit && !old?.link && !stored?.link && (old ?? stored) !== undefined
      const keepsMode = !old || !stored || old.kind === stored.kind
      const fits = isWithheld || hash === derivedHash(objects, target, operation, old)
      if (!fits || !keepsMode) mismatches.push(target.path)
      return [target.file, hash]
    })
    if (mismatches.length > 0) {
      return { status: 'failed', outcome: 'mismatch', verdict: { mismatches }, outputs: {}, publishes: [] }
    }
    const receipt = makeReceipt('committed', plan.operations, hashes)
    const outputs = { 'receipt.json': formatJson(receipt) }
    return { status: 'completed', outcome: 'committed', verdict: receipt, outputs, publishes: [] }
  },
}
export default judge

/** Undefined if the plan cannot be applied to the old file. */
function derivedHash(
  objects: Evidence['objects'],
  target: ChangeRequest['targets'][number],
  operation: ChangeRequest['plan']['operations'][number] | undefined,
  old: Entry | undefined,
): string | null | undefined {
  if (!operation || 'withheld' in operation || (old && !isFileEntry(old))) return undefined
  const edit = operation.kind === 'generate' || operation.kind === 'apply-fix' ? target.edit : editOf(operation)
  try {
    const bytes = edit && applyEdit(edit, old ? { hash: old.link.hash, read: () => objects.read(old.link) } : null)
    return bytes && sha256(bytes)
  } catch (error) {
    if (error instanceof Refusal) return undefined
    throw error
  }
}
