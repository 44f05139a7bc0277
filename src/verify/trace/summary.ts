import { push } from '../../maps.ts'
import { formatJson } from '../../parse.ts'
import type { Priority } from '../criteria/model.ts'
import type { Evidence } from '../judge.ts'
import { type LiveEvidence, summariseLive } from '../live/live-results.ts'
import type { WaiverRegister } from '../waivers/register.ts'
import { describeGateCriteria } from './gate.ts'
import type { TraceRequest } from './request.ts'
import type { TracedCriterion, TracedTest, TraceVerdict } from './verdict.ts'
import { COVERAGE_LEVELS, reportFolder, reportNames } from './vocabulary.ts'
import { placeOf } from './wording.ts'

/** What the three reports are written from. */
export interface Report {
  verdict: TraceVerdict
  request: TraceRequest
  evidence: Pick<Evidence, 'start' | 'startedAt' | 'revision'>
  live: LiveEvidence
  waivers: WaiverRegister | null
}

export function oracleOf({ oracle }: TraceVerdict) {
  return oracle.inferred
    ? { basis: 'synthetic_requirements', mode: 'synthetic_source', confidence: 'medium' }
    : { basis: 'acceptance_criteria', mode: 'formal_requirements', confidence: 'high' }
}

/** The summary (schema 0.3) and, if a gate was evaluated, the decision (schema 0.1). */
export function writeSummaries({ verdict, request, evidence, live, waivers }: Report): {
  summary: string
  decision?: string
} {
  const { gate, criteria, coverage, scope, collection } = verdict
  const { basis, mode, confidence } = oracleOf(verdict)
  const { accepted, rejected, coveredByLevel } = sortTests(criteria)
  const inState = (...states: string[]) => distinct(rejected.filter(({ state }) => states.includes(state)))
  const [skipped, pending] = [inState('skipped'), inState('todo', 'empty')]
  const liveCases = criteria.flatMap((row) => row.live).length
  const acceptedByLevel = new Map<string, number>()
  for (const { level } of accepted) acceptedByLevel.set(level, (acceptedByLevel.get(level) ?? 0) + 1)
  const levelCounts = (level: string) => ({
    tests: level === 'live' ? liveCases : (acceptedByLevel.get(level) ?? 0),
    criteria_covered: coveredByLevel.get(level) ?? 0,
  })
  const open = (priority: Priority) =>
    criteria.filter((row) => row.priority === priority && row.coverage === 'NONE').length
  const criticalOpen = coverage.priorities.P0.total - coverage.priorities.P0.covered
  const blocker = (severity: string) => (test: TracedTest) => ({
    ...{ id: placeOf(test), severity, reason: test.note },
    ...{ test_file: test.file, test_title: test.title },
  })
  const target = { type: scope.type, id: scope.id, label: scope.label }
  const links = {
    trace_report_path: `${reportFolder(request.artifactRoot)}/${reportNames(scope.key).matrix}`,
    ...{ trace_report_url: '', artifact_url: '', journey_evidence_url: '' },
  }
  const summary = formatJson({
    schema_version: '0.3.0',
    snapshot_at: evidence.startedAt,
    start_record: evidence.start,
    repo: request.repo,
    evaluator: request.evaluator,
    source_sha: evidence.revision ?? 'unknown',
    collection_mode: collection.mode,
    collection_status: collection.status,
    inventory_basis: basis,
    gate_basis: gate ? 'priority_thresholds' : 'none',
    target,
    target_document: scope.document,
    decision_mode: 'deterministic',
    confidence,
    oracle: {
      ...{ resolution_mode: mode, confidence },
      sources: verdict.oracle.inferred ? [request.sourceDir || '.'] : verdict.oracle.documents,
      ...{ synthetic: verdict.oracle.inferred, external_pointer_status: 'not_used' },
    },
    coverage: {
      inventory: { covered: coverage.overall.covered, total: coverage.overall.total, pct: coverage.overall.pct },
      priority_breakdown: coverage.priorities,
      by_level: Object.fromEntries([...COVERAGE_LEVELS, 'other'].map((level) => [level, levelCounts(level)])),
      assumed_priorities: coverage.assumedPriorities,
      not_linked: criteria.filter((row) => row.basis === 'none').length,
      set_apart: verdict.setApart.map(({ id, status, reason }) => ({ id, status, reason })),
    },
    tests: {
      files: new Set(accepted.map(({ file }) => file)).size,
      cases: accepted.length + liveCases,
      ...{ skipped_cases: skipped.length, fixme_cases: 0, pending_cases: pending.length },
    },
    risk_summary: { critical_open: criticalOpen, high_open: open('P1'), medium_open: open('P2'), low_open: open('P3') },
    // These are opinions about kinds of gap, which no rule here can check.
    heuristics: {
      ...{ endpoint_gaps: 0, auth_negative_path_status: 'unknown', error_path_status: 'unknown' },
      ...{ ui_journey_status: 'not_applicable', ui_state_status: 'not_applicable' },
    },
    live_evidence: summariseLive(live, criteria.filter((row) => row.basis === 'live').length),
    blockers: [
      ...distinct(rejected.filter(({ result }) => result?.status === 'failed')).map(blocker('high')),
      ...skipped.map(blocker('high')),
      ...pending.map(blocker('medium')),
      ...live.blockers.map((each) => ({ ...each, test_file: '', test_title: '' })),
    ],
    rejected_evidence: criteria.flatMap(({ id, tests }) =>
      tests
        .filter(({ counts }) => !counts)
        .map(({ file, line, level, title, note }) => ({
          requirement_id: id,
          test_id: placeOf({ file, line }),
          file,
          line,
          level,
          title,
          reason: note,
        })),
    ),
    recommendations: recommend(verdict),
    links,
    ...(waivers && { waivers }),
    ...(gate && {
      gate_status: gate.status,
      gate_reasons: gate.reasons,
      trust_declared: verdict.trustDeclared,
      gate_criteria: describeGateCriteria(coverage, gate),
    }),
  })
  if (!gate) return { summary }
  const decision = formatJson({
    ...{ schema_version: '0.1.0', evaluated_at: evidence.startedAt, repo: request.repo, target },
    ...{ collection_status: collection.status, gate_basis: 'priority_thresholds', gate_status: gate.status },
    rationale: gate.reasons.map(({ message }) => message).join(' '),
    ...{ p0_status: gate.p0, p1_status: gate.p1, overall_status: gate.overall, critical_open: criticalOpen, links },
  })
  return { summary, decision }
}

