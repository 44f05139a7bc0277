import * as v from 'valibot'
import { parseJson, parseShape } from '../../parse.ts'
import type { Run } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import {
  CollectionModeSchema,
  CollectionStatusSchema,
  CoverageLevelSchema,
  CoverageSchema,
  GateStatusSchema,
  PrioritySchema,
  ScopeSchema,
  SetApartSchema,
  UNEXPLAINED_FAILURE,
} from './vocabulary.ts'

const Count = v.number()
const Text = v.string()
const MaybeText = v.nullable(v.string())

/** `pct` is rounded for display, and 100 when `total` is 0. The gate compares the counts. */
const BucketSchema = v.object({ total: Count, covered: Count, pct: Count })
export type Bucket = v.InferOutput<typeof BucketSchema>

const TestPlaceSchema = v.object({ file: Text, line: v.nullable(Count), title: Text })
export type TestPlace = v.InferOutput<typeof TestPlaceSchema>

const TracedTestSchema = v.object({
  ...TestPlaceSchema.entries,
  level: Text,
  /** `active`, or why it may prove nothing, such as `skipped` or `conditional`. */
  state: Text,
  /** `text` if its language has no parser here, and only the title was found in the file. */
  checked: v.picklist(['parsed', 'text']),
  /** Null if it was not executed. `run` is the `tea run` that recorded it, or null for `--junit`. */
  result: v.nullable(v.object({ status: v.picklist(['passed', 'failed', 'skipped']), run: MaybeText })),
  /** Whether it counts as coverage; if not, `note` says why. */
  counts: v.boolean(),
  note: MaybeText,
})
export type TracedTest = v.InferOutput<typeof TracedTestSchema>

const criterionFields = {
  id: Text,
  text: Text,
  hash: Text,
  story: MaybeText,
  /** Null for a criterion that an agent proposed. */
  source: v.nullable(v.object({ file: Text, line: Count })),
  priority: PrioritySchema,
  /** `raised` is an assumed priority that a judgement raised. */
  prioritySource: v.picklist(['document', 'test-design', 'configuration', 'assumed', 'raised']),
}

const TracedCriterionSchema = v.object({
  ...criterionFields,
  coverage: CoverageSchema,
  /** How it is known: from labels in tests, an agent's judgement, a mapping file or a live record. `none` is "not linked". */
  basis: v.picklist(['declared', 'judged', 'mapped', 'live', 'none']),
  /** For `judged`. `run` is null if the judgement was made in this very run. */
  judgedBy: v.nullable(v.object({ run: MaybeText, agent: Text, model: MaybeText })),
  rationale: MaybeText,
  /** Of its tests: all that count passed, one failed, only some have a result, or none has. */
  execution: v.picklist(['passed', 'failed', 'partly', 'not-executed']),
  tests: v.array(TracedTestSchema),
  /** The ids of the live records that count for it. */
  live: v.array(Text),
  /** Tests that look related. They count for nothing. A null title stands for a whole file. */
  suggestions: v.array(v.object({ file: Text, line: v.nullable(Count), title: MaybeText, reason: Text })),
  /** How to close the gap. Null if it is covered. */
  nextStep: MaybeText,
})
export type TracedCriterion = v.InferOutput<typeof TracedCriterionSchema>

const GateSchema = v.object({
  status: GateStatusSchema,
  /** Every rule that held it below PASS, or else the one reason `thresholds-met`. */
  reasons: v.array(v.object({ code: Text, message: Text })),
  p0: v.picklist(['MET', 'NOT_MET']),
  p1: v.picklist(['MET', 'PARTIAL', 'NOT_MET']),
  overall: v.picklist(['MET', 'NOT_MET']),
})
export type Gate = v.InferOutput<typeof GateSchema>

const LiveSchema = v.object({
  file: Text,
  freshness: v.picklist(['not_present', 'unreadable', 'unverifiable', 'fresh', 'mixed', 'stale']),
  readError: MaybeText,
  producer: Text,
  recordedRevision: Text,
  freshFailed: Count,
  /** `disposition` is counted, fail, blocked, skipped, stale, unverifiable, unmatched, contradicted or invalid. */
  records: v.array(v.object({ id: Text, criterion: Text, title: Text, disposition: Text, reason: MaybeText })),
})

