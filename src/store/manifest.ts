import * as v from 'valibot'
import { type Hash, Link } from './link.ts'
import { HashSchema, LinkSchema } from './node.ts'
import type { ObjectReader } from './objects.ts'

export const RUN_KINDS = ['snapshot', 'trace', 'framework', 'change', 'run', 'build'] as const
const RunKindSchema = v.picklist(RUN_KINDS)
export type RunKind = v.InferOutput<typeof RunKindSchema>

/** Whether the work reached a verdict. A gate that says FAIL is still a `completed` run. */
const RunStatusSchema = v.picklist(['completed', 'failed', 'interrupted'])

const frozenFields = {
  kind: RunKindSchema,
  /** The scope within its kind, such as `epic-4`. */
  key: v.string(),
  /** A JSON blob: what was asked, with every option resolved. */
  request: LinkSchema,
  /** The tree of the project before the work. */
  input: LinkSchema,
  /** The project's Git commit. */
  revision: v.nullable(v.string()),
}

/** What a run froze. It is durable before an agent starts, and it is what the run's own reports cite. */
export const StartRecordSchema = v.strictObject({
  type: v.literal('start'),
  ...frozenFields,
  time: v.string(),
  /** Tells apart two runs that froze the same things at the same moment. */
  nonce: v.string(),
})
export type StartRecord = v.InferOutput<typeof StartRecordSchema>

/** A project file that publishing a run writes from `output`, a path in its output tree, or removes if that is null. */
const PublishedFileSchema = v.strictObject({ path: v.string(), output: v.nullable(v.string()) })
export type PublishedFile = v.InferOutput<typeof PublishedFileSchema>

/** The commit of this store. Its hash is the run's id. */
export const RunManifestSchema = v.strictObject({
  type: v.literal('run'),
  ...frozenFields,
  start: LinkSchema,
  time: v.string(),
  /** Weak: the run before this one with the same kind and key. */
  parents: v.array(HashSchema),
  /** Strong: the runs whose judgements or test results the verdict rests on. */
  uses: v.array(LinkSchema),
  /** A tree of whatever else the judge needs from the world, such as `facts.json`. */
  context: LinkSchema,
  attempts: v.array(LinkSchema),
  /** The tree of the project after work that changes it. */
  after: v.nullable(LinkSchema),
  status: RunStatusSchema,
  /** The version of the rules it was judged by. Null if it ended before it could be judged. */
  rules: v.nullable(v.string()),
  /** The verdict in a word, such as `PASS`. */
  outcome: v.nullable(v.string()),
  /** A JSON blob: the whole verdict. */
  verdict: v.nullable(LinkSchema),
  output: LinkSchema,
  publishes: v.array(PublishedFileSchema),
})
export type RunManifest = v.InferOutput<typeof RunManifestSchema>

export interface Run extends RunManifest {
  id: Hash
}

export function runLink(id: Hash): Link {
  return new Link('node', id)
}

export function readRun(objects: ObjectReader, id: Hash): Run {
  return { id, ...objects.readNode(RunManifestSchema, runLink(id)) }
}

/** How a run came to be here. A verdict never rests on an `imported` one. */
const OriginSchema = v.picklist(['local', 'pulled', 'trusted', 'imported'])
export type Origin = v.InferOutput<typeof OriginSchema>

/** A line of history: enough to list and filter runs without opening them. */
export const RunSummarySchema = v.strictObject({
  run: LinkSchema,
  kind: RunKindSchema,
  key: v.string(),
  status: RunStatusSchema,
  outcome: v.nullable(v.string()),
  time: v.string(),
  origin: OriginSchema,
  workspace: v.string(),
})
export type RunSummary = v.InferOutput<typeof RunSummarySchema>
