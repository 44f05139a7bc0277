import { spawn } from 'node:child_process'
import { constants } from 'node:os'
import { findFrameworkCli } from '../../workflows/tavo/framework-cli.ts'
import type { Command, Invocation } from '../command.ts'
import { errorOutcome, printEnvelope, printError } from '../outcome.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Hands a command to the project's own `@tavojs/cli`, with its arguments, the terminal and the exit status. */
export default {
  async main(invocation) {
    const { name, argv, cwd, env } = invocation
    try {
      const { script } = findFrameworkCli(cwd, name)
      const child = spawn(process.execPath, [script, name, ...argv], { cwd, env, stdio: 'inherit' })
      for (const signal of SIGNALS) process.on(signal, () => child.kill(signal))
      return await new Promise((resolve, reject) => {
        child.on('error', reject)
        child.on('exit', (exitCode, signal) => resolve(statusOf(exitCode, signal)))
      })
    } catch (error) {
      return printFailure(invocation, error)
    }
  },
} satisfies Command

/** As a shell reports it. */
export function statusOf(exitCode: number | null, signal: NodeJS.Signals | null): number {
  return signal ? 128 + constants.signals[signal] : (exitCode ?? 1)
}

export function printFailure(invocation: Invocation, error: unknown): number {
  const { argv, terminal, name } = invocation
  if (argv.includes('--json')) printEnvelope(terminal, name, errorOutcome(error), performance.now())
  else printError(invocation, 'tavo', error)
  return 1
}
