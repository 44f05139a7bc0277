import { TeaError } from '../../errors.ts'
import { AgentError } from '../attempt-record.ts'
import type { Masker } from '../masker.ts'

export const AGENT_NAMES = ['builtin', 'codex', 'claude', 'agy', 'custom', 'none'] as const
export type AgentName = (typeof AGENT_NAMES)[number]

/** What an agent may do. Trace needs the middle one, and a set-up the last. */
export type Capability = 'read-only' | 'scoped-artifact-writes' | 'command-execution'

export const DEFAULT_TIMEOUT_MS = 1_200_000
export const MAX_TIMEOUT_MS = 2 ** 31 - 1
export const MAX_RETRIES = 3
const DEFAULT_MODELS: Partial<Record<AgentName, string>> = { codex: 'gpt-5.6-sol', claude: 'sonnet' }

/** What a user asks for. Each field is the option of the same name. */
export interface AgentChoice {
  agent: AgentName
  model?: string | undefined
  /** A name to find on `PATH`, or a path, which is resolved against the project. */
  agentCmd?: string | undefined
  agentArgs?: string[] | undefined
  envPass?: string[] | undefined
  timeoutMs?: number | undefined
  retries?: number | undefined
  allowNetwork?: boolean | undefined
  skillRoot?: string | undefined
}

/** A choice that has been checked, with its defaults. */
export interface AgentOptions {
  name: AgentName
  model: string | null
  /** Whether `args` names the model, so that the adapter must not. */
  isModelInArgs: boolean
  command: string | undefined
  args: string[]
  envPass: string[]
  timeoutMs: number
  retries: number
  allowNetwork: boolean
  skillRoot: string | undefined
}

export function resolveAgentOptions(choice: AgentChoice): AgentOptions {
  const { agent: name, agentCmd: command, agentArgs: args = [], envPass = [], skillRoot } = choice
  const { timeoutMs = DEFAULT_TIMEOUT_MS, retries = 0, allowNetwork = false } = choice
  if (!AGENT_NAMES.includes(name)) {
    throw badSetting(`There is no agent called ${JSON.stringify(name)}.`, `Choose one of: ${AGENT_NAMES.join(', ')}.`)
  }
  if (name === 'none' || name === 'builtin') {
    const given = { '--agent-cmd': command, '--model': choice.model, '--agent-arg': args[0], '--env-pass': envPass[0] }
    const [flag] = Object.entries(given).find(([, value]) => value !== undefined) ?? []
    if (flag) throw badUsage(`--agent ${name} starts no agent, so ${flag} has no meaning.`, `Leave out ${flag}.`)
  }
  if (command?.trim() === '' || (name === 'custom' && command === undefined)) {
    throw badUsage(`--agent ${name} needs a program in --agent-cmd.`, 'For example: --agent-cmd ./scripts/agent.sh')
  }
  if (name === 'custom' && choice.model !== undefined) {
    throw badUsage('--agent custom takes no --model.', 'Pass what your program expects with --agent-arg.')
  }
  // The rest is not repeated, because it is probably the secret itself.
  if (!envPass.every((variable) => /^[A-Za-z_]\w*$/.test(variable))) {
    throw badUsage('--env-pass takes the name of one variable.', 'Export it, and write --env-pass NAME with no value.')
  }
  checkRange('--timeout-ms', timeoutMs, 1, MAX_TIMEOUT_MS)
  checkRange('--retries', retries, 0, MAX_RETRIES)

  const inArgs = name === 'custom' ? [] : modelsIn(args, name)
  const models = [...(choice.model === undefined ? [] : [choice.model]), ...inArgs]
  if (models.length > 1) throw badSetting('The model is named more than once.', 'Name it once, with --model.')
  const [model = DEFAULT_MODELS[name] ?? null] = models
  if (model !== null && !/^(?!-)[\w.:/@[\]-]+$/.test(model)) {
    throw badSetting(`${JSON.stringify(model)} is not a model name.`, 'Use letters, digits and _ . : / @ [ ] -')
  }
  const isModelInArgs = inArgs.length > 0
  return { name, model, isModelInArgs, command, args, envPass, timeoutMs, retries, allowNetwork, skillRoot }
}

/** What a run's request records of its agent. */
export function describeAgent(options: AgentOptions, masker: Masker) {
  const { name, model, command = null, args, envPass, timeoutMs, retries, allowNetwork } = options
  return masker.json({ name, model, command, args, envPass, timeoutMs, retries, allowNetwork })
}

function modelsIn(args: string[], name: AgentName): string[] {
  const flag = name === 'codex' ? /^(?:--model(?:=|$)|-m=?)(.*)$/s : /^--model(?:=|$)(.*)$/s
  return args.flatMap((arg, index) => {
    const match = flag.exec(arg)
    return match ? [match[1] || (args[index + 1] ?? '')] : []
  })
}

function checkRange(flag: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return
  throw badUsage(`${flag} cannot be ${value}.`, `Give a whole number, from ${min} to ${max}.`)
}

const badUsage = (message: string, hint: string) => new TeaError('USAGE', message, { hint })
const badSetting = (message: string, hint: string) =>
  new AgentError('environment-configuration', 'USAGE', message, { hint })
