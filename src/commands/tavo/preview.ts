import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isBuildStale } from '../../workflows/tavo/build.ts'
import { findFrameworkCli } from '../../workflows/tavo/framework-cli.ts'
import type { Command } from '../command.ts'
import build from './build.ts'
import delegate, { printFailure } from './delegate.ts'

/** The framework would make a missing or stale build itself, unrecorded, so it is made here first. */
export default {
  async main(invocation) {
    const { name, argv, cwd, env, terminal } = invocation
    try {
      findFrameworkCli(cwd, name)
      if (!argv.includes('--ssr')) {
        if (existsSync(join(cwd, '.tavo/build/client')) && !existsSync(join(cwd, 'dist'))) {
          terminal.warn('tavo: Vite serves dist, and the build is in .tavo/build. `tavo preview --ssr` serves that.')
        }
      } else if (!argv.includes('--help') && isBuildStale({ root: cwd, env })) {
        const status = await build.main({ ...invocation, name: 'build', argv: [] })
        if (status !== 0) return status
      }
    } catch (error) {
      return printFailure(invocation, error)
    }
    return delegate.main(invocation)
  },
} satisfies Command
