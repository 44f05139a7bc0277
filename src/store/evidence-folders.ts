import { listIfPresent, makeFolders, readFile, replaceFile } from './disk-files.ts'
import { sha256 } from './link.ts'
import type { Store } from './store.ts'

const REGISTER = 'evidence-folders'

/** Notes a folder that is about to get copies of stored files, so that `purge` can find it wherever it is. */
export function registerEvidenceFolder(store: Store, folder: string): void {
  const { disk } = store.host
  store.create()
  makeFolders(disk, `${store.path}/${REGISTER}`, { permissions: 0o700, sync: true })
  replaceFile(disk, `${store.path}/${REGISTER}/${sha256(folder)}`, [Buffer.from(folder)], { sync: true })
}

/** The absolute path of each evidence folder that was made from this store and is still there. */
export function evidenceFolders(store: Store): string[] {
  const { disk } = store.host
  return noteNames(store)
    .flatMap((name) => readNote(store, name) ?? [])
    .filter((folder) => disk.lstat(folder))
}

/** The paths of the notes that no longer say where their folder is. */
export function damagedNotes(store: Store): string[] {
  return noteNames(store).flatMap((name) => (readNote(store, name) ? [] : `${store.path}/${REGISTER}/${name}`))
}

function noteNames(store: Store): string[] {
  return listIfPresent(store.host.disk, `${store.path}/${REGISTER}`).filter((name) => /^[0-9a-f]{64}$/.test(name))
}

/** `purge` removes files below the folder, so a note counts only if it has the hash that it is named by. */
function readNote(store: Store, name: string): string | undefined {
  const bytes = readFile(store.host.disk, `${store.path}/${REGISTER}/${name}`)
  return sha256(bytes) === name ? bytes.toString() : undefined
}
