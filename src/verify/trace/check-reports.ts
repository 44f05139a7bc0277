import { findDisagreements } from '../external-reports/compare.ts'
import type { LiveEvidence } from '../live/live-results.ts'
import type { Answer } from './answer.ts'
import { Rejection } from './findings.ts'
import { countBuckets, decideGate, isCovered } from './gate.ts'
import type { CollectionStatus } from './vocabulary.ts'

/**
 * Holds a skill's own gate to its own rows. The published gate may be stricter still, because test results, carried
 * judgements and the mapping file enter it too.
 */
export function checkReports(
  { claims, entries }: NonNullable<Answer['reports']>,
  facts: { status: CollectionStatus; isEligible: boolean; live: LiveEvidence; isInferred: boolean },
): void {
  const { live, isInferred } = facts
  const rows = entries.map(({ priority, coverage }) => ({ priority: priority ?? 'P1', coverage }))
  const liveOnly = entries.filter(({ coverage, tests }) => coverage !== 'NONE' && tests.length === 0).length
  const { status } = decideGate(countBuckets(rows, isCovered))
  // A skill is not told that a failure with no usable status or revision caps the gate, so it may say either.
  const isKnownCap = live.freshFailed > 0 || live.freshness === 'unreadable' || claims.gate === 'CONCERNS'
  const isCapped = isInferred || liveOnly > 0 || ((live.capsGate || live.unclear.length > 0) && isKnownCap)
  const messages = findDisagreements(claims, {
    collectionStatus: facts.status,
    gate: !facts.isEligible ? null : status === 'PASS' && isCapped ? 'CONCERNS' : status,
    live,
    requirementsLiveOnly: liveOnly,
    isSynthetic: isInferred,
  })
  if (messages.length > 0) throw new Rejection(messages.map((message) => ({ code: 'REPORT_DISAGREES', message })))
}
