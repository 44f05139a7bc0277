import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { parseShape } from '../../parse.ts'
import { type AgentChoice, type AgentOptions, resolveAgentOptions } from '../../run/agents/options.ts'
import type { AttemptProgress } from '../../run/attempts.ts'
import { type Configuration, expandPath, loadConfiguration } from '../../run/config/configuration.ts'
import { isFile, isFolder } from '../../store/disk.ts'
import { DEFAULT_EVIDENCE_FOLDER } from '../../store/freeze.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { resolveInProject } from '../../store/project-paths.ts'
import { GATE_TYPES, type GateType } from '../../verify/criteria/identity.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import {
  COLLECTION_MODES,
  COVERAGE_LEVELS,
  type CollectionMode,
  type CoverageLevel,
  LIVE_RESULTS_FILE,
  PrioritySchema,
  WAIVER_REGISTER_FILE,
} from '../../verify/trace/vocabulary.ts'

/** Each field is the option of `tea trace` with the same name. Paths resolve against the project root. */
export interface TraceOptions extends Omit<AgentChoice, 'allowNetwork'> {
  target?: string | undefined
  targetId?: string | undefined
  gateType?: GateType | undefined
  testDirs?: string[] | undefined
  sourceDir?: string | undefined
  liveResults?: string | undefined
  waiverRegister?: string | undefined
  coverageLevels?: CoverageLevel[] | undefined
  collectionMode?: CollectionMode | undefined
  /** False is `--no-gate`. */
  gate?: boolean | undefined
  trustDeclared?: boolean | undefined
  mapping?: string | undefined
  draftMapping?: string | undefined
  junit?: string[] | undefined
  fresh?: boolean | undefined
  outputDir?: string | undefined
  evidenceDir?: string | undefined
  artifactsDir?: string | undefined
  onFreeze?: ((fileCount: number) => void) | undefined
  onAttempt?: ((progress: AttemptProgress) => void) | undefined
  onWarning?: ((message: string) => void) | undefined
}

/** Options that have been checked against the project. Paths are real and project-relative. */
export interface Settings {
  request: Omit<TraceRequest, 'scope' | 'skill' | 'agent' | 'declared' | 'ignoredFolders'>
  target: string | null
  junit: string[]
  draftMapping: string | null
  /** Absolute only if it may lie outside the project. */
  evidenceParent: string
  agent: AgentOptions
  configuration: Configuration
}

const Rank = v.pipe(v.string(), v.trim(), v.toUpperCase(), PrioritySchema)
const Switch = v.union(
  [v.boolean(), v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(['true', 'false']))],
  'Expected true or false',
)
const TraceConfigurationSchema = v.object({
  trace_trust_declared: v.optional(Switch, false),
  trace_mapping: v.optional(v.string()),
  trace_test_dirs: v.optional(v.array(v.string()), []),
  trace_default_priority: v.nullish(Rank, null),
  trace_priorities: v.optional(v.record(v.string(), Rank), {}),
})

