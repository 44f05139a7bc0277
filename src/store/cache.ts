import { crc32 } from 'node:zlib'
import { bestEffort, makeFolders, readFileIfPresent, replaceFile } from './disk-files.ts'
import type { Store } from './store.ts'

/** Reads a file of `cache/`. One that is absent, unreadable or damaged is simply not there. */
export function readCache(store: Store, name: string): Buffer | undefined {
  const bytes = bestEffort(() => readFileIfPresent(store.host.disk, `${store.path}/cache/${name}`))
  if (!bytes || bytes.length <= 4) return undefined
  const content = bytes.subarray(0, -4)
  return crc32(content) === bytes.readUInt32BE(content.length) ? content : undefined
}

/** Caches are not synced: the checksum shows a torn one, and nothing is lost with it. */
export function writeCache(store: Store, name: string, content: Uint8Array): void {
  const { disk } = store.host
  const checksum = Buffer.allocUnsafe(4)
  checksum.writeUInt32BE(crc32(content))
  bestEffort(() => {
    makeFolders(disk, `${store.path}/cache`, { permissions: 0o700 })
    replaceFile(disk, `${store.path}/cache/${name}`, [content, checksum], { permissions: 0o600 })
  })
}
