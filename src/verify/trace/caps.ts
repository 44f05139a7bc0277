import type { LiveEvidence } from '../live/live-results.ts'
import { listSome } from './findings.ts'
import { countBuckets, decideGate } from './gate.ts'
import type { Survey } from './survey.ts'
import type { Gate, TracedCriterion } from './verdict.ts'

/** What keeps a gate that meets its thresholds at CONCERNS. */
export function findCaps(survey: Survey, criteria: TracedCriterion[], live: LiveEvidence): Gate['reasons'] {
  const { trustDeclared } = survey.request
  const isInferred = survey.noCriteria !== null
  const unreadable = survey.unreadable.map(({ path }) => path)
  const empty = survey.emptyStories.map(({ id, path }) => `story ${id} in ${path}`)
  const idsOf = (basis: TracedCriterion['basis']) =>
    criteria.filter((row) => row.basis === basis && row.coverage === 'FULL').map(({ id }) => id)
  const [declared, liveOnly] = [idsOf('declared'), idsOf('live')]
  const withoutLabels = countBuckets(criteria, (row) => row.coverage === 'FULL' && row.basis !== 'declared')
  const restsOnLabels = declared.length > 0 && decideGate(withoutLabels).status !== 'PASS'
  const caps: [boolean, string, string][] = [
    [
      restsOnLabels && !trustDeclared,
      'declared-links',
      `The gate rests on labels in tests, which nobody has checked (${listSome(declared)}). Have an agent judge them, confirm them in a mapping file, or pass --trust-declared.`,
    ],
    [isInferred, 'inferred-criteria', 'An agent inferred the criteria. Write them into a requirements document.'],
    [
      liveOnly.length > 0,
      'live-only',
      `Only a live record covers ${listSome(liveOnly)}. Add a test that can be run again.`,
    ],
    [live.freshFailed > 0, 'live-failure', `${live.file} records a failure at the current revision.`],
    [
      live.capsGate && live.freshFailed === 0 && live.freshness !== 'unreadable',
      'live-failure',
      `${live.file} records a failure that is not known to be of another revision.`,
    ],
    [live.freshness === 'unreadable', 'live-unreadable', `The live results may hide a failure. ${live.readError}`],
    [
      live.unclear.length > 0,
      'live-unreadable',
      `${live.file} may hide a failure: the status of ${listSome(live.unclear)} is not pass, fail, blocked or skipped.`,
    ],
    [criteria.length === 0, 'nothing-counted', 'The mapping file sets every criterion apart, so nothing was counted.'],
    [unreadable.length > 0, 'unread-requirements', `${listSome(unreadable)} could not be read, and may hold criteria.`],
    [empty.length > 0, 'empty-stories', `Nothing was traced for ${listSome(empty)}: no criteria are written there.`],
  ]
  return caps.filter(([applies]) => applies).map(([, code, message]) => ({ code, message }))
}
