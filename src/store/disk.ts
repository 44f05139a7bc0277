import fs from 'node:fs'
import { nameFromBytes, nameToBytes } from './names.ts'

export type FileStat = Pick<fs.Stats, 'mode' | 'size' | 'ino' | 'dev' | 'nlink' | 'mtimeMs' | 'ctimeMs'>
export type Owner = Pick<fs.Stats, 'uid' | 'gid'>

/** `create` fails if the file exists; `update` makes it if need be and keeps its bytes. None follows a final link. */
export type OpenMode = 'read' | 'create' | 'update'

/**
 * Every call the store makes to a file system, so that a test can fail any of them or drop what was not synced.
 * The calls are synchronous because, for many small files, that is several times faster than the thread pool.
 */
export interface Disk {
  /** Undefined if nothing is there. */
  lstat(path: string): (FileStat & Owner) | undefined
  list(path: string): string[]
  /** Each name in a folder, and whether it is a folder itself. */
  listWithKinds(path: string): Map<string, boolean>
  readLink(path: string): Buffer
  realPath(path: string): string
  isWritable(path: string): boolean
  open(path: string, mode: OpenMode, permissions?: number): number
  size(file: number): number
  read(file: number, into: Uint8Array, position: number): number
  write(file: number, bytes: Uint8Array, position: number): number
  chmod(file: number, permissions: number): void
  /** -1 leaves that id as it is. */
  chown(file: number, uid: number, gid: number): void
  sync(file: number): void
  close(file: number): void
  syncFolder(path: string): void
  makeFolder(path: string, permissions?: number): void
  removeFolder(path: string): void
  /** Fails if `to` exists, which is what makes a log entry exclusive. */
  link(from: string, to: string): void
  symlink(target: Uint8Array, path: string): void
  rename(from: string, to: string): void
  remove(path: string): void
}

const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, S_IFMT, S_IFREG, S_IFDIR, S_IFLNK } = fs.constants

// O_NONBLOCK: opening a named pipe would otherwise wait for ever.
const FLAGS: Record<OpenMode, number> = {
  read: O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
  create: O_RDWR | O_CREAT | O_EXCL,
  update: O_RDWR | O_CREAT | O_NOFOLLOW,
}

const native = (path: string) => (path.isWellFormed() ? path : nameToBytes(path))

export const realDisk: Disk = {
  lstat(path) {
    try {
      return fs.lstatSync(native(path), { throwIfNoEntry: false })
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined
      throw error
    }
  },
  list: (path) => [...realDisk.listWithKinds(path).keys()],
  listWithKinds(path) {
    const entries = fs.readdirSync(native(path), { withFileTypes: true })
    if (!entries.some((entry) => entry.name.includes('\ufffd'))) {
      return entries.reduce((kinds, entry) => kinds.set(entry.name, entry.isDirectory()), new Map<string, boolean>())
    }
    const names = fs.readdirSync(native(path), 'buffer').map(nameFromBytes)
    return new Map(names.map((name) => [name, isFolder(realDisk.lstat(`${path}/${name}`))]))
  },
  readLink: (path) => fs.readlinkSync(native(path), 'buffer'),
  realPath: (path) => fs.realpathSync.native(native(path)),
  isWritable(path) {
    try {
      fs.accessSync(native(path), fs.constants.W_OK)
      return true
    } catch {
      return false
    }
  },
  open: (path, mode, permissions = 0o666) => fs.openSync(native(path), FLAGS[mode], permissions),
  size: (file) => fs.fstatSync(file).size,
  read: (file, into, position) => fs.readSync(file, into, 0, into.length, position),
  write: (file, bytes, position) => fs.writeSync(file, bytes, 0, bytes.length, position),
  chmod: (file, permissions) => fs.fchmodSync(file, permissions),
  chown: (file, uid, gid) => fs.fchownSync(file, uid, gid),
  sync: (file) => fs.fsyncSync(file),
  close: (file) => fs.closeSync(file),
  syncFolder(path) {
    // Windows cannot open a folder for syncing; NTFS journals its entries instead.
    if (process.platform === 'win32') return
    const folder = fs.openSync(native(path), O_RDONLY)
    try {
      fs.fsyncSync(folder)
    } finally {
      fs.closeSync(folder)
    }
  },
  makeFolder: (path, permissions) => void fs.mkdirSync(native(path), permissions),
  removeFolder: (path) => fs.rmdirSync(native(path)),
  link: (from, to) => fs.linkSync(native(from), native(to)),
  symlink: (target, path) => fs.symlinkSync(Buffer.from(target), native(path)),
  rename: (from, to) => fs.renameSync(native(from), native(to)),
  remove: (path) => fs.unlinkSync(native(path)),
}

export const isFile = (stat: Pick<FileStat, 'mode'> | undefined) => ((stat?.mode ?? 0) & S_IFMT) === S_IFREG
export const isFolder = (stat: Pick<FileStat, 'mode'> | undefined) => ((stat?.mode ?? 0) & S_IFMT) === S_IFDIR
export const isSymlink = (stat: Pick<FileStat, 'mode'> | undefined) => ((stat?.mode ?? 0) & S_IFMT) === S_IFLNK
