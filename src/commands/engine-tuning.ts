// Settings of the process that make large jobs quicker. Only commands may change them: a library shares its process.
import { access } from 'node:fs'
import { availableParallelism } from 'node:os'

const DEFAULT_POOL_THREADS = 4
const FEW_FILES = 100
const MANY_FILES = 5000
/** Frames count towards the heap's limit, so with a small heap Node 20 would mark all of it after every dozen. */
const GROW_FOR_FRAMES = '--heap-growing-percent=300'

/** Node 20 spends up to a third of a large job's processor time optimising functions that are nearly done with. */
export function optimiseLater(): void {
  setFlags('--interrupt-budget=2000000')
}

/**
 * Nearly all that a built-in trace keeps for a moment, it keeps to its end. Node 20 would mark the whole heap again and
 * again to free nothing, and touch 32 MiB of fresh pages for a larger nursery. Peak memory is the same without either.
 */
export function collectLater(): void {
  setFlags('--heap-growing-percent=600 --semi-space-growth-factor=1')
}

/** Follows a freeze. Optimising repays its cost only in a very large one. */
export function tuneForFreeze(fileCount: number): void {
  if (fileCount === FEW_FILES) setFlags('--no-opt')
  if (fileCount === MANY_FILES) setFlags(`--opt ${GROW_FOR_FRAMES}`)
}

/** For a command that reads whole packs. */
export function tuneForFrames(): void {
  fitPoolToCores()
  setFlags(GROW_FOR_FRAMES)
}

/** More compressing threads than cores only take turns, and keep the main thread waiting. Call it before any has started. */
export function fitPoolToCores(): void {
  const { env } = process
  if (env.UV_THREADPOOL_SIZE !== undefined || availableParallelism() >= DEFAULT_POOL_THREADS) return
  env.UV_THREADPOOL_SIZE = String(Math.max(2, availableParallelism()))
  // The pool reads the variable as it takes its first job. No child process should inherit it.
  access('.', () => {})
  delete env.UV_THREADPOOL_SIZE
}

/** Later versions differ in their flags, and were not measured. A small job would not repay loading the module. */
function setFlags(flags: string): void {
  if (process.versions.node.startsWith('20.')) process.getBuiltinModule('node:v8').setFlagsFromString(flags)
}
