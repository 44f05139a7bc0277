import type { FileStat } from '../../store/disk.ts'
import type { Project } from '../../store/project.ts'
import type { Entry } from '../../store/tree.ts'

/** A file written this recently could be written again without its times changing. */
export const RACY_MS = 2000

/** What a freeze saw, held in memory, where no command or agent can reach it. Paths are project-relative. */
export interface SeenFiles {
  /** Taken before the freeze. */
  startedMs: number
  /** What was read back after a kill knows only the mode of each file. */
  files: Map<string, { entry: Entry; stat: Partial<FileStat> & Pick<FileStat, 'mode'> }>
}

/** The files that are gone, or may have been written. A program can put back an mtime, and cannot put back a ctime. */
export function findTouched(project: Project, { files, startedMs }: SeenFiles): Set<string> {
  const touched = new Set<string>()
  for (const [path, { stat }] of files) {
    const now = statIn(project, path)
    if (!(now && now.ctimeMs < startedMs - RACY_MS && isSameStat(stat, now))) touched.add(path)
  }
  return touched
}

export function isSameStat(old: Partial<FileStat>, now: FileStat): boolean {
  const hasSameTimes = old.mtimeMs === now.mtimeMs && old.ctimeMs === now.ctimeMs
  return hasSameTimes && old.ino === now.ino && old.size === now.size && old.mode === now.mode
}

export function statIn({ root, store }: Project, path: string): FileStat | undefined {
  return store.host.disk.lstat(`${root}/${path}`)
}
