/** The signals that end a run, and are passed on to what it started. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const

/** To the guard. It comes over a channel, so that the command and its environment are in no process listing. */
export type Order =
  | {
      type: 'start'
      argv: string[]
      cwd: string
      env: Record<string, string | undefined>
      mark: string
      timeoutMs: number | undefined
      /** Removed if the CLI dies, because what is in it has not been masked. */
      scratch: string | undefined
    }
  | { type: 'stop'; signal: NodeJS.Signals }

export interface Exit {
  /** Null after a signal, a timeout or a failure to start. */
  exitCode: number | null
  signal: NodeJS.Signals | null
  timedOut: boolean
  spawnError: { code: string; message: string } | null
}

/** From the guard. It reports the exit only when no descendant is left. */
export type Report = { type: 'started'; pid: number } | { type: 'exited'; exit: Exit }
