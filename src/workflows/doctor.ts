import { dirname } from 'node:path'
import { toTeaError } from '../errors.ts'
import { findExecutable } from '../run/agents/environment.ts'
import { type AgentOptions, resolveAgentOptions } from '../run/agents/options.ts'
import { prepareAgent, probeOf } from '../run/agents/readiness.ts'
import { failureClassOf } from '../run/attempt-record.ts'
import { loadConfiguration } from '../run/config/configuration.ts'
import { loadCustomisation } from '../run/config/customisation.ts'
import { Masker } from '../run/masker.ts'
import { unfinishedRuns } from '../run/recovery.ts'
import { projectMasker } from '../run/secrets.ts'
import { resolveSkill } from '../run/skill.ts'
import { supervise, throwIfInterrupted } from '../run/supervisor.ts'
import { readRevision } from '../store/git.ts'
import { shortId } from '../store/link.ts'
import type { Project } from '../store/project.ts'
import { storedRef } from '../store/ref-names.ts'
import { type TavoExecutable, whichTavo } from './tavo/framework-cli.ts'

export interface Check {
  name: string
  /** An `error` would stop a run. */
  status: 'ok' | 'warning' | 'error'
  message: string
  /** The next step. */
  hint?: string | undefined
  /** For the check of `tavo`: whose executable it is. */
  owner?: TavoExecutable['owner']
}

export interface DoctorOptions {
  /** Without it, each agent that is installed is checked, and one that is not ready is only a warning. */
  agent?: AgentOptions | undefined
  skillRoot?: string | undefined
}

type Finding = string | Omit<Check, 'name'>

/** Checks what a run needs. It calls no model, and writes nothing to the project or the store. */
export async function doctor(project: Project, options: DoctorOptions = {}): Promise<Check[]> {
  const checks = await Promise.all([
    check('store', () => checkStore(project)),
    check('git', () => checkGit(project)),
    check('configuration', () => checkConfiguration(project, options.skillRoot)),
    check('supervisor', () => checkSupervisor(project)),
    checkTavo(project),
    ...(options.agent ? [checkAgent(project, options.agent)] : VENDORS.map((name) => surveyAgent(project, name))),
  ])
  return projectMasker(project, { passed: options.agent?.envPass, args: options.agent?.args }).json(checks.flat())
}

const VENDORS = ['codex', 'claude', 'agy'] as const

async function check(name: string, find: () => Finding | Promise<Finding>): Promise<Check> {
  try {
    const finding = await find()
    return typeof finding === 'string' ? { name, status: 'ok', message: finding } : { name, ...finding }
  } catch (error) {
    if (failureClassOf(error) === 'interrupted') throw error
    const { message, hint } = toTeaError(error)
    return { name, status: 'error', message, hint }
  }
}

function checkStore({ store, scopes }: Project): Finding {
  const { disk } = store.host
  let folder = store.exists ? store.log.folder : store.path
  while (!disk.lstat(folder)) folder = dirname(folder)
  if (!disk.isWritable(folder)) {
    return { status: 'error', message: `${folder} is read-only.`, hint: 'Name another store with --store.' }
  }
  if (!store.exists) return `none yet; the first run makes ${store.path}`
  const { state } = store
  if (store.packs().length < state.packs.length) {
    return { status: 'error', message: `A pack of ${store.path} is missing.`, hint: 'Run `tea fsck`.' }
  }
  for (const root of state.roots) state.objects.verify(root)
  const hasKilledRun = unfinishedRuns(store).some(({ owner }) => store.host.isDead(owner))
  if (hasKilledRun || state.refs.get(storedRef(scopes, 'pending'))) {
    return { status: 'warning', message: 'Some work was interrupted.', hint: 'Run `tea recover`.' }
  }
  return `${store.path}, at operation ${state.number}`
}

async function checkGit(project: Project): Promise<Finding> {
  if (!project.repository) return 'no repository, so runs name no commit'
  const revision = await readRevision(project)
  return revision ? `at commit ${shortId(revision)}` : 'a repository with no commits'
}

async function checkConfiguration(project: Project, named: string | undefined): Promise<Finding> {
  const configuration = await loadConfiguration(project)
  const files = [...configuration.files]
  for (const workflow of ['trace', 'framework'] as const) {
    const skillRoot = named === undefined ? undefined : resolveSkill(project, workflow, named).root
    files.push(...(await loadCustomisation(project, { workflow, skillRoot, configuration })).files)
  }
  if (configuration.warnings.length > 0) return { status: 'warning', message: configuration.warnings.join(' ') }
  return `${[...new Set(files)].join(', ') || 'defaults'}; reports go to ${configuration.testArtifacts || '.'}`
}

async function checkSupervisor({ root: cwd }: Project): Promise<Finding> {
  const argv = [process.execPath, '--version']
  const result = await supervise({ argv, cwd, env: {}, masker: new Masker(), timeoutMs: 15_000 })
  throwIfInterrupted(result)
  if (result.exitCode === 0) return `runs programs, on Node ${result.tail.stdout.trim()}`
  const reason = result.spawnError?.message ?? result.tail.stderr
  return { status: 'error', message: `No program can be run: ${reason}`, hint: 'Install tea-store again.' }
}

function checkTavo({ root }: Project): Check[] {
  const { owner, isRelevant, message, hint } = whichTavo(root)
  if (owner === 'none' && !isRelevant) return []
  const status = owner === 'tea-store' || owner === 'none' ? 'ok' : 'warning'
  return [{ name: 'tavo', status, message, hint: hint ?? undefined, owner }]
}

async function surveyAgent(project: Project, name: (typeof VENDORS)[number]): Promise<Check[]> {
  if (!findExecutable(name, project.root, project.env)) return [{ name, status: 'ok', message: 'not installed' }]
  const checks = await checkAgent(project, resolveAgentOptions({ agent: name }))
  return checks.map((each) => (each.status === 'error' ? { ...each, status: 'warning' } : each))
}

async function checkAgent(project: Project, options: AgentOptions): Promise<Check[]> {
  const { name } = options
  if (name === 'builtin' || name === 'none') return [{ name, status: 'ok', message: 'needs no program' }]
  const others: Check[] = []
  const found = await check(name, async () => {
    const agent = await prepareAgent(project, options, 'command-execution')
    const probe = probeOf(project, agent)
    if (agent.sandbox) others.push({ name: `${name} sandbox`, status: 'ok', message: agent.sandbox })
    // What a custom program does with an argument is unknown, so it is never run here.
    const version = name === 'custom' ? '' : /\d+\.\d+\S*/.exec((await probe('--version')).output)?.[0]
    const message = `${agent.executable}${version ? ` ${version}` : ''}; login: ${agent.login}`
    const unset = options.envPass.filter((variable) => project.env[variable] === undefined)
    if (unset.length === 0) return message
    return { status: 'warning', message: `${message}; not set: ${unset.join(', ')}`, hint: 'Export what you pass.' }
  })
  return [found, ...others]
}
