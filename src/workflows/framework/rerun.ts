import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Masker } from '../../run/masker.ts'
import { shellArgv, supervise, throwIfInterrupted } from '../../run/supervisor.ts'
import { bestEffort } from '../../store/disk-files.ts'
import type { Environment } from '../../store/project.ts'
import type { Rerun } from '../../verify/framework/facts.ts'
import { contractList, type Journal, testCommands } from '../../verify/framework/journal.ts'
import { evidenceEnvironment } from '../../verify/runner-output/environment.ts'
import type { ProjectFiles } from '../../verify/test-commands/files.ts'
import { awaitAddress, type Launch, type Service, startService } from './services.ts'

export interface RerunPlan {
  root: string
  env: Environment
  files: ProjectFiles
  masker: Masker
  timeoutMs: number
  /** Gets the masked output of each command. */
  folder: string
  /** What goes before each command, to hold it to the sandbox that the agent had. */
  sandbox?: string[] | undefined
  /** Sends Cargo's output to a scratch folder, because in the project it would count as the set-up's own. */
  buildsAside?: boolean
  onProgress?: ((text: string) => void) | undefined
}

/** Starts the contract's services, runs every frozen test command, and stops the services again. */
export async function rerunTests(journal: Journal, plan: RerunPlan): Promise<Rerun> {
  const { root: cwd, masker, timeoutMs, folder, sandbox = [], files, onProgress } = plan
  // With this variable, a `node --test` would report to a parent runner that is not there.
  const { NODE_TEST_CONTEXT: _, ...inherited } = plan.env
  // Build products change with every test run, and `undo` refuses to remove a file that has changed.
  const aside = plan.buildsAside ? mkdtempSync(join(tmpdir(), 'tea-build-')) : undefined
  const env = { PYTHONDONTWRITEBYTECODE: '1', ...(aside && { CARGO_TARGET_DIR: aside }), ...inherited }
  const launcher =
    (name: string): Launch =>
    (script, job) =>
      supervise({
        ...job,
        argv: [...sandbox, ...shellArgv(script, env)],
        cwd,
        env: { ...env, ...job.env },
        masker,
        stdoutFile: `${folder}/${name}.stdout.txt`,
        stderrFile: `${folder}/${name}.stderr.txt`,
      })
  const rerun: Rerun = {
    commands: [],
    services: [],
    isSandboxed: sandbox.length > 0,
    isPipelineIntact: true,
    altered: [],
  }
  const started: { command: string; service: Service }[] = []
  try {
    for (const command of contractList(journal, 'service_commands').filter((each) => each.trim() !== '')) {
      onProgress?.(`Starting ${masker.text(command)}`)
      const service = startService(command, launcher(`service-${started.length + 1}`), timeoutMs)
      started.push({ command, service })
      await service.ready
    }
    for (const address of contractList(journal, 'service_urls')) {
      rerun.services.push({ command: address, error: await awaitAddress(address, timeoutMs) })
    }
    for (const [index, command] of (testCommands(journal) ?? []).entries()) {
      onProgress?.(`Running ${masker.text(command)}`)
      const added = evidenceEnvironment(command, env, { files })
      const result = await launcher(`verification-${index + 1}`)(command, { env: added, timeoutMs })
      throwIfInterrupted(result)
      const killed = result.signal && `It was killed by ${result.signal}.`
      const error = result.timedOut
        ? `It timed out after ${timeoutMs} ms.`
        : (result.spawnError?.message ?? killed ?? null)
      rerun.commands.push({ command, exitCode: error === null ? result.exitCode : null, error })
    }
  } finally {
    for (const { command, service } of started.toReversed())
      rerun.services.push({ command, error: await service.stop() })
    for (const [index, command] of contractList(journal, 'service_stop_commands').entries()) {
      const { exitCode } = await launcher(`service-stop-${index + 1}`)(command, { timeoutMs })
      rerun.services.push({ command, error: exitCode === 0 ? null : 'failed' })
    }
    if (aside) rmSync(aside, { recursive: true, force: true })
  }
  const checked = journal.pipeline === null ? undefined : files.read(journal.pipeline)
  if (checked)
    rerun.isPipelineIntact = bestEffort(() => readFileSync(join(cwd, journal.pipeline ?? '')).equals(checked)) ?? false
  return masker.json(rerun)
}
