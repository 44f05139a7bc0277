import { MAX_TIMEOUT_MS } from '../run/agents/options.ts'
import { AgentError } from '../run/attempt-record.ts'
import { shortId } from '../store/link.ts'
import { relativeInside } from '../store/project-paths.ts'
import { runTests, type TestRun } from '../workflows/test-run.ts'
import { exitCodeOfSignal } from './agent-options.ts'
import { parseCount } from './arguments.ts'
import { errorOutcome, type Outcome } from './outcome.ts'
import { storeCommand } from './store-command.ts'
import type { Terminal } from './terminal.ts'
import { describeTests } from './test-run-text.ts'
import { cyan } from './text.ts'

/** As `timeout` exits. */
const TIMED_OUT = 124

export default storeCommand({
  usage: '[--] <command...>',
  about: [
    'It freezes the project, runs the command with its output passed through, and exits as the command did.',
    'With --junit it keeps the result of each test, which a trace of the same files then uses.',
  ],
  options: {
    junit: { value: 'path', repeats: true, help: 'The JUnit XML file that the command writes, or a folder of them' },
    'timeout-ms': { value: 'n', help: 'Stop the command after this long' },
  },
  examples: ['run -- npm test', 'run --junit junit.xml -- pytest --junitxml=junit.xml'],
  async run({ flags, positionals: argv, cwd, openProject, terminal }) {
    const limit = flags['timeout-ms']
    const timeoutMs = limit === undefined ? undefined : parseCount('--timeout-ms', limit, 1, MAX_TIMEOUT_MS)
    const project = await openProject({ writes: true })
    try {
      const recorded = await runTests(project, {
        argv,
        timeoutMs,
        junit: flags.junit,
        folder: relativeInside(project.root, cwd),
        // With a terminal on stdin, some runners would start watching and never end.
        stdin: terminal.stdin.isTTY ? undefined : 0,
        onOutput: (stream, chunk) => terminal.printBytes([chunk], flags.json ? 'stderr' : stream),
      })
      return outcomeOf(recorded, terminal)
    } catch (error) {
      if (!(error instanceof AgentError && error.signal)) throw error
      terminal.warn(`${error.message} ${error.hint}`)
      return { ...errorOutcome(error), exitCode: exitCodeOfSignal(error.signal) }
    }
  },
})

function outcomeOf({ run, exit, verdict, results }: TestRun, terminal: Terminal): Outcome {
  const { exitCode: _, testSet: __, problems, ...tests } = verdict
  const ending = exit.timedOut ? TIMED_OUT : (exit.exitCode ?? exitCodeOfSignal(exit.signal ?? 'SIGKILL'))
  return {
    data: { run: run.id, exitCode: exit.exitCode, tests: { ...tests, results } },
    diagnostics: problems.map((message) => ({ code: 'JUNIT_REJECTED', level: 'error', message })),
    exitCode: ending || (problems.length > 0 ? 1 : 0),
    // Stdout is the command's alone, so that it can be piped as before.
    text() {
      terminal.warn(`${describeTests(verdict, results)}\nRecorded as run ${cyan(shortId(run.id))}`)
      return ''
    },
  }
}
