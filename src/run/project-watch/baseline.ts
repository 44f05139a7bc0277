import type { FileState } from '../../store/file-state.ts'
import type { IgnoreRules } from './ignore-rules.ts'
import type { SeenFiles } from './seen-files.ts'

/** The project as a set-up found it. Paths are project-relative. */
export interface Baseline extends SeenFiles {
  /** What is watched even if it is ignored. */
  declared: string[]
  omit: string[]
  rules: IgnoreRules
  /** The files whose real bytes no tree holds. */
  vaulted: Map<string, FileState>
}

/** Null if no file was there, and undefined if one was and could not be read. */
export function stateBefore({ files, vaulted }: Baseline, path: string): FileState | null | undefined {
  const old = files.get(path)
  if (!old) return null
  return vaulted.get(path) ?? (old.entry.link ? { content: old.entry.link, mode: old.stat.mode } : undefined)
}
