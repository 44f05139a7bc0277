import { shortId } from '../../store/link.ts'
import { openProject, type Project } from '../../store/project.ts'
import { build } from '../../workflows/tavo/build.ts'
import type { Command } from '../command.ts'
import delegate, { printFailure, statusOf } from './delegate.ts'

export default {
  async main(invocation) {
    const { argv, cwd, env, terminal } = invocation
    if (argv.includes('--help')) return delegate.main(invocation)
    let project: Project | undefined
    try {
      project = await openProject({ cwd, env, projectRoot: '.', writes: true })
      const { run, exitCode, signal, interruptedBy, spawnError } = await build(project, {
        args: argv,
        onOutput: (stream, chunk) => terminal.printBytes([chunk], stream),
      })
      if (spawnError) terminal.warn(`tavo: The build could not be run: ${spawnError.message}`)
      terminal.warn(`Recorded as run ${shortId(run.id)}`)
      return statusOf(exitCode, interruptedBy ?? signal)
    } catch (error) {
      return printFailure(invocation, error)
    } finally {
      project?.store.close()
    }
  },
} satisfies Command
