import { isAbsolute } from 'node:path'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { type AgentChoice, type AgentOptions, resolveAgentOptions } from '../../run/agents/options.ts'
import type { AttemptProgress } from '../../run/attempts.ts'
import { type Configuration, loadConfiguration } from '../../run/config/configuration.ts'
import { type Customisation, loadCustomisation } from '../../run/config/customisation.ts'
import { resolveSkill, type Skill } from '../../run/skill.ts'
import { isCredentialFile } from '../../store/credential-files.ts'
import { isFile } from '../../store/disk.ts'
import { runGit } from '../../store/git.ts'
import { sha256 } from '../../store/link.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import type { Digest } from '../../verify/framework/facts.ts'
import { parseFrontmatter } from '../../verify/framework/frontmatter.ts'
import { type Journal, targetsOf } from '../../verify/framework/journal.ts'
import {
  OPERATIONS,
  type Operation,
  phasesOf,
  SCOPES,
  type SetupRequest,
  type SetupScope,
} from '../../verify/framework/request.ts'
import { digestOf } from './digest.ts'
import { assertSettled, hooksOf } from './hooks.ts'
import { locate, type Place, placeOf, readJournal, readRecord, statOf } from './paths.ts'
import { readSavedRequest, savedDigest } from './saved-request.ts'

export interface SetupOptions extends AgentChoice {
  /** `framework` by default. A Resume takes it from the journal. */
  scope?: SetupScope | undefined
  operation?: Operation | 'resume' | undefined
  /** The files and folders to validate or edit. */
  inputs?: string[] | undefined
  /** A project file that says what is wanted. */
  instructions?: string | undefined
  /** The folder in which the run's own folder is made. */
  output?: string | undefined
  /** A `.json` file in the project that gets the result too. */
  json?: string | undefined
  usePlaywrightUtils?: boolean | undefined
  usePactjsUtils?: boolean | undefined
  onAttempt?: ((progress: AttemptProgress) => void) | undefined
  onProgress?: ((text: string) => void) | undefined
  onWarning?: ((message: string) => void) | undefined
}

/** A request that has been checked, with all that it rests on. */
export interface Settings {
  place: Place
  agent: AgentOptions
  skill: Skill
  configuration: Configuration
  customisation: Customisation
  request: Omit<SetupRequest, 'agent' | 'skill'>
  /** Each input when the set-up began. A Resume with no saved request has none. */
  digests: Map<string, Digest>
  /** The journal as the command found it. `fault` says why it could not be read. */
  previous: { bytes?: Buffer | undefined; journal?: Journal | undefined; fault?: TeaError }
  /** The saved request of a Resume. */
  savedBytes?: Buffer | undefined
  output: string
}

type Asked = Pick<Settings, 'place' | 'digests' | 'previous' | 'savedBytes'> &
  Pick<SetupRequest, 'scope' | 'operation' | 'inputs' | 'instructions' | 'instructionsPath'>

const usage = (message: string, hint: string) => new TeaError('USAGE', message, { hint })

/** Makes every check that comes before the agent. It writes nothing. */
export async function resolveSettings(project: Project, options: SetupOptions): Promise<Settings> {
  const agent = resolveAgentOptions(options)
  const skill = resolveSkill(project, 'framework', agent.skillRoot)
  const configuration = await loadConfiguration(project, {
    tea_use_playwright_utils: options.usePlaywrightUtils,
    tea_use_pactjs_utils: options.usePactjsUtils,
  })
  const { testArtifacts } = configuration
  const resume = options.operation === 'resume'
  const { place, digests, previous, savedBytes, ...asked } = (resume ? askAgain : askAnew)(
    placeOf(project, testArtifacts),
    options,
  )
  const phases = phasesOf(asked.scope)
  const customisation = await loadCustomisation(project, {
    workflow: 'framework',
    skillRoot: skill.root,
    configuration,
    phases,
  })
  const hooks = hooksOf(customisation, phases)
  if (resume && previous.journal) assertSettled(previous.journal, hooks)
  if (asked.operation === 'create' && phases.includes('ci')) await assertWorktree(project)
  const nested = project.repository !== undefined && project.repository.worktree !== project.root
  const platform = customisation.ci.ci_platform
  const request = { ...asked, resume, testArtifacts, journal: place.journal, hooks, platform, nested }
  const output = locate(place, options.output ?? childPath(place.folder, 'cli-runs'), '--output')
  return { place, agent, skill, configuration, customisation, request, digests, previous, savedBytes, output }
}

