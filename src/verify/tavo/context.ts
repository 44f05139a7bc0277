import * as v from 'valibot'
import { TASKS } from './api-cards.ts'

const text = v.string()
const count = v.pipe(v.number(), v.integer(), v.minValue(0))
const open = v.record(text, v.unknown())

/** The `data` of `agent-context`. */
export const ContextSchema = v.strictObject({
  framework: v.literal('tavo'),
  protocolVersion: v.literal(1),
  protocolStability: v.literal('stable'),
  task: v.nullable(v.picklist(TASKS)),
  target: v.nullable(text),
  detail: v.picklist(['summary', 'full']),
  project: v.strictObject({
    name: text,
    packageManager: text,
    pagesDir: text,
    routeCount: count,
    componentCount: count,
    storeCount: count,
    hasSsrEntry: v.boolean(),
  }),
  conventions: open,
  focus: v.nullable(open),
  api: v.array(
    v.strictObject({
      id: text,
      import: text,
      signature: text,
      useWhen: text,
      avoid: text,
      tasks: v.optional(v.array(v.picklist(TASKS))),
      stability: v.picklist(['stable', 'experimental']),
    }),
  ),
  recipes: v.array(v.strictObject({ id: text, command: text, verify: text })),
  commands: v.strictObject({ inspect: text, change: text, verify: text }),
  routes: v.optional(v.array(v.unknown())),
  inventory: v.optional(v.object({})),
  scripts: v.optional(open),
})
export type Context = v.InferOutput<typeof ContextSchema>
