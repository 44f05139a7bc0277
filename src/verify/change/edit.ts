import * as v from 'valibot'
import type { Hash } from '../../store/link.ts'
import { type Operation, RangeSchema } from './plan.ts'
import { replaceRange } from './range.ts'
import { type Problem, Refusal, refuse } from './refusal.ts'

/** What happens to one file. `expected` is the hash that it must have, or null if it must not exist. */
export const EditSchema = v.variant('action', [
  v.object({ action: v.literal('write'), expected: v.nullable(v.string()), content: v.string() }),
  v.object({ action: v.literal('range'), expected: v.string(), range: RangeSchema, text: v.string() }),
  v.object({ action: v.literal('text'), expected: v.string(), before: v.string(), after: v.string() }),
  v.object({ action: v.literal('delete'), expected: v.string() }),
])
export type Edit = v.InferOutput<typeof EditSchema>

/** A file as it was before the plan. */
export interface OldFile {
  hash: Hash
  read(): Buffer
}

/** The edit that an operation spells out. Those of generators and fixes are worked out from the project instead. */
export function editOf(operation: Extract<Operation, { kind: `${string}-${'file' | 'range'}` }>): Edit {
  switch (operation.kind) {
    case 'create-file':
      return { action: 'write', expected: null, content: operation.content }
    case 'replace-range':
      return { action: 'range', expected: operation.expectedSha256, range: operation.range, text: operation.text }
    case 'delete-file':
      return { action: 'delete', expected: operation.expectedSha256 }
  }
}

/** Checks the precondition, and returns the new bytes, or null if the file goes. */
export function applyEdit(edit: Edit, old: OldFile | null): Buffer | null {
  assertExpected(edit.expected, old?.hash ?? null)
  if (edit.action === 'write') return Buffer.from(edit.content)
  if (edit.action === 'delete' || !old) return null
  const bytes = old.read()
  if (edit.action === 'range') return replaceRange(bytes, edit.range, edit.text)
  const start = bytes.indexOf(edit.before)
  if (start < 0) refuse('change-fix-unavailable', 'The text to replace is not in the file.', 'Make the edit by hand.')
  const end = start + Buffer.byteLength(edit.before)
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(edit.after), bytes.subarray(end)])
}

export function assertExpected(expected: Hash | null, actual: Hash | null): void {
  const problem = unmetExpectation(expected, actual)
  if (problem) throw new Refusal([problem])
}

export function unmetExpectation(expected: Hash | null, actual: Hash | null): Problem | undefined {
  if (expected === actual) return undefined
  const problem = (code: string, message: string, suggestedFix: string) => {
    return { code, message, suggestedFix, expectedSha256: expected }
  }
  if (expected === null) {
    return problem(
      'change-target-exists',
      'The file already exists.',
      'Edit it with replace-range, or choose another path.',
    )
  }
  if (actual === null) return problem('change-target-missing', 'The file does not exist.', 'Check the path.')
  return problem(
    'change-stale-hash',
    `Stale change plan: expected SHA-256 ${expected}, found ${actual}.`,
    'Read the file again, and make the plan for what it holds now.',
  )
}
