import type { ProjectFiles } from '../test-commands/files.ts'
import { type Invocation, resolveCommand } from '../test-commands/resolve.ts'
import type { RunnerName } from '../test-commands/runners.ts'
import { type Readings, Transcript } from './transcript.ts'
import { judgeOutput, type TestOutput, type TestReport } from './verdict.ts'

export interface CommandRun {
  /** Shell text. */
  command: string
  /** Null after a signal or a timeout. */
  exitCode: number | null
  /** The project as the command found it. With it, scripts are read rather than taken on trust. */
  files?: ProjectFiles | undefined
  /** Where the command ran, from the project root. */
  folder?: string
}

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>

/** Says whether a command's output proves that tests ran and passed. */
export function readTestOutput(run: CommandRun & { output: string }): TestOutput {
  const transcript = new Transcript()
  transcript.write(run.output)
  const { verdict, passed, failed, skipped, cancelled } = judgeRun(run, transcript.end())
  return { verdict, passed, failed, skipped, cancelled }
}

/** The same for stored streams of any size, such as stdout and then stderr, with the runners and the reason. */
export async function readTestTranscript(run: CommandRun & { streams: Chunks[] }): Promise<TestReport> {
  const transcript = new Transcript()
  for (const stream of run.streams) {
    const decoder = new TextDecoder()
    for await (const chunk of stream) transcript.write(decoder.decode(chunk, { stream: true }))
    transcript.write('\n')
  }
  return judgeRun(run, transcript.end())
}

function judgeRun({ command, exitCode, files, folder }: CommandRun, readings: Readings): TestReport {
  const resolved = resolveCommand(command, { files, folder })
  const isOpaque = ({ kind }: Invocation) => kind === 'opaque'
  const isManager = (each: Invocation) => isOpaque(each) && /^(npm|pnpm|yarn)$/.test(each.argv[0] ?? '')
  // Without the project, what a package script runs is known only from the package manager's announcement of it.
  const announced = resolved.invocations.some(isManager) ? readings.scripts.map((script) => resolveCommand(script)) : []
  const all = [resolved, ...announced]
  const callers = all.flatMap(({ invocations }) => invocations.filter(isManager))
  const isComplete = announced.length >= callers.length
  const invocations = all.flatMap((each) => each.invocations).filter((each) => !isComplete || !isManager(each))
  const shows = (runner: RunnerName) =>
    all.every((each) => {
      const matters = (call: Invocation) => isOpaque(call) || (call.kind === 'runner' && call.runner === runner)
      return !each.invocations.some(matters) || each.failsWith(matters)
    })
  const report = judgeOutput(readings, { invocations, exitCode, shows })
  const [problem] = resolved.problems
  return problem && report.verdict !== 'fail' ? { ...report, verdict: 'unknown', reason: problem } : report
}
