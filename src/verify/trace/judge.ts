import { formatJson } from '../../parse.ts'
import { JUDGEMENTS_FILE } from '../../store/trace-documents.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Criterion } from '../criteria/model.ts'
import type { Evidence, Judge, Judgement } from '../judge.ts'
import type { WaiverRegister } from '../waivers/register.ts'
import { assessCriterion, describeCriterion } from './assess.ts'
import { findCaps } from './caps.ts'
import { gatherCarried } from './carried.ts'
import { countedRecords } from './claims.ts'
import { readFacts, type TraceFacts } from './context.ts'
import { Rejection } from './findings.ts'
import { countBuckets, decideGate, isCovered } from './gate.ts'
import { keepJudgements } from './judgements.ts'
import { writeMatrix } from './matrix.ts'
import { suggestCommands } from './next-commands.ts'
import { collectionStatusOf, levelsOf, readTraceRequest, type TraceRequest } from './request.ts'
import { writeSummaries } from './summary.ts'
import { type Survey, surveyScope } from './survey.ts'
import type { TraceFailure, TraceVerdict } from './verdict.ts'
import { countStories, describeLive, describeWaivers, listAmbiguous } from './verdict-parts.ts'
import { reportFolder, reportNames } from './vocabulary.ts'

/** The verdict is null if only a prompt was made. */
export type TraceJudgement = Judgement<TraceVerdict | TraceFailure | null>

/** A workflow may pass the survey that it made of the same frozen tree and request, which saves making it twice. */
export function traceJudge(made?: Survey): Judge<TraceJudgement['verdict']> {
  return {
    rules: 'trace/1',
    async judge(evidence) {
      const facts = readFacts(evidence)
      const request = readTraceRequest(evidence.objects, evidence.request)
      if (request.agent.name === 'none')
        return { status: 'completed', outcome: null, verdict: null, outputs: {}, publishes: [] }
      try {
        return await judgeTrace(evidence, made ?? (await surveyScope(evidence, request, facts.isDirty)), facts)
      } catch (error) {
        if (!(error instanceof Rejection)) throw error
        const verdict = { code: error.code, reason: error.message, findings: error.findings }
        return { status: 'failed', outcome: null, verdict, outputs: {}, publishes: [] }
      }
    },
  }
}

async function judgeTrace(evidence: Evidence, survey: Survey, facts: TraceFacts): Promise<TraceJudgement> {
  const { request, mapped, inventory } = survey
  const answer = facts.agent ? await (await import('./answer.ts')).readAnswer(evidence, survey, facts) : undefined
  const { criteria, carried } = await gatherCarried(evidence, survey, facts, answer)
  const isInferred = survey.criteria.length === 0
  const live = isInferred ? survey.liveFor(criteria) : survey.live
  const status = collectionStatusOf(request, live)
  const isEligible = request.allowGate && status === 'COLLECTED'

  const results =
    facts.results.length > 0 ? (await import('./results.ts')).openResults(evidence, facts, inventory) : null
  const assessing = { survey, resultOf: results?.resultOf ?? (() => null), live: countedRecords(live) }
  const counted = criteria.filter((criterion) => !mapped.setApart.has(criterion))
  const claimOf = (each: Criterion) => mapped.claims.get(each) ?? answer?.claims.get(each) ?? carried.get(each)
  const rows = counted.map((criterion) => assessCriterion(assessing, criterion, claimOf(criterion)))
  if (answer?.reports) {
    const { checkReports } = await import('./check-reports.ts')
    checkReports(answer.reports, { status, isEligible, live, isInferred })
  }

  const buckets = countBuckets(rows, isCovered)
  const { trustDeclared } = request
  const caps = () => [...(results?.findUnexplained(rows) ?? []), ...findCaps(survey, rows, live)]
  const gate = isEligible ? decideGate(buckets, caps()) : null
  const waivers = await readWaivers(evidence, request, criteria, gate?.status ?? null)
  const files = new Set<string>()
  for (const { tests } of rows) tests.forEach(({ file }) => void files.add(file))
  const helpers = new Set<string>()
  for (const file of files) {
    for (const { path } of await inventory.helpersOf(file)) helpers.add(path)
  }

  const verdict: TraceVerdict = {
    schemaVersion: 1,
    scope: request.scope,
    agent: request.agent.name,
    collection: { mode: request.collectionMode, status, levels: levelsOf(request) },
    gate,
    trustDeclared,
    coverage: { ...buckets, assumedPriorities: rows.filter((row) => row.prioritySource === 'assumed').length },
    stories: countStories(rows),
    oracle: { inferred: isInferred, documents: [...new Set(survey.criteria.map(({ path }) => path))] },
    criteria: rows,
    setApart: [...mapped.setApart].map(([criterion, apart]) => ({ ...describeCriterion(survey, criterion), ...apart })),
    ambiguous: listAmbiguous(survey),
    problems: survey.problems,
    live: live.present ? describeLive(live) : null,
    waivers: waivers && describeWaivers(waivers),
    inventory: { roots: [...inventory.searched], files: inventory.files.size, tests: inventory.tests.length },
    inputs: { testDesigns: survey.testDesigns, nfr: survey.nfr, helpers: [...helpers].sort() },
    judgements: { asked: facts.asked.length, carried: carried.size },
    commands: suggestCommands(request),
  }

  const names = reportNames(request.scope.key)
  const report = { verdict, request, evidence, live, waivers }
  const { summary, decision } = writeSummaries(report)
  const kept = new Map([...(facts.adoptsCarried ? carried : []), ...(answer?.claims ?? [])])
  const outputs = {
    [names.matrix]: writeMatrix(report),
    [names.summary]: summary,
    ...(decision && { [names.gate]: decision }),
    ...(answer && { [JUDGEMENTS_FILE]: formatJson(await keepJudgements(survey, kept)) }),
  }
  // With no gate, an earlier decision is taken down.
  const publishes = Object.values(names).map((name) => ({
    path: `${reportFolder(request.artifactRoot)}/${name}`,
    output: name in outputs ? name : null,
  }))
  return { status: 'completed', outcome: gate?.status ?? null, verdict, outputs, publishes }
}

async function readWaivers(
  { objects, input, startedAt }: Evidence,
  { waiverRegister: file }: TraceRequest,
  criteria: Criterion[],
  gate: 'PASS' | 'CONCERNS' | 'FAIL' | null,
): Promise<WaiverRegister | null> {
  const bytes = readTreeFile(objects, input, file)
  if (!bytes) return null
  const { judgeWaivers } = await import('../waivers/register.ts')
  return judgeWaivers({ file, bytes, today: startedAt.slice(0, 10), gate, criteria })
}
