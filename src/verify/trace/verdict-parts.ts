import { indexBy } from '../../maps.ts'
import type { LiveEvidence } from '../live/live-results.ts'
import type { WaiverRegister } from '../waivers/register.ts'
import { bucketOf, isCovered } from './gate.ts'
import type { Survey } from './survey.ts'
import type { TracedCriterion, TraceVerdict } from './verdict.ts'

export function countStories(rows: TracedCriterion[]): TraceVerdict['stories'] {
  const groups = indexBy(rows, (row) => [`${row.source?.file}\0${row.story}`])
  return Array.from(groups.values(), (group) => ({
    story: group[0]?.story ?? null,
    document: group[0]?.source?.file ?? null,
    ...bucketOf(group.length, group.filter(isCovered).length),
    notLinked: group.filter(({ basis }) => basis === 'none').length,
  }))
}

export function listAmbiguous({ links }: Survey): TraceVerdict['ambiguous'] {
  const listed = new Map<string, TraceVerdict['ambiguous'][number]>()
  for (const { ambiguous } of links.values()) {
    for (const { test, label, candidates } of ambiguous) {
      const { file, line, title } = test
      listed.set(`${file}:${line}:${label}`, { file, line, title, label, candidates: candidates.slice(0, 10) })
    }
  }
  return [...listed.values()]
}

export function describeLive(live: LiveEvidence): TraceVerdict['live'] {
  const { file, freshness, readError, producer, freshFailed } = live
  const records = live.records.map(({ id, criterion, requirementId, title, disposition, reason }) => ({
    ...{ id, criterion: criterion ?? requirementId, title, disposition },
    reason: reason || null,
  }))
  return { file, freshness, readError, producer, recordedRevision: live.recordedSha, freshFailed, records }
}

export function describeWaivers({ register, read_error, entries }: WaiverRegister): TraceVerdict['waivers'] {
  return {
    file: register,
    readError: read_error || null,
    entries: entries.map(({ id, title, covers, priority, expires, valid, failed_checks }) => ({
      ...{ id, title, covers, priority: priority || null, expiry: expires || null, valid },
      failedChecks: failed_checks,
    })),
  }
}
