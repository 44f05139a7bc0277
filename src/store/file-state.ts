import { constants } from 'node:fs'
import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { isCredentialFile } from './credential-files.ts'
import { isFile, isSymlink } from './disk.ts'
import { createFile, makeFolders, randomName, readChunks, readFile } from './disk-files.ts'
import { type Hash, Link, sha256 } from './link.ts'
import { LinkSchema } from './node.ts'
import { hashChunks, type ObjectReader } from './objects.ts'
import { LARGE_OBJECT_BYTES } from './pack.ts'
import type { Project } from './project.ts'
import type { Transaction } from './transaction.ts'

/** A file's bytes and full mode. A credential file's `content` is a name in the vault, so that no pack holds it. */
export const FileStateSchema = v.strictObject({
  content: v.union([LinkSchema, v.pipe(v.string(), v.regex(/^[0-9a-f]{16}$/))]),
  mode: v.number(),
})
export type FileState = v.InferOutput<typeof FileStateSchema>

/** Null means that no file is there. */
export const FileChangeSchema = v.strictObject({
  path: v.string(),
  before: v.nullable(FileStateSchema),
  after: v.nullable(FileStateSchema),
})
export type FileChange = v.InferOutput<typeof FileChangeSchema>

/** The mode that a new file would get. */
export function newFileMode(): number {
  return constants.S_IFREG | (0o666 & ~process.umask())
}

/** Stores the project file at `path` as it is now. A link is stored as a link. */
export async function captureFile(project: Project, transaction: Transaction, path: string): Promise<FileState | null> {
  const { disk } = project.store.host
  const absolute = `${project.root}/${path}`
  const stat = disk.lstat(absolute)
  if (!stat) return null
  const { mode } = stat
  if (isSymlink(stat)) return { content: transaction.put(disk.readLink(absolute)), mode }
  if (!isFile(stat)) {
    throw new TeaError('NOT_A_FILE', `${path} is a folder or a special file, where a regular file is expected.`, {
      hint: 'Move it away, or choose another path.',
      file: path,
    })
  }
  if (stat.size <= LARGE_OBJECT_BYTES || isCredentialFile(path)) {
    return { content: keepContent(transaction, path, readFile(disk, absolute)), mode }
  }
  return { content: (await transaction.putChunks(() => readChunks(disk, absolute))).link, mode }
}

/** Stores the bytes meant for `path`: in the pack or, for a credential file, durably in the vault. */
export function keepContent(transaction: Transaction, path: string, bytes: Buffer): FileState['content'] {
  if (!isCredentialFile(path, bytes)) return transaction.put(bytes)
  const { host, path: storePath } = transaction.store
  const name = randomName()
  makeFolders(host.disk, `${storePath}/vault`, { permissions: 0o700, sync: true })
  createFile(host.disk, `${storePath}/vault/${name}`, [bytes], { permissions: 0o600, sync: true })
  host.disk.syncFolder(`${storePath}/vault`)
  return name
}

export function streamContent(project: Project, objects: ObjectReader, { content }: FileState): Iterable<Buffer> {
  if (content instanceof Link) return objects.stream(content)
  return readChunks(project.store.host.disk, `${project.store.path}/vault/${content}`)
}

/** Whether the project has exactly this state at `path`, in bytes and mode. */
export function isInState(
  project: Project,
  path: string,
  state: FileState | null,
  compare: 'bytes' | 'all' = 'all',
): boolean {
  const { disk } = project.store.host
  const absolute = `${project.root}/${path}`
  const stat = disk.lstat(absolute)
  if (!stat || !state) return !stat && !state
  if (isSymlink(state)) return isSymlink(stat) && sha256(disk.readLink(absolute)) === hashOf(project, state)
  if (!isFile(stat) || (compare === 'all' && stat.mode !== state.mode)) return false
  return hashChunks(readChunks(disk, absolute)).link.hash === hashOf(project, state)
}

function hashOf(project: Project, state: FileState): Hash {
  if (state.content instanceof Link) return state.content.hash
  return hashChunks(streamContent(project, project.store.objects, state)).link.hash
}
