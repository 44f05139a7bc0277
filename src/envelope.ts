import * as v from 'valibot'

const count = () => v.pipe(v.number(), v.integer(), v.minValue(0))

export const DiagnosticSchema = v.looseObject({
  code: v.pipe(v.string(), v.minLength(1)),
  level: v.picklist(['error', 'warning']),
  message: v.string(),
  file: v.optional(v.string()),
  line: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  suggestedFix: v.optional(v.string()),
})
export type Diagnostic = v.InferOutput<typeof DiagnosticSchema>

const NextActionSchema = v.strictObject({ command: v.string(), reason: v.string() })
export type NextAction = v.InferOutput<typeof NextActionSchema>

/** What `--json` prints. */
export const EnvelopeSchema = v.strictObject({
  schemaVersion: v.literal(1),
  command: v.pipe(v.string(), v.minLength(1)),
  ok: v.boolean(),
  project: v.strictObject({ fingerprint: v.pipe(v.string(), v.regex(/^[a-f0-9]{16}$/)) }),
  data: v.unknown(),
  diagnostics: v.array(DiagnosticSchema),
  nextActions: v.array(NextActionSchema),
  metrics: v.strictObject({ durationMs: v.pipe(v.number(), v.minValue(0)), bytes: count(), estimatedTokens: count() }),
})
export type Envelope = v.InferOutput<typeof EnvelopeSchema>
