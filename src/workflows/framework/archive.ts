import { join } from 'node:path'
import { createFile } from '../../store/disk-files.ts'
import { sha256 } from '../../store/link.ts'
import { childPath } from '../../store/names.ts'
import { type Place, statOf } from './paths.ts'

/** Keeps a byte copy of a journal that is about to be displaced, and returns its path. */
export function archiveJournal({ project, folder }: Place, bytes: Buffer): string {
  const path = childPath(folder, `setup-run-progress-${sha256(bytes).slice(0, 16)}.md`)
  if (!statOf(project, path)) createFile(project.store.host.disk, join(project.root, path), [bytes], { sync: true })
  return path
}
