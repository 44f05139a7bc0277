import type { Environment } from '../store/project.ts'
import type { Terminal } from './terminal.ts'

/** What a command is given. */
export interface Invocation {
  /** The command's words, such as `op log`. */
  name: string
  argv: string[]
  cwd: string
  env: Environment
  terminal: Terminal
}

export interface Command {
  /** Resolves to the exit code. */
  main(invocation: Invocation): Promise<number>
}

/** A line of `tea --help`. A command's code is loaded only when it runs. */
export interface CommandEntry {
  name: string
  /** One imperative line. */
  summary: string
  load(): Promise<{ default: Command }>
}
