import type { Project } from '../../store/project.ts'
import type { Usage } from '../attempt-record.ts'
import type { AgentOptions, Capability } from './options.ts'

/** An agent that has been found, and is ready to be run. */
export interface Agent {
  options: AgentOptions
  capability: Capability
  adapter: Adapter
  /** An absolute path. */
  executable: string
  env: Record<string, string>
  /** The optional flags that this release of the program was seen to have. */
  features: Set<string>
  /** The variable that holds the key of a provider that the user has set up. */
  keyVariable?: string | undefined
  /** How it logs in, in a few words. */
  login: string
  /** What was seen of its sandbox, if it has one. */
  sandbox?: string | undefined
}

/** What is particular to one vendor's program. */
export interface Adapter {
  /** The variables that its login and its providers need. */
  variables: RegExp
  install: string
  /** Throws if it is logged out, and otherwise says how it logs in. It completes `agent` with what it learns. */
  checkLogin(agent: Agent, probe: Probe, project: Project): Promise<string>
  /** Throws if its sandbox cannot start, and otherwise says what was seen. */
  checkSandbox?(agent: Agent, probe: Probe): Promise<string>
  /** What goes before a command to hold it to the sandbox that the agent's own commands had, if they had one. */
  sandboxArgv?(agent: Agent): string[] | undefined
  /** Without the user's own arguments, which go last. */
  launch(agent: Agent, places: Places): { args: string[]; env?: Record<string, string>; hasStdin: boolean }
  /** Takes what it needs from one line of JSON on stdout. */
  readEvent?(event: Event, account: Account): void
}

/** Runs the agent's program with other arguments, for at most 15 seconds. */
export type Probe = (...args: string[]) => Promise<{ exitCode: number | null; output: string }>

export interface Places {
  promptFile: string
  /** Writes a file that lasts as long as the attempt and is not kept, and returns its path. */
  writeTemporary(name: string, content: string): string
}

// biome-ignore lint/suspicious/noExplicitAny: each vendor's events are read loosely, so that a new field breaks nothing
export type Event = Record<string, any>

/** What an agent said about its own attempt. */
export interface Account {
  usage?: Usage
  /** Set if it says that it failed, whatever its exit code. */
  error?: string
  /** Set if another attempt would fail the same way. */
  isPermanent?: boolean
  denied?: string[]
  /** What it is doing now, for a person who is waiting. */
  activity?: string
}

/** HTTP statuses that blame the login or the request. */
export const PERMANENT_STATUSES = [400, 401, 402, 403, 404]

export function modelArgs({ model, isModelInArgs }: AgentOptions, flag: string): string[] {
  return model === null || isModelInArgs ? [] : [flag, model]
}

export function countOf(...values: unknown[]): number {
  return values.reduce((sum: number, value) => sum + (Number.isFinite(value) ? Number(value) : 0), 0)
}

/** Only a program that has a `status` command, and fails it, is known to be logged out. */
export async function isLoggedOut(probe: Probe, command: string): Promise<boolean> {
  const { exitCode } = await probe(command, 'status')
  return exitCode !== 0 && exitCode !== null && /\bstatus\b/.test((await probe(command, '--help')).output)
}

/** The login variables that are set and that the user did not pass on purpose. The model's commands must not see them. */
export function hiddenVariables({ env, options }: Agent, names: string[]): string[] {
  return names.filter((name) => name in env && !options.envPass.includes(name))
}
