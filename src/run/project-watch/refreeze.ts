import { isAmong, twinsIn } from '../../store/credential-twins.ts'
import type { FileStat } from '../../store/disk.ts'
import type { FreezeOptions } from '../../store/freeze.ts'
import type { Project } from '../../store/project.ts'
import { dropStatCaches } from '../../store/stat-cache-guard.ts'
import type { DirectoryEntry, Entry } from '../../store/tree.ts'
import { findTouched, isSameStat } from './seen-files.ts'

/** How much is read again although it looks untouched. Opening a file counts as `BYTES_PER_FILE`. */
const SPOT_CHECK_BYTES = 8 << 20
const BYTES_PER_FILE = 16 << 10

type Files = Map<string, { entry: Entry; stat: FileStat }>

export interface Refreeze {
  /** Options for the freeze before a command or agent. */
  remember: Required<Pick<FreezeOptions, 'onFile' | 'onFolder'>>
  /** Options for any number of freezes after it, which then read only what may have changed, and no cache. */
  again: Pick<FreezeOptions, 'known' | 'knownFolder' | 'onFile'>
}

/** Call it before the first freeze. */
export function prepareRefreeze(project: Project): Refreeze {
  const startedMs = project.store.host.now().getTime()
  const files: Files = new Map()
  const folders = new Map<string, { entry: DirectoryEntry; entryCount: number }>()
  return {
    remember: {
      onFile: (path, entry, stat) => files.set(path, { entry, stat }),
      onFolder: (path, entry, entryCount) => folders.set(path, { entry, entryCount }),
    },
    again: {
      knownFolder: (path) => folders.get(path),
      known() {
        const doubted = findTouched(project, { startedMs, files })
        for (const path of lastWritten(files)) doubted.add(path)
        const twins = twinsIn(project, '')
        return (path) => {
          const old = files.get(path)
          if (!old || doubted.has(path) || isAmong(twins, old.stat)) return undefined
          // A nested repository moves, and a link from a credential file is removed, with no trace in this file's stat.
          return old.entry.kind === 'repository' || old.entry.kind === 'withheld' ? undefined : old.entry
        }
      },
      onFile(path, { link }, stat) {
        const old = files.get(path)
        const isMisreported = old?.entry.link && old.entry.link.hash !== link?.hash && isSameStat(old.stat, stat)
        if (isMisreported && old.entry.kind !== 'repository') dropStatCaches(project.store)
      },
    },
  }
}

/**
 * The first freeze took the stat cache's word, and a program outside any run may have written that. To pass off an edit
 * as the old bytes it has to make the edit, which puts that file among these. In a small project they are all the files.
 */
function lastWritten(files: Files): string[] {
  const times = new Float64Array(files.size)
  let count = 0
  for (const { stat } of files.values()) times[count++] = stat.ctimeMs
  const oldestMs = times.sort().at(-SPOT_CHECK_BYTES / BYTES_PER_FILE) ?? Number.NEGATIVE_INFINITY
  const newest: { path: string; stat: FileStat }[] = []
  for (const [path, { stat }] of files) if (stat.ctimeMs >= oldestMs) newest.push({ path, stat })
  const paths: string[] = []
  let leftBytes = SPOT_CHECK_BYTES
  for (const { path, stat } of newest.sort((a, b) => b.stat.ctimeMs - a.stat.ctimeMs)) {
    if (stat.size + BYTES_PER_FILE > leftBytes) continue
    leftBytes -= stat.size + BYTES_PER_FILE
    paths.push(path)
  }
  return paths
}
