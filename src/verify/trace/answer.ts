import { TeaError } from '../../errors.ts'
import { parseJson } from '../../parse.ts'
import { Link } from '../../store/link.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Criterion } from '../criteria/model.ts'
import { indexCriteria } from '../criteria/references.ts'
import type { ReportClaims } from '../external-reports/read.ts'
import type { Evidence } from '../judge.ts'
import { checkClaim } from './citations.ts'
import { type Claim, checkPriority, countedRecords, isSameText, proposeCriteria } from './claims.ts'
import type { TraceFacts } from './context.ts'
import { type Finding, listSome, Rejection } from './findings.ts'
import { type Citation, type MappingEntry, MappingSchema } from './mapping.ts'
import { levelsOf, targetOf } from './request.ts'
import { withoutRoot } from './root.ts'
import type { Survey } from './survey.ts'
import { reportNames } from './vocabulary.ts'

/** Where an agent's files go, inside its attempt. */
export function answerPaths(key: string): Record<'mapping' | 'matrix' | 'summary' | 'gate', string> {
  const { matrix, summary, gate } = reportNames(key)
  return {
    mapping: 'trace/mapping.json',
    matrix: `trace/${matrix}`,
    summary: `trace/${summary}`,
    gate: `trace/${gate}`,
  }
}

export interface Answer {
  claims: Map<Criterion, Claim>
  /** If it came as three reports: what they say besides the mapping, and the rows they say it of. */
  reports: { claims: ReportClaims; entries: Entry[] } | null
}

type Entry = Omit<MappingEntry, 'confirmed'> & { confirmed?: boolean }

/** Reads what the agent wrote in its last attempt, and throws a `Rejection` unless every claim in it holds. */
export async function readAnswer(evidence: Evidence, survey: Survey, facts: TraceFacts): Promise<Answer> {
  const { request, inventory } = survey
  if (facts.agent?.faults.length) throw new Rejection(facts.agent.faults)
  const { entries, claims: reportClaims } = await readEntries(evidence, survey, facts)
  const isProposing = survey.criteria.length === 0
  const criteria = isProposing
    ? proposeCriteria(entries.flatMap(({ id, text }) => (text ? [{ id, text }] : [])))
    : survey.criteria
  const exact = new Map(criteria.map((criterion) => [criterion.id, criterion]))
  const named = indexCriteria(criteria)
  const live = countedRecords(isProposing ? survey.liveFor(criteria) : survey.live)
  const relative = (text: string) => (facts.agent ? withoutRoot(text, facts.agent.projectRoot) : text)
  const judgedBy = { run: null, agent: request.agent.name, model: request.agent.model }
  const lineCountOf = lineCounter(evidence, inventory)
  const claims = new Map<Criterion, Claim>()
  const answered = new Set<string>()
  const findings: Finding[] = []
  const reject = (code: string, message: string) => findings.push({ code, message })

  for (const entry of entries) {
    const criterion = exact.get(entry.id) ?? (named(entry.id).length === 1 ? named(entry.id)[0] : undefined)
    if (!criterion) {
      if (isProposing) reject('CRITERION_WITHOUT_TEXT', `The proposed criterion ${entry.id} has no text.`)
      else reject('CRITERION_ADDED', `It adds ${entry.id}, which is not one of the frozen criteria.`)
      continue
    }
    const { id } = criterion
    const { coverage } = entry
    if (answered.has(id)) reject('CRITERION_REPEATED', `It answers ${id} twice.`)
    answered.add(id)
    if (!reportClaims && entry.text && !isSameText(entry.text, criterion.text)) {
      reject('CRITERION_REWORDED', `It rewords ${id} as ${JSON.stringify(entry.text)}.`)
    }
    if (coverage === 'RETIRED' || coverage === 'VERIFIED-OTHERWISE') {
      reject('CRITERION_SET_APART', `It marks ${id} as ${coverage}, which only a person's mapping file can do.`)
      continue
    }
    if (entry.confirmed === false) reject('CRITERION_UNCONFIRMED', `Its entry for ${id} is an unconfirmed draft.`)
    const rank = survey.rankOf(criterion)
    // A criterion that the agent made up has no priority to keep, but it cannot be made to matter less than the others.
    const stated = isProposing && entry.priority && entry.priority > rank.priority ? null : entry.priority
    const { priority, ...ranked } = checkPriority(id, stated, rank)
    const citations: Citation[] = []
    for (const test of entry.tests) {
      const citation = { ...test, file: relative(test.file) }
      const { file, line, title } = citation
      if (line && line > lineCountOf(file))
        reject('LINE_NOT_FOUND', `${id} cites line ${line} of ${file}, which is shorter.`)
      // Reports also point at set-up and helper lines. Those exist, but are not tests.
      const isAside =
        title === '' &&
        inventory.hashOf(file) &&
        (await inventory.findCited({ file, title, line: line ?? undefined })).kind === 'missing'
      if (!isAside) citations.push(citation)
    }
    const { tests, ...cited } = await checkClaim(inventory, { id, coverage, tests: citations }, live.has(id))
    findings.push(...ranked.findings, ...cited.findings)
    if (request.collectionMode === 'runtime_manifest' && coverage !== 'NONE' && tests.length > 0 && !live.has(id)) {
      reject(
        'COVERAGE_WITHOUT_TEST',
        `${id} is claimed as ${coverage}, but only ${levelsOf(request)} records count, and it has none.`,
      )
    }
    const rationale = relative(entry.rationale?.trim() ?? '') || null
    claims.set(criterion, {
      coverage,
      rationale,
      tests,
      priority,
      judgedBy,
      weighedLive: (reportClaims && live.get(id)) ?? [],
    })
  }
  const dropped = facts.asked.filter((id) => !answered.has(id))
  if (dropped.length > 0) reject('CRITERION_DROPPED', `It drops ${listSome(dropped)}: every criterion needs an answer.`)
  if (isProposing && entries.length === 0) reject('NO_CRITERIA', 'No criteria are written down, and it proposed none.')
  if (findings.length > 0)
    throw new Rejection(findings.map(({ code, message }) => ({ code, message: relative(message) })))
  return { claims, reports: reportClaims && { claims: reportClaims, entries } }
}

