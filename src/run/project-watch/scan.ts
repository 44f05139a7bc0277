import { isDeepStrictEqual } from 'node:util'
import { isFolder } from '../../store/disk.ts'
import { bestEffort, readFile } from '../../store/disk-files.ts'
import { alwaysOmitted } from '../../store/freeze.ts'
import { type Listing, listProject } from '../../store/listing.ts'
import { childPath, isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { isOwnName } from '../../store/project-paths.ts'
import type { Baseline } from './baseline.ts'
import { ignoredBy, readIgnoreRules } from './ignore-rules.ts'
import { findTouched, RACY_MS, statIn } from './seen-files.ts'

/** Where a project may differ from its baseline, found without reading a file. */
export interface Scan {
  /** What a freeze would hold now. */
  listing: Listing
  /** Files of the baseline that are gone, or may have been written. */
  touched: Set<string>
  /** Listed files that are new. */
  created: string[]
  /** Files of the baseline that are no longer listed, as when a new ignore rule hides them. */
  hidden: string[]
  /** Files that were there all along, until an ignore rule was dropped. */
  uncovered: string[]
  /** The files that are new by the old ignore rules, whatever the present ones say. */
  createdByOldRules(): string[]
}

export async function scanProject(project: Project, baseline: Baseline): Promise<Scan> {
  const { files, declared, startedMs } = baseline
  const omit = [...alwaysOmitted(project), ...baseline.omit]
  const listed = listProject(project, declared, omit)
  // Git lists on another core meanwhile. Its failure is thrown by the await below.
  listed.catch(() => {})
  const touched = findTouched(project, baseline)
  const listing = await listed
  const paths = new Set(pathsOf(listing))
  const unknown = [...paths].filter((path) => !files.has(path))
  const hidden = [...files.keys()].filter((path) => !paths.has(path) && !isFolder(statIn(project, path)))
  const isRuledAnew = !isDeepStrictEqual(await readIgnoreRules(project, paths), baseline.rules)
  if (!isRuledAnew)
    return { listing, touched, created: unknown, hidden, uncovered: [], createdByOldRules: () => unknown }

  const wasIgnored = ignoredBy(project, baseline.rules)
  const wasOutOfSight = (path: string) =>
    !declared.some((each) => each !== '' && isWithin(path, each)) &&
    ((statIn(project, path)?.ctimeMs ?? Number.POSITIVE_INFINITY) < startedMs - RACY_MS || wasIgnored(path))
  const created = unknown.filter((path) => !wasOutOfSight(path))
  const isNew = (path: string) => !files.has(path) && !paths.has(path) && !wasOutOfSight(path)
  return {
    listing,
    touched,
    created,
    hidden,
    uncovered: unknown.filter(wasOutOfSight),
    createdByOldRules: () => [...created, ...[...walk(project, '', wasIgnored, omit)].filter(isNew)],
  }
}

function pathsOf(listing: Listing, folder = '', paths: string[] = []): string[] {
  for (const [name, below] of listing) {
    if (isOwnName(name)) continue
    if (below) pathsOf(below, childPath(folder, name), paths)
    else paths.push(childPath(folder, name))
  }
  return paths
}

/** The files that the old rules show. A folder that ignores itself stays out of sight whatever is undone. */
function* walk(
  project: Project,
  folder: string,
  wasIgnored: (path: string) => boolean,
  omit: string[],
): Generator<string> {
  const { disk } = project.store.host
  const absolute = `${project.root}/${folder}`
  const entries = disk.listWithKinds(absolute)
  const own = entries.has('.gitignore') ? bestEffort(() => readFile(disk, `${absolute}/.gitignore`)) : undefined
  if (folder !== '' && (entries.has('.git') || /^\*\r?$/m.test(String(own)))) return
  for (const [name, isSubfolder] of entries) {
    const path = childPath(folder, name)
    if (name === '.git' || isOwnName(name) || omit.includes(path) || wasIgnored(isSubfolder ? `${path}/` : path))
      continue
    if (isSubfolder) yield* walk(project, path, wasIgnored, omit)
    else yield path
  }
}
