import * as v from 'valibot'
import { childPath } from '../../store/names.ts'
import { GATE_TYPES } from '../criteria/identity.ts'
import { PRIORITIES } from '../criteria/model.ts'

export const PrioritySchema = v.picklist(PRIORITIES)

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

export const GateTypeSchema = v.picklist(GATE_TYPES)

export const GateStatusSchema = v.picklist(['PASS', 'CONCERNS', 'FAIL'])

/** The code of the gate's reason for a failure of the tests that no known test accounts for. */
export const UNEXPLAINED_FAILURE = 'unexplained-failure'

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
  /** The story or epic that a document of several was narrowed to. */
  narrowedTo: v.nullable(v.string()),
})
export type Scope = v.InferOutput<typeof ScopeSchema>

/** A test of unknown level counts only where every level of test does. */
export function isLevelCounted(level: string, levels: readonly string[]): boolean {
  if (level !== 'other') return levels.includes(level)
  return COVERAGE_LEVELS.every((each) => each === 'live' || levels.includes(each))
}

/** The steps that the frontmatter of a finished matrix lists. */
export const STEPS = [
  'step-01-load-context',
  'step-02-discover-tests',
  'step-03-map-criteria',
  'step-04-analyze-gaps',
  'step-05-gate-decision',
]

/** The names of a scope's three reports. */
export function reportNames(key: string): Record<'matrix' | 'summary' | 'gate', string> {
  return {
    matrix: `traceability-matrix-${key}.md`,
    summary: `e2e-trace-summary-${key}.json`,
    gate: `gate-decision-${key}.json`,
  }
}

/** Where they are published. */
export function reportFolder(artifactRoot: string): string {
  return childPath(artifactRoot, 'trace')
}

export const DEFAULT_ARTIFACT_ROOT = '_bmad-output/test-artifacts'
/** Both are looked for in the artifact root. */
export const LIVE_RESULTS_FILE = 'live-verification-results.json'
export const WAIVER_REGISTER_FILE = 'gate-waivers.md'
