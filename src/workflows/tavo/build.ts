import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { writeAttemptFile } from '../../run/attempt-files.ts'
import { withRun } from '../../run/lifecycle.ts'
import { projectMasker } from '../../run/secrets.ts'
import { type Supervised, type Supervision, supervise } from '../../run/supervisor.ts'
import { freezeProject } from '../../store/freeze.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { foldersAbove } from '../../verify/change/paths.ts'
import { BUILD_REPORT_FILE, type BuildEnding, unreadableBudget } from '../../verify/tavo/build-record.ts'
import { CONFIG_FILE, VITE_CONFIG_FILES } from '../../verify/tavo/config.ts'
import judge from '../judges/build.ts'
import { type App, openApp, type Place } from './app.ts'
import { findFrameworkCli } from './framework-cli.ts'

export interface BuildOptions {
  /** Passed to `tavo build` as they are. */
  args?: string[] | undefined
  onOutput?: Supervision['onOutput']
}

/** Has the project's own `@tavojs/cli` build the app, and records its inputs, output and report as a run. */
export async function build(project: Project, options: BuildOptions = {}): Promise<Supervised & { run: Run }> {
  const { args = [], onOutput } = options
  const { root, env } = project
  const cli = findFrameworkCli(root, 'build')
  await refuseUnreadableBudgets(openApp(project, 'never'), args)
  return withRun(
    project,
    async (transaction) => {
      const { tree, withheld } = await freezeProject(project, transaction, { omit: ['.tavo/build', '.tavo/cache'] })
      const masker = projectMasker(project, { withheld, args })
      const request = masker.json({ args, cliVersion: cli.version })
      return { kind: 'build' as const, key: 'app', request, input: tree, masker }
    },
    async (run, { masker }) => {
      const reportStamp = (app: App) => app.isFile(BUILD_REPORT_FILE) && app.stat(BUILD_REPORT_FILE)?.ctimeMs
      const earlier = reportStamp(openApp(project))
      const { folder } = await run.beginAttempt()
      const argv = [process.execPath, cli.script, 'build', ...args]
      const files = { stdoutFile: `${folder}/stdout.txt`, stderrFile: `${folder}/stderr.txt` }
      const result = await supervise({ argv, cwd: root, env, masker, ...files, onOutput })
      const ending: BuildEnding = { exitCode: result.exitCode, signal: result.signal }
      writeAttemptFile(run, folder, 'exit.json', formatJson(ending))

      // A report that an earlier build left behind says nothing about this one.
      const app = openApp(project)
      if (reportStamp(app) && reportStamp(app) !== earlier) {
        writeAttemptFile(run, folder, 'build-report.json', masker.text(app.read(BUILD_REPORT_FILE).toString()))
      }
      if (result.interruptedBy) {
        const message = `The build was stopped by ${result.interruptedBy}.`
        const stopped = new TeaError('INTERRUPTED', message, { hint: 'Build again.' })
        return { ...result, run: await run.fail(stopped, 'interrupted') }
      }
      return { ...result, run: await run.seal((await run.judge(judge)).ending) }
    },
  )
}

/** Whether `preview --ssr` would build first, by the framework's own rule. */
export function isBuildStale(place: Place): boolean {
  const app = openApp(place, 'never')
  const builtMs = app.stat('.tavo/build/server/start.mjs')?.mtimeMs
  const settings = ['index.html', 'package.json', 'server.mjs', CONFIG_FILE, ...VITE_CONFIG_FILES]
  const files = [...app.filesIn('src'), ...app.filesIn('public')]
  // A file that is deleted or renamed shows only in the time of its folder.
  const folders = files.flatMap(foldersAbove)
  return (
    builtMs === undefined ||
    [...settings, ...files, ...folders].some((path) => (app.stat(path)?.mtimeMs ?? 0) > builtMs)
  )
}

/** The framework takes a size that it cannot read as no budget at all, and passes a build that is over it. */
async function refuseUnreadableBudgets(app: App, args: string[]): Promise<void> {
  const config = await app.config().catch(() => undefined)
  const budget = unreadableBudget(args, config?.values ?? {})
  if (!budget) return
  throw new TeaError('INVALID_BUDGET', `${budget.name} cannot be ${JSON.stringify(budget.value)}.`, {
    hint: 'Give a size such as 150kb. The units are b, kb, kib, mb and mib.',
  })
}
