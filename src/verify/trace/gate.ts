import { PRIORITIES, type Priority } from '../criteria/model.ts'
import type { Bucket, Gate, TraceVerdict } from './verdict.ts'

export const THRESHOLDS = { p0: 100, p1Target: 90, p1Minimum: 80, overall: 80 } as const

export type Buckets = Pick<TraceVerdict['coverage'], 'overall' | 'priorities'>

export const isCovered = ({ coverage }: { coverage: string }) => coverage === 'FULL'

export function bucketOf(total: number, covered: number): Bucket {
  // Readers of the summary check this very order of operations.
  return { total, covered, pct: total === 0 ? 100 : Math.round((covered / total) * 100) }
}

export function countBuckets<T extends { priority: Priority }>(rows: T[], isCovered: (row: T) => boolean): Buckets {
  const count = (some: T[]) => bucketOf(some.length, some.filter(isCovered).length)
  const byPriority = PRIORITIES.map((priority) => [priority, count(rows.filter((row) => row.priority === priority))])
  return { overall: count(rows), priorities: Object.fromEntries(byPriority) }
}

/** Compares exact counts with the thresholds. Each of `caps` turns a PASS into CONCERNS, and does nothing else. */
export function decideGate({ overall, priorities }: Buckets, caps: Gate['reasons'] = []): Gate {
  const meets = ({ covered, total }: Bucket, threshold: number) => 100 * covered >= threshold * total
  const shortfall = (code: string, bucket: Bucket, what: string, need: string) => ({
    code,
    message: `${bucket.covered} of ${bucket.total} ${what} are covered; ${need}.`,
  })
  const p0 = meets(priorities.P0, THRESHOLDS.p0)
  const all = meets(overall, THRESHOLDS.overall)
  const p1Minimum = meets(priorities.P1, THRESHOLDS.p1Minimum)
  const p1Target = meets(priorities.P1, THRESHOLDS.p1Target)
  const failures = [
    !p0 && shortfall('p0-not-met', priorities.P0, 'P0 criteria', 'all must be'),
    !all && shortfall('overall-not-met', overall, 'criteria', `at least ${THRESHOLDS.overall}% must be`),
    !p1Minimum && shortfall('p1-not-met', priorities.P1, 'P1 criteria', `at least ${THRESHOLDS.p1Minimum}% must be`),
  ].filter((reason) => reason !== false)
  const target = `a PASS needs ${THRESHOLDS.p1Target}%`
  const concerns = [...(p1Target ? [] : [shortfall('p1-below-target', priorities.P1, 'P1 criteria', target)]), ...caps]
  const met = [shortfall('thresholds-met', overall, 'criteria', 'every threshold is met')]
  return {
    status: failures.length > 0 ? 'FAIL' : concerns.length > 0 ? 'CONCERNS' : 'PASS',
    reasons: [failures, concerns].find((reasons) => reasons.length > 0) ?? met,
    p0: p0 ? 'MET' : 'NOT_MET',
    p1: p1Target ? 'MET' : p1Minimum ? 'PARTIAL' : 'NOT_MET',
    overall: all ? 'MET' : 'NOT_MET',
  }
}

/** The `gate_criteria` block of a summary. */
export function describeGateCriteria(coverage: Buckets, gate: Gate) {
  return {
    p0_coverage_required: `${THRESHOLDS.p0}%`,
    p0_coverage_actual: `${coverage.priorities.P0.pct}%`,
    p0_status: gate.p0,
    p1_coverage_target: `${THRESHOLDS.p1Target}%`,
    p1_coverage_minimum: `${THRESHOLDS.p1Minimum}%`,
    p1_coverage_actual: `${coverage.priorities.P1.pct}%`,
    p1_status: gate.p1,
    overall_coverage_minimum: `${THRESHOLDS.overall}%`,
    overall_coverage_actual: `${coverage.overall.pct}%`,
    overall_status: gate.overall,
  }
}