function askAnew(place: Place, options: SetupOptions): Asked {
  const { project } = place
  const scope = SCOPES.find((each) => each === (options.scope ?? 'framework'))
  const operation = OPERATIONS.find((each) => each === (options.operation ?? 'create'))
  if (!scope) throw usage(`There is no scope called ${options.scope}.`, `Choose one of: ${SCOPES.join(', ')}.`)
  if (!operation)
    throw usage(
      `There is no operation called ${options.operation}.`,
      `Choose one of: ${OPERATIONS.join(', ')}, resume.`,
    )
  const existing = (flag: string, typed: string) => {
    const path = locate(place, typed, flag)
    const stat = statOf(project, path)
    if (!stat) throw usage(`${flag} ${typed} does not exist.`, `Paths are read from the project root, ${project.root}.`)
    if (isFile(stat) && isCredentialFile(path, stat.size < 1 << 20 ? readRecord(project, path) : undefined)) {
      throw usage(`${flag} ${typed} is a credential file, which is never handed to an agent.`, 'Name another file.')
    }
    return path
  }
  const inputs = [...new Set((options.inputs ?? []).map((typed) => existing('--input', typed)))]
  const instructionsPath = options.instructions === undefined ? null : existing('--instructions', options.instructions)
  const instructions =
    instructionsPath === null ? '' : decodeText(readRecord(project, instructionsPath) ?? Buffer.of(), instructionsPath)
  if (operation !== 'create' && inputs.length === 0) {
    throw usage(
      `--operation ${operation} needs at least one --input.`,
      'For example: --input .github/workflows/test.yml',
    )
  }
  if (operation === 'edit' && instructions.trim() === '') {
    throw usage(
      '--operation edit needs --instructions, a file that is not blank.',
      'Write the changes you want into a project file.',
    )
  }
  const digests = new Map<string, Digest>()
  for (const path of inputs) {
    const digest = digestOf(project, path)
    if (digest) digests.set(path, digest)
  }

  const previous: Asked['previous'] = { bytes: readRecord(project, place.journal) }
  try {
    previous.journal = readJournal(place, previous.bytes)
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    previous.fault = error
  }
  return { place, scope, operation, inputs, instructions, instructionsPath, digests, previous }
}

function askAgain(here: Place, options: SetupOptions): Asked {
  if (options.inputs?.length || options.instructions !== undefined) {
    throw usage(
      'A Resume takes its inputs and instructions from the saved request.',
      'Leave out --input and --instructions.',
    )
  }
  const bytes = readRecord(here.project, here.journal)
  if (!bytes)
    throw usage(`There is no set-up to resume: ${here.journal} does not exist.`, 'Leave out --operation to begin one.')
  const { fields, lines } = parseFrontmatter(bytes, here.journal)
  const invalid = (field: string, wanted: string) =>
    new TeaError('MALFORMED_JOURNAL', `${here.journal}:${lines[field] ?? 1}: ${field} must be ${wanted}.`, {
      hint: 'Correct that line, or begin a new set-up.',
      file: here.journal,
      line: lines[field] ?? 1,
    })
  const { run_id } = fields
  const scope = SCOPES.find((each) => each === fields.setup_scope)
  const operation = OPERATIONS.find((each) => each === fields.setup_operation)
  if (typeof run_id !== 'string' || run_id.trim() === '') throw invalid('run_id', 'text that is not empty')
  if (!scope) throw invalid('setup_scope', `one of ${SCOPES.join(', ')}`)
  if (!operation) throw invalid('setup_operation', `one of ${OPERATIONS.join(', ')}`)

  const { saved, bytes: savedBytes } = readSavedRequest(here, { run_id, scope, operation }) ?? {}
  const place = { ...here, isFormerRoot: (folder: string) => sha256(folder) === saved?.root_sha256 }
  const journal = readJournal(place, bytes)
  const names = Object.keys(saved?.input_digests ?? {})
  const targets = journal && operation !== 'create' ? targetsOf(journal, phasesOf(scope)) : []
  const inThisCheckout = (name: string) =>
    (isAbsolute(name)
      ? targets.toSorted((a, b) => b.length - a.length).find((each) => name.endsWith(`/${each}`))
      : undefined) ?? locate(place, name, 'The saved input')
  const inputs = names.length > 0 ? names.map(inThisCheckout) : targets
  const digests = new Map<string, Digest>()
  for (const path of inputs) {
    const digest = saved && savedDigest(saved, path)
    if (digest) digests.set(path, digest)
  }
  const named = saved?.instructions_path ?? null
  const instructionsPath = named === null || isAbsolute(named) ? null : named
  const instructions = saved?.instructions ?? ''
  return {
    place,
    scope,
    operation,
    inputs,
    instructions,
    instructionsPath,
    digests,
    previous: { bytes, journal },
    savedBytes,
  }
}

async function assertWorktree(project: Project): Promise<void> {
  const answer = project.repository && (await runGit(project, ['rev-parse', '--is-inside-work-tree']))
  if (answer?.stdout.toString().trim() === 'true') return
  throw new TeaError('NO_WORKTREE', `CI set-up needs a Git worktree, and ${project.root} is not in one.`, {
    hint: 'Run `git init` first, or use --scope framework.',
    kind: 'environment',
  })
}
