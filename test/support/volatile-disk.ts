import fs from 'node:fs'
import { basename, dirname, relative } from 'node:path'
import { realDisk } from '../../src/store/disk.ts'
import { seededBytes } from './random.ts'

/** The real disk without its waits, for tests in which nothing depends on the hardware. */
export const unsyncedDisk = { ...realDisk, sync() {}, syncFolder() {} }

/**
 * Passes calls to the real disk, and keeps a model of what a power cut may leave below `root`. It assumes no more than
 * POSIX does: a file's bytes last once the file is synced, and a name lasts once its folder is. Until then each change
 * to a folder may be kept or lost by itself, and a file may hold anything.
 */
export function volatileDisk(root, { skipsSync = (_path, _kind) => false } = {}) {
  const top = load(root)
  const open = new Map()
  const find = (path) => {
    const names = relative(root, path).split('/').filter(Boolean)
    return names.reduce((node, name) => node?.entries?.get(name), top)
  }
  /** One step in one folder, which is kept or lost as a whole. */
  const change = (folder, ...edits) => {
    const node = find(folder)
    if (!node) return
    apply(node.entries, edits)
    node.unsynced.push(edits)
  }
  const add = (path, node) => change(dirname(path), [basename(path), node])
  const after =
    (name, record) =>
    (...args) => {
      const result = unsyncedDisk[name](...args)
      record(...args, result)
      return result
    }
  const disk = {
    ...unsyncedDisk,
    open(path, mode, permissions) {
      const file = realDisk.open(path, mode, permissions)
      if (mode !== 'read' && !find(path)) add(path, newFile(Buffer.alloc(0), fs.fstatSync(file).mode))
      open.set(file, { path, node: find(path) })
      return file
    },
    write: after('write', (file, bytes, position, count) => {
      const { node } = open.get(file)
      const data = Buffer.concat([node.data], Math.max(node.data.length, position + count))
      data.set(bytes.subarray(0, count), position)
      node.data = data
    }),
    chmod: after('chmod', (file, permissions) => {
      open.get(file).node.mode = permissions
    }),
    sync(file) {
      const { path, node } = open.get(file)
      if (!skipsSync(path, 'file')) Object.assign(node, { synced: node.data, syncedMode: node.mode })
    },
    syncFolder(path) {
      fs.statSync(path)
      const node = find(path)
      if (node && !skipsSync(path, 'folder')) Object.assign(node, { synced: new Map(node.entries), unsynced: [] })
    },
    makeFolder: after('makeFolder', (path) => add(path, newFolder(new Map()))),
    removeFolder: after('removeFolder', (path) => add(path, undefined)),
    remove: after('remove', (path) => add(path, undefined)),
    link: after('link', (from, to) => add(to, find(from))),
    symlink: after('symlink', (target, path) => add(path, { target: Buffer.from(target) })),
    rename: after('rename', (from, to) => {
      const node = find(from)
      if (dirname(from) === dirname(to)) return change(dirname(to), [basename(from), undefined], [basename(to), node])
      add(to, node)
      add(from, undefined)
    }),
  }
  return { disk, cutPower: (choose) => imageOf(top, choose) }
}

/** What is below `root` now, for `writeImage`. */
export function readImage(root) {
  return imageOf(load(root), () => 0)
}

/** Makes `path` hold exactly the image. */
export function writeImage(path, image) {
  fs.rmSync(path, { recursive: true, force: true })
  if (image.target) return fs.symlinkSync(image.target, path)
  if (image.data) {
    fs.writeFileSync(path, image.data)
    return fs.chmodSync(path, image.mode & 0o7777)
  }
  fs.mkdirSync(path)
  for (const [name, child] of image.entries) writeImage(`${path}/${name}`, child)
}

/** `choose(n, what)` picks the fate of each thing that is not synced. Zero always loses it. */
function imageOf(node, choose) {
  if (node.target) return node
  if (node.data) {
    const { data, synced, mode, syncedMode } = node
    if (data === synced && mode === syncedMode) return { data, mode }
    const half = data.subarray(0, data.length >> 1)
    const fates = [synced, seededBytes(data.length, data.length), half, Buffer.concat([half], data.length), data]
    const fate = choose(fates.length, 'bytes')
    return { data: data === synced ? data : fates[fate], mode: fate === fates.length - 1 ? mode : syncedMode }
  }
  const entries = new Map(node.synced)
  for (const edits of node.unsynced) if (choose(2, 'name') === 1) apply(entries, edits)
  return { entries: new Map([...entries].map(([name, child]) => [name, imageOf(child, choose)])) }
}

function apply(entries, edits) {
  for (const [name, node] of edits) {
    if (node) entries.set(name, node)
    else entries.delete(name)
  }
}

function load(path) {
  const stat = fs.lstatSync(path)
  if (stat.isSymbolicLink()) return { target: fs.readlinkSync(path, 'buffer') }
  if (stat.isFile()) return newFile(fs.readFileSync(path), stat.mode)
  return newFolder(new Map(fs.readdirSync(path).map((name) => [name, load(`${path}/${name}`)])))
}

const newFile = (data, mode) => ({ data, synced: data, mode, syncedMode: mode })
const newFolder = (entries) => ({ entries, synced: new Map(entries), unsynced: [] })
