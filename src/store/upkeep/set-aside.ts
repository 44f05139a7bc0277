import { basename } from 'node:path'
import { makeFolders, randomName } from '../disk-files.ts'
import type { Store } from '../store.ts'

export function asideFolder(store: Store): string {
  return `${store.path}/damaged`
}

/** Gives a damaged file a second, durable name, under which it outlasts the repair. Returns that path. */
export function setAside(store: Store, path: string): string {
  const { disk } = store.host
  const aside = `${asideFolder(store)}/${randomName()}.${basename(path)}`
  makeFolders(disk, asideFolder(store), { permissions: 0o700, sync: true })
  disk.link(path, aside)
  disk.syncFolder(asideFolder(store))
  return aside
}
