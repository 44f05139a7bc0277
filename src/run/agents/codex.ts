import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { bestEffort, readFile } from '../../store/disk-files.ts'
import type { Project } from '../../store/project.ts'
import { AgentError } from '../attempt-record.ts'
import { isTable, readLayer, type Table } from '../config/layers.ts'
import { type Adapter, type Agent, countOf, hiddenVariables, isLoggedOut, modelArgs } from './adapter.ts'

const UNSHARE = '/usr/bin/unshare'
const NETWORK_SETTING = 'sandbox_workspace_write.network_access=true'

export const codex: Adapter = {
  variables: /^(CODEX_(HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE)|OPENAI_(API_KEY|BASE_URL|ORGANIZATION|PROJECT))$/,
  install: 'npm install -g @openai/codex',

  async checkLogin(agent, probe, project) {
    const { env, options } = agent
    const provider = await readProvider(agent, project)
    if (provider) {
      const { name, variable } = provider
      const key = variable && project.env[variable]
      if (variable && !key)
        throw loggedOut(`codex's provider ${name} needs ${variable}, which is not set.`, 'Export it.')
      if (variable && key) env[variable] = key
      agent.keyVariable = variable
      return `the provider ${name}`
    }
    if (env.CODEX_API_KEY || env.CODEX_ACCESS_TOKEN) return env.CODEX_API_KEY ? 'CODEX_API_KEY' : 'CODEX_ACCESS_TOKEN'
    const choosesProvider = options.args.some((arg) => /^(--oss|--profile|-p)\b|model_provider/.test(arg))
    const isProbed = options.command === undefined && !choosesProvider
    if (isProbed && !(await isLoggedOut(probe, 'login'))) return 'its saved login'
    // codex never sends OPENAI_API_KEY itself. A saved login comes first, so that a subscriber is not billed per token.
    if (env.OPENAI_API_KEY && (isProbed || !hasSavedLogin(agent, project))) {
      env.CODEX_API_KEY = env.OPENAI_API_KEY
      return 'OPENAI_API_KEY'
    }
    if (!isProbed) return 'not checked'
    throw loggedOut('codex is not logged in.', 'Run `codex login`, or export CODEX_API_KEY.')
  },

  // Where its sandbox cannot start, as in many containers, codex still spends tokens and exits 0, having run nothing.
  async checkSandbox({ options }, probe) {
    if (options.command !== undefined || choosesSandbox(options.args)) return 'not checked'
    const { exitCode, output } = await probe('sandbox', '--', process.execPath, '--version')
    if (exitCode === 0 && output.includes(process.version)) return 'runs commands'
    const fault = exitCode ? /^(?!warning).*(bwrap|bubblewrap|namespace|sandbox_apply).*$/im.exec(output) : null
    if (!fault) return 'not checked'
    const message = `codex's sandbox cannot start here, so it could write nothing: ${fault[0]}`
    throw new AgentError('environment-configuration', 'SANDBOX_UNAVAILABLE', message, {
      hint: 'On Linux it needs unprivileged user namespaces. Allow them, or use another agent.',
    })
  },

  sandboxArgv({ executable, sandbox, options, env }) {
    if (sandbox !== 'runs commands') return undefined
    const confined = (...settings: string[]) => [
      executable,
      'sandbox',
      ...['sandbox_mode="workspace-write"', ...settings].flatMap((each) => ['-c', each]),
      '--',
    ]
    if (options.allowNetwork) return confined(NETWORK_SETTING)
    // On Linux codex bars the network with a filter that also loses what a Node test prints, because that goes through a
    // socket pair. An empty network namespace bars as much, and loses nothing.
    const isolated = ['--map-current-user', '--net', ...confined(NETWORK_SETTING)]
    const trial = spawnSync(UNSHARE, [...isolated, process.execPath, '--version'], { env, timeout: 15_000 })
    return trial.status === 0 ? [UNSHARE, ...isolated] : confined()
  },

  launch(agent) {
    const { capability, options, keyVariable = '' } = agent
    const hidden = hiddenVariables(agent, ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN', 'OPENAI_API_KEY', keyVariable])
    const settings = [
      ...(options.allowNetwork ? [NETWORK_SETTING] : []),
      ...hidden.map((name) => `shell_environment_policy.set.${name}=""`),
    ]
    const sandbox = capability === 'read-only' ? 'read-only' : 'workspace-write'
    const args = [
      'exec',
      '--skip-git-repo-check',
      ...(choosesSandbox(options.args) ? [] : ['--sandbox', sandbox]),
      '--color',
      'never',
      '--json',
    ]
    return { args: [...args, ...settings.flatMap((each) => ['-c', each]), ...modelArgs(options, '-m')], hasStdin: true }
  },

  readEvent(event, account) {
    if (event.type === 'turn.completed') {
      account.usage = {
        inputTokens: countOf(account.usage?.inputTokens, event.usage?.input_tokens),
        outputTokens: countOf(account.usage?.outputTokens, event.usage?.output_tokens),
        costUsd: null,
      }
    } else if (event.type === 'turn.failed') {
      account.error = String(event.error?.message ?? 'its turn failed')
      account.isPermanent = /\bstatus:? 40[0-4]\b|"invalid_request_error"/.test(account.error)
    } else if (event.item?.command ?? event.item?.text) {
      account.activity = String(event.item.command ?? event.item.text)
    }
  },
}

/** codex refuses to be told twice. */
const choosesSandbox = (args: string[]) =>
  args.some((arg) => /^(-s$|--sandbox\b|--dangerously-bypass-approvals|--yolo$)/.test(arg))

const homeOf = ({ env }: Agent) => env.CODEX_HOME ?? join(env.HOME ?? env.USERPROFILE ?? '', '.codex')

function hasSavedLogin(agent: Agent, project: Project): boolean {
  return bestEffort(() => readFile(project.store.host.disk, join(homeOf(agent), 'auth.json'))) !== undefined
}

/** The provider that codex's own settings choose, if it needs no OpenAI login. `codex login status` fails for those. */
async function readProvider(agent: Agent, project: Project): Promise<{ name: string; variable?: string } | undefined> {
  const file = join(homeOf(agent), 'config.toml')
  if (!project.store.host.disk.lstat(file)) return undefined
  const { table } = await readLayer(project, file, file)
  const at = (group: string, key: unknown): Table => {
    const found = isTable(table[group]) ? table[group][String(key)] : undefined
    return isTable(found) ? found : {}
  }
  const name = at('profiles', table.profile).model_provider ?? table.model_provider
  const { env_key: variable, requires_openai_auth: needsLogin } = at('model_providers', name)
  if (typeof name !== 'string' || name === 'openai' || needsLogin) return undefined
  return { name, ...(typeof variable === 'string' && { variable }) }
}

const loggedOut = (message: string, hint: string) =>
  new AgentError('environment-configuration', 'AGENT_LOGGED_OUT', message, { hint })
