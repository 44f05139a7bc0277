import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { parseJson } from '../../parse.ts'
import { isSameId } from '../criteria/ids.ts'
import { type Citable, indexCriteria } from '../criteria/references.ts'

const DISPOSITIONS = [
  'invalid',
  'fail',
  'blocked',
  'skipped',
  'unverifiable',
  'stale',
  'unmatched',
  'contradicted',
  'counted',
] as const
/** Only a `counted` record is evidence. */
export type Disposition = (typeof DISPOSITIONS)[number]
export type Freshness = 'not_present' | 'unreadable' | 'unverifiable' | 'fresh' | 'mixed' | 'stale'

export interface LiveRecord {
  id: string
  requirementId: string
  /** The id of the one criterion that it names. */
  criterion: string | null
  status: string
  title: string
  evidence: string
  /** Empty if it has no usable one. */
  sha: string
  disposition: Disposition
  reason: string
  severity: 'high' | 'medium' | null
}

export interface LiveEvidence {
  present: boolean
  file: string
  freshness: Freshness
  readError: string | null
  producer: string
  recordedSha: string
  currentSha: string
  counts: Record<Disposition, number>
  failed: number
  freshFailed: number
  records: LiveRecord[]
  /** The records, not known to be of another revision, whose status might be a word for failure. */
  unclear: string[]
  blockers: { id: string; severity: 'high' | 'medium'; reason: string }[]
  /** The file is unreadable, or holds a failure that is not known to be of another revision: no PASS may stand. */
  capsGate: boolean
}

export interface LiveInput {
  file: string
  /** Undefined if there is no file, or live evidence is off. */
  bytes: Uint8Array | undefined
  revision: string | null
  /** Whether the frozen files differ from `revision`. */
  isDirty: boolean
  criteria: readonly Citable[]
}

type Observation = Omit<LiveRecord, 'disposition' | 'reason' | 'severity'>

/** A status that says plainly whether the check failed, even if it is not one of the four that are valid. */
const PLAIN_STATUS = /^(pass|ok\b|success|blocked|skip|fail|error)/

const ManifestSchema = v.looseObject({
  schema_version: v.pipe(
    v.union([v.string(), v.number()]),
    v.check((version) => String(version).trim().split('.')[0] === '0', 'Only version 0.x is known'),
  ),
  results: v.array(v.unknown()),
})

