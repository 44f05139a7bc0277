import { TeaError } from '../../errors.ts'

export function rejection(reason: string): TeaError {
  return new TeaError('REPORT_REJECTED', reason, {
    hint: "Read the attempt's reports in the evidence folder, then run the trace again.",
    kind: 'agent',
  })
}

/** Rejects the reports unless a field has the value that it must. */
export function demandEqual(field: string, found: unknown, expected: unknown): void {
  if (found === expected) return
  throw rejection(
    `${field} is ${JSON.stringify(found) ?? 'missing'}, and should be ${JSON.stringify(expected) ?? 'absent'}.`,
  )
}