export async function resolveSettings(project: Project, options: TraceOptions): Promise<Settings> {
  const agent = resolveAgentOptions({ ...options, retries: options.retries ?? 1 })
  const { collectionMode = 'contract_static', coverageLevels = [...COVERAGE_LEVELS], gateType, targetId } = options
  checkChoices('--collection-mode', [collectionMode], COLLECTION_MODES)
  checkChoices('--gate-type', gateType === undefined ? [] : [gateType], GATE_TYPES)
  checkChoices('--coverage-levels', coverageLevels.length > 0 ? coverageLevels : [''], COVERAGE_LEVELS)
  if (targetId?.trim() === '') throw usage('--target-id is blank.', 'Give an id such as 4.2, or leave the option out.')
  if (options.evidenceDir !== undefined && options.artifactsDir !== undefined) {
    throw usage('--evidence-dir and --artifacts-dir both say where evidence goes.', 'Give one of them.')
  }

  const path = (flag: string, typed: string, need: Need) => checkPath(project, flag, typed, need)
  const outputDir =
    options.outputDir === undefined ? undefined : path('--output-dir', options.outputDir, 'folder-or-absent')
  const configuration = await loadConfiguration(project, {
    test_artifacts: outputDir === undefined ? undefined : `{project-root}/${outputDir}`,
  })
  const { core, modules } = configuration.snapshot
  const configured = parseShape(TraceConfigurationSchema, modules.tea, configuration.files.join(' or '))
  const artifactRoot = path('The artifact root', configuration.testArtifacts || '.', 'folder-or-absent')
  const expand = (typed: string) => expandPath(project, typed.replaceAll('\\', '/'), artifactRoot)
  const optional = (flag: string, typed: string | undefined, name: string) =>
    typed === undefined ? path('The file', childPath(artifactRoot, name), 'file-or-absent') : path(flag, typed, 'file')

  const folders = ['contract_static', 'inventory_only'].includes(collectionMode) ? 'folder' : 'any'
  const testDirs = options.testDirs?.length
    ? options.testDirs.map((typed) => path('--test-dir', typed, folders))
    : configured.trace_test_dirs.map((typed) => path('trace_test_dirs', expand(typed), folders))
  if (testDirs.length === 0 && folders === 'folder') path('The test folder', 'tests', 'any')
  let mapping: TraceRequest['mapping'] = null
  if (options.mapping !== undefined) mapping = { file: path('--mapping', options.mapping, 'file'), isShared: false }
  else if (configured.trace_mapping) {
    mapping = { file: path('trace_mapping', expand(configured.trace_mapping), 'file'), isShared: true }
  }
  if (options.artifactsDir?.trim() === '') throw usage('--artifacts-dir is blank.', 'Name a folder.')

  return {
    request: {
      targetId: targetId?.trim() ?? null,
      gateType: gateType ?? null,
      testDirs: [...new Set(testDirs)],
      sourceDir: path('--source-dir', options.sourceDir ?? '.', 'folder'),
      artifactRoot,
      liveResults: optional('--live-results', options.liveResults, LIVE_RESULTS_FILE),
      waiverRegister: optional('--waiver-register', options.waiverRegister, WAIVER_REGISTER_FILE),
      mapping,
      coverageLevels: [...new Set(coverageLevels)],
      collectionMode,
      allowGate: options.gate !== false && collectionMode !== 'inventory_only',
      trustDeclared: options.trustDeclared ?? String(configured.trace_trust_declared) === 'true',
      fresh: options.fresh ?? false,
      priorities: { default: configured.trace_default_priority, byId: configured.trace_priorities },
      repo: String(core.project_name ?? modules.tea.project_name ?? ''),
      evaluator: String(core.user_name),
    },
    target: options.target === undefined ? null : path('--target', options.target, 'file'),
    junit: (options.junit ?? []).map((typed) => path('--junit', typed, 'file')),
    draftMapping: options.draftMapping === undefined ? null : path('--draft-mapping', options.draftMapping, 'absent'),
    evidenceParent:
      options.artifactsDir ??
      path('--evidence-dir', options.evidenceDir ?? DEFAULT_EVIDENCE_FOLDER, 'folder-or-absent'),
    agent,
    configuration,
  }
}

type Need = 'file' | 'folder' | 'file-or-absent' | 'folder-or-absent' | 'absent' | 'any'

export function checkPath(project: Project, flag: string, typed: string, need: Need): string {
  if (typed.trim() === '') throw usage(`${flag} is blank.`, 'Give a path inside the project.')
  const path = resolveInProject(project, typed, flag)
  const stat = project.store.host.disk.lstat(`${project.root}/${path}`)
  const refuse = (problem: string, hint: string) => new TeaError('BAD_PATH', `${flag} ${typed} ${problem}.`, { hint })
  if (!stat) {
    if (need === 'file' || need === 'folder')
      throw refuse('does not exist', `Check the path. It is resolved against ${project.root}`)
  } else if (need === 'absent') throw refuse('exists already, and is never overwritten', 'Name a new file.')
  else if (need.startsWith('file') && !isFile(stat)) throw refuse('is not a regular file', 'Name a file.')
  else if (need.startsWith('folder') && !isFolder(stat)) throw refuse('is not a folder', 'Name a folder.')
  return path
}

function checkChoices(flag: string, given: readonly string[], choices: readonly string[]): void {
  const wrong = given.find((each) => !choices.includes(each))
  if (wrong !== undefined)
    throw usage(`${flag} cannot be ${JSON.stringify(wrong)}.`, `Choose from: ${choices.join(', ')}.`)
}

const usage = (message: string, hint: string) => new TeaError('USAGE', message, { hint })
