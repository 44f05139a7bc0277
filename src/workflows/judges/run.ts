import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { type Link, sha256 } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { findEntry, isFileEntry, readTreeFile } from '../../store/tree.ts'
import type { Judge } from '../../verify/judge.ts'
import {
  RESULTS_FILE,
  readTestRunFacts,
  readTestRunRequest,
  type TestRunFacts,
  type TestRunVerdict,
  usableResults,
} from '../../verify/junit/recorded.ts'
import type { TestResult } from '../../verify/junit/result.ts'
import { readTestTranscript } from '../../verify/runner-output/read.ts'
import type { TestReport } from '../../verify/runner-output/verdict.ts'
import { quote } from '../../verify/test-commands/call.ts'
import { treeFiles } from '../../verify/test-commands/files.ts'

const MAX_ROOT_DEPTH = 100
/** A shell exits with more than this when a signal ended its command. */
const MAX_OWN_EXIT_CODE = 128

/** Says from a command's exit, its output and its reports whether tests ran and passed. */
export default {
  rules: 'run/1',
  async judge({ objects, request, input, context, attempts: [attempt = context] }) {
    const { argv, folder, junit } = readTestRunRequest(objects, { request })
    const facts = readTestRunFacts(objects, { context })
    const streams = ['stdout.txt', 'stderr.txt'].map((name) => {
      const entry = findEntry(objects, attempt, name)
      return isFileEntry(entry) ? objects.stream(entry.link) : []
    })
    const { exitCode } = facts
    const files = treeFiles(objects, input)
    const printed = await readTestTranscript({ command: quote(argv), exitCode, files, folder, streams })
    const { results, problems } = await readReports(objects, attempt, facts)
    const changedInputs = facts.changes.filter(({ isNew }) => !isNew).map(({ path }) => path)
    const counts = results.length > 0 ? countResults(results) : printed
    const { passed, failed, skipped, cancelled } = counts
    const findings = { facts, printed, counts, problems, changedInputs, hasReport: junit.length > 0 }
    const [word, reason] = decide(findings)
    const listed = countResults(results).failed
    const unexplained = listed > 0 ? findUnlisted(findings) : word === 'fail' ? reason : problems[0]
    const showsTests = findings.hasReport || exitCode === null || printed.runners.length + failed + cancelled > 0
    const executed = usableResults(results, changedInputs).filter(({ status }) => status !== 'skipped')
    const names = executed.map(({ file, classname, suites, name }) => JSON.stringify([file, classname, suites, name]))
    const testSet = results.length > 0 ? sha256(names.sort().join('\n')) : null
    return {
      status: 'completed',
      outcome: word,
      verdict: {
        verdict: word,
        reason,
        exitCode,
        passed,
        failed,
        skipped,
        cancelled,
        problems,
        changedInputs,
        testSet,
        ...(unexplained && { unexplained: { reason: unexplained, showsTests } }),
      },
      outputs: results.length > 0 ? { [RESULTS_FILE]: formatJson(results) } : ({} as Record<string, string>),
      publishes: [],
    }
  },
} satisfies Judge<TestRunVerdict>

async function readReports(objects: ObjectReader, attempt: Link, facts: TestRunFacts) {
  const problems = [...facts.problems]
  const reports: TestResult[][] = []
  for (const [index, path] of facts.reports.entries()) {
    const { parseJunit } = await import('../../verify/junit/parse.ts')
    const bytes = readTreeFile(objects, attempt, `junit-${index + 1}.xml`) ?? Buffer.alloc(0)
    try {
      reports.push(parseJunit(bytes, path))
    } catch (error) {
      if (!(error instanceof TeaError)) throw error
      problems.push(error.message)
    }
  }
  const results = reports.flat()
  const relative = new Map(
    Array.from(new Set(results.map(({ file }) => file)), (file) => [file, file && withoutRoot(file, facts.rootHash)]),
  )
  return { results: results.map((result) => ({ ...result, file: relative.get(result.file) ?? null })), problems }
}

function withoutRoot(path: string, rootHash: string): string {
  const end = [...path.matchAll(/\//g)]
    .slice(0, MAX_ROOT_DEPTH)
    .find(({ index }) => sha256(path.slice(0, index)) === rootHash)
  return end ? path.slice(end.index + 1) : path
}

function countResults(results: TestResult[]) {
  const count = (wanted: TestResult['status']) => results.filter(({ status }) => status === wanted).length
  return { passed: count('passed'), failed: count('failed'), skipped: count('skipped'), cancelled: 0 }
}

interface Findings extends Pick<TestRunVerdict, 'problems' | 'changedInputs'> {
  facts: TestRunFacts
  printed: TestReport
  counts: ReturnType<typeof countResults>
  hasReport: boolean
}

function decide(findings: Findings): [TestRunVerdict['verdict'], string | null] {
  const { facts, printed, counts, problems, changedInputs, hasReport } = findings
  if (facts.exitCode === null) return ['fail', describeStop(facts)]
  if (counts.failed > 0) return ['fail', `${counts.failed} of its tests failed.`]
  if (printed.verdict === 'fail' || (!hasReport && printed.verdict !== 'pass')) return [printed.verdict, printed.reason]
  if (facts.exitCode !== 0) return ['fail', `It exited with code ${facts.exitCode}.`]
  if (problems[0]) return ['unknown', problems[0]]
  if (changedInputs[0]) {
    const others = changedInputs.length > 1 ? ` and ${changedInputs.length - 1} more` : ''
    return ['unknown', `${changedInputs[0]}${others} changed while it ran, so its passes do not count.`]
  }
  if (counts.passed > 0) return ['pass', null]
  return counts.skipped > 0 ? ['skipped-only', 'Every test was skipped.'] : ['empty', 'Its report lists no tests.']
}

/** What else went wrong in a run whose reports do list failures. */
function findUnlisted({ facts, printed, counts, problems }: Findings): string | undefined {
  if (facts.exitCode === null) return describeStop(facts)
  if (facts.exitCode > MAX_OWN_EXIT_CODE) return `It exited with code ${facts.exitCode}, as after a crash.`
  const shown = printed.failed + printed.cancelled
  return shown > counts.failed ? `Its output shows ${shown} failures, and its reports ${counts.failed}.` : problems[0]
}

function describeStop({ timedOut, signal }: TestRunFacts): string {
  return timedOut ? 'It timed out.' : `It was ended by ${signal}.`
}
