import { appendFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { toTeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import { openProject, type Project } from '../store/project.ts'
import { DEFAULT_ARTIFACT_ROOT, reportFolder } from '../verify/trace/vocabulary.ts'
import { TraceError, type TraceResult, trace } from '../workflows/trace/trace.ts'
import { agentProgress, exitCodeOfFailure } from './agent-options.ts'
import { parseArguments, parseChoice, scanArguments, scannedValues } from './arguments.ts'
import type { Command, Invocation } from './command.ts'
import { collectLater, optimiseLater } from './engine-tuning.ts'
import { printError } from './outcome.ts'
import { cyan, dim, plural, safeJson } from './text.ts'
import { INPUT_OPTIONS, TRACE_SYNTAX, toTraceOptions } from './trace-options.ts'

type Completed = TraceResult & { status: 'completed' }

const SCHEMA_VERSION = '0.1.0'
const LARGE_PROJECT_FILES = 300

export default {
  async main(invocation) {
    const { name, argv, cwd, env, terminal } = invocation
    const scanned = scanArguments(TRACE_SYNTAX, argv)
    const { values } = scanned
    if (values.help) return (await import('./help.ts')).printHelp(terminal, name, TRACE_SYNTAX)
    // These are read before the rest is checked, so that a mistyped option leaves no earlier result standing either.
    const typed = (option: string) => scannedValues(scanned, option)
    const summaryFile = values['github-summary'] ? env.GITHUB_STEP_SUMMARY : undefined
    const [[json], [projectRoot = '.'], [store]] = [typed('json'), typed('project-root'), typed('store')]
    const resultFile =
      json === undefined ? undefined : { path: json, ...(await import('../workflows/trace/result-file.ts')) }
    let save = (text: string) => resultFile?.replaceEarlierResult(resolve(cwd, projectRoot, resultFile.path), text)
    let project: Project | undefined
    try {
      project = await openProject({ cwd, env, projectRoot, store, writes: true })
      if (resultFile && values.agent !== 'none') {
        const reports = reportFolder(typed('output-dir')[0] ?? DEFAULT_ARTIFACT_ROOT)
        const used = [...INPUT_OPTIONS.flatMap(typed), ...(typed('test-dir').length > 0 ? [] : ['tests']), reports]
        save = await resultFile.claimResultFile(project, resultFile.path, used)
      }

      const { flags } = parseArguments(name, TRACE_SYNTAX, argv)
      const failOn = parseChoice('--fail-on', flags['fail-on']?.toLowerCase() ?? 'fail', ['fail', 'concerns'])
      if (flags['github-summary'] && !summaryFile)
        terminal.warn('tea-trace: GITHUB_STEP_SUMMARY is not set, so no job summary is written.')
      const result = await trace(project, {
        ...toTraceOptions(flags, cwd),
        onFreeze(count) {
          if (count === LARGE_PROJECT_FILES) optimiseLater()
          if (count === LARGE_PROJECT_FILES && flags.agent === 'builtin') collectLater()
          terminal.progress(() => `Freezing: ${plural(count, 'file')}`)
        },
        onAttempt: agentProgress(terminal),
        onWarning: (message) => terminal.warn(`tea-trace: ${message}`),
      })
      if (result.status === 'prompt-only') {
        terminal.print(result.prompt.trimEnd())
        terminal.warn(`tea-trace: The prompt is saved in ${result.evidence}`)
        return 0
      }

      const text = safeJson(describeResult(result), 2)
      if (summaryFile) appendFileSync(summaryFile, (await jobSummary()).writeJobSummary(result.verdict, result.run.id))
      save(`${text}\n`)
      if (terminal.isInteractive) await printSummary(invocation, result)
      else terminal.printJson(text)
      if (flags['draft-mapping']) {
        terminal.warn(
          `tea-trace: Wrote ${flags['draft-mapping']}. Check each entry, set its "confirmed" to true, and pass the file with --mapping.`,
        )
      }
      const gate = result.verdict.gate?.status
      if (!gate && flags['require-gate']) {
        terminal.warn('tea-trace: No gate was evaluated, and --require-gate asks for one.')
        return 1
      }
      return gate === 'FAIL' || (gate === 'CONCERNS' && failOn === 'concerns') ? 1 : 0
    } catch (error) {
      return await reportFailure(invocation, error, { save, summaryFile })
    } finally {
      project?.store.close()
    }
  },
} satisfies Command

const jobSummary = () => import('../verify/trace/job-summary.ts')

function describeResult({ run, verdict, reports, evidence }: Completed) {
  const { covered, total, pct } = verdict.coverage.overall
  return {
    schema_version: SCHEMA_VERSION,
    status: 'completed',
    run: run.id,
    run_key: run.key,
    gate_status: verdict.gate?.status ?? null,
    gate_reasons: verdict.gate?.reasons ?? [],
    collection_status: verdict.collection.status,
    coverage: { covered, total, pct },
    judgements: verdict.judgements,
    artifacts: reports,
    evidence,
    attempts: run.attempts.length,
  }
}

async function printSummary({ terminal, cwd }: Invocation, { verdict, run, reports }: Completed): Promise<void> {
  const { verdictText } = await import('./trace-text.ts')
  terminal.print(
    `${verdictText(verdict)}\n\n${dim('Matrix')}  ${relative(cwd, reports.matrix)}\n${dim('Run')}     ${cyan(shortId(run.id))}`,
  )
}

async function reportFailure(
  invocation: Invocation,
  error: unknown,
  { save, summaryFile }: { save: (text: string) => void; summaryFile: string | undefined },
): Promise<number> {
  const { terminal } = invocation
  const { code, message, hint } = toTeaError(error)
  const { run, evidence, cause } = error instanceof TraceError ? error : { run: null, evidence: null, cause: error }
  const result = {
    schema_version: SCHEMA_VERSION,
    status: 'failed',
    run: run?.id ?? null,
    code,
    reason: message,
    hint,
    evidence,
  }
  const text = safeJson({ ...result, attempts: run?.attempts.length ?? 0 }, 2)
  printError(invocation, 'tea-trace', error)
  if (!terminal.isInteractive) terminal.printJson(text)
  else if (evidence) terminal.warn(`${dim('Evidence:')} ${evidence}`)
  try {
    save(`${text}\n`)
    if (summaryFile) appendFileSync(summaryFile, (await jobSummary()).writeFailedJobSummary(message))
  } catch (second) {
    printError(invocation, 'tea-trace', second)
  }
  return exitCodeOfFailure(cause)
}
