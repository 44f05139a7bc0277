import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import type { Target } from '../criteria/identity.ts'
import type { LiveEvidence } from '../live/live-results.ts'
import {
  CollectionModeSchema,
  type CollectionStatus,
  type CoverageLevel,
  CoverageLevelSchema,
  GateTypeSchema,
  PrioritySchema,
  ScopeSchema,
} from './vocabulary.ts'

const Path = v.string()

/** A trace's `request.json`: every option, resolved. Paths are project-relative, and the root is the empty string. */
export const TraceRequestSchema = v.object({
  scope: ScopeSchema,
  /** As typed. */
  targetId: v.nullable(v.string()),
  gateType: v.nullable(GateTypeSchema),
  /** Empty if none was named, and tests are looked for. */
  testDirs: v.array(Path),
  sourceDir: Path,
  artifactRoot: Path,
  /** Where these two are looked for. They need not exist. */
  liveResults: Path,
  waiverRegister: Path,
  /** `isShared` if it comes from configuration, and so serves every scope. */
  mapping: v.nullable(v.object({ file: Path, isShared: v.boolean() })),
  /** The files and folders that are frozen even if Git ignores them. They need not exist. */
  declared: v.array(Path),
  /** Folders that Git ignores, and whose requirement documents are frozen all the same. */
  ignoredFolders: v.array(Path),
  coverageLevels: v.array(CoverageLevelSchema),
  collectionMode: CollectionModeSchema,
  allowGate: v.boolean(),
  trustDeclared: v.boolean(),
  fresh: v.boolean(),
  /** From configuration, for criteria whose document and test design give none. */
  priorities: v.object({ default: v.nullable(PrioritySchema), byId: v.record(v.string(), PrioritySchema) }),
  agent: v.looseObject({ name: v.string(), model: v.nullable(v.string()) }),
  /** The hash of the instructions an agent judges by. Null if any skill's judgements will do. */
  skill: v.nullable(v.string()),
  repo: v.string(),
  evaluator: v.string(),
})
export type TraceRequest = v.InferOutput<typeof TraceRequestSchema>

/** The file that `TEA_REQUEST` names has at least these fields. */
export const AgentRequestSchema = v.looseObject({
  /** Those to be judged now. Empty if the project has none, and the agent is to propose them. */
  criteria: v.array(v.object({ id: v.string(), text: v.string(), priority: PrioritySchema })),
  /** Absolute paths. The agent writes either the mapping or the reports. */
  outputs: v.object({ mapping: Path, matrix: Path, summary: Path, gate: Path }),
})

/** Only live records are evidence in `runtime_manifest`, whatever the levels say. */
export function levelsOf(request: TraceRequest): CoverageLevel[] {
  return request.collectionMode === 'runtime_manifest' ? ['live'] : request.coverageLevels
}

export function collectionStatusOf({ collectionMode }: TraceRequest, live: LiveEvidence): CollectionStatus {
  const hasManifest = live.present && live.freshness !== 'unreadable'
  return (
    {
      contract_static: 'COLLECTED',
      inventory_only: 'COLLECTED',
      runtime_manifest: hasManifest ? 'COLLECTED' : 'INACCESSIBLE',
      deferred_shared: 'DEFERRED_SHARED',
      waived: 'WAIVED',
      restricted: 'RESTRICTED',
      inaccessible: 'INACCESSIBLE',
    } as const
  )[collectionMode]
}

export function readTraceRequest(objects: ObjectReader, link: Link): TraceRequest {
  return parseJson(TraceRequestSchema, objects.read(link), 'request.json')
}

export function targetOf({ scope: { key, ...scope } }: TraceRequest): Target {
  return { ...scope, runKey: key }
}
