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
  return listIfPresent(disk, `${store.path}/${REGISTER}`)
    .filter((name) => !name.startsWith('.'))
    .map((name) => readFile(disk, `${store.path}/${REGISTER}/${name}`).toString())
    .filter((folder) => disk.lstat(folder))
}
