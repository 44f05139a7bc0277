import { isKnown, programName } from '../test-commands/call.ts'
import type { Invocation } from '../test-commands/resolve.ts'
import type { RunnerName } from '../test-commands/runners.ts'
import { GO_NEEDS_VERBOSE } from './runners/go.ts'
import { addCounts, type Counts, isFailing, NO_COUNTS, type Tally } from './tally.ts'
import { type Readings, Transcript } from './transcript.ts'

export type TestVerdict = 'pass' | 'fail' | 'empty' | 'skipped-only' | 'unknown'

export interface TestOutput extends Counts {
  /** Only `pass` is proof that tests ran. */
  verdict: TestVerdict
}

export interface TestReport extends TestOutput {
  /** The runners that the command starts or, where it cannot be read, those whose summaries were found. */
  runners: RunnerName[]
  /** Why the verdict is not `pass`, as a sentence. */
  reason: string | null
}

export interface Execution {
  invocations: Invocation[]
  exitCode: number | null
  /** Whether the exit code would have shown a failure of this runner. */
  shows(runner: RunnerName): boolean
}

type RunnerInvocation = Invocation & { kind: 'runner' }

interface RunnerResult extends Counts {
  runner: RunnerName
  fault: string | undefined
  doubt: string | undefined
  foundNone: boolean
}

/** These print a summary for each package, binary, project or module. The others print one for each call. */
const MANY_SUMMARIES: RunnerName[] = ['go', 'cargo', 'dotnet', 'maven-surefire']

/** Weighs what the command starts, what was printed and how it exited. */
export function judgeOutput({ tasks }: Readings, execution: Execution): TestReport {
  const { invocations, exitCode } = execution
  const calls = invocations.filter((each): each is RunnerInvocation => each.kind === 'runner' && !each.selection.idle)
  const opaque = invocations.some(({ kind }) => kind === 'opaque')
  const foreign = invocations.find(({ kind }) => kind === 'other' || kind === 'unread')
  const results: RunnerResult[] = []
  const unproven: RunnerResult[] = []
  for (const runner of tasks[0]?.keys() ?? []) {
    const own = calls.filter((call) => call.runner === runner)
    // Cypress prints Mocha's lines for each spec.
    const heard = tasks.filter((task) => runner !== 'mocha' || own.length > 0 || !task.get('cypress')?.summaries)
    const tallies = heard
      .map((task) => task.get(runner) as Tally)
      .filter(
        (tally, at) =>
          tally.summaries > 0 || (tally.doubt && at > 0) || (own.length > 0 && (tally.doubt || tally.fault)),
      )
    if (tallies.length === 0 && own.every(({ conditional }) => conditional)) continue
    const result = judgeRunner(
      runner,
      tallies,
      own,
      opaque,
      exitCode === 0 && tallies.some(({ summaries }) => summaries > 1) && execution.shows(runner),
    )
    if (own.length > 0 || opaque) results.push(result)
    else if (foreign) unproven.push(result)
  }

  // A program that is no known runner can show a failure, but not a pass.
  const failing = unproven.filter(isFailing)
  const counts = addCounts(...results, ...failing)
  const report = (verdict: TestVerdict, reason: string | null): TestReport => ({
    verdict,
    ...counts,
    runners: results.map(({ runner }) => runner),
    reason,
  })
  const faulty = results.find(({ fault }) => fault)
  if (isFailing(counts)) return report('fail', `${counts.failed} failed and ${counts.cancelled} did not finish.`)
  if (faulty) return report('fail', `${faulty.runner}: ${faulty.fault}.`)
  if (exitCode === null) return report('fail', 'The command was stopped before it ended.')
  // Several runners exit nonzero only to say that they found nothing to run.
  const explained =
    counts.passed === 0 && exitCode < 126 && results.length > 0 && results.every(({ foundNone }) => foundNone)
  if (exitCode !== 0 && !explained) return report('fail', `The command exited with ${exitCode}.`)
  const doubtful = results.find(({ doubt }) => doubt)
  if (doubtful) return report('unknown', `${doubtful.runner}: ${doubtful.doubt}.`)
  if (results.length === 0 && (opaque || foreign || calls.length > 0)) {
    return report(
      'unknown',
      opaque || !foreign ? 'The output holds no summary of a known test runner.' : describeForeign(foreign),
    )
  }
  if (counts.passed === 0)
    return counts.skipped > 0 ? report('skipped-only', 'Every test was skipped.') : report('empty', 'No test ran.')
  const idle = results.find(({ passed }) => passed === 0)
  if (idle) return report('unknown', `${idle.runner} passed no test.`)
  if (replacesEmptyRun(tasks, calls, invocations))
    return report('unknown', 'The runner passed no test, and a later program may have printed the last summary.')
  if (printsSummary(invocations)) return report('unknown', 'The command itself prints what looks like a test summary.')
  return report('pass', null)
}

