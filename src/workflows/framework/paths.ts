import { isAbsolute, join, relative } from 'node:path'
import { TeaError } from '../../errors.ts'
import { isFile } from '../../store/disk.ts'
import { bestEffort, readFile } from '../../store/disk-files.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { relativeInside, resolveInProject } from '../../store/project-paths.ts'
import { ancestors } from '../../store/repository.ts'
import type { Journal } from '../../verify/framework/journal.ts'
import { parseJournal } from '../../verify/framework/parse-journal.ts'

const MAX_RECORD_BYTES = 8 << 20

/** Where a project keeps the records of its set-ups. */
export interface Place {
  project: Project
  testArtifacts: string
  /** Project-relative, like `journal`. */
  folder: string
  journal: string
  /** Tells the root of the checkout in which a resumed set-up began, so that its absolute paths can be read here. */
  isFormerRoot?: ((folder: string) => boolean) | undefined
}

export function placeOf(project: Project, testArtifacts: string): Place {
  const folder = resolveInProject(project, childPath(testArtifacts, 'framework'), 'The folder')
  const journal = resolveInProject(project, childPath(folder, 'setup-run-progress.md'), 'The journal')
  return { project, testArtifacts, folder, journal }
}

/** A path as a user or a journal gives it, made real and project-relative. */
export function locate(
  place: Pick<Place, 'project' | 'testArtifacts' | 'isFormerRoot'>,
  path: string,
  what = 'The path',
) {
  const { project, testArtifacts, isFormerRoot } = place
  if (path.trim() === '' || /[\r\n\0]/.test(path)) {
    throw new TeaError('BAD_PATH', `${what} ${JSON.stringify(path)} is blank or has a line break in it.`, {
      hint: 'Name a path inside the project.',
    })
  }
  const expanded = path
    .replace(/^\{test_artifacts\}/, () => join(project.root, testArtifacts))
    .replace(/^\{project-root\}/, () => project.root)
  const isElsewhere = isFormerRoot && isAbsolute(expanded) && relativeInside(project.root, expanded) === undefined
  const former = isElsewhere ? [...ancestors(expanded)].find(isFormerRoot) : undefined
  return resolveInProject(project, former === undefined ? expanded : relative(former, expanded), what)
}

/** Undefined if `read` meets a file that is missing, malformed or out of bounds, where that is no fault yet. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return bestEffort(read)
  } catch (error) {
    if (error instanceof TeaError) return undefined
    throw error
  }
}

export function statOf({ root, store }: Project, path: string) {
  return store.host.disk.lstat(join(root, path))
}

/** A small file that an agent may have written. A pipe is never opened, because that could wait for ever. */
export function readRecord(project: Project, path: string): Buffer | undefined {
  const stat = statOf(project, path)
  if (!stat) return undefined
  if (isFile(stat) && stat.size <= MAX_RECORD_BYTES) return readFile(project.store.host.disk, join(project.root, path))
  throw new TeaError('NOT_A_FILE', `${path} is not a regular file of at most ${MAX_RECORD_BYTES >> 20} MiB.`, {
    hint: 'Move it away, or name another file.',
    file: path,
  })
}

export function readJournal(place: Place, bytes = readRecord(place.project, place.journal)): Journal | undefined {
  return bytes && parseJournal(bytes, place.journal, (path) => locate(place, path))
}
