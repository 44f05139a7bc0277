import { fork } from 'node:child_process'
import { join } from 'node:path'
import { packageRoot } from '../../package-root.ts'
import type { ConfigReading } from '../../verify/tavo/config.ts'
import type { Place } from './app.ts'

const TIMEOUT_MS = 60_000

export interface Evaluation extends ConfigReading {
  /** What the project's `@tavojs/core` says of its plugins, or why it could not be asked. */
  preflight?: { report: unknown } | { unavailable: string } | undefined
}

/** Runs the config in a process of its own, so that nothing it prints, changes or leaves running reaches this one. */
export function evaluateConfig({ root, env }: Place, checksPlugins: boolean): Promise<Evaluation> {
  const child = fork(join(packageRoot, 'dist', 'tavo-config.js'), checksPlugins ? ['plugins'] : [], {
    cwd: root,
    env,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  })
  return new Promise((resolve, reject) => {
    let evaluation: Evaluation | undefined
    child.on('message', (message: Evaluation) => {
      if (Array.isArray(message?.computed)) evaluation = message
    })
    child.on('error', reject)
    child.on('close', (status, signal) => {
      const ending = child.killed
        ? `was still running after ${TIMEOUT_MS / 1000} s`
        : `ended its process (${signal ?? status})`
      resolve(evaluation ?? { values: {}, computed: [], runsCode: true, problem: { message: `It ${ending}.` } })
    })
  })
}
