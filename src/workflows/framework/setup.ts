import { TeaError, toTeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { createEvidenceFolder, writeEvidenceFolder } from '../../run/evidence-folder.ts'
import { projectMasker } from '../../run/secrets.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { plain, writeReport } from '../../verify/framework/report.ts'
import type { SetupVerdict } from '../../verify/framework/verdict.ts'
import { withJournalLock } from './lock.ts'
import { resolveSettings, type Settings, type SetupOptions } from './options.ts'
import { readRecord } from './paths.ts'
import { describeFailure, describeResult, pendingResult, type SetupResult } from './result.ts'
import { checkOutputFolder, checkResultFile, protectedPaths, retractResult, writeResultFile } from './result-file.ts'
import { type Kept, recordSetup } from './work.ts'

export type Setup =
  /** A set-up that is not complete is a result, not an error: see `verdict.issues`. */
  | { status: 'completed' | 'incomplete'; run: Run; verdict: SetupVerdict; result: SetupResult }
  | { status: 'prompt-only'; prompt: string }

/** A set-up that reached no verdict. It has a `result` if it got as far as its run folder. */
export class SetupError extends TeaError {
  readonly result: SetupResult | null

  constructor(cause: unknown, result: SetupResult | null) {
    const { code, message, hint, kind, file, line } = toTeaError(cause)
    super(code, result?.issues[0] ?? message, { hint, kind, file, line, cause })
    this.result = result
  }
}

/** Creates, resumes, validates or edits a project's tests and CI, and calls that complete only on evidence. */
export function setUp(
  project: Project,
  options: SetupOptions & { agent: Exclude<SetupOptions['agent'], 'none'> },
): Promise<Exclude<Setup, { status: 'prompt-only' }>>
export function setUp(project: Project, options: SetupOptions): Promise<Setup>
export async function setUp(project: Project, options: SetupOptions): Promise<Setup> {
  const { json } = options
  let guarded = [...(options.inputs ?? []), ...(options.instructions === undefined ? [] : [options.instructions])]
  const retract = (reason: string) => {
    if (json !== undefined && options.agent !== 'none')
      retractResult(project, json, guarded, formatJson(pendingResult(reason)))
  }
  try {
    const settings = await resolveSettings(project, options)
    const { agent: choice, place, previous, request } = settings
    for (const warning of settings.configuration.warnings) options.onWarning?.(warning)
    guarded = protectedPaths(settings, undefined)
    checkOutputFolder(settings, guarded)
    const omit = json === undefined ? [] : [checkResultFile(project, json, guarded)]
    if (choice.name === 'none') {
      if (previous.fault) options.onWarning?.(previous.fault.message)
      const { prompt } = (await import('./prompt.ts')).describeTask(
        settings,
        request.resume ? previous.journal : undefined,
      )
      return { status: 'prompt-only', prompt: projectMasker(project).text(prompt) }
    }
    retract('The set-up has not finished.')
    const agent =
      choice.name === 'builtin'
        ? undefined
        : await (await import('../../run/agents/readiness.ts')).prepareAgent(project, choice, 'command-execution')
    return await withJournalLock(place, async () => {
      if (String(readRecord(project, place.journal)) !== String(previous.bytes)) {
        throw new TeaError('SETUP_RUNNING', `Another set-up has just changed ${place.journal}.`, {
          hint: 'Run the command again.',
          kind: 'environment',
        })
      }
      const kept: Kept = {}
      const openEvidence = () => (kept.evidence ??= createEvidenceFolder(project, settings.output, 'tea-framework'))
      const [outcome] = await Promise.allSettled([recordSetup({ settings, options, agent, omit, kept, openEvidence })])
      return finish(settings, options, kept, outcome)
    })
  } catch (error) {
    if (error instanceof SetupError) throw error
    retract(toTeaError(error).message)
    throw new SetupError(error, null)
  }
}

/** Writes the run folder and the result file. What is protected is checked again, as the agent left it. */
function finish(
  settings: Settings,
  options: SetupOptions,
  kept: Kept,
  outcome: PromiseSettledResult<SetupVerdict>,
): Setup {
  const { place, agent, request } = settings
  const { run, evidence, masker } = kept
  let error = outcome.status === 'rejected' ? outcome.reason : undefined
  if (!evidence || !masker) throw error
  const verdict = outcome.status === 'fulfilled' ? outcome.value : undefined
  const failed = () => masker.json(describeFailure(settings, run?.id ?? null, evidence, error))
  let result = verdict ? describeResult(settings, run?.id ?? null, evidence, verdict) : failed()
  const guarded = protectedPaths(settings, kept.journal)
  // After an earlier failure, that one decides how the command ends.
  const attempt = (write: () => void) => {
    try {
      write()
    } catch (second) {
      if (!result.completed) return options.onWarning?.(toTeaError(second).message)
      error = second
      result = failed()
    }
  }
  const { json } = options
  let resultFile: string | undefined
  attempt(() => {
    if (json !== undefined) resultFile = checkResultFile(place.project, json, guarded)
  })
  attempt(() => {
    if (!run) return
    const issues = result.issues.map((message) => ({ code: '', message }))
    const report = writeReport({ ...request, agent: { ...agent } }, { ...verdict, completed: result.completed, issues })
    const { name, model, timeoutMs } = agent
    const header = {
      agent: name,
      model,
      timeoutMs,
      capabilities: ['command-execution'],
      failureClass: result.failureClass,
    }
    writeEvidenceFolder(
      place.project,
      evidence,
      run,
      { ...header, mode: 'live' },
      {
        'result.json': formatJson(result),
        'report.md': `${report}\nRun ${run.id} is kept in ${plain(evidence)}\n`,
        ...(result.verification && {
          [`attempt-${run.attempts.length}/verification.json`]: formatJson(result.verification),
        }),
      },
    )
  })
  if (json !== undefined && resultFile) attempt(() => writeResultFile(place.project, json, guarded, formatJson(result)))
  if (error !== undefined || !verdict || !run) throw new SetupError(error, result)
  return { status: verdict.completed ? 'completed' : 'incomplete', run, verdict, result }
}
