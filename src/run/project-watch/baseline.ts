import type { FileStat } from '../../store/disk.ts'
import type { FileState } from '../../store/file-state.ts'
import type { Entry } from '../../store/tree.ts'
import type { IgnoreRules } from './ignore-rules.ts'

/** The project as a set-up found it. Paths are project-relative. */
export interface Baseline {
  startedMs: number
  /** What is watched even if it is ignored. */
  declared: string[]
  omit: string[]
  rules: IgnoreRules
  /** A baseline that was read back after a kill knows only the mode of each file. */
  files: Map<string, { entry: Entry; stat: Partial<FileStat> & Pick<FileStat, 'mode'> }>
  /** The files whose real bytes no tree holds. */
  vaulted: Map<string, FileState>
}

/** Null if no file was there, and undefined if one was and could not be read. */
export function stateBefore({ files, vaulted }: Baseline, path: string): FileState | null | undefined {
  const old = files.get(path)
  if (!old) return null
  return vaulted.get(path) ?? (old.entry.link ? { content: old.entry.link, mode: old.stat.mode } : undefined)
}
