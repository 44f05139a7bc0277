import * as v from 'valibot'
import { type ErrorDetails, TeaError, toTeaError } from '../errors.ts'
import { parseJson } from '../parse.ts'
import type { Link } from '../store/link.ts'
import type { ObjectReader } from '../store/objects.ts'
import { readTreeFile } from '../store/tree.ts'

const FailureClassSchema = v.picklist([
  'usage',
  'environment-configuration',
  'environment-transport',
  'environment-timeout',
  'environment-parser',
  'agent-output',
  'interrupted',
])
export type FailureClass = v.InferOutput<typeof FailureClassSchema>

export const UsageSchema = v.object({
  inputTokens: v.number(),
  outputTokens: v.number(),
  /** A decimal, or null if the agent reports no cost. */
  costUsd: v.nullish(v.pipe(v.string(), v.regex(/^\d+(\.\d+)?$/)), null),
})
export type Usage = v.InferOutput<typeof UsageSchema>

/** `attempt-N/attempt.json`. It says `interrupted` from the start, so a killed run needs no correction. */
export const AttemptRecordSchema = v.object({
  attempt: v.number(),
  elapsedMs: v.number(),
  status: v.picklist(['completed', 'failed', 'interrupted', 'prompt-only']),
  promptSha256: v.optional(v.string()),
  argv: v.optional(v.array(v.string())),
  exitCode: v.optional(v.nullable(v.number())),
  usage: v.optional(UsageSchema),
  /** The tool calls that the agent says it was not allowed. */
  denied: v.optional(v.array(v.string())),
  failureClass: v.optional(FailureClassSchema),
  message: v.optional(v.string()),
  diagnostic: v.optional(v.string()),
  agentTail: v.optional(v.object({ stdout: v.string(), stderr: v.string() })),
})
export type AttemptRecord = v.InferOutput<typeof AttemptRecordSchema>

export function readAttemptRecords(objects: ObjectReader, attempts: Link[]): AttemptRecord[] {
  return attempts.flatMap((attempt) => {
    const bytes = readTreeFile(objects, attempt, 'attempt.json')
    return bytes ? [parseJson(AttemptRecordSchema, bytes, 'attempt.json')] : []
  })
}

/** The sum over the attempts that reported any. The cost is null unless each of those reported one. */
export function totalUsage(records: AttemptRecord[]): Usage | null {
  const all = records.flatMap(({ usage }) => usage ?? [])
  const sum = (pick: (usage: Usage) => unknown) => all.reduce((total, usage) => total + Number(pick(usage)), 0)
  if (all.length === 0) return null
  return {
    inputTokens: sum((usage) => usage.inputTokens),
    outputTokens: sum((usage) => usage.outputTokens),
    costUsd: all.some((usage) => usage.costUsd === null) ? null : formatCost(sum((usage) => usage.costUsd)),
  }
}

export function formatCost(usd: number): string {
  return usd.toFixed(10).replace(/\.?0+$/, '')
}

/** Why an agent could not be run, or its attempt failed. Its kind is `agent` for the classes that exit 3. */
export class AgentError extends TeaError {
  readonly failureClass: FailureClass
  /** The signal that interrupted the run. */
  readonly signal: NodeJS.Signals | undefined

  constructor(
    failureClass: FailureClass,
    code: string,
    message: string,
    details: ErrorDetails & { signal?: NodeJS.Signals },
  ) {
    const kind = failureClass === 'environment-configuration' ? 'environment' : 'agent'
    super(code, message, { kind: failureClass === 'usage' ? 'usage' : kind, ...details })
    this.failureClass = failureClass
    this.signal = details.signal
  }
}

export function failureClassOf(thrown: unknown): FailureClass {
  if (thrown instanceof AgentError) return thrown.failureClass
  const { kind, code } = toTeaError(thrown)
  if (kind === 'agent') return 'agent-output'
  return kind === 'usage' && code !== 'INVALID_CONFIGURATION' ? 'usage' : 'environment-configuration'
}
