import { nameOf } from '../verify/junit/changes.ts'
import type { TestRunVerdict } from '../verify/junit/recorded.ts'
import type { TestResult } from '../verify/junit/result.ts'
import { indent, oneLine, red, verdictWord } from './text.ts'

const MAX_LISTED = 20

/** A test run's verdict and counts, why it is no pass, and the tests that failed. */
export function describeTests(verdict: TestRunVerdict, results: TestResult[]): string {
  const counts = (['passed', 'failed', 'skipped', 'cancelled'] as const)
    .filter((name) => verdict[name] > 0)
    .map((name) => `${verdict[name]} ${name}`)
  const failures = results.filter(({ status }) => status === 'failed')
  const reasons = new Set([
    (failures.length > 0 ? verdict.unexplained?.reason : verdict.reason) ?? '',
    ...verdict.problems,
  ])
  const details = [
    ...[...reasons].filter(Boolean),
    ...failures.slice(0, MAX_LISTED).map((result) => `${red('failed')} ${nameOf(result)}`),
    ...(failures.length > MAX_LISTED ? [`and ${failures.length - MAX_LISTED} more`] : []),
  ]
  const heading = `Tests: ${verdictWord(verdict.verdict)}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`
  return [heading, ...details.map((line) => indent(oneLine(line)))].join('\n')
}
