import { existsSync, realpathSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Diagnostic } from '../../envelope.ts'
import { TeaError } from '../../errors.ts'
import type { Project } from '../../store/project.ts'
import { asDiagnostic, type Problem, problemsOf } from '../../verify/change/refusal.ts'
import type { Place } from '../../workflows/tavo/app.ts'
import { type Arguments, type Option, parseArguments, type Syntax, scanArguments } from '../arguments.ts'
import type { Command, Invocation } from '../command.ts'
import { optimiseLater } from '../engine-tuning.ts'
import { exitCodeOf, type Outcome, printEnvelope } from '../outcome.ts'
import { dim, indent, oneLine, red, yellow } from '../text.ts'
import { VERBS } from './verbs.ts'

const COMMON_OPTIONS = {
  json: { help: 'Print the JSON envelope' },
  debug: { help: 'Print the stack trace of an unexpected failure' },
  'project-root': { value: 'dir', help: 'The project; by default the current folder' },
  store: { value: 'dir', help: 'The store; by default TEA_STORE, or tea-store in the Git folder' },
} as const

export interface TavoCall<Options extends Record<string, Option>>
  extends Invocation,
    Place,
    Arguments<Options & typeof COMMON_OPTIONS> {
  /** Opens the project with its store. It is closed when the command ends. */
  openProject(options?: { writes?: boolean }): Promise<Project>
}

/** The command line before it is checked: which options and words it has. */
export interface Scanned {
  has(option: string): boolean
  positionals: string[]
}

interface Definition<Options extends Record<string, Option>> extends Syntax<Options> {
  /** The envelope's `command`, where that is not the verb. */
  commandOf?(line: Scanned): string | undefined
  /** Whether the envelope is printed even without `--json`. */
  printsJson?(line: Scanned): boolean
  /** The result of a failure, where that is more than its diagnostics. */
  failure?(problems: Problem[], line: Scanned): Omit<Outcome, 'text'>
  run(call: TavoCall<Options>): Promise<Outcome>
}

/** Makes a command of the protocol: it exits 0 or 1, and on every JSON path its stdout is exactly one envelope. */
export function tavoCommand<const Options extends Record<string, Option>>(definition: Definition<Options>): Command {
  const syntax = { ...definition, options: { ...definition.options, ...COMMON_OPTIONS } }
  return {
    async main(invocation) {
      const { name, argv, cwd, env, terminal } = invocation
      const startedMs = performance.now()
      const { values, positionals } = scanArguments(syntax, argv)
      if (values.help) {
        const summary = VERBS.find((verb) => verb.name === name)?.summary
        const help = { ...syntax, summary }
        return (await import('../help.ts')).printHelp(terminal, `tavo ${name}`, help)
      }
      // An option that lacks its value takes the next one as that, so values are looked at too.
      const has = (option: string) => values[option] !== undefined || Object.values(values).includes(`--${option}`)
      const line = { has, positionals }
      let project: Project | undefined
      let outcome: Outcome
      try {
        const parsed = parseArguments(`tavo ${name}`, syntax, argv)
        const { store, 'project-root': named } = parsed.flags as Arguments<typeof COMMON_OPTIONS>['flags']
        const root = realFolder(resolve(cwd, named ?? '.'))
        const openProject = async (options: { writes?: boolean } = {}) => {
          const { openProject: open, LOCAL_STORE } = await import('../../store/project.ts')
          // A store left in the project is moved into the main one when that is opened, which a dry run must not do.
          const local = join(root, LOCAL_STORE)
          const staysLocal = options.writes === false && !env.TEA_STORE && existsSync(local)
          project ??= await open({
            cwd,
            env,
            store: store ?? (staysLocal ? local : undefined),
            projectRoot: root,
            ...options,
          })
          return project
        }
        outcome = await definition.run({ ...invocation, ...parsed, root, openProject, onManyFiles: optimiseLater })
      } catch (error) {
        if (has('debug') || env.TEA_DEBUG) terminal.warn(String(error instanceof Error ? error.stack : error))
        const problems = problemsOf(error)
        const failure = definition.failure?.(problems, line)
        outcome = { data: null, diagnostics: problems.map((each) => asDiagnostic(each)), ...failure, text: () => '' }
      } finally {
        project?.store.close()
      }
      if (has('json') || definition.printsJson?.(line)) {
        printEnvelope(terminal, definition.commandOf?.(line) ?? name, outcome, startedMs)
      } else {
        terminal.warn((outcome.diagnostics ?? []).map(diagnosticText).join('\n'))
        terminal.print(outcome.text())
      }
      return exitCodeOf(outcome)
    },
  }
}

export function usageError(message: string, hint: string): TeaError {
  return new TeaError('USAGE', message, { hint })
}

/** Once files are being replaced, a request to stop waits for the few milliseconds that make them whole again. */
export function deferSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(signal, () => {})
}

function realFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path)
  throw usageError(`The project root ${path} is not a folder.`, 'Check --project-root.')
}

function diagnosticText({ level, code, file, line, message, suggestedFix }: Diagnostic): string {
  const place = file ? ` ${oneLine(file)}${line ? `:${line}` : ''}` : ''
  const details = [message, suggestedFix && `${dim('Next:')} ${suggestedFix}`].filter(Boolean).join('\n')
  return `${level === 'error' ? red(level) : yellow(level)} ${code}${place}\n${indent(details)}`
}