function describeForeign({ kind, argv: [program = ''] }: Invocation): string {
  if (kind === 'other' && isKnown(program)) return `${programName(program)} is not a known test runner.`
  return "The project's files do not show which test runner this starts; name the runner in the command."
}

/** `vouched`: the exit code proves that this runner reported no failure. */
function judgeRunner(
  runner: RunnerName,
  tallies: Tally[],
  calls: RunnerInvocation[],
  opaque: boolean,
  vouched: boolean,
): RunnerResult {
  const many = MANY_SUMMARIES.includes(runner)
  const single = calls.length === 1 && !opaque
  // One call has one voice. Lines with a prefix are then a test's own logging, unless all of its output has one.
  const heard = single && !many ? tallies.slice(0, 1) : tallies
  const counts = addCounts(...heard.map((tally) => believe(tally, many, single, vouched)))
  const summaries = heard.reduce((sum, tally) => sum + tally.summaries, 0)
  let doubt = heard.find((tally) => tally.doubt)?.doubt
  if (
    doubt === GO_NEEDS_VERBOSE &&
    calls.length > 0 &&
    calls.every(({ args }) => args.some((word) => /^--?(v|json)(=true)?$/.test(word)))
  )
    doubt = undefined
  if (summaries < calls.filter(({ conditional }) => !conditional).length && !mayBeSilent(runner, calls))
    doubt ??= 'the output holds no summary for one of its runs'
  const surplus = !many && !single && heard.find((tally) => tally.summaries > Math.max(1, calls.length))
  if (surplus && counts.passed > 0 && surplus.last?.passed === 0)
    doubt ??= 'a test may have printed one of the summaries'
  return {
    runner,
    ...counts,
    doubt,
    fault: heard.find((tally) => tally.fault)?.fault,
    foundNone: heard.some((tally) => tally.foundNone),
  }
}

/** A failing summary is put down to a test's printing only when the exit code says so, or the real one fails too. */
function believe(tally: Tally, many: boolean, single: boolean, vouched: boolean): Counts {
  const all = addCounts(tally.kept, tally.replaced)
  if (!many && !single) return all
  const real = many ? tally.kept : (tally.last ?? NO_COUNTS)
  return vouched || isFailing(real) || !isFailing(all) ? real : all
}

/** Calls that print nothing when they have no tests. */
function mayBeSilent(runner: RunnerName, calls: RunnerInvocation[]): boolean {
  return calls.length === 1 && (runner === 'dotnet' || calls.every(({ args }) => args.includes('--pass-with-no-tests')))
}

/** As in `node --test; cat old.log`. A runner's own summary is its last, but only while nothing follows the runner. */
function replacesEmptyRun(tasks: Readings['tasks'], calls: RunnerInvocation[], invocations: Invocation[]): boolean {
  const [call] = calls
  if (!call || calls.length > 1 || invocations.at(-1) === call || MANY_SUMMARIES.includes(call.runner)) return false
  const { summaries = 0, kept, replaced, last } = tasks[0]?.get(call.runner) ?? {}
  return summaries > 1 && addCounts(kept, replaced).passed === last?.passed
}

function printsSummary(invocations: Invocation[]): boolean {
  const transcript = new Transcript()
  for (const { argv } of invocations) {
    const at = argv.findIndex((word) => ['echo', 'printf'].includes(programName(word)))
    if (at < 0) continue
    const words = argv.slice(at + 1).filter((word) => !/^-[en]+$/.test(word))
    transcript.write(`${words.join(' ')}\n${words.join('\n')}\n`.replaceAll('\\n', '\n').replaceAll('\\t', '\t'))
  }
  return transcript.end().tasks.some((task) => [...task.values()].some((tally) => tally.kept.passed > 0))
}
