import { TeaError } from '../errors.ts'
import { openProject, type Project } from '../store/project.ts'
import { type Arguments, type Option, parseArguments, type Syntax, scanArguments } from './arguments.ts'
import type { Command, Invocation } from './command.ts'
import { errorOutcome, exitCodeOf, type Outcome, printEnvelope, printError } from './outcome.ts'
import { yellow } from './text.ts'
import { watchedHost } from './watched-host.ts'

export const STORE_OPTIONS = {
  'project-root': { value: 'dir', help: 'The project; by default it is found from the current folder' },
  store: { value: 'dir', help: 'The store; by default TEA_STORE, or tea-store in the Git folder' },
} as const

const COMMON_OPTIONS = { json: { help: 'Print the JSON envelope' }, ...STORE_OPTIONS } as const

export interface StoreCall<Options extends Record<string, Option>>
  extends Invocation,
    Arguments<Options & typeof COMMON_OPTIONS> {
  /**
   * Opens the project. It is closed when the command ends. A command that `checks` the store refuses a named one that
   * does not exist, so that a mistyped path cannot pass; any other reader is only warned.
   */
  openProject(options?: { writes?: boolean; checks?: boolean }): Promise<Project>
}

/** Makes a command that gives one result, as text or as the JSON envelope, and exits 0, 1 or 2. */
export function storeCommand<const Options extends Record<string, Option>>(
  definition: Syntax<Options> & { run(call: StoreCall<Options>): Promise<Outcome> },
): Command {
  const syntax = { ...definition, options: { ...definition.options, ...COMMON_OPTIONS } }
  return {
    async main(invocation) {
      const { name, argv, cwd, env, terminal } = invocation
      const startedMs = performance.now()
      const { values } = scanArguments(syntax, argv)
      if (values.help) return (await import('./help.ts')).printHelp(terminal, name, syntax)
      const wantsJson = values.json !== undefined || Object.values(values).includes('--json')
      let project: Project | undefined
      let outcome: Outcome
      try {
        const parsed = parseArguments(name, syntax, argv)
        const { store, 'project-root': projectRoot } = parsed.flags as Arguments<typeof STORE_OPTIONS>['flags']
        const open: StoreCall<Options>['openProject'] = async ({ writes, checks } = {}) => {
          project ??= await openProject({ cwd, env, store, projectRoot, writes, host: watchedHost(terminal) })
          if (writes || project.store.exists || !(store ?? env.TEA_STORE)) return project
          const message = `There is no store at ${project.store.path}`
          if (checks) throw new TeaError('NO_STORE', message, { hint: `Check ${store ? '--store' : 'TEA_STORE'}.` })
          if (store) terminal.warn(`${yellow('tea:')} ${message}`)
          return project
        }
        outcome = await definition.run({ ...invocation, ...parsed, openProject: open })
        if (!wantsJson) terminal.print(outcome.text())
      } catch (error) {
        if (!wantsJson) return printError(invocation, 'tea', error)
        outcome = errorOutcome(error)
      } finally {
        project?.store.close()
      }
      if (wantsJson) printEnvelope(terminal, name, outcome, startedMs)
      return exitCodeOf(outcome)
    },
  }
}
