import { toTeaError } from '../errors.ts'
import { type Check, doctor } from '../workflows/doctor.ts'
import { AGENT_OPTIONS, parseAgentOptions } from './agent-options.ts'
import { storeCommand } from './store-command.ts'
import { dim, green, red, yellow } from './text.ts'
import { table } from './text-table.ts'

const { 'timeout-ms': _, retries: __, ...options } = AGENT_OPTIONS
const COLOURS = { ok: green, warning: yellow, error: red }

export default storeCommand({
  about: ['It calls no model. It exits 1 if something would stop a run; an agent counts only when --agent names it.'],
  options: { ...options, agent: { value: 'name', help: 'Check this agent, with the options you will run it with' } },
  examples: ['doctor', 'doctor --agent codex'],
  async run({ flags, cwd, openProject }) {
    const namesAgent = [flags.agent, flags.model, flags['agent-cmd'], flags['agent-arg'][0], flags['env-pass'][0]]
    const agent = namesAgent.some(Boolean) ? parseAgentOptions(flags, { cwd, retries: 0 }) : undefined
    const checks = await openProject({ writes: true }).then(
      (project) => doctor(project, { agent, skillRoot: flags['skill-root'] }),
      (error): Check[] => {
        const { code, message, hint } = toTeaError(error)
        if (code === 'NO_PROJECT') throw error
        return [{ name: 'store', status: 'error', message, hint }]
      },
    )
    return {
      data: { checks },
      diagnostics: checks.flatMap(({ name, status: level, message, hint: suggestedFix }) =>
        level === 'ok'
          ? []
          : { code: `CHECK_${name.toUpperCase().replaceAll(' ', '_')}`, level, message, suggestedFix },
      ),
      text: () =>
        table(
          checks.flatMap(({ name, status, message, hint }) => [
            [COLOURS[status](status), name, message],
            ...(hint ? [['', '', `${dim('Next:')} ${hint}`]] : []),
          ]),
        ),
    }
  },
})
