import { availableParallelism } from 'node:os'
import { packageRoot } from '../package-root.ts'
import { type Disk, type FileStat, realDisk } from './disk.ts'
import type { Project } from './project.ts'

export const FIELD_COUNT = 7
const BATCH_ROWS = 256
/** Below this many rows a thread, starting it costs more than it saves. */
const ROWS_PER_THREAD = 12_000
const MAX_THREADS = 4

export function fieldsOf({ size, ino, mtimeMs, ctimeMs, mode, dev, nlink }: FileStat): number[] {
  return [size, ino, mtimeMs, ctimeMs, mode, dev, nlink]
}

export function statAt(fields: Float64Array, row: number): FileStat {
  const at = (field: number) => fields[row * FIELD_COUNT + field] ?? 0
  return { size: at(0), ino: at(1), mtimeMs: at(2), ctimeMs: at(3), mode: at(4), dev: at(5), nlink: at(6) }
}

/** Threads take batches of rows through `cursor`, and mark the unchanged ones in shared memory. */
export interface SweepJob {
  root: string
  /** Joined with NUL, which is much quicker to send to a thread than a list. */
  paths: string
  fields: Float64Array
  cursor: Int32Array
  isUnchanged: Uint8Array
}

/**
 * Marks the rows whose file is as recorded. In a large project other threads help. Nothing waits for them or depends
 * on them: a row that is not marked in time only has its file read again.
 */
export function sweep(project: Project, joinedPaths: string, paths: string[], fields: Float64Array): Uint8Array {
  const { disk } = project.store.host
  const cursor = new Int32Array(new SharedArrayBuffer(4))
  const isUnchanged = new Uint8Array(new SharedArrayBuffer(paths.length))
  const job: SweepJob = { root: project.root, paths: joinedPaths, fields, cursor, isUnchanged }
  const threads = disk === realDisk ? Math.min(availableParallelism(), MAX_THREADS, paths.length / ROWS_PER_THREAD) : 1
  for (let count = 2; count <= threads; count++) {
    const { Worker } = process.getBuiltinModule('node:worker_threads')
    const workerData = { ...job, fields: fields.slice() }
    new Worker(`${packageRoot}dist/stat-sweep.js`, { workerData, execArgv: [] }).on('error', () => {}).unref()
  }
  sweepBatches(disk, job, paths)
  return isUnchanged
}

export function sweepBatches(disk: Disk, { root, fields, cursor, isUnchanged }: SweepJob, paths: string[]): void {
  for (
    let first = Atomics.add(cursor, 0, BATCH_ROWS);
    first < paths.length;
    first = Atomics.add(cursor, 0, BATCH_ROWS)
  ) {
    for (let row = first; row < Math.min(first + BATCH_ROWS, paths.length); row++) {
      const old = statAt(fields, row)
      const now = old.mode === 0 ? undefined : lstatIfPossible(disk, `${root}/${paths[row]}`)
      const hasSameTimes = now?.mtimeMs === old.mtimeMs && now.ctimeMs === old.ctimeMs
      if (hasSameTimes && now.size === old.size && now.ino === old.ino && now.mode === old.mode) isUnchanged[row] = 1
    }
  }
}

/** A path that is no longer part of the project may be unreadable by now. If it still is a part, the freeze reports it. */
function lstatIfPossible(disk: Disk, path: string): FileStat | undefined {
  try {
    return disk.lstat(path)
  } catch {
    return undefined
  }
}
