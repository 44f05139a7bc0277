import { type Disk, type FileStat, isFolder, realDisk } from './disk.ts'
import type { Project } from './project.ts'
import { startThread, threadCount } from './threads.ts'

export const FIELD_COUNT = 7
const MODE = 4
const BATCH_ROWS = 256
/** Below this many rows a thread, starting it costs more than it saves. */
const ROWS_PER_THREAD = 12_000

export function fieldsOf({ size, ino, mtimeMs, ctimeMs, mode, dev, nlink }: FileStat): number[] {
  return [size, ino, mtimeMs, ctimeMs, mode, dev, nlink]
}

export function statAt(fields: Float64Array, row: number): FileStat {
  const at = (field: number) => fields[row * FIELD_COUNT + field] ?? 0
  return { size: at(0), ino: at(1), mtimeMs: at(2), ctimeMs: at(3), mode: at(MODE), dev: at(5), nlink: at(6) }
}

export const isFolderRow = (fields: Float64Array, row: number) => fields[row * FIELD_COUNT + MODE] === 0

/** Each folder has a row with its path and mode 0, and then one with the name of each of its files. */
export interface Rows {
  /** Joined with NUL, which is much quicker to store and to send to a thread than a list. */
  names: string
  fields: Float64Array
}

/** Threads take batches of rows through `cursor`, and mark the unchanged ones in shared memory. */
export interface SweepJob extends Rows {
  root: string
  cursor: Int32Array
  isUnchanged: Uint8Array
}

/**
 * Begins to mark the files that are as recorded, and the folders that are still folders. In a large project other
 * threads start on it; `sweepBatches` does the rest. Nothing waits for the threads or depends on them: a row that is not
 * marked in time only has its file read again.
 */
export function startSweep(project: Project, { names, fields }: Rows): SweepJob {
  const rowCount = fields.length / FIELD_COUNT
  const cursor = new Int32Array(new SharedArrayBuffer(4))
  const job = {
    root: project.root,
    names,
    fields,
    cursor,
    isUnchanged: new Uint8Array(new SharedArrayBuffer(rowCount)),
  }
  const isReal = project.store.host.disk.lstat === realDisk.lstat
  const threads = isReal ? threadCount(rowCount / ROWS_PER_THREAD) : 1
  for (let count = 2; count <= threads; count++) {
    const workerData = { ...job, fields: fields.slice() }
    startThread('stat-sweep', workerData)
      .on('error', () => {})
      .unref()
  }
  return job
}

export function sweepBatches(disk: Disk, { root, fields, cursor, isUnchanged }: SweepJob, names: string[]): void {
  let folder = ''
  for (let row = 0; row < names.length; ) {
    const first = Atomics.add(cursor, 0, BATCH_ROWS)
    for (; row < Math.min(first + BATCH_ROWS, names.length); row++) {
      if (isFolderRow(fields, row)) {
        folder = names[row] ? `${root}/${names[row]}` : root
        if (row >= first && isFolder(lstatIfPossible(disk, folder))) isUnchanged[row] = 1
      } else if (row >= first) {
        const now = lstatIfPossible(disk, `${folder}/${names[row]}`)
        if (now && isAsRecorded(now, fields, row * FIELD_COUNT)) isUnchanged[row] = 1
      }
    }
  }
}

function isAsRecorded(now: FileStat, fields: Float64Array, at: number): boolean {
  const hasSameTimes = now.mtimeMs === fields[at + 2] && now.ctimeMs === fields[at + 3]
  return hasSameTimes && now.size === fields[at] && now.ino === fields[at + 1] && now.mode === fields[at + MODE]
}

/** A path that is no longer part of the project may be unreadable by now. If it still is a part, the freeze reports it. */
function lstatIfPossible(disk: Disk, path: string): FileStat | undefined {
  try {
    return disk.lstat(path)
  } catch {
    return undefined
  }
}
