import * as v from 'valibot'
import { formatJson, parseJson } from '../../parse.ts'
import type { Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { EditSchema } from './edit.ts'
import { OperationSchema } from './plan.ts'

/** All that is stored of an operation on a credential file. */
const WithheldOperationSchema = v.strictObject({ id: v.string(), kind: v.string(), withheld: v.literal(true) })

/** The `request.json` of a change. */
const ChangeRequestSchema = v.object({
  plan: v.object({
    schemaVersion: v.literal(1),
    operations: v.array(v.union([OperationSchema, WithheldOperationSchema])),
  }),
  targets: v.array(
    v.object({
      operation: v.string(),
      /** As the plan spelled it. */
      file: v.string(),
      /** With links resolved: its place in the run's trees. */
      path: v.string(),
      /** What a generator or a fix came to, so that a replay does not depend on the templates of its day. */
      edit: v.optional(EditSchema),
    }),
  ),
})
export type ChangeRequest = v.InferOutput<typeof ChangeRequestSchema>

/** The bytes that `formatJson` would give, an operation at a time, because a plan may hold 100 MiB of text. */
export function* encodeChangeRequest({ plan, targets }: ChangeRequest): Generator<Buffer> {
  const outline = formatJson({ plan: { ...plan, operations: [] }, targets })
  const inList = outline.indexOf('[]') + 1
  yield Buffer.from(outline.slice(0, inList))
  for (const [index, operation] of plan.operations.entries()) {
    yield Buffer.from(`${index > 0 ? ',' : ''}\n${JSON.stringify(operation, null, 2)}`.replaceAll('\n', '\n      '))
  }
  yield Buffer.from(`\n    ${outline.slice(inList)}`)
}

export function readChangeRequest(objects: ObjectReader, request: Link): ChangeRequest {
  return parseJson(ChangeRequestSchema, objects.read(request), 'request.json')
}

/** Each file that the change wrote, with the operation that asked for it. */
export function readChangeTargets(objects: ObjectReader, request: Link) {
  const { plan, targets } = readChangeRequest(objects, request)
  const operations = new Map(plan.operations.map((operation) => [operation.id, operation]))
  return targets.map(({ operation: id, file }) => {
    const operation = operations.get(id)
    return {
      id,
      file,
      kind: operation?.kind ?? '',
      expectedSha256: operation && 'expectedSha256' in operation ? operation.expectedSha256 : undefined,
      isWithheld: operation !== undefined && 'withheld' in operation,
    }
  })
}
