import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { Refusal } from './refusal.ts'

const MAX_OPERATIONS = 100
export const MAX_FILES = 100
const MAX_PAYLOAD_BYTES = 1 << 20
/** Room for the most payloads of the largest size, with their JSON escapes. */
export const MAX_PLAN_BYTES = 128 << 20

export const Sha256Schema = v.pipe(
  v.string(),
  v.regex(/^[a-f0-9]{64}$/, 'Expected a SHA-256 as 64 lower-case hex digits'),
)

const ordinal = v.pipe(v.number(), v.integer(), v.minValue(1))
const PositionSchema = v.strictObject({ line: ordinal, column: ordinal })
export const RangeSchema = v.strictObject({ start: PositionSchema, end: PositionSchema })
export type Position = v.InferOutput<typeof PositionSchema>
export type Range = v.InferOutput<typeof RangeSchema>

const payload = v.pipe(
  v.string(),
  v.maxLength(MAX_PAYLOAD_BYTES, 'The text is larger than 1 MiB'),
  v.check((text) => Buffer.byteLength(text) <= MAX_PAYLOAD_BYTES, 'The text is larger than 1 MiB of UTF-8'),
  v.check((text) => text.isWellFormed(), 'The text holds half of a surrogate pair, which UTF-8 cannot encode'),
)

const id = v.pipe(v.string(), v.minLength(1, 'The id is empty'))
const file = v.string()
const fix = { id, kind: v.literal('apply-fix'), file, diagnosticCode: v.string() }

export const OperationSchema = v.variant('kind', [
  v.strictObject({ id, kind: v.literal('create-file'), file, content: payload }),
  v.strictObject({
    id,
    kind: v.literal('replace-range'),
    file,
    expectedSha256: Sha256Schema,
    range: RangeSchema,
    text: payload,
  }),
  v.strictObject({ id, kind: v.literal('delete-file'), file, expectedSha256: Sha256Schema }),
  v.strictObject({ ...fix, expectedSha256: Sha256Schema }),
  v.strictObject({ ...fix, expectedMissing: v.literal(true) }),
  v.strictObject({ id, kind: v.literal('generate'), spec: v.unknown() }),
])
export type Operation = v.InferOutput<typeof OperationSchema>

const planOf = <S extends v.GenericSchema>(operation: S) =>
  v.strictObject({
    schemaVersion: v.literal(1),
    operations: v.pipe(
      v.array(operation),
      v.minLength(1, 'A plan needs at least one operation'),
      v.maxLength(MAX_OPERATIONS, `A plan holds at most ${MAX_OPERATIONS} operations`),
    ),
  })

export const ChangePlanSchema = planOf(OperationSchema)
export type ChangePlan = v.InferOutput<typeof ChangePlanSchema>

export function readPlan(bytes: Uint8Array, source: string): ChangePlan {
  return parsePlan(parseJson(v.unknown(), bytes, source))
}

/** Checks a plan's shape, and refuses it with one diagnostic for each operation that does not fit. */
export function parsePlan(value: unknown): ChangePlan {
  const outline = v.safeParse(planOf(v.unknown()), value, { abortEarly: true })
  if (!outline.success) throw new Refusal([invalid(outline.issues[0], '$')])
  const operations: Operation[] = []
  const ids = new Set<string>()
  const problems = outline.output.operations.flatMap((item, index) => {
    const path = `$.operations[${index}]`
    const result = v.safeParse(OperationSchema, item, { abortEarly: true })
    const names = v.parse(NamesSchema, item)
    const subject = { operation: names.id, file: names.file }
    if (!result.success) return { ...invalid(result.issues[0], path), ...subject }
    operations.push(result.output)
    if (ids.size < ids.add(result.output.id).size) return []
    return { code: 'change-duplicate-id', message: 'Another operation has the same id.', path, ...subject }
  })
  if (problems.length > 0) throw new Refusal(problems)
  return { schemaVersion: 1, operations }
}

const nameIfAny = v.fallback(v.optional(v.string()), undefined)
const NamesSchema = v.fallback(v.object({ id: nameIfAny, file: nameIfAny }), { id: undefined, file: undefined })

function invalid(issue: v.BaseIssue<unknown>, parent: string) {
  const path = [parent, v.getDotPath(issue)].filter(Boolean).join('.')
  const isKey = issue.type === 'strict_object' && issue.path?.at(-1)?.origin === 'key'
  const reason = !isKey ? issue.message : issue.expected === 'never' ? 'This key is not allowed' : 'This key is missing'
  return {
    code: 'change-plan-invalid',
    message: `${path.slice(0, 200)}: ${reason.slice(0, 200)}.`,
    suggestedFix: 'The format is schemas/change-plan-v1.schema.json in the tea-store package.',
    path,
  }
}
