import * as v from 'valibot'

/** Most urgent first. */
export const PRIORITIES = ['P0', 'P1', 'P2', 'P3'] as const
export const PrioritySchema = v.picklist(PRIORITIES)
export type Priority = v.InferOutput<typeof PrioritySchema>

/** Only `FULL` counts as covered. */
export const COVERAGES = ['FULL', 'PARTIAL', 'UNIT-ONLY', 'INTEGRATION-ONLY', 'NONE'] as const
export const CoverageSchema = v.picklist(COVERAGES)
export type Coverage = v.InferOutput<typeof CoverageSchema>

/** What only a person's mapping file can say of a criterion. It is then left out of the counts. */
export const SET_APART = ['VERIFIED-OTHERWISE', 'RETIRED'] as const
export const SetApartSchema = v.picklist(SET_APART)

export const COVERAGE_LEVELS = ['e2e', 'api', 'component', 'unit', 'live'] as const
export const CoverageLevelSchema = v.picklist(COVERAGE_LEVELS)
export type CoverageLevel = v.InferOutput<typeof CoverageLevelSchema>

export const GATE_TYPES = ['story', 'epic', 'release', 'hotfix'] as const
export const GateTypeSchema = v.picklist(GATE_TYPES)
export type GateType = v.InferOutput<typeof GateTypeSchema>

export const GateStatusSchema = v.picklist(['PASS', 'CONCERNS', 'FAIL'])
export type GateStatus = v.InferOutput<typeof GateStatusSchema>

export const COLLECTION_MODES = [
  'contract_static',
  'inventory_only',
  'runtime_manifest',
  'deferred_shared',
  'waived',
  'restricted',
  'inaccessible',
] as const
export const CollectionModeSchema = v.picklist(COLLECTION_MODES)
export type CollectionMode = v.InferOutput<typeof CollectionModeSchema>

export const CollectionStatusSchema = v.picklist([
  'COLLECTED',
  'DEFERRED_SHARED',
  'WAIVED',
  'RESTRICTED',
  'INACCESSIBLE',
])
export type CollectionStatus = v.InferOutput<typeof CollectionStatusSchema>

/** What a trace is about. `key` names its reports and its line of runs. */
export const ScopeSchema = v.object({
  type: GateTypeSchema,
  id: v.string(),
  label: v.string(),
  runScope: v.picklist([...GATE_TYPES, 'system']),
  key: v.string(),
  document: v.nullable(v.string()),
})
export type Scope = v.InferOutput<typeof ScopeSchema>
