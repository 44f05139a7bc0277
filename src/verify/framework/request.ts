import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Link } from '../../store/link.ts'
import { childPath } from '../../store/names.ts'
import type { ObjectReader } from '../../store/objects.ts'

export const PHASES = ['framework', 'ci'] as const
export const SCOPES = [...PHASES, 'both'] as const
export const OPERATIONS = ['create', 'validate', 'edit'] as const
export type Phase = (typeof PHASES)[number]
export type SetupScope = (typeof SCOPES)[number]
export type Operation = (typeof OPERATIONS)[number]

/** `request.json` of a set-up. Paths are project-relative. */
export const SetupRequestSchema = v.object({
  scope: v.picklist(SCOPES),
  /** The original operation, also when it is resumed. */
  operation: v.picklist(OPERATIONS),
  resume: v.boolean(),
  inputs: v.array(v.string()),
  instructions: v.string(),
  instructionsPath: v.nullable(v.string()),
  testArtifacts: v.string(),
  journal: v.string(),
  /** The text of each configured hook by its key, in the order in which they run. */
  hooks: v.record(v.string(), v.string()),
  /** The configured CI platform, or `auto`. */
  platform: v.string(),
  /** Whether the project lies below the root of its repository. */
  nested: v.boolean(),
  agent: v.looseObject({ name: v.string(), model: v.nullable(v.string()), timeoutMs: v.number() }),
  /** The digest of the skill, if an agent was given one. */
  skill: v.nullable(v.string()),
})
export type SetupRequest = v.InferOutput<typeof SetupRequestSchema>

export function readSetupRequest(objects: ObjectReader, link: Link): SetupRequest {
  return parseJson(SetupRequestSchema, objects.read(link), 'request.json')
}

export function phasesOf(scope: SetupScope): Phase[] {
  return scope === 'both' ? [...PHASES] : [scope]
}

/** The folders that hold journals, checkpoints, saved requests and reports. */
export function recordFolders(testArtifacts: string): string[] {
  return PHASES.map((phase) => childPath(testArtifacts, phase))
}