/** The distinct tests that cover something, those that do not count, and how many criteria each level covers. */
function sortTests(criteria: TracedCriterion[]) {
  const counted: TracedTest[] = []
  const rejected: TracedTest[] = []
  const coveredByLevel = new Map<string, number>()
  for (const { coverage, tests, live } of criteria) {
    const levels = new Set(live.length > 0 ? ['live'] : [])
    tests.forEach((test) => {
      if (!test.counts) rejected.push(test)
      else if (coverage !== 'NONE') {
        counted.push(test)
        levels.add(test.level)
      }
    })
    if (coverage !== 'NONE') for (const level of levels) coveredByLevel.set(level, (coveredByLevel.get(level) ?? 0) + 1)
  }
  return { accepted: distinct(counted), rejected, coveredByLevel }
}

/** The last of each test, in the place of its first. */
function distinct(tests: TracedTest[]): TracedTest[] {
  const kept: TracedTest[] = []
  // Joining a test's file, line and title into one key would cost more than all the rest of the summary.
  const places = new Map<string, Map<number | null, number[]>>()
  tests.forEach((test) => {
    const lines = places.get(test.file) ?? new Map()
    places.set(test.file, lines)
    const at = lines.get(test.line)?.find((index: number) => kept[index]?.title === test.title)
    if (at === undefined) push(lines, test.line, kept.push(test) - 1)
    else kept[at] = test
  })
  return kept
}

function recommend({ criteria, commands, live }: TraceVerdict) {
  const ids = (test: (row: TracedCriterion) => boolean) => criteria.filter(test).map(({ id }) => id)
  const gaps = (...priorities: Priority[]) => ids((row) => row.coverage !== 'FULL' && priorities.includes(row.priority))
  const stale = live?.records.filter(({ disposition }) => disposition === 'stale').map(({ criterion }) => criterion)
  const advice: [string, string, string[]][] = [
    ['URGENT', 'Close the P0 gaps. The matrix gives the next step for each.', gaps('P0')],
    ['HIGH', 'Close the P1 gaps. The matrix gives the next step for each.', gaps('P1')],
    [
      'HIGH',
      `Link the tests that exist: run "${commands.judge}", or write a mapping file.`,
      ids((row) => row.basis === 'none'),
    ],
    ['HIGH', 'Record the stale live results again at the current revision.', [...new Set(stale)]],
    ['MEDIUM', 'Add tests that can be run again where only a live record counts.', ids((row) => row.basis === 'live')],
    ['LOW', 'Close the P2 and P3 gaps.', gaps('P2', 'P3')],
  ]
  return advice.flatMap(([priority, action, requirements]) =>
    requirements.length > 0 ? [{ priority, action, requirements }] : [],
  )
}
