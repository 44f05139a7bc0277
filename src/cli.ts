import type { Command, Invocation } from './commands/command.ts'
import { printError } from './commands/outcome.ts'
import { findCommand } from './commands/table.ts'
import { Terminal } from './commands/terminal.ts'

/** Runs the command line, and sets the exit code. The executables differ only in the words they put first. */
export async function main(argv: string[]): Promise<void> {
  const invocation = { terminal: new Terminal(process), env: process.env, cwd: process.cwd() }
  // Work that stalls until the process has nothing left to wait for must not look like success.
  process.exitCode = 2
  try {
    process.exitCode = await dispatch(argv, invocation)
  } catch (error) {
    process.exitCode = printError(invocation, 'tea', error)
  }
}

async function dispatch(argv: string[], context: Omit<Invocation, 'argv' | 'name'>): Promise<number> {
  const found = findCommand(argv)
  if (!found) return (await import('./commands/help.ts')).runWithoutCommand(argv, context)
  const command: Command = (await found.entry.load()).default
  return command.main({ ...context, name: found.entry.name, argv: found.rest })
}
