import { constants } from 'node:fs'
import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { isCredentialFile } from './credential-files.ts'
import { isFile, isSymlink } from './disk.ts'
import { bestEffort, createFile, makeFolders, randomName, readChunks, readFile } from './disk-files.ts'
import { LeftSecrets } from './left-secrets.ts'
import { type Hash, Link, sha256 } from './link.ts'
import { LinkSchema } from './node.ts'
import { hashChunks, type ObjectReader } from './objects.ts'
import { LARGE_OBJECT_BYTES } from './pack.ts'
import type { Project } from './project.ts'
import type { Store } from './store.ts'
import type { Transaction } from './transaction.ts'

/** A file's bytes and full mode. A credential file's `content` is a name in the vault, so that no pack holds it. */
const FileStateSchema = v.strictObject({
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
  const open = () => readChunks(disk, absolute)
  if (isCredentialFile(path)) return { content: keepInVault(transaction, open()), mode }
  const bytes = stat.size <= LARGE_OBJECT_BYTES ? readFile(disk, absolute) : undefined
  if (new LeftSecrets(project).isIn(path, bytes)) return { content: keepInVault(transaction, bytes ?? open()), mode }
  if (bytes) return { content: keepContent(transaction, path, bytes), mode }
  const { link } = await transaction.putChunks(open)
  return { content: transaction.objects.isPurged(link.hash) ? keepInVault(transaction, open()) : link, mode }
}

/**
 * Stores the bytes meant for `path`: in the pack or, for a credential file, in the vault. Purged bytes go there too,
 * because the change must be reversible until it ends; `dropPurgedCopies` then destroys them.
 */
export function keepContent(transaction: Transaction, path: string, bytes: Buffer): FileState['content'] {
  const link = isCredentialFile(path, bytes) ? undefined : transaction.put(bytes)
  return link && !transaction.objects.isPurged(link.hash) ? link : keepInVault(transaction, bytes)
}

/** Stores bytes durably outside the packs, and returns their name there. */
export function keepInVault(transaction: Transaction, content: Uint8Array | Iterable<Uint8Array>): string {
  const { store } = transaction
  const { disk } = store.host
  const name = randomName()
  makeFolders(disk, vaultFolder(store), { permissions: 0o700, sync: true })
  const chunks = content instanceof Uint8Array ? [content] : content
  createFile(disk, `${vaultFolder(store)}/${name}`, chunks, { permissions: 0o600, sync: true })
  disk.syncFolder(vaultFolder(store))
  return name
}

export function vaultFolder(store: Store): string {
  return `${store.path}/vault`
}

/** Removes the versions of these files that are in the vault and were purged. */
export function dropPurgedCopies(project: Project, files: FileChange[]): void {
  const { store } = project
  for (const state of files.flatMap(({ before, after }) => [before, after])) {
    if (typeof state?.content !== 'string') continue
    const path = `${vaultFolder(store)}/${state.content}`
    bestEffort(() => store.objects.isPurged(hashOf(project, state)) && store.host.disk.remove(path))
  }
}

export function streamContent(project: Project, objects: ObjectReader, { content }: FileState): Iterable<Buffer> {
  if (content instanceof Link) return objects.stream(content)
  return readChunks(project.store.host.disk, `${vaultFolder(project.store)}/${content}`)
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
