import { checksumOf, withoutChecksum } from './checksum.ts'
import { bestEffort, makeFolders, readFileIfPresent, replaceFile } from './disk-files.ts'
import type { Store } from './store.ts'

/** Reads a file of `cache/`. One that is absent, unreadable or damaged is simply not there. */
export function readCache(store: Store, name: string): Buffer | undefined {
  const bytes = bestEffort(() => readFileIfPresent(store.host.disk, `${store.path}/cache/${name}`))
  return bytes && withoutChecksum(bytes)
}

/** Caches are not synced: the checksum shows a torn one, and nothing is lost with it. */
export function writeCache(store: Store, name: string, content: Uint8Array): void {
  const { disk } = store.host
  bestEffort(() => {
    makeFolders(disk, `${store.path}/cache`, { permissions: 0o700 })
    replaceFile(disk, `${store.path}/cache/${name}`, [content, checksumOf(content)], { permissions: 0o600 })
  })
}
