import { push } from '../../maps.ts'
import { sha256 } from '../../store/link.ts'
import type { Criterion, Priority } from '../criteria/model.ts'
import type { LiveEvidence } from '../live/live-results.ts'
import type { CitedTest } from './citations.ts'
import type { Finding } from './findings.ts'
import type { MappingEntry } from './mapping.ts'
import type { Ranking } from './survey.ts'
import type { TracedCriterion } from './verdict.ts'
import type { Coverage } from './vocabulary.ts'

/** What an agent or a person says of one criterion, once it has been checked against the frozen tree. */
export interface Claim {
  coverage: Coverage
  rationale: string | null
  tests: CitedTest[]
  /** Only where it raises an assumed priority. */
  priority: Priority | null
  /** Null for a mapping file. */
  judgedBy: TracedCriterion['judgedBy']
  /** The live records that the claim already takes into account. */
  weighedLive: string[]
}

/** Makes criteria of what an agent proposed. They have no place in any document. */
export function proposeCriteria(proposed: { id: string; text: string }[]): Criterion[] {
  return proposed.map(({ id, text }) => ({
    ...{ id, localId: id, aliases: [], kind: 'acceptance' as const, story: null, epic: null, title: text, text },
    ...{ priority: null, path: '', line: 0, source: '', hash: sha256(text) },
  }))
}

export function isSameText(a: string, b: string): boolean {
  const words = (text: string) => text.normalize('NFC').replace(/\s+/g, ' ').trim().replace(/\.$/, '')
  return words(a) === words(b)
}

/** A stated priority may repeat the frozen one or raise an assumed one, and nothing else. */
export function checkPriority(
  id: string,
  stated: MappingEntry['priority'],
  { priority, prioritySource }: Ranking,
): { priority: Priority | null; findings: Finding[] } {
  if (!stated || stated === priority) return { priority: null, findings: [] }
  if (stated < priority && prioritySource === 'assumed') return { priority: stated, findings: [] }
  const finding =
    stated > priority
      ? { code: 'PRIORITY_LOWERED', message: `${id} is demoted from priority ${priority} to ${stated}.` }
      : {
          code: 'PRIORITY_CHANGED',
          message: `${id} has priority ${priority} from the ${prioritySource}, not ${stated}.`,
        }
  return { priority: null, findings: [finding] }
}

/** The ids of the live records that count for each criterion. */
export function countedRecords(live: LiveEvidence): Map<string, string[]> {
  const counted = new Map<string, string[]>()
  for (const { id, criterion, disposition } of live.records) {
    if (disposition === 'counted' && criterion) push(counted, criterion, id)
  }
  return counted
}
