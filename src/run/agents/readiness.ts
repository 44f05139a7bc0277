import { resolve } from 'node:path'
import type { Project } from '../../store/project.ts'
import { AgentError } from '../attempt-record.ts'
import { projectMasker } from '../secrets.ts'
import { supervise, throwIfInterrupted } from '../supervisor.ts'
import type { Adapter, Agent, Probe } from './adapter.ts'
import { agy } from './agy.ts'
import { claude } from './claude.ts'
import { codex } from './codex.ts'
import { agentEnvironment, findExecutable } from './environment.ts'
import type { AgentOptions, Capability } from './options.ts'

export type { Agent }

const PROBE_TIMEOUT_MS = 15_000
const MAX_PROBE_LENGTH = 1 << 16

const custom: Adapter = {
  variables: /(?!)/,
  install: 'Install it',
  checkLogin: async () => 'not checked',
  launch: () => ({ args: [], hasStdin: true }),
}
const ADAPTERS = { codex, claude, agy, custom }

/** Finds the agent's program and checks its login and its sandbox. No model is called. */
export async function prepareAgent(project: Project, options: AgentOptions, capability: Capability): Promise<Agent> {
  const agent = findAgent(project, options, capability)
  const probe = probeOf(project, agent)
  agent.login = await agent.adapter.checkLogin(agent, probe, project)
  agent.sandbox = await agent.adapter.checkSandbox?.(agent, probe)
  return agent
}

function findAgent(project: Project, options: AgentOptions, capability: Capability): Agent {
  const { name, command = name } = options
  if (name === 'builtin' || name === 'none') throw new TypeError(`--agent ${name} has no program.`)
  const adapter = ADAPTERS[name]
  const env = agentEnvironment(project.env, adapter.variables, options.envPass)
  const executable = findExecutable(command, project.root, env)
  if (executable) return { options, capability, adapter, executable, env, features: new Set(), login: '' }

  const isPath = /[\\/]/.test(command)
  const exists = isPath && project.store.host.disk.lstat(resolve(project.root, command)) !== undefined
  const problem = exists ? 'is not an executable file' : isPath ? 'does not exist' : 'was not found on PATH'
  const hint = exists
    ? 'Run `chmod +x` on it, or name its interpreter with --agent-cmd and the script with --agent-arg.'
    : /\s/.test(command)
      ? '--agent-cmd names one program. Pass each of its arguments with --agent-arg.'
      : `${isPath ? 'Check the path' : adapter.install}, or name the program with --agent-cmd.`
  const message = projectMasker(project).text(`The agent ${command} ${problem}.`)
  throw new AgentError('environment-configuration', 'AGENT_MISSING', message, { hint })
}

export function probeOf(project: Project, agent: Agent): Probe {
  return async (...args) => {
    let output = ''
    const result = await supervise({
      argv: [agent.executable, ...args],
      cwd: project.root,
      env: agent.env,
      masker: projectMasker(project, { passed: agent.options.envPass }),
      timeoutMs: PROBE_TIMEOUT_MS,
      onOutput(_, chunk) {
        if (output.length < MAX_PROBE_LENGTH) output += chunk.toString()
      },
    })
    throwIfInterrupted(result)
    return { exitCode: result.exitCode, output }
  }
}
