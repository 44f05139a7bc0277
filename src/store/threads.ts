import { availableParallelism } from 'node:os'
import type { Worker } from 'node:worker_threads'
import { packageRoot } from '../package-root.ts'

export const MAX_THREADS = 4

/** How many threads, this one included, should share a job that is `shares` times what repays starting one. */
export function threadCount(shares: number): number {
  return Math.max(1, Math.min(availableParallelism(), MAX_THREADS, Math.floor(shares)))
}

/** Runs `NAME.entry.ts`. Node's module is loaded only now, since most commands start no thread. */
export function startThread(name: string, workerData: unknown): Worker {
  const { Worker } = process.getBuiltinModule('node:worker_threads')
  return new Worker(`${packageRoot}dist/${name}.js`, { workerData, execArgv: [] })
}
