import { relative } from 'node:path'
import { toTeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { shortId } from '../store/link.ts'
import { openProject, type Project } from '../store/project.ts'
import { OPERATIONS, SCOPES } from '../verify/framework/request.ts'
import { pendingResult } from '../workflows/framework/result.ts'
import { retractResult } from '../workflows/framework/result-file.ts'
import { type Setup, SetupError, setUp } from '../workflows/framework/setup.ts'
import { AGENT_OPTIONS, agentProgress, exitCodeOfFailure, NETWORK_OPTION, parseAgentOptions } from './agent-options.ts'
import { parseArguments, parseChoice, type Syntax, scanArguments, scannedValues } from './arguments.ts'
import type { Command, Invocation } from './command.ts'
import { setupText } from './framework-text.ts'
import { printError } from './outcome.ts'
import { STORE_OPTIONS } from './store-command.ts'
import { cyan, dim, safeJson } from './text.ts'

const SYNTAX = {
  about: [
    'A set-up is complete only if its journal is, its tests pass when they are rerun, and a CI job that can fail runs them.',
    'Exits 0 if it is complete, 1 if work is unresolved, 2 for bad usage or environment, 3 if the agent failed.',
    '`tea framework settle` decides on a hook that was cut short, and `tea undo` takes a set-up back.',
  ],
  options: {
    scope: { value: 'name', help: 'framework (the default), ci or both' },
    operation: { value: 'name', help: 'create (the default), resume, validate or edit' },
    input: { value: 'path', repeats: true, help: 'A file or folder to validate or edit' },
    instructions: { value: 'path', help: 'A project file with your request, or the edits you want' },
    'fail-on': { value: 'status', help: 'Exit 1 if a validation says fail, or warn or worse' },
    output: { value: 'dir', help: 'Where run folders go; {test_artifacts}/framework/cli-runs by default' },
    json: { value: 'path', help: 'Also write the result to this .json file in the project' },
    ...AGENT_OPTIONS,
    ...NETWORK_OPTION,
    'use-playwright-utils': { help: 'Use the optional Playwright utilities, whatever is configured' },
    'no-use-playwright-utils': { help: 'Do not use them' },
    'use-pactjs-utils': { help: 'Use the optional Pact utilities, whatever is configured' },
    'no-use-pactjs-utils': { help: 'Do not use them' },
    ...STORE_OPTIONS,
    'project-root': { value: 'dir', help: 'The project; the current folder by default' },
  },
  examples: [
    'framework --agent builtin --scope both',
    'framework --agent codex --scope both --allow-network',
    'framework --agent codex --operation resume',
    'framework --agent builtin --operation validate --scope ci --input .github/workflows/test.yml --fail-on fail',
    'framework --agent codex --operation edit --input playwright.config.ts --instructions changes.txt',
  ],
} as const satisfies Syntax

export default {
  async main(invocation) {
    const { name, argv, cwd, env, terminal } = invocation
    if (argv[0] === 'settle') {
      const { default: settle } = await import('./framework-settle.ts')
      return settle.main({ ...invocation, name: `${name} settle`, argv: argv.slice(1) })
    }
    const scanned = scanArguments(SYNTAX, argv)
    const { values } = scanned
    if (values.help) return (await import('./help.ts')).printHelp(terminal, name, SYNTAX)
    // These are read before the rest is checked, so that a mistyped option leaves no earlier result standing either.
    const typed = (option: string) => scannedValues(scanned, option)
    const [[json], [projectRoot = '.'], [store]] = [typed('json'), typed('project-root'), typed('store')]
    let project: Project | undefined
    try {
      project = await openProject({ cwd, env, projectRoot, store, writes: values.agent !== 'none' })
      const { flags } = parseArguments(name, SYNTAX, argv)
      const agent = parseAgentOptions(flags, { cwd, retries: 0 })
      const failOn = flags['fail-on'] && parseChoice('--fail-on', flags['fail-on'].toLowerCase(), ['fail', 'warn'])
      const choice = (on: boolean, off: boolean) => (off ? false : on || undefined)
      const setup = await setUp(project, {
        ...agent,
        agent: agent.name,
        model: flags.model,
        agentCmd: agent.command,
        agentArgs: agent.args,
        scope: parseChoice('--scope', flags.scope ?? 'framework', SCOPES),
        operation: parseChoice('--operation', flags.operation ?? 'create', [...OPERATIONS, 'resume']),
        inputs: flags.input,
        instructions: flags.instructions,
        output: flags.output,
        json,
        usePlaywrightUtils: choice(flags['use-playwright-utils'], flags['no-use-playwright-utils']),
        usePactjsUtils: choice(flags['use-pactjs-utils'], flags['no-use-pactjs-utils']),
        onAttempt: agentProgress(terminal),
        onProgress: (text) => terminal.progress(() => text),
        onWarning: (message) => terminal.warn(`tea-framework: ${message}`),
      })
      return report(invocation, setup, failOn)
    } catch (error) {
      const { result, cause } = error instanceof SetupError ? error : { result: null, cause: error }
      if (project && json !== undefined && values.agent !== 'none' && !(error instanceof SetupError)) {
        const text = formatJson(pendingResult(toTeaError(error).message))
        retractResult(project, json, [...typed('input'), ...typed('instructions')], text)
      }
      printError(invocation, 'tea-framework', error)
      if (result && terminal.isInteractive) terminal.warn(`${dim('Evidence:')} ${result.runDirectory}`)
      else if (result) terminal.printJson(safeJson(result, 2))
      return exitCodeOfFailure(cause)
    } finally {
      project?.store.close()
    }
  },
} satisfies Command

function report({ terminal, cwd }: Invocation, setup: Setup, failOn: string | undefined): number {
  if (setup.status === 'prompt-only') {
    terminal.print(setup.prompt.trimEnd())
    return 0
  }
  const { verdict, result, run } = setup
  const places = `${dim('Evidence')}  ${relative(cwd, result.runDirectory)}\n${dim('Run')}       ${cyan(shortId(run.id))}`
  if (terminal.isInteractive) terminal.print(`${setupText(verdict)}\n\n${places}`)
  else {
    terminal.printJson(safeJson(result, 2))
    for (const issue of result.issues) terminal.warn(`tea-framework: ${issue}`)
  }
  const status = verdict.validation?.status
  const isGated = (status === 'FAIL' && failOn) || (status === 'WARN' && failOn === 'warn')
  if (isGated) terminal.warn(`tea-framework: The validation says ${status}, and --fail-on is ${failOn}.`)
  return verdict.completed && !isGated ? 0 : 1
}
