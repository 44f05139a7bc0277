import type { Run } from '../../store/manifest.ts'
import { compareCriteria, type Row, rowsOf } from '../../verify/trace/compare.ts'
import { THRESHOLDS } from '../../verify/trace/gate.ts'
import { readTraceRequest } from '../../verify/trace/request.ts'
import {
  type Bucket,
  readTraceFailure,
  readTraceVerdict,
  type TestPlace,
  type TraceVerdict,
} from '../../verify/trace/verdict.ts'
import { describeBucket, describeNoGate, placeOf, statusWord, titleOf } from '../../verify/trace/wording.ts'
import { badge, count, facts, notes, section, table } from '../blocks.ts'
import type { Bar, Inline, Section } from '../model.ts'
import type { Reader } from '../reader.ts'
import type { KindView } from './kind.ts'
import { matrixOf } from './trace-matrix.ts'

export const traceView: KindView = {
  title: ({ objects }, run) => titleOf(readTraceRequest(objects, run.request)),

  headline({ objects }, run) {
    const verdict = readTraceVerdict(objects, run)
    if (verdict) {
      const reasons = verdict.gate?.reasons.map(({ message }) => message) ?? [describeNoGate(verdict)]
      return { reasons, bars: barsOf(verdict) }
    }
    const failure = readTraceFailure(objects, run)
    return {
      reasons: failure?.findings?.map(({ message }) => message) ?? [failure?.reason ?? 'Only a prompt was made.'],
    }
  },

  sections(reader, run) {
    const verdict = readTraceVerdict(reader.objects, run)
    if (!verdict) return []
    const { stories, waivers, live, problems, ambiguous } = verdict
    const inTab = (title: string, count: number, sections: Section[]) =>
      sections.map((each) => ({ ...each, tab: { id: title.toLowerCase(), title, count } }))
    return [
      ...section('Criteria', matrixOf(reader, run, verdict)),
      ...methodOf(verdict),
      ...inTab('Stories', stories.length, storiesOf(run, verdict)),
      ...inTab('Waivers', waivers?.entries.length ?? 0, waiversOf(reader, run, verdict)),
      ...inTab('Live', live?.records.length ?? 0, liveOf(reader, run, verdict)),
      ...inTab('Problems', problems.length + ambiguous.length, problemsOf(verdict)),
    ]
  },

  compare({ objects }, before, after) {
    const [from, to] = [before, after].map((run) => readTraceVerdict(objects, run))
    if (!from || !to) return []
    const [old, now] = [rowsOf(from), rowsOf(to)]
    const unlinked = (rows: Row[]) =>
      new Map(rows.flatMap((row) => ('basis' in row && row.basis === 'none' ? [[row.id, statusWord(row)]] : [])))
    const [wasUnlinked, isUnlinked] = [unlinked(old), unlinked(now)]
    const side = (status: string | null, word: string | undefined) =>
      badge((status === 'NONE' && word) || (status ?? 'absent'))
    const tests = (verb: string, places: TestPlace[]) =>
      places.map((test) => ({ quiet: `${verb} “${test.title}” (${placeOf(test)})` }))
    const rows = compareCriteria(old, now).map((change): Inline[] => [
      { code: change.id },
      [
        change.text,
        ...(change.isReworded ? [{ quiet: 'Reworded' }] : []),
        ...(change.priority ? [{ quiet: `${change.priority.before} became ${change.priority.after}` }] : []),
        ...tests('Gained', change.gained),
        ...tests('Lost', change.lost),
      ],
      side(change.before, wasUnlinked.get(change.id)),
      side(change.after, isUnlinked.get(change.id)),
    ])
    return section(
      'Criteria that changed',
      table(['Id', 'Criterion', 'Before', 'After'], rows) || notes('No criterion changed.'),
    )
  },
}

