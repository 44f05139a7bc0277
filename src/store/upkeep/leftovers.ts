import { listIfPresent, STAGED_PREFIX } from '../disk-files.ts'
import { vaultFolder } from '../file-state.ts'
import type { Store } from '../store.ts'
import { checkLog } from './check-log.ts'
import { keptVersions, readable } from './places.ts'

/** How long a file that names no owner is left alone, in case whoever made it is about to commit. */
const GRACE_MS = 24 * 60 * 60 * 1000

export interface Leftovers {
  /** Files and folders in the store that nothing needs and nobody is writing. */
  paths: string[]
  /** Packs that no operation has named, and whose writer cannot be shown to be dead. */
  unfinishedPacks: string[]
}

/** Finds what interrupted commands and replaced packs have left behind. */
export function findLeftovers(store: Store): Leftovers {
  const { host } = store
  const list = (folder: string) => listIfPresent(host.disk, folder)
  const isAbandoned = (name: string) => host.isDead(name.split('.')[0] ?? '')
  const isOld = (path: string) => (host.disk.lstat(path)?.mtimeMs ?? Number.NaN) < host.now().getTime() - GRACE_MS

  // All this is looked at before the state is read: a writer that was dead by then cannot commit afterwards.
  const packs = list(store.packFolder).filter((name) => name.endsWith('.pack'))
  const abandoned = new Set(packs.filter(isAbandoned))
  const onceNamed = checkLog(store.log).packs
  const spools = list(`${store.path}/spool`)
  const state = store.refresh()

  const unnamed = packs.filter((name) => !state.packs.includes(name))
  const isDone = (name: string) => abandoned.has(name) || onceNamed.has(name)
  const needed = readable(() => new Set(Array.from(keptVersions(state), ({ content }) => content)))
  const within = (folder: string, isLeft: (name: string) => boolean) =>
    list(folder).flatMap((name) => (isLeft(name) ? `${folder}/${name}` : []))
  const paths = [
    ...unnamed.filter(isDone).map((name) => `${store.packFolder}/${name}`),
    ...spools.filter((start) => !state.refs.get(`:started/${start}`)).map((start) => `${store.path}/spool/${start}`),
    ...within(store.log.folder, (name) => name.endsWith('.staged') && isAbandoned(name)),
    ...within(vaultFolder(store), (name) => needed?.has(name) === false).filter(isOld),
    ...within(`${store.path}/cache/transfers`, () => true).filter(isOld),
    ...[store.path, store.log.folder, `${store.path}/cache`]
      .flatMap((folder) => within(folder, (name) => name.startsWith(STAGED_PREFIX)))
      .filter(isOld),
  ]
  return { paths, unfinishedPacks: unnamed.filter((name) => !isDone(name)) }
}
