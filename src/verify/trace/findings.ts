import { TeaError } from '../../errors.ts'

const MAX_NAMED = 8

/** One reason not to believe an answer or a mapping file. */
export interface Finding {
  code: string
  message: string
}

/** Thrown inside the judge, which turns it into the verdict of a failed run. */
export class Rejection extends TeaError {
  readonly findings: Finding[]

  constructor(findings: Finding[]) {
    super(findings[0]?.code ?? 'REJECTED', `The agent's work was rejected: ${describeFindings(findings)}`, {
      hint: 'Earlier reports are untouched. Read the attempt in the evidence folder, then trace again.',
      kind: 'agent',
    })
    this.findings = findings
  }
}

export function describeFindings(findings: Finding[]): string {
  return listSome(
    findings.map(({ message }) => message),
    ' ',
  )
}

/** Names the first few of what may be thousands. */
export function listSome(items: string[], separator = ', ', limit = MAX_NAMED): string {
  const more = items.length > limit ? ` (and ${items.length - limit} more)` : ''
  return items.slice(0, limit).join(separator) + more
}
