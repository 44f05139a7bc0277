import { dirname, join } from 'node:path'
import { TeaError } from '../errors.ts'
import { noteLooseEnds, putBack } from '../run/killed-run.ts'
import type { OpenRun } from '../run/lifecycle.ts'
import { type Disk, type FileStat, isFile, isFolder } from '../store/disk.ts'
import { makeFolders, randomName, readAt, STAGED_PREFIX, withFile } from '../store/disk-files.ts'

/** File times come from a coarser clock than this process's, and on some disks are whole seconds. */
const slackMs = (stat: FileStat) => (stat.mtimeMs % 1000 === 0 ? 2000 : 20)

/** A `--junit` path: one report, or a folder of them. */
export interface ReportPath {
  absolute: string
  /** As it is named in records and messages. */
  shown: string
}

/** The reports already there, which are outputs and not inputs. It refuses a file that is something else. */
export function existingReports(disk: Disk, paths: ReportPath[]): ReportPath[] {
  return paths.flatMap((path) => {
    const stat = disk.lstat(path.absolute)
    if (!stat) return []
    if (isFolder(stat)) return reportsIn(disk, path)
    if (isFile(stat) && (stat.size === 0 || looksLikeReport(disk, path.absolute))) return [path]
    throw new TeaError('NOT_A_REPORT', `--junit ${path.shown} already holds something other than a JUnit report.`, {
      hint: 'Name the file that the runner will write, or remove this one.',
    })
  })
}

/**
 * Runs `work`, and finds the reports that it wrote. Earlier ones are out of the way meanwhile, so that merely touching
 * one does not pass it off as new, and are put back unless they were replaced.
 */
export async function withFreshReports<T>(run: OpenRun, paths: ReportPath[], work: () => Promise<T>) {
  const { store } = run.project
  const { disk } = store.host
  const earlier = new Set(existingReports(disk, paths).map(({ absolute }) => absolute))
  const movedAside = Array.from(earlier, (path) => ({ path, aside: join(dirname(path), STAGED_PREFIX + randomName()) }))
  if (earlier.size > 0) noteLooseEnds(store, run.startLink.hash, { movedAside })
  try {
    for (const { path, aside } of movedAside) disk.rename(path, aside)
    // Several runners fail if the folder of their report is missing.
    for (const { absolute } of paths) makeFolders(disk, dirname(absolute))
    const startedMs = Date.now()
    const result = await work()
    const problems: string[] = []
    const reports = paths
      .flatMap((path) => {
        const inside = isFolder(disk.lstat(path.absolute)) ? reportsIn(disk, path) : []
        return inside.length > 0 ? inside : [path]
      })
      .filter(({ absolute, shown }) => {
        const stat = disk.lstat(absolute)
        const isOwn = stat && isFile(stat) && stat.nlink === 1 && stat.mtimeMs >= startedMs - slackMs(stat)
        if (!stat || isFolder(stat)) problems.push(`The command did not write ${shown}.`)
        else if (!isOwn) problems.push(`The command did not write ${shown}: it is a link, or an older file.`)
        return isOwn
      })
    return { result, reports, problems }
  } finally {
    putBack(disk, movedAside)
  }
}

export function looksLikeReport(disk: Disk, path: string): boolean {
  return withFile(disk, path, 'read', (file) => {
    const start = readAt(disk, file, Buffer.alloc(4096), 0).toString()
    return /^\s*(<[?!][^>]*>\s*)*<(\w+:)?testsuites?\b/.test(start)
  })
}

function reportsIn(disk: Disk, folder: ReportPath): ReportPath[] {
  return disk
    .list(folder.absolute)
    .sort()
    .map((name) => ({ absolute: join(folder.absolute, name), shown: join(folder.shown, name) }))
    .filter(
      ({ absolute }) => absolute.endsWith('.xml') && isFile(disk.lstat(absolute)) && looksLikeReport(disk, absolute),
    )
}