/** The colours are the gate's own findings: a rounded percentage never decides one. */
function barsOf({ coverage: { priorities, overall }, gate }: TraceVerdict): Bar[] {
  const TONES = { MET: 'good', PARTIAL: 'warn', NOT_MET: 'bad' } as const
  const bar = (name: string, bucket: Bucket, thresholds: number[], status?: keyof typeof TONES): Bar => {
    const needs = thresholds.length > 1 ? `${thresholds[1]}% (min. ${thresholds[0]}%)` : `${thresholds[0]}%`
    const finding =
      status && bucket.total > 0 ? { MET: 'Met', PARTIAL: 'Below target', NOT_MET: 'Not met' }[status] : ''
    return {
      name,
      text: describeBucket(bucket, name === 'Overall' ? 'counted' : name),
      pct: bucket.total === 0 ? null : (100 * bucket.covered) / bucket.total,
      thresholds,
      note: thresholds.length === 0 ? 'No threshold' : finding ? `${finding} · needs ${needs}` : `Needs ${needs}`,
      tone: status && finding ? TONES[status] : 'plain',
    }
  }
  return [
    bar('Overall', overall, [THRESHOLDS.overall], gate?.overall),
    bar('P0', priorities.P0, [THRESHOLDS.p0], gate?.p0),
    bar('P1', priorities.P1, [THRESHOLDS.p1Minimum, THRESHOLDS.p1Target], gate?.p1),
    bar('P2', priorities.P2, []),
    bar('P3', priorities.P3, []),
  ]
}

function storiesOf(run: Run, { stories }: TraceVerdict): Section[] {
  const rows = stories.map(({ story, document, notLinked, ...bucket }): Inline[] => [
    story ? { route: `run/${run.id}?${new URLSearchParams({ story })}`, label: story } : '',
    { code: document ?? '' },
    describeBucket(bucket, 'counted'),
    count(notLinked),
  ])
  return section('Stories', rows.length > 1 && table(['Story', 'Document', 'Covered', 'Not linked'], rows))
}

function problemsOf({ problems, ambiguous }: TraceVerdict): Section[] {
  const rows = [
    ...problems.map(({ message, file, line }): Inline[] => [message, { code: file ? placeOf({ file, line }) : '' }]),
    ...ambiguous.map((test): Inline[] => [
      [`${test.label} is not counted: it could belong to ${test.candidates.join(', ')}.`, { quiet: test.title }],
      { code: placeOf(test) },
    ]),
  ]
  return section('Problems', table(['Problem', 'Where'], rows))
}

function waiversOf(reader: Reader, run: Run, { waivers }: TraceVerdict): Section[] {
  if (!waivers) return []
  return section(
    'Waivers',
    notes(
      ['A waiver never changes the gate. These are from', { file: reader.input(run, waivers.file) }],
      waivers.readError,
    ),
    table(
      ['Id', 'Waiver', 'Covers', 'Expires', 'State'],
      waivers.entries.map(({ id, title, covers, expiry, valid, failedChecks }) => [
        { code: id },
        [title, ...failedChecks.map((check) => ({ quiet: `Failed check: ${check}` }))],
        covers.join(', '),
        expiry ?? '',
        badge(valid ? 'valid' : 'invalid'),
      ]),
    ),
  )
}

function liveOf(reader: Reader, run: Run, { live }: TraceVerdict): Section[] {
  if (!live || live.freshness === 'not_present') return []
  return section(
    'Live evidence',
    facts({
      File: { file: reader.input(run, live.file) },
      Freshness: live.freshness,
      Producer: live.producer,
      'Recorded at': live.recordedRevision && { code: live.recordedRevision },
      Problem: live.readError,
    }),
    table(
      ['Id', 'Check', 'Criterion', 'Result'],
      live.records.map(({ id, title, reason, criterion, disposition }) => [
        { code: id },
        [title, { quiet: reason ?? '' }],
        criterion,
        badge(disposition),
      ]),
    ),
  )
}

function methodOf(verdict: TraceVerdict): Section[] {
  const { agent, collection, inventory, judgements, oracle, coverage, commands, criteria } = verdict
  const isAnyUnlinked = criteria.some(({ basis }) => basis === 'none')
  return section(
    'How this was traced',
    facts({
      Agent: agent,
      Criteria: oracle.inferred
        ? 'Proposed by the agent'
        : oracle.documents.length > 5
          ? `From ${count(oracle.documents.length)} documents`
          : oracle.documents.map((code) => ({ code })),
      Tests: [
        `${count(inventory.tests)} found in`,
        ...inventory.roots.map((root) => (root ? { code: root } : 'the whole project')),
      ],
      'Levels counted': collection.levels.join(', '),
      'Labels in tests': verdict.trustDeclared && 'Trusted without a judgement (--trust-declared)',
      Judgements:
        judgements.asked + judgements.carried > 0 &&
        `${count(judgements.asked)} asked for, ${count(judgements.carried)} carried from earlier runs`,
      'Assumed priorities': coverage.assumedPriorities > 0 && count(coverage.assumedPriorities),
      'Have the rest judged': isAnyUnlinked && { code: commands.judge },
      'Or draft a mapping': isAnyUnlinked && { code: commands.draft },
    }),
  )
}
