import * as v from 'valibot'
import { CollectionModeSchema, CoverageLevelSchema, GateTypeSchema, PrioritySchema } from './vocabulary.ts'

const Path = v.string()

/** A trace's `request.json`: every option, resolved. Paths are project-relative, and the root is the empty string. */
export const TraceRequestSchema = v.object({
  target: v.nullable(Path),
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
  coverageLevels: v.array(CoverageLevelSchema),
  collectionMode: CollectionModeSchema,
  allowGate: v.boolean(),
  trustDeclared: v.boolean(),
  fresh: v.boolean(),
  /** From configuration, for criteria whose document and test design give none. */
  priorities: v.object({ default: v.nullable(PrioritySchema), byId: v.record(v.string(), PrioritySchema) }),
  agent: v.object({ name: v.string(), model: v.nullable(v.string()) }),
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
