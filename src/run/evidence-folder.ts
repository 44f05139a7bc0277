import { randomInt } from 'node:crypto'
import { basename, dirname, join, resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { isFolder } from '../store/disk.ts'
import { createFile, makeFolders, removeAll, replaceFile } from '../store/disk-files.ts'
import { registerEvidenceFolder } from '../store/evidence-folders.ts'
import { type Run, StartRecordSchema } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { assertChangeable, realPathOfNew, relativeInside } from '../store/project-paths.ts'
import { isFileEntry, walkTree } from '../store/tree.ts'
import { type FailureClass, readAttemptRecords, totalUsage } from './attempt-record.ts'

const LETTERS = 'abcdefghijklmnopqrstuvwxyz0123456789'
const IGNORE_ALL = [Buffer.from('*\n')]

/** What `run.json` says besides the run's times and attempts. */
export interface EvidenceHeader {
  agent: string
  model: string | null
  timeoutMs: number
  capabilities: string[]
  mode: 'live' | 'prompt-only'
  failureClass?: FailureClass | undefined
}

/**
 * Makes `<parent>/<name>-XXXXXX` and returns its real path. `parent` is absolute or project-relative, and may lie
 * outside the project. The new folder ignores itself, so nothing is added to a folder that holds other files.
 */
export function createEvidenceFolder(project: Project, parent: string, name: 'tea-trace' | 'tea-framework'): string {
  const { disk } = project.store.host
  const real = realPathOfNew(disk, resolve(project.root, parent))
  const folder = join(real, `${name}-${Array.from({ length: 6 }, () => LETTERS[randomInt(LETTERS.length)]).join('')}`)
  if (disk.lstat(folder)) return createEvidenceFolder(project, parent, name)
  const inside = relativeInside(project.root, folder)
  if (inside !== undefined) assertChangeable(project, inside)
  makeFolders(disk, real)
  disk.makeFolder(folder)
  createFile(disk, `${folder}/.gitignore`, IGNORE_ALL)
  registerEvidenceFolder(project.store, folder)
  return folder
}

/** Copies a sealed run's attempts out of the store, and writes `run.json` and any other `files` beside them. */
export function writeEvidenceFolder(
  project: Project,
  folder: string,
  run: Run,
  header: EvidenceHeader,
  files: Record<string, string | Uint8Array> = {},
): void {
  const { objects, host } = project.store
  reclaimEvidenceFolder(project, folder)
  run.attempts.forEach((attempt, index) => {
    const destination = `${folder}/attempt-${index + 1}`
    removeAll(host.disk, destination)
    for (const [path, entry] of walkTree(objects, attempt, destination)) {
      if (!isFileEntry(entry) || objects.isPurged(entry.link.hash)) continue
      makeFolders(host.disk, dirname(path))
      createFile(host.disk, path, objects.stream(entry.link))
    }
  })
  const attempts = readAttemptRecords(objects, run.attempts)
  const record = {
    name: basename(folder).replace(/-\w+$/, ''),
    run: run.id,
    startedAt: objects.readNode(StartRecordSchema, run.start).time,
    completedAt: run.time,
    ...header,
    attempts,
    usage: totalUsage(attempts),
  }
  for (const [name, content] of Object.entries({ ...files, 'run.json': formatJson(record) })) {
    replaceFile(host.disk, `${folder}/${name}`, [Buffer.from(content)])
  }
}

/** An agent may have removed the folder, as `git clean -x` does, or put a link in its place. */
export function reclaimEvidenceFolder(project: Project, folder: string): void {
  const { disk } = project.store.host
  const stat = disk.lstat(folder)
  if (realPathOfNew(disk, folder) !== folder || (stat && !isFolder(stat))) {
    throw new TeaError('EVIDENCE_FOLDER_REPLACED', `The evidence folder ${folder} was replaced by a link or a file.`, {
      hint: 'Nothing was written through it. `tea show latest` reads the run from the store.',
      kind: 'agent',
    })
  }
  makeFolders(disk, folder)
  if (!disk.lstat(`${folder}/.gitignore`)) createFile(disk, `${folder}/.gitignore`, IGNORE_ALL)
}
