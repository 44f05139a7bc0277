import * as v from 'valibot'
import { PHASES, type Phase } from './request.ts'

const texts = v.array(v.string())
const byPhase = <S extends v.GenericSchema>(schema: S) => v.object({ framework: schema, ci: schema })

const EditRecordSchema = v.object({
  path: v.string(),
  status: v.nullable(v.string()),
  before: v.nullable(v.string()),
  after: v.nullable(v.string()),
  reason: v.string(),
})

/** The journal as it is judged: paths are real and project-relative, and a field of the wrong type is null. */
export const JournalSchema = v.object({
  runId: v.nullable(v.string()),
  status: v.nullable(v.string()),
  scope: v.nullable(v.string()),
  operation: v.nullable(v.string()),
  phaseStatus: byPhase(v.nullable(v.string())),
  targets: byPhase(texts),
  checkpoints: byPhase(texts),
  reports: byPhase(texts),
  editRequests: byPhase(v.unknown()),
  edits: byPhase(v.array(EditRecordSchema)),
  /** Every key as it was written, but for its paths. */
  contract: v.record(v.string(), v.unknown()),
  platform: v.nullable(v.string()),
  pipeline: v.nullable(v.string()),
  pipelineAction: v.nullable(v.string()),
  /** Why the agent stopped, if it was asked for CI in a project with no tests. */
  offer: v.nullable(v.string()),
  hooksStarted: v.nullable(texts),
  hooksCompleted: v.nullable(texts),
  hookTexts: v.record(v.string(), v.unknown()),
  /** The line of each top-level key. */
  lines: v.record(v.string(), v.number()),
})
export type Journal = v.InferOutput<typeof JournalSchema>

/** Null unless every entry is a command. */
function commandList(value: unknown): string[] | null {
  return v.is(texts, value) && value.every((command) => command.trim() !== '') ? value : null
}

/** The commands that Create reruns, or null if the contract has no valid list. */
export function testCommands({ contract }: Journal): string[] | null {
  const commands = commandList(contract.test_commands ?? contract.local_test_commands ?? contract.local_commands)
  return commands?.length ? commands : null
}

export function ciCommands(journal: Journal): string[] | null {
  const listed = journal.contract.ci_test_commands ?? []
  const commands = commandList(listed)
  return commands?.length === 0 ? testCommands(journal) : commands
}

/** The entries under some keys of the contract, each of which holds one or a list. */
export function contractList({ contract }: Journal, ...keys: string[]): string[] {
  return keys.flatMap((key) => contract[key] ?? []).filter((entry) => typeof entry === 'string')
}

export const configPaths = (journal: Journal) => contractList(journal, 'config_paths')
export const testFolders = (journal: Journal) => contractList(journal, 'test_dir', 'test_directories')

/** Hooks that began and were not seen to end. Whether they had their effect, only a person can say. */
export function uncertainHooks({ hooksStarted, hooksCompleted }: Journal): string[] {
  return (hooksStarted ?? []).filter((key) => !hooksCompleted?.includes(key))
}

export function targetsOf(journal: Journal, phases: readonly Phase[]): string[] {
  return [...new Set(phases.flatMap((phase) => journal.targets[phase]))]
}

/** Every file and folder that the journal calls its own. */
export function namedPaths(journal: Journal): string[] {
  const { targets, checkpoints, reports, pipeline } = journal
  const ofPhases = PHASES.flatMap((phase) => [...targets[phase], ...checkpoints[phase], ...reports[phase]])
  const ofContract = [...configPaths(journal), ...testFolders(journal), ...contractList(journal, 'lockfile')]
  return [...new Set([...ofPhases, ...ofContract, ...(pipeline === null ? [] : [pipeline])])]
}
