import type { LiveEvidence } from '../live/live-results.ts'
import type { ReportClaims } from './read.ts'

/** What the judge worked out from the evidence. */
export interface Derived {
  collectionStatus: string
  gate: string | null
  live: LiveEvidence
  requirementsLiveOnly: number
  isSynthetic: boolean
}

/** Every way in which an external skill's claims differ from the derived facts, as sentences. */
export function findDisagreements(claims: ReportClaims, derived: Derived): string[] {
  const { live } = derived
  const claimed = claims.live
  const pairs: [string, unknown, unknown][] = [
    ['collection_status', claims.collectionStatus, derived.collectionStatus],
    ['gate_status', claims.gate, derived.gate],
    ['live_evidence.present', claimed.present ?? false, live.present],
    ['live_evidence.failed', claimed.failed ?? 0, live.failed],
    ['live_evidence.fresh_failed', claimed.fresh_failed ?? live.freshFailed, live.freshFailed],
    ['live_evidence.requirements_live_only', claimed.requirements_live_only ?? 0, derived.requirementsLiveOnly],
  ]
  if (derived.isSynthetic) pairs.push(['oracle.synthetic', claims.isSynthetic, true])
  if (live.present) {
    pairs.push([
      'live_evidence.current_source_sha',
      (claimed.current_source_sha ?? '').replace(/^unknown$/, ''),
      live.currentSha,
    ])
    // A skill cannot see uncommitted changes, and judges freshness by the counted and stale records alone.
    const isPlain =
      live.freshness !== 'unverifiable' &&
      live.records.every(({ disposition }) => disposition === 'counted' || disposition === 'stale')
    if (isPlain) pairs.push(['live_evidence.freshness', claimed.freshness, live.freshness])
  }
  return pairs
    .filter(([, said, fact]) => said !== fact)
    .map(
      ([name, said, fact]) =>
        `The reports give ${name} as ${said ?? 'absent'}, but the evidence gives ${fact ?? 'none'}.`,
    )
}
