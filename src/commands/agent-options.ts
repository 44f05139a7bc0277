import { constants } from 'node:os'
import { resolve } from 'node:path'
import { TeaError, toTeaError } from '../errors.ts'
import {
  AGENT_NAMES,
  type AgentName,
  type AgentOptions,
  DEFAULT_TIMEOUT_MS,
  MAX_RETRIES,
  MAX_TIMEOUT_MS,
  resolveAgentOptions,
} from '../run/agents/options.ts'
import { AgentError } from '../run/attempt-record.ts'
import type { AttemptProgress } from '../run/attempts.ts'
import { type Flags, parseCount } from './arguments.ts'
import type { Terminal } from './terminal.ts'
import { formatSize } from './text.ts'

export const AGENT_OPTIONS = {
  agent: { value: 'name', help: `Required: ${AGENT_NAMES.join(', ')}` },
  model: { value: 'name', help: "Override the agent's default model" },
  'agent-cmd': { value: 'path', help: 'Override the executable; required for custom' },
  'agent-arg': { value: 'arg', repeats: true, takesFlags: true, help: 'Pass an argument to the agent' },
  'env-pass': { value: 'NAME', repeats: true, help: 'Pass an environment variable to the agent' },
  'timeout-ms': { value: 'n', help: `The time limit of each attempt; ${DEFAULT_TIMEOUT_MS} by default` },
  retries: { value: 'n', help: `Further attempts after a failure or a timeout, at most ${MAX_RETRIES}` },
  'skill-root': { value: 'dir', help: 'Use this skill instead of the packaged one' },
} as const

export const NETWORK_OPTION = { 'allow-network': { help: "Allow network access in codex's sandbox" } } as const

type AgentFlags = Partial<Flags<typeof AGENT_OPTIONS & typeof NETWORK_OPTION>>

/** `cwd` is the caller's folder, and `retries` the command's default. */
export function parseAgentOptions(flags: AgentFlags, { cwd, retries }: { cwd: string; retries: number }): AgentOptions {
  const { agent, 'agent-cmd': command, 'timeout-ms': timeout } = flags
  if (agent === undefined) {
    throw new TeaError('USAGE', '--agent is required.', {
      hint: `Choose one of: ${AGENT_NAMES.join(', ')}. builtin needs no model.`,
    })
  }
  return resolveAgentOptions({
    agent: agent as AgentName,
    model: flags.model,
    agentCmd: command !== undefined && /^\S*[\\/]/.test(command) ? resolve(cwd, command) : command,
    agentArgs: flags['agent-arg'],
    envPass: flags['env-pass'],
    timeoutMs: timeout === undefined ? undefined : parseCount('--timeout-ms', timeout, 1, MAX_TIMEOUT_MS),
    retries: flags.retries === undefined ? retries : parseCount('--retries', flags.retries, 0, MAX_RETRIES),
    allowNetwork: flags['allow-network'],
    skillRoot: flags['skill-root'],
  })
}

/** One passing line for a person at a terminal. */
export function agentProgress(terminal: Terminal): (progress: AttemptProgress) => void {
  return ({ agent, attempt, elapsedMs, outputBytes, activity }) =>
    terminal.progress(() => {
      const seconds = Math.floor(elapsedMs / 1000)
      const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
      const doing = activity ? `: ${activity.slice(0, 200)}` : ''
      return `${agent}, attempt ${attempt}, ${clock}, ${formatSize(outputBytes)}${doing}`
    })
}

/** The exit code of `trace` or `framework` after an error: 3 for the agent's fault, 2 for any other, or a signal's. */
export function exitCodeOfFailure(error: unknown): number {
  if (error instanceof AgentError && error.signal) return exitCodeOfSignal(error.signal)
  return toTeaError(error).kind === 'agent' ? 3 : 2
}

/** As a shell reports it. */
export function exitCodeOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal]
}
