/**
 * Whose move it is. `usage` and `environment` mean that the work could not be done, `check` that it was done and found
 * something, `agent` that an agent failed or its output was rejected.
 */
export type ErrorKind = 'usage' | 'environment' | 'check' | 'agent'

export interface ErrorDetails {
  /** The next step, as a sentence. */
  hint: string
  kind?: ErrorKind
  file?: string
  line?: number
  cause?: unknown
}

/** A failure meant for users: a stable code, the facts, and a next step. */
export class TeaError extends Error {
  override readonly name = 'TeaError'
  readonly code: string
  readonly kind: ErrorKind
  readonly hint: string
  readonly file: string | undefined
  readonly line: number | undefined

  constructor(code: string, message: string, details: ErrorDetails) {
    super(message, { cause: details.cause })
    this.code = code
    this.kind = details.kind ?? 'usage'
    this.hint = details.hint
    this.file = details.file
    this.line = details.line
  }
}

/** Whether `error` is a system error or a `TeaError` with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code))
}

/** Whether the operating system refused a call, as opposed to a fault in this program. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error
}

/** An error's message in the form that can follow a colon in another. */
export function asClause({ message }: Error): string {
  return message.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, '')
}

const SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: 'Free some disk space, then run the command again.',
  EDQUOT: 'Free some disk space, then run the command again.',
  EACCES: 'Check the owner and permissions of that path.',
  EPERM: 'Check the owner and permissions of that path.',
  EROFS: 'That disk is read-only. Choose a writable place; for the store, --store names one.',
  ENOENT: 'Check the path.',
  ENOTDIR: 'Check the path: a part of it is a file.',
  EISDIR: 'Name a file, not a folder.',
  ELOOP: 'Check the path: its symbolic links form a loop.',
  ENAMETOOLONG: 'Use a shorter path.',
}

/** Gives any thrown value a code and a next step, so that no failure reaches a user as a stack trace. */
export function toTeaError(error: unknown): TeaError {
  if (error instanceof TeaError) return error
  const message = error instanceof Error ? error.message : String(error)
  if (isSystemError(error)) {
    const hint = SYSTEM_HINTS[String(error.code)] ?? 'Check the disk, then run the command again.'
    return new TeaError('SYSTEM_ERROR', message, { hint, kind: 'environment', cause: error })
  }
  return new TeaError('INTERNAL_ERROR', message, {
    hint: 'This is a fault in tea-store. Run again with TEA_DEBUG=1 and report the output.',
    kind: 'environment',
    cause: error,
  })
}
