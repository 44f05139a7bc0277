import { join, resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { findExecutable } from '../run/agents/environment.ts'
import { sealFailure } from '../run/attempt-files.ts'
import { type OpenRun, withRun } from '../run/lifecycle.ts'
import type { Masker } from '../run/masker.ts'
import { prepareRefreeze } from '../run/project-watch/refreeze.ts'
import { projectMasker } from '../run/secrets.ts'
import { type Supervised, type Supervision, supervise, throwIfInterrupted } from '../run/supervisor.ts'
import { declareOutputs } from '../store/declared-outputs.ts'
import { createFile, readChunks } from '../store/disk-files.ts'
import { type FreezeOptions, freezeProject } from '../store/freeze.ts'
import { type Link, sha256 } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { realPathOfNew, relativeInside, resolveInProject } from '../store/project-paths.ts'
import { Scratch } from '../store/scratch.ts'
import { diffTrees } from '../store/tree-diff.ts'
import { readResults, type TestRunFacts, type TestRunRequest, type TestRunVerdict } from '../verify/junit/recorded.ts'
import type { TestResult } from '../verify/junit/result.ts'
import { evidenceEnvironment } from '../verify/runner-output/environment.ts'
import { quote } from '../verify/test-commands/call.ts'
import { treeFiles } from '../verify/test-commands/files.ts'
import judge from './judges/run.ts'
import { existingReports, looksLikeReport, type ReportPath, withFreshReports } from './test-run-reports.ts'
import { indexTestRun, isRedirection, TEST_RUN_KEY } from './test-run-results.ts'

export interface TestRunOptions extends Pick<Supervision, 'argv' | 'timeoutMs' | 'stdin' | 'onOutput'> {
  /** Where the command runs, inside the project. By default its root. */
  folder?: string | undefined
  /** The JUnit XML files that the command writes, or folders of them, from `folder`. */
  junit?: string[] | undefined
}

export interface TestRun {
  run: Run
  exit: Pick<Supervised, 'exitCode' | 'signal' | 'timedOut'>
  verdict: TestRunVerdict
  results: TestResult[]
}

/** Freezes the project, runs a command in it, and records its output and its test results. */
export async function runTests(project: Project, options: TestRunOptions): Promise<TestRun> {
  const { disk } = project.store.host
  const folder = resolveInProject(project, options.folder ?? '.', 'The folder')
  const cwd = join(project.root, folder)
  const [program = ''] = options.argv
  if (!findExecutable(program, cwd, project.env)) {
    const message = projectMasker(project, { args: options.argv }).text(
      `There is no program ${JSON.stringify(program)} to run.`,
    )
    throw new TeaError('COMMAND_NOT_FOUND', message, {
      hint: /[\s=]/.test(program) ? "For a shell's syntax, write: tea run -- sh -c '…'" : 'Check its name, and PATH.',
      kind: 'environment',
    })
  }
  const junit = [...new Set(options.junit?.map((path) => realPathOfNew(disk, resolve(cwd, path))))].map((absolute) => ({
    absolute,
    shown: relativeInside(project.root, absolute) ?? absolute,
  }))
  const earlier = insideProject(project, existingReports(disk, junit))
  const { remember, again } = prepareRefreeze(project)
  return withRun(
    project,
    async (transaction) => {
      const { tree: input, withheld } = await freezeProject(project, transaction, { ...remember, omit: earlier })
      const masker = projectMasker(project, { withheld, args: options.argv })
      const { argv, timeoutMs = null } = options
      const request: TestRunRequest = masker.json({ argv, folder, junit: junit.map(({ shown }) => shown), timeoutMs })
      return { kind: 'run', key: TEST_RUN_KEY, request, input, masker }
    },
    async (run, { masker }) => {
      try {
        return await record(run, masker, { ...options, folder }, junit, { ...again, omit: earlier })
      } catch (error) {
        if (run.isUnfinished) await sealFailure(run, error, masker).catch(() => {})
        throw error
      }
    },
  )
}

async function record(
  run: OpenRun,
  masker: Masker,
  options: TestRunOptions & { folder: string },
  junit: ReportPath[],
  freezing: FreezeOptions & { omit: string[] },
): Promise<TestRun> {
  const { project, transaction } = run
  const { disk } = project.store.host
  const { argv, folder, timeoutMs, stdin, onOutput } = options
  // Inside a test, this variable would make Node's runner report to a parent that is not listening.
  const { NODE_TEST_CONTEXT: _, ...inherited } = project.env
  const files = treeFiles(transaction.objects, run.start.input)
  // With a report, the output need not be the proof, so the command runs exactly as it was typed.
  const added = junit.length > 0 ? {} : evidenceEnvironment(quote(argv), inherited, { files, folder })
  const { folder: spool } = await run.beginAttempt()
  const { result, reports, problems } = await withFreshReports(run, junit, () =>
    supervise({
      ...{ argv, masker, timeoutMs, stdin, onOutput },
      cwd: join(project.root, folder),
      env: { ...inherited, ...added },
      stdoutFile: `${spool}/stdout.txt`,
      stderrFile: `${spool}/stderr.txt`,
    }),
  )
  throwIfInterrupted(result)
  if (result.spawnError) {
    const message = `The command could not be run: ${result.spawnError.message}`
    throw new TeaError('COMMAND_NOT_STARTED', message, {
      hint: 'Check that it runs in your shell.',
      kind: 'environment',
    })
  }
  for (const [index, { absolute }] of reports.entries()) {
    createFile(disk, `${spool}/junit-${index + 1}.xml`, masker.chunks(readChunks(disk, absolute)))
  }
  const outputs = insideProject(
    project,
    reports.filter(({ absolute }) => looksLikeReport(disk, absolute)),
  )
  const { tree: after, changes } = await changesSince(run, { ...freezing, omit: [...freezing.omit, ...outputs] })
  const { exitCode, signal, timedOut } = result
  const exit = { exitCode, signal, timedOut }
  const facts: TestRunFacts = {
    ...exit,
    rootHash: sha256(project.root.replaceAll('\\', '/')),
    reports: reports.map(({ shown }) => shown),
    problems,
    changes,
  }
  run.addContext('facts.json', formatJson(masker.json(facts)))

  const { ending, verdict } = await run.judge(judge)
  const sealed = await run.seal(ending, (state, recorded) => {
    declareOutputs(project, transaction, state, outputs)
    indexTestRun(transaction, state, [run.start.input, after], recorded)
  })
  return { run: sealed, exit, verdict, results: readResults(project.store.objects, sealed) }
}

/** Only hashes are taken: what a command leaves behind has not been masked, and is not kept. */
async function changesSince(
  run: OpenRun,
  freezing: FreezeOptions,
): Promise<{ tree: Link; changes: TestRunFacts['changes'] }> {
  const scratch = new Scratch(run.transaction.objects)
  const { tree } = await freezeProject(run.project, scratch, freezing)
  const changes = Array.from(diffTrees(scratch.objects, run.start.input, tree), ({ path, before, after }) => ({
    path,
    isNew: before === undefined || isRedirection(path, before),
    hash: after?.link?.hash ?? null,
  }))
  return { tree, changes }
}

function insideProject(project: Project, paths: ReportPath[]): string[] {
  return paths.flatMap(({ absolute }) => relativeInside(project.root, absolute) ?? [])
}
