import type { Criterion } from '../criteria/model.ts'
import type { TestIdentity } from '../junit/names.ts'
import { coverageOf, type Test } from '../tests/model.ts'
import { type CitedTest, describeState } from './citations.ts'
import type { Claim } from './claims.ts'
import { levelsOf } from './request.ts'
import type { Survey } from './survey.ts'
import type { TracedCriterion, TracedTest } from './verdict.ts'
import { type Coverage, isLevelCounted } from './vocabulary.ts'

const MAX_SUGGESTIONS = 5

export interface Assessing {
  survey: Survey
  resultOf(test: TestIdentity): TracedTest['result']
  /** The ids of the live records that count, by criterion. */
  live: Map<string, string[]>
}

/** Settles one criterion: a checked claim wins over labels, and both are held to test states, levels and results. */
export function assessCriterion(setting: Assessing, criterion: Criterion, claim: Claim | undefined): TracedCriterion {
  const { survey } = setting
  const found = survey.links.get(criterion)
  const links = claim ? [] : (found?.links ?? [])
  const tests =
    claim?.tests.map((cited) => traceTest(setting, cited, cited.test, claim.coverage === 'NONE')) ??
    links.map(({ test }) => traceTest(setting, test, test, false))
  const counted = tests.filter(({ counts }) => counts)
  const hasFailure = tests.some(({ result }) => result?.status === 'failed')

  let basis: TracedCriterion['basis'] = claim
    ? claim.judgedBy
      ? 'judged'
      : 'mapped'
    : tests.length > 0
      ? 'declared'
      : 'none'
  let coverage: Coverage = 'NONE'
  if (counted.length > 0 && claim) {
    coverage = claim.coverage === 'FULL' && counted.length < tests.length ? 'PARTIAL' : claim.coverage
  } else if (counted.length > 0) {
    const isWhole = links.some(({ partial }, index) => !partial && tests[index]?.counts) && !found?.missingTests.length
    coverage = isWhole && !hasFailure ? 'FULL' : 'PARTIAL'
  }
  const live = setting.live.get(criterion.id) ?? []
  const isWeighed = claim && claim.coverage !== 'FULL' && live.every((id) => claim.weighedLive.includes(id))
  if (coverage !== 'FULL' && live.length > 0 && !hasFailure && !isWeighed) [coverage, basis] = ['FULL', 'live']

  const passed = counted.filter(({ result }) => result?.status === 'passed').length
  const { id, text, hash, story, source, priority, prioritySource } = describeCriterion(survey, criterion)
  const row: TracedCriterion = {
    id,
    text,
    hash,
    story,
    source,
    priority: claim?.priority ?? priority,
    prioritySource: claim?.priority ? 'raised' : prioritySource,
    coverage,
    basis,
    judgedBy: claim?.judgedBy ?? null,
    rationale: claim?.rationale ?? null,
    execution: hasFailure ? 'failed' : passed === 0 ? 'not-executed' : passed === counted.length ? 'passed' : 'partly',
    tests,
    live,
    suggestions:
      coverage === 'FULL'
        ? []
        : [
            ...(found?.ambiguous ?? []).map(({ test: { file, line, title }, label }) => ({
              file,
              line,
              title,
              reason: `it is labelled ${label}, but not with its story`,
            })),
            ...(found?.likely ?? []).map(({ file, test, why }) => ({
              file,
              line: test?.line ?? null,
              title: test?.title ?? null,
              reason: why,
            })),
          ].slice(0, MAX_SUGGESTIONS),
    nextStep: null,
  }
  if (coverage !== 'FULL') row.nextStep = nextStepOf(survey, criterion, row, claim)
  return row
}

export function describeCriterion(survey: Survey, criterion: Criterion) {
  const { id, text, hash, story, path, line } = criterion
  return { id, text, hash, story, source: path ? { file: path, line } : null, ...survey.rankOf(criterion) }
}

/** `test` is null where its language has no parser here. */
function traceTest(
  { survey, resultOf }: Assessing,
  cited: Omit<CitedTest, 'test'>,
  test: Test | null,
  isRefused: boolean,
): TracedTest {
  const { file, line, title, level, state } = cited
  const result = resultOf(test ?? { file, title, suites: [] })
  let note: string | null = null
  if (coverageOf(state) === 'never') note = `It ${describeState({ state, test })}.`
  else if (isRefused) note = 'It does not prove the criterion.'
  else if (result?.status === 'failed') note = 'It failed.'
  else if (result?.status === 'skipped') note = 'It was skipped when the tests ran.'
  else if (!isLevelCounted(level, levelsOf(survey.request))) {
    note = `Its level (${level === 'other' ? 'unknown' : level}) is not among the coverage levels.`
  } else if (coverageOf(state) === 'needs-result' && !result) {
    note = `It ${describeState({ state, test })}, so it counts only with a recorded pass.`
  }
  return {
    file,
    line,
    title,
    level,
    state,
    checked: test ? 'parsed' : 'text',
    result,
    counts: note === null,
    note,
  }
}

function nextStepOf(survey: Survey, criterion: Criterion, row: TracedCriterion, claim: Claim | undefined): string {
  const { story, localId } = criterion
  const label = story && criterion.kind === 'acceptance' ? `Story ${story} ${localId}` : localId
  const lost = row.tests.filter(({ counts }) => !counts)
  const isClaimedGap = claim && claim.coverage !== 'FULL'
  if (survey.request.collectionMode === 'runtime_manifest') {
    return `Record a passing result for ${row.id} at the current revision in ${survey.request.liveResults}.`
  }
  if (row.execution === 'failed')
    return 'Make the failing test pass, and record the new result with tea run or --junit.'
  if (isClaimedGap) {
    const what = claim.coverage === 'NONE' ? 'a test that proves it' : 'a test for the part that is not proved'
    return `Add ${what}, then ${claim.judgedBy ? 'trace again with an agent' : 'cite it in the mapping file'}.`
  }
  if (lost.some(({ state, result }) => coverageOf(state as CitedTest['state']) === 'needs-result' && !result)) {
    return 'Record a passing result for its test, with tea run or --junit.'
  }
  if (lost.some(({ level }) => !isLevelCounted(level, levelsOf(survey.request)))) {
    return `Add a test at one of the levels ${levelsOf(survey.request).join(', ')}, or widen --coverage-levels.`
  }
  if (lost.some(({ state }) => state === 'skipped' || state === 'active')) return 'Stop skipping its test.'
  if (lost.length > 0) return 'Have its test assert what the criterion says.'
  const missing = survey.links.get(criterion)?.missingTests ?? []
  if (missing.length > 0) return `Add the tests that it names, or correct their names: ${missing.join(', ')}.`
  if (row.tests.length > 0)
    return `Its tests are labelled with parts of it. If they prove all of it, label one "${label}".`
  if (survey.links.get(criterion)?.ambiguous.length) {
    return `A test is labelled ${localId} but names no story. If it is this one's, label it "${label}".`
  }
  return `No test is linked, though one may exist. Label it "${label}", cite it in a mapping file, or have an agent judge it.`
}
