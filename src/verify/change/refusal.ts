import type { Diagnostic } from '../../envelope.ts'
import { TeaError, toTeaError } from '../../errors.ts'

export interface Problem {
  code: string
  message: string
  suggestedFix?: string | undefined
  /** The id of the operation at fault. */
  operation?: string | undefined
  file?: string | undefined
  line?: number | undefined
  path?: string | undefined
  expectedSha256?: string | null | undefined
  /** Null if no file is there. */
  actualSha256?: string | null | undefined
}

/** Input that cannot be acted on, with every reason that was found. */
export class Refusal extends TeaError {
  readonly problems: Problem[]

  constructor(problems: Problem[]) {
    const [first] = problems
    super(first?.code ?? 'refused', first?.message ?? '', { hint: first?.suggestedFix ?? 'Correct it and try again.' })
    this.problems = problems
  }
}

export function refuse(code: string, message: string, suggestedFix: string, facts: Partial<Problem> = {}): never {
  throw new Refusal([{ code, message, suggestedFix, ...facts }])
}

/** The problems behind any failure. One that is not a refusal gets `code`, or its own in the protocol's spelling. */
export function problemsOf(error: unknown, code?: string): Problem[] {
  if (error instanceof Refusal) return error.problems
  const { code: own, message, hint, file } = toTeaError(error)
  return [{ code: code ?? own.toLowerCase().replaceAll('_', '-'), message, suggestedFix: hint, file }]
}

export function asDiagnostic({ code, ...problem }: Problem, category = 'spec'): Diagnostic {
  return { code, level: 'error', category, confidence: 'high', safeToAutoFix: false, ...problem }
}