/** A file that is absent is long enough, because its citation is refused for that reason. */
function lineCounter({ objects }: Evidence, inventory: Survey['inventory']): (file: string) => number {
  const counts = new Map<string, number>()
  return (file) => {
    const hash = inventory.hashOf(file)
    if (hash === undefined) return Number.POSITIVE_INFINITY
    const count =
      counts.get(hash) ??
      objects
        .read(new Link('raw', hash))
        .toString('latin1')
        .split(/\r\n?|\n/).length
    counts.set(hash, count)
    return count
  }
}

async function readEntries(
  { objects, attempts }: Evidence,
  { request, criteria, rankOf }: Survey,
  facts: TraceFacts,
): Promise<{ entries: Entry[]; claims: ReportClaims | null }> {
  const attempt = attempts.at(-1)
  const paths = answerPaths(request.scope.key)
  const read = (path: string) => attempt && readTreeFile(objects, attempt, path)
  const [mapping, matrix, summary, gate] = [paths.mapping, paths.matrix, paths.summary, paths.gate].map(read)
  try {
    if (matrix || summary || gate) {
      const { readExternalReports } = await import('../external-reports/read.ts')
      const asked = new Set(facts.asked)
      const ledger = criteria.map((criterion) => {
        const { priority, prioritySource } = rankOf(criterion)
        return { ...criterion, priority: prioritySource === 'assumed' ? null : priority }
      })
      const expected = {
        target: targetOf(request),
        collectionMode: request.collectionMode,
        matrixPath: facts.agent?.matrixPath,
      }
      const readAs = (criteria: Criterion[]) =>
        readExternalReports({ matrix, summary, gate }, { ...expected, criteria })
      // A skill that was asked about some criteria may trace the whole document all the same.
      const report = await readAs(ledger.filter(({ id }) => asked.has(id))).catch((error) =>
        asked.size < ledger.length ? readAs(ledger).catch(() => Promise.reject(error)) : Promise.reject(error),
      )
      return { entries: report.mapping.criteria, claims: report.claims }
    }
    if (mapping) return { entries: parseJson(MappingSchema, mapping, paths.mapping).criteria, claims: null }
  } catch (error) {
    // A damaged store is not the agent's fault.
    if (!(error instanceof TeaError) || error.kind === 'check') throw error
    throw new Rejection([{ code: error.code, message: error.message }])
  }
  throw new Rejection([{ code: 'NO_ANSWER', message: `It wrote neither ${paths.mapping} nor the three reports.` }])
}
