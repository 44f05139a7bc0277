import { dirname, join } from 'node:path'
import { TeaError, toTeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { sealFailure } from '../../run/attempt-files.ts'
import { type FailureClass, failureClassOf } from '../../run/attempt-record.ts'
import { createEvidenceFolder, writeEvidenceFolder } from '../../run/evidence-folder.ts'
import { type OpenRun, withRun } from '../../run/lifecycle.ts'
import { createFile, makeFolders } from '../../store/disk-files.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { assertChangeable } from '../../store/project-paths.ts'
import { describeOverwritten, publish } from '../../store/publication.ts'
import { FACTS_FILE, type TraceFacts } from '../../verify/trace/context.ts'
import { Rejection } from '../../verify/trace/findings.ts'
import { type TraceJudgement, traceJudge } from '../../verify/trace/judge.ts'
import { readTraceRequest } from '../../verify/trace/request.ts'
import { type Survey, surveyScope } from '../../verify/trace/survey.ts'
import type { TraceVerdict } from '../../verify/trace/verdict.ts'
import { reportFolder, reportNames } from '../../verify/trace/vocabulary.ts'
import { type FrozenTrace, freezeTrace } from './freeze.ts'
import { resolveSettings, type Settings, type TraceOptions } from './options.ts'
import { linkCarried, planJudging } from './plan.ts'
import { assertKeyIsOwn } from './scope.ts'
import { gatherResults } from './test-results.ts'
import { hasUncommittedChanges } from './uncommitted.ts'

/** Paths are absolute. */
export type TraceResult = { run: Run; evidence: string } & (
  | { status: 'completed'; verdict: TraceVerdict; reports: { matrix: string; summary: string; gate: string | null } }
  | { status: 'prompt-only'; prompt: string }
)

/** A trace that failed, with whatever it kept. Its `kind` is `agent` if the agent failed or its work was rejected. */
export class TraceError extends TeaError {
  readonly run: Run | null
  readonly evidence: string | null

  constructor(cause: unknown, { run, evidence }: Pick<TraceError, 'run' | 'evidence'>) {
    const { code, message, hint, kind, file, line } = toTeaError(cause)
    super(code, message, { hint, kind, file, line, cause })
    this.run = run
    this.evidence = evidence
  }
}

/** What a trace has made so far. */
interface Kept {
  run: Run | null
  evidence: string | null
}

/** Traces criteria to tests, records the run and publishes its reports. A gate that says FAIL is a result, not an error. */
export function trace(
  project: Project,
  options: TraceOptions & { agent: Exclude<TraceOptions['agent'], 'none'> },
): Promise<TraceResult & { status: 'completed' }>
export function trace(project: Project, options: TraceOptions): Promise<TraceResult>
export async function trace(project: Project, options: TraceOptions): Promise<TraceResult> {
  const kept: Kept = { run: null, evidence: null }
  let keepEvidence = (_failureClass?: FailureClass) => {}
  try {
    const settings = await resolveSettings(project, options)
    const { agent, request, draftMapping: draftPath } = settings
    for (const warning of settings.configuration.warnings) options.onWarning?.(warning)
    if (draftPath !== null) assertChangeable(project, draftPath)
    keepEvidence = (failureClass) => {
      if (!kept.run || !kept.evidence) return
      const header = { agent: agent.name, model: agent.model, timeoutMs: agent.timeoutMs, failureClass }
      const mode = agent.name === 'none' ? 'prompt-only' : 'live'
      const capabilities = kept.run.attempts.length > 0 ? ['scoped-artifact-writes'] : []
      writeEvidenceFolder(project, kept.evidence, kept.run, { ...header, capabilities, mode })
    }

    const { run, evidence, survey, judgement, prompt } = await withRun(
      project,
      (transaction) => freezeTrace(project, transaction, settings, options.onFreeze),
      async (open, frozen) => {
        try {
          return await work(open, frozen, { settings, options, kept })
        } catch (error) {
          // If this fails too, the first failure is the one to report, and recovery seals the run.
          if (open.isUnfinished) kept.run = await sealFailure(open, error, await frozen.masker()).catch(() => null)
          throw error
        }
      },
    )
    const { verdict } = judgement
    if (verdict && 'reason' in verdict) throw new Rejection(verdict.findings ?? [])
    keepEvidence()
    if (!verdict) return { status: 'prompt-only', run, evidence, prompt }

    if (draftPath !== null) {
      const { draftMapping } = await import('../../verify/trace/draft-mapping.ts')
      const path = join(project.root, draftPath)
      makeFolders(project.store.host.disk, dirname(path))
      createFile(project.store.host.disk, path, [Buffer.from(draftMapping(survey, verdict))], { sync: true })
    }
    assertKeyIsOwn(project, survey.request)
    for (const path of (await publish(project, run)).overwritten) options.onWarning?.(describeOverwritten(path))
    const names = reportNames(run.key)
    const at = (name: string) => join(project.root, reportFolder(request.artifactRoot), name)
    const reports = { matrix: at(names.matrix), summary: at(names.summary), gate: verdict.gate && at(names.gate) }
    return { status: 'completed', run, evidence, verdict, reports }
  } catch (error) {
    try {
      keepEvidence(failureClassOf(error))
    } catch (second) {
      options.onWarning?.(`The evidence folder could not be written: ${toTeaError(second).message}`)
    }
    const { explainPurged } = await import('../../store/upkeep/explain-purged.ts')
    throw new TraceError(explainPurged(project.store, error), kept)
  }
}

async function work(
  open: OpenRun,
  frozen: FrozenTrace,
  { settings, options, kept }: { settings: Settings; options: TraceOptions; kept: Kept },
): Promise<{ run: Run; evidence: string; survey: Survey; judgement: TraceJudgement; prompt: string }> {
  const { project, transaction, memo } = open
  const { input, instructions } = frozen
  // The survey goes to the judge, so it is made of the request as a replay will read it.
  const request = readTraceRequest(transaction.objects, open.start.request)
  const { revision } = open.start
  const { agent, configuration, junit } = settings
  const openEvidence = () => (kept.evidence ??= createEvidenceFolder(project, settings.evidenceParent, 'tea-trace'))

  const hasLive =
    revision !== null && project.store.host.disk.lstat(join(project.root, request.liveResults)) !== undefined
  const besideCode = [
    request.artifactRoot,
    request.liveResults,
    request.waiverRegister,
    request.mapping?.file ?? '',
    ...junit,
  ]
  const isDirty = hasLive && (await hasUncommittedChanges(project, besideCode))
  const survey = await surveyScope({ objects: transaction.objects, input, memo, revision }, request, isDirty)
  const results = await gatherResults(open, { junit, declared: frozen.freezing.declared, masker: frozen.masker })
  const { open: unjudged, carried, proposedBy } = await planJudging(open, survey)
  const mustPropose = survey.noCriteria !== null && proposedBy === null
  if (mustPropose && !instructions) throw survey.noCriteria
  const facts: TraceFacts = { isDirty, asked: [], carried, adoptsCarried: false, proposedBy, results, agent: null }

  let prompt = ''
  if (instructions && (unjudged.length > 0 || mustPropose || agent.name === 'none')) {
    const { askAgent, showPrompt } = await import('./agent.ts')
    const criteria = unjudged.length > 0 ? unjudged : survey.criteria
    const briefing = { ...instructions, projectRoot: project.root, revision, survey, criteria, configuration }
    const asking = { briefing, masker: await frozen.masker(), openEvidence }
    facts.asked = criteria.map(({ id }) => id)
    if (agent.name === 'none') prompt = await showPrompt(open, asking)
    else facts.agent = await askAgent(open, asking, { agent, freezing: frozen.freezing, onAttempt: options.onAttempt })
  }
  facts.adoptsCarried = linkCarried(open, facts)
  open.addContext(FACTS_FILE, formatJson(facts))
  const { ending, ...judgement } = await open.judge(traceJudge(survey))
  const evidence = openEvidence()
  kept.run = await open.seal(ending)
  return { run: kept.run, evidence, survey, judgement, prompt }
}
