import { randomBytes } from 'node:crypto'
import { dirname } from 'node:path'
import { hasCode } from '../errors.ts'
import { type Disk, isFolder, type OpenMode, type Owner } from './disk.ts'

const CHUNK_BYTES = 1 << 20

export function withFile<T>(disk: Disk, path: string, mode: OpenMode, use: (file: number) => T): T {
  const file = disk.open(path, mode)
  try {
    return use(file)
  } finally {
    disk.close(file)
  }
}

/** Fills `into` from `position`, and returns the part that was filled: less only at the end of the file. */
export function readAt(disk: Disk, file: number, into: Buffer, position: number): Buffer {
  let filled = 0
  while (filled < into.length) {
    const count = disk.read(file, into.subarray(filled), position + filled)
    if (count === 0) return into.subarray(0, filled)
    filled += count
  }
  return into
}

export function writeAt(disk: Disk, file: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length; ) done += disk.write(file, bytes.subarray(done), position + done)
}

export function readFile(disk: Disk, path: string): Buffer {
  return withFile(disk, path, 'read', (file) => readAt(disk, file, Buffer.allocUnsafe(disk.size(file)), 0))
}

export function readFileIfPresent(disk: Disk, path: string): Buffer | undefined {
  return unless(['ENOENT', 'ENOTDIR'], () => readFile(disk, path))
}

/** Reads a file of any size. Each chunk is valid until the next one is asked for. */
export function* readChunks(disk: Disk, path: string): Generator<Buffer> {
  const file = disk.open(path, 'read')
  try {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, disk.size(file) + 1))
    for (let position = 0; ; position += buffer.length) {
      const chunk = readAt(disk, file, buffer, position)
      if (chunk.length > 0) yield chunk
      if (chunk.length < buffer.length) return
    }
  } finally {
    disk.close(file)
  }
}

export interface CreateOptions {
  /** Permissions that the umask may narrow. */
  permissions?: number
  /** Permissions to set whatever the umask is. */
  exactPermissions?: number
  /** Whom to give it to, as far as this process may. */
  owner?: Owner | undefined
  sync?: boolean
}

/** Writes a new file, and removes it again if that fails. */
export function createFile(disk: Disk, path: string, chunks: Iterable<Uint8Array>, options: CreateOptions = {}): void {
  const file = disk.open(path, 'create', options.exactPermissions ?? options.permissions)
  try {
    let position = 0
    for (const chunk of chunks) {
      writeAt(disk, file, chunk, position)
      position += chunk.length
    }
    // A change of owner clears the set-id bits, so it comes first.
    if (options.owner) giveTo(disk, file, disk.lstat(path), options.owner)
    if (options.exactPermissions !== undefined) disk.chmod(file, options.exactPermissions)
    if (options.sync) disk.sync(file)
  } catch (error) {
    bestEffort(() => disk.remove(path))
    throw error
  } finally {
    disk.close(file)
  }
}

/** Only root may give a file away, but others may still choose among their own groups. */
function giveTo(disk: Disk, file: number, current: Owner | undefined, { uid, gid }: Owner): void {
  const refusals = ['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP', 'ENOSYS']
  if (current?.gid !== gid) unless(refusals, () => disk.chown(file, -1, gid))
  if (current?.uid !== uid) unless(refusals, () => disk.chown(file, uid, -1))
}

/** Replaces a file in one step: readers see the old bytes or the new. */
export function replaceFile(disk: Disk, path: string, chunks: Iterable<Uint8Array>, options: CreateOptions = {}): void {
  const staged = `${dirname(path)}/${STAGED_PREFIX}${randomName()}`
  createFile(disk, staged, chunks, options)
  try {
    disk.rename(staged, path)
  } catch (error) {
    bestEffort(() => disk.remove(staged))
    throw error
  }
  if (options.sync) disk.syncFolder(dirname(path))
}

/**
 * Makes a whole, durable file appear at `path`, by way of `staged` in the same folder. Returns false, with nothing
 * written, if the name is taken. This is the commit point of every log.
 */
export function createOnce(disk: Disk, path: string, staged: string, bytes: Uint8Array, permissions?: number): boolean {
  createFile(disk, staged, [bytes], { permissions, sync: true })
  try {
    disk.link(staged, path)
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false
    throw error
  } finally {
    bestEffort(() => disk.remove(staged))
  }
  disk.syncFolder(dirname(path))
  return true
}

/** Begins the name of every temporary file that is put beside its destination. Snapshots leave these out. */
export const STAGED_PREFIX = '.tea-staged-'

/** Makes a folder and any missing parents. With `sync`, the new entries survive a power cut. */
export function makeFolders(disk: Disk, path: string, options: Omit<CreateOptions, 'exactPermissions'> = {}): void {
  if (disk.lstat(path)) return
  makeFolders(disk, dirname(path), { sync: options.sync })
  unless(['EEXIST'], () => disk.makeFolder(path, options.permissions))
  if (options.sync) disk.syncFolder(dirname(path))
}

export function listIfPresent(disk: Disk, path: string): string[] {
  return unless(['ENOENT'], () => disk.list(path)) ?? []
}

export function removeIfPresent(disk: Disk, path: string): void {
  unless(['ENOENT'], () => disk.remove(path))
}

/** Removes a file, or a folder and all in it. Never follows a link. */
export function removeAll(disk: Disk, path: string): void {
  if (isFolder(disk.lstat(path))) {
    for (const name of listIfPresent(disk, path)) removeAll(disk, `${path}/${name}`)
    unless(['ENOENT'], () => disk.removeFolder(path))
  } else {
    removeIfPresent(disk, path)
  }
}

export function randomName(): string {
  return randomBytes(8).toString('hex')
}

/** Runs `action`, and returns undefined if it fails with one of the expected codes. */
export function unless<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action()
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined
    throw error
  }
}

/** For clean-up and caches: work whose failure loses nothing, and must not hide the outcome of the real work. */
export function bestEffort<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) return undefined
    throw error
  }
}