const WaiversSchema = v.object({
  file: Text,
  readError: MaybeText,
  entries: v.array(
    v.object({
      id: Text,
      title: Text,
      covers: v.array(Text),
      priority: MaybeText,
      expiry: MaybeText,
      valid: v.boolean(),
      failedChecks: v.array(Text),
    }),
  ),
})

const ProblemSchema = v.object({ code: Text, message: Text, file: MaybeText, line: v.nullable(Count) })
export type Problem = v.InferOutput<typeof ProblemSchema>

/** The `verdict.json` of a completed trace. */
export const TraceVerdictSchema = v.object({
  schemaVersion: v.literal(1),
  scope: ScopeSchema,
  agent: Text,
  collection: v.object({
    mode: CollectionModeSchema,
    status: CollectionStatusSchema,
    levels: v.array(CoverageLevelSchema),
  }),
  /** Null if no gate was evaluated. */
  gate: v.nullable(GateSchema),
  trustDeclared: v.boolean(),
  coverage: v.object({
    overall: BucketSchema,
    priorities: v.object({ P0: BucketSchema, P1: BucketSchema, P2: BucketSchema, P3: BucketSchema }),
    assumedPriorities: Count,
  }),
  /** One row for each story, or document without stories, in the order of `criteria`. */
  stories: v.array(v.object({ story: MaybeText, document: MaybeText, ...BucketSchema.entries, notLinked: Count })),
  /** Where the criteria came from. `inferred` if an agent proposed them. */
  oracle: v.object({ inferred: v.boolean(), documents: v.array(Text) }),
  criteria: v.array(TracedCriterionSchema),
  setApart: v.array(v.object({ ...criterionFields, status: SetApartSchema, reason: Text })),
  /** Labels that could belong to several stories. They are not counted. */
  ambiguous: v.array(v.object({ ...TestPlaceSchema.entries, label: Text, candidates: v.array(Text) })),
  problems: v.array(ProblemSchema),
  /** Null where there is no such file, or live evidence is off. */
  live: v.nullable(LiveSchema),
  waivers: v.nullable(WaiversSchema),
  inventory: v.object({ roots: v.array(Text), files: Count, tests: Count }),
  /** The other files it rests on: test designs, the NFR assessment and imported helpers. */
  inputs: v.object({ testDesigns: v.array(Text), nfr: MaybeText, helpers: v.array(Text) }),
  /** How many criteria were sent to the agent, and how many judgements came from earlier runs. */
  judgements: v.object({ asked: Count, carried: Count }),
  /** The two ways forward for criteria that are not linked, as command lines. */
  commands: v.object({ judge: Text, draft: Text }),
})
export type TraceVerdict = v.InferOutput<typeof TraceVerdictSchema>

/** Whether a failure that no known test accounts for holds the gate below PASS. */
export function hasUnexplained({ gate }: TraceVerdict): boolean {
  return gate?.reasons.some(({ code }) => code === UNEXPLAINED_FAILURE) ?? false
}

/** The `verdict.json` of a failed or interrupted trace. A rejected answer has `findings`. */
const TraceFailureSchema = v.object({
  code: Text,
  reason: Text,
  findings: v.optional(v.array(v.object({ code: Text, message: Text }))),
})
export type TraceFailure = v.InferOutput<typeof TraceFailureSchema>

const TestsLaterSchema = v.object({
  ...TraceVerdictSchema.entries,
  criteria: v.array(v.object({ ...TracedCriterionSchema.entries, tests: v.unknown() })),
})

/**
 * Undefined unless the run is a completed trace. The tests are most of a verdict and few readers need all, so those of a
 * criterion are checked when they are first read.
 */
export function readTraceVerdict(objects: ObjectReader, run: Run): TraceVerdict | undefined {
  if (run.kind !== 'trace' || run.status !== 'completed' || !run.verdict) return undefined
  const verdict = parseJson(TestsLaterSchema, objects.read(run.verdict), 'verdict.json')
  for (const row of verdict.criteria) {
    const unchecked = row.tests
    let tests: TracedTest[] | undefined
    const get = () => (tests ??= parseShape(TracedCriterionSchema.entries.tests, unchecked, 'A test in verdict.json'))
    Object.defineProperty(row, 'tests', { get })
  }
  return verdict as TraceVerdict
}

/** Undefined for a completed run. */
export function readTraceFailure(objects: ObjectReader, run: Run): TraceFailure | undefined {
  if (run.status === 'completed' || !run.verdict) return undefined
  return parseJson(TraceFailureSchema, objects.read(run.verdict), 'verdict.json')
}