/** Classifies each record of a live results file against the frozen revision and criteria. */
export function judgeLiveResults({ file, bytes, revision, isDirty, criteria }: LiveInput): LiveEvidence {
  const currentSha = shaOf(revision)
  const counts = Object.fromEntries(DISPOSITIONS.map((name) => [name, 0])) as LiveEvidence['counts']
  const absent = {
    present: false,
    file,
    readError: null,
    producer: '',
    recordedSha: '',
    currentSha,
    counts,
    failed: 0,
    freshFailed: 0,
    records: [],
    unclear: [],
    blockers: [],
    capsGate: false,
  }
  if (!bytes) return { ...absent, freshness: 'not_present' }
  let manifest: v.InferOutput<typeof ManifestSchema>
  try {
    manifest = parseJson(ManifestSchema, bytes, file)
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    // The engine's wording of a syntax error differs between versions of Node, and a replay must match.
    const readError = error.code === 'INVALID_JSON' ? `${file} is not valid JSON.` : error.message
    const blockers = [{ id: 'live-results-unreadable', severity: 'high' as const, reason: readError }]
    return { ...absent, present: true, freshness: 'unreadable', readError, blockers, capsGate: true }
  }
  const find = indexCriteria(criteria)
  const observations = manifest.results.map((result) => observe(result, manifest.source_sha, find))
  const isCurrent = (sha: string) =>
    sha !== '' && currentSha !== '' && (sha.startsWith(currentSha) || currentSha.startsWith(sha))
  const isOld = (sha: string) => sha !== '' && currentSha !== '' && !isCurrent(sha)
  // A failure stands even in a malformed record: a slip of the producer must not erase it.
  const standing = observations.filter(({ status, sha }) => /^(fail|error)/.test(status) && !isOld(sha))
  const failing = new Set(standing.flatMap(({ requirementId }) => find(requirementId).map(({ id }) => id)))
  const seen = new Set<string>()
  const classify = ({ id, requirementId, criterion, status, sha }: Observation): [Disposition, string] => {
    const isRepeat = seen.has(id)
    seen.add(id)
    if (!id || !requirementId) return ['invalid', 'It needs an id and a requirement_id.']
    if (!['pass', 'fail', 'blocked', 'skipped'].includes(status))
      return ['invalid', 'Its status is not pass, fail, blocked or skipped.']
    if (!sha) return ['invalid', 'It has no source_sha of 7 to 64 hex digits.']
    if (status === 'fail')
      return ['fail', `It failed at revision ${sha}${isOld(sha) ? ', which is not the current one' : ''}.`]
    if (isRepeat) return ['invalid', 'An earlier record has the same id.']
    if (status === 'blocked' || status === 'skipped') return [status, `It was ${status}.`]
    if (!currentSha) return ['unverifiable', 'The project has no current revision to compare it with.']
    if (isOld(sha)) return ['stale', `It was recorded at revision ${sha}, and the project is at ${currentSha}.`]
    if (isDirty) return ['unverifiable', 'The project has uncommitted changes that its revision does not describe.']
    if (criterion === null) return ['unmatched', `${requirementId} does not name one criterion of this trace.`]
    return failing.has(criterion) ? ['contradicted', `Another record fails ${requirementId}.`] : ['counted', '']
  }
  const records = observations.map((observation, at): LiveRecord => {
    const [disposition, reason] = classify(observation)
    counts[disposition]++
    const isMedium = ['invalid', 'blocked', 'skipped', 'unmatched'].includes(disposition)
    const severity = disposition === 'counted' ? null : isMedium ? 'medium' : 'high'
    return { ...observation, id: observation.id || `record-${at + 1}`, disposition, reason, severity }
  })
  const dated = records.filter(({ disposition }) => disposition !== 'invalid')
  const oldCount = dated.filter(({ sha }) => isOld(sha)).length
  let freshness: Freshness = oldCount === 0 ? 'fresh' : oldCount < dated.length ? 'mixed' : 'stale'
  if (!currentSha || dated.length === 0 || (isDirty && freshness !== 'stale')) freshness = 'unverifiable'
  return {
    ...absent,
    present: true,
    freshness,
    producer: textOf(manifest.producer),
    recordedSha:
      records.find(({ disposition }) => disposition === 'counted')?.sha ??
      (shaOf(manifest.source_sha) || (records.find(({ sha }) => sha)?.sha ?? '')),
    failed: counts.fail,
    freshFailed: records.filter(({ disposition, sha }) => disposition === 'fail' && isCurrent(sha)).length,
    records,
    unclear: records
      .filter(({ requirementId, status, sha }) => requirementId && !PLAIN_STATUS.test(status) && !isOld(sha))
      .map(({ id }) => id),
    blockers: records.flatMap(({ id, severity, reason }) => (severity ? [{ id, severity, reason }] : [])),
    capsGate: standing.length > 0,
  }
}

/** The `live_evidence` object of the trace summary. */
export function summariseLive(live: LiveEvidence, requirementsLiveOnly: number) {
  const { fail: _, ...counts } = live.counts
  return {
    present: live.present,
    results_file: live.present ? live.file : '',
    producer: live.producer,
    freshness: live.freshness,
    recorded_source_sha: live.recordedSha,
    current_source_sha: live.currentSha,
    ...counts,
    failed: live.failed,
    fresh_failed: live.freshFailed,
    requirements_live_only: requirementsLiveOnly,
  }
}

function observe(result: unknown, defaultSha: unknown, find: (name: string) => Citable[]): Observation {
  const record = (typeof result === 'object' && result !== null ? result : {}) as Record<string, unknown>
  const id = textOf(record.id)
  const requirementId = textOf(record.requirement_id)
  // Every story has an AC-1, so `4.3-LIVE-001` is no evidence for that of story 4.2.
  const story = /^(\d+[.-]\d+[a-z]?)-LIVE-/i.exec(id)?.[1]
  const found = find(requirementId).filter((one) => !story || !one.story || isSameId(one.story, story))
  return {
    id,
    requirementId,
    criterion: found.length === 1 ? (found[0]?.id ?? null) : null,
    status: textOf(record.status).normalize('NFKC').toLowerCase(),
    title: textOf(record.title) || id,
    evidence: textOf(record.evidence),
    sha: shaOf(record.source_sha ?? defaultSha),
  }
}

const textOf = (value: unknown) => (typeof value === 'string' ? value.trim() : '')

function shaOf(value: unknown): string {
  const sha = textOf(typeof value === 'number' ? String(value) : value).toLowerCase()
  return /^[0-9a-f]{7,64}$/.test(sha) ? sha : ''
}
