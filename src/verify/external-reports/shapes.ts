import * as v from 'valibot'
import { PRIORITIES } from '../criteria/model.ts'
import { COVERAGE_LEVELS, CollectionStatusSchema, GateStatusSchema, STEPS } from '../trace/vocabulary.ts'

const count = v.pipe(v.number(), v.integer(), v.minValue(0))
const filled = v.pipe(v.string(), v.trim(), v.nonEmpty('It is blank'))
const confidence = v.picklist(['high', 'medium', 'low'])
const share = v.looseObject({ covered: count, total: count, pct: count })
const target = v.looseObject({ type: v.string(), id: v.nullish(v.union([v.string(), v.number()])) })
const each = <const Key extends string, S extends v.GenericSchema>(keys: readonly Key[], schema: S) =>
  v.entriesFromList(keys, schema)

export const LEVELS = [...COVERAGE_LEVELS, 'other'] as const

export const FrontmatterSchema = v.looseObject({
  runScope: v.string(),
  runKey: v.string(),
  workflowStatus: v.literal('completed'),
  lastStep: v.literal('step-05-gate-decision'),
  stepsCompleted: v.pipe(
    v.array(v.string()),
    v.check((done) => STEPS.every((step) => done.includes(step)), 'One of the five steps is missing'),
  ),
  oracleLedger: v.pipe(
    v.array(v.looseObject({ ...each(['id', 'requirement', 'source'], filled), priority: v.picklist(PRIORITIES) })),
    v.nonEmpty('It is empty'),
  ),
})
export type LedgerRow = v.InferOutput<typeof FrontmatterSchema>['oracleLedger'][number]

export const SummarySchema = v.looseObject({
  schema_version: v.pipe(v.string(), v.regex(/^0\.3\.\d+$/, 'Expected version 0.3.x')),
  snapshot_at: v.pipe(
    v.string(),
    v.regex(/^\d{4}-\d\d-\d\d/, 'Expected an ISO 8601 time'),
    v.check((time) => !Number.isNaN(Date.parse(time)), 'It is no date'),
  ),
  ...each(['repo', 'evaluator', 'source_sha', 'collection_mode'], v.string()),
  collection_status: CollectionStatusSchema,
  inventory_basis: v.picklist(['acceptance_criteria', 'synthetic_requirements', 'openapi_endpoints', 'user_journeys']),
  gate_basis: v.picklist(['priority_thresholds', 'none']),
  target,
  decision_mode: v.literal('deterministic'),
  confidence,
  oracle: v.looseObject({
    resolution_mode: v.picklist(['formal_requirements', 'spec_artifact', 'external_pointer', 'synthetic_source']),
    confidence,
    sources: v.array(v.string()),
    synthetic: v.boolean(),
  }),
  coverage: v.looseObject({
    inventory: share,
    priority_breakdown: v.looseObject(each(PRIORITIES, share)),
    by_level: v.looseObject(each(LEVELS, v.looseObject({ tests: count, criteria_covered: count }))),
  }),
  tests: v.looseObject(each(['files', 'cases', 'skipped_cases', 'fixme_cases', 'pending_cases'], count)),
  risk_summary: v.looseObject(each(['critical_open', 'high_open', 'medium_open', 'low_open'], count)),
  live_evidence: v.looseObject({
    ...each(['failed', 'fresh_failed', 'requirements_live_only'], v.optional(count)),
    ...each(['freshness', 'current_source_sha'], v.optional(v.string())),
    present: v.optional(v.boolean()),
  }),
  ...each(['blockers', 'rejected_evidence', 'recommendations'], v.array(v.unknown())),
  links: v.looseObject({ trace_report_path: v.string() }),
  gate_status: v.optional(GateStatusSchema),
  gate_criteria: v.optional(v.record(v.string(), v.unknown())),
})
export type Summary = v.InferOutput<typeof SummarySchema>

export const GateSchema = v.looseObject({ schema_version: v.literal('0.1.0'), target, rationale: filled })
export type GateFile = v.InferOutput<typeof GateSchema>
