import type { Link } from '../../store/link.ts'
import { findEntry, isFileEntry } from '../../store/tree.ts'
import { readTestTranscript } from '../runner-output/read.ts'
import { treeFiles } from '../test-commands/files.ts'
import { isForeignPath } from '../tests/test-paths.ts'
import { type Case, listed } from './case.ts'
import { isApplicationCode } from './check-changes.ts'
import type { Rerun } from './facts.ts'
import { testCommands } from './journal.ts'
import type { Issue, Verification } from './verdict.ts'

export const NOT_RERUN = 'NOT_RERUN'
const SCRIPTS = /(^|\/)(package\.json|Makefile|[^/]+\.sh)$/

/** Reads the stored output of each frozen command. Only a `pass` is proof that tests ran. */
export async function checkRerun(
  { objects, after, journal, request }: Case,
  rerun: Rerun | undefined,
  attempts: Link[],
): Promise<{ issues: Issue[]; verification: Verification[] }> {
  const issues: Issue[] = []
  const verification: Verification[] = []
  const attempt = attempts.at(-1)
  const files = treeFiles(objects, after)
  for (const { command, error } of rerun?.services ?? []) {
    if (error !== null) issues.push({ code: 'SERVICE_FAILED', message: `The service \`${command}\` ${error}.` })
  }
  if (rerun?.isPipelineIntact === false) {
    issues.push({ code: 'PIPELINE_ALTERED', message: `${journal.pipeline} changed while the test commands ran.` })
  }
  // The tests would then have passed on other code, or through other scripts, than the run holds.
  const altered = rerun?.altered.filter(
    (path) => (isApplicationCode(path) && !isForeignPath(path)) || SCRIPTS.test(path),
  )
  if (altered?.length) {
    issues.push({ code: 'PROJECT_ALTERED', message: `${listed(altered)} changed while the test commands ran.` })
  }
  for (const [index, command] of (testCommands(journal) ?? []).entries()) {
    const ending = rerun?.commands[index]
    const names = ['stdout', 'stderr'].map((stream) => `verification-${index + 1}.${stream}.txt`)
    const entries = names.map((name) => attempt && findEntry(objects, attempt, name)).filter(isFileEntry)
    if (ending?.command !== command || entries.length < names.length) {
      issues.push({ code: NOT_RERUN, message: `\`${command}\` was not rerun.` })
      continue
    }
    const { exitCode, error } = ending
    const streams = entries.map(({ link }) => objects.stream(link))
    const report = await readTestTranscript({ command, exitCode, files, streams })
    verification.push({
      command,
      timeoutMs: request.agent.timeoutMs,
      exitCode,
      error,
      runner: report.runners[0] ?? null,
      verdict: report.verdict,
      passedTests: report.passed,
      failedTests: report.failed,
      skippedTests: report.skipped,
      errors: report.cancelled,
      summaryComplete: report.verdict === 'fail' ? report.failed + report.cancelled > 0 : report.verdict !== 'unknown',
      stdout: `attempt-${attempts.length}/${names[0]}`,
      stderr: `attempt-${attempts.length}/${names[1]}`,
    })
    if (report.verdict === 'pass' && error === null) continue
    const where = rerun?.isSandboxed
      ? " It ran in the agent's sandbox, which has a network only with --allow-network."
      : ''
    const message = `\`${command}\` did not show passing tests. ${error ?? report.reason}${where}`
    issues.push({ code: 'TESTS_NOT_PROVEN', message })
  }
  return { issues, verification }
}
