import type { Diagnostic, Envelope, NextAction } from '../envelope.ts'
import { toTeaError } from '../errors.ts'
import { sha256 } from '../store/link.ts'
import type { Invocation } from './command.ts'
import type { Terminal } from './terminal.ts'
import { dim, flowing, red, safeJson } from './text.ts'

/** One result, which is printed as text or as the JSON envelope. */
export interface Outcome {
  data: unknown
  text(): string
  /** An error among these makes `ok` false and the exit code 1. */
  diagnostics?: Diagnostic[]
  nextActions?: NextAction[]
  /** Overrides the exit code. */
  exitCode?: number
  /** The value that `project.fingerprint` is a hash of. By default it is `data`. */
  fingerprint?: unknown
}

export function exitCodeOf(outcome: Outcome): number {
  return outcome.exitCode ?? (outcome.diagnostics?.some(({ level }) => level === 'error') ? 1 : 0)
}

export function errorOutcome(thrown: unknown): Outcome {
  const { code, message, hint, kind, file, line } = toTeaError(thrown)
  const diagnostic = { code, level: 'error' as const, message, suggestedFix: hint, file, line }
  return { data: null, text: () => '', diagnostics: [diagnostic], exitCode: kind === 'check' ? 1 : 2 }
}

/** Prints a failure and its next step to stderr, and returns the exit code of a store command. */
export function printError(
  { terminal, env }: Pick<Invocation, 'terminal' | 'env'>,
  program: string,
  thrown: unknown,
): number {
  const error = toTeaError(thrown)
  terminal.warn(`${red(`${program}:`)} ${flowing(error.message)}\n${dim('Next:')} ${flowing(error.hint)}`)
  if (env.TEA_DEBUG) terminal.warn(String((error.cause instanceof Error ? error.cause : error).stack))
  return exitCodeOf(errorOutcome(error))
}

export function printEnvelope(terminal: Terminal, command: string, outcome: Outcome, startedMs: number): void {
  terminal.printJson(encodeEnvelope(command, outcome, performance.now() - startedMs))
}

export function encodeEnvelope(command: string, outcome: Omit<Outcome, 'text'>, durationMs: number): string {
  const { data = null, diagnostics = [], nextActions = [] } = outcome
  const head: Omit<Envelope, 'metrics'> = {
    schemaVersion: 1,
    command,
    ok: !outcome.exitCode && !diagnostics.some(({ level }) => level === 'error'),
    project: { fingerprint: sha256(JSON.stringify(outcome.fingerprint ?? data)).slice(0, 16) },
    data,
    diagnostics,
    nextActions,
  }
  const body = safeJson(head).slice(0, -1)
  const bodyBytes = Buffer.byteLength(body)
  // The size counts its own digits, so it is found by iterating.
  for (let bytes = bodyBytes; ; ) {
    const metrics = { durationMs: Math.round(durationMs * 100) / 100, bytes, estimatedTokens: Math.ceil(bytes / 4) }
    const tail = `,"metrics":${JSON.stringify(metrics)}}`
    if (bodyBytes + tail.length === bytes) return body + tail
    bytes = bodyBytes + tail.length
  }
}
