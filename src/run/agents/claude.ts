import { AgentError, formatCost } from '../attempt-record.ts'
import {
  type Adapter,
  countOf,
  type Event,
  hiddenVariables,
  isLoggedOut,
  modelArgs,
  PERMANENT_STATUSES,
} from './adapter.ts'

const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN']
/** A cloud's credentials are passed only when claude is set to use that cloud. */
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: /^AWS_/,
  CLAUDE_CODE_USE_VERTEX:
    /^(GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_PROJECT)|GCLOUD_PROJECT|CLOUD_ML_REGION|VERTEX_\w+)$/,
  CLAUDE_CODE_USE_FOUNDRY: /^AZURE_/,
}
const TOOLS = {
  'read-only': 'Read,Glob,Grep',
  'scoped-artifact-writes': 'Read,Write,Edit,Glob,Grep,Task',
  'command-execution': 'Read,Write,Edit,Glob,Grep,Task,Bash',
}

export const claude: Adapter = {
  variables:
    /^(ANTHROPIC_(?!ADMIN)\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|CLIENT_\w+|GIT_BASH_PATH|DISABLE_NONESSENTIAL_TRAFFIC)|DISABLE_(TELEMETRY|ERROR_REPORTING))$/,
  install: 'npm install -g @anthropic-ai/claude-code',

  async checkLogin({ env, options }, probe, project) {
    const [cloud, variables] = Object.entries(CLOUDS).find(([name]) => /^(1|true)$/i.test(env[name] ?? '')) ?? []
    for (const [name, value] of Object.entries(project.env)) if (value && variables?.test(name)) env[name] = value
    const key = cloud ?? KEYS.find((name) => env[name])
    if (key) return key
    if (options.command !== undefined) return 'not checked'
    if (!(await isLoggedOut(probe, 'auth'))) return 'its saved login'
    throw new AgentError('environment-configuration', 'AGENT_LOGGED_OUT', 'claude is not logged in.', {
      hint: 'Run `claude auth login`, or export ANTHROPIC_API_KEY.',
    })
  },

  launch(agent, { writeTemporary }) {
    const tools = TOOLS[agent.capability]
    const hidden = agent.capability === 'command-execution' ? hiddenVariables(agent, KEYS) : []
    // Only this format writes as the work goes on, so only it leaves a transcript of an attempt that is killed.
    const format = ['--output-format', 'stream-json', '--verbose']
    return {
      args: [
        '-p',
        ...format,
        '--tools',
        tools,
        '--allowedTools',
        tools,
        '--safe-mode',
        ...modelArgs(agent.options, '--model'),
      ],
      // claude's shell reads this file before each command.
      ...(hidden.length > 0 && { env: { CLAUDE_ENV_FILE: writeTemporary('env.sh', `unset ${hidden.join(' ')}\n`) } }),
      hasStdin: true,
    }
  },

  readEvent(event, account) {
    if (event.type === 'assistant') {
      const block: Event | undefined = event.message?.content?.at?.(-1)
      const subject = block?.input?.command ?? block?.input?.file_path ?? block?.input?.pattern ?? ''
      if (block) account.activity = String(block.text ?? `${block.name ?? block.type} ${subject}`)
    }
    if (event.type !== 'result') return
    const { usage, total_cost_usd: cost, permission_denials: denials } = event
    if (usage) {
      account.usage = {
        inputTokens: countOf(usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens),
        outputTokens: countOf(usage.output_tokens),
        costUsd: Number.isFinite(cost) && cost >= 0 && cost < 1e9 ? formatCost(cost) : null,
      }
    }
    if (Array.isArray(denials) && denials.length > 0) {
      account.denied = denials.map((each) => `${each?.tool_name} ${each?.tool_input?.file_path ?? ''}`.trim())
    }
    // After an API error its subtype still says "success".
    if (event.is_error !== true) return
    account.error = String(event.result ?? event.subtype)
    account.isPermanent = PERMANENT_STATUSES.includes(event.api_error_status) || /\/login\b/.test(account.error)
  },
}
