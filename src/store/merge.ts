import { bestEffort, createFile, readAt } from './disk-files.ts'
import { PACK_HEADER, type Pack } from './pack.ts'
import { encodeIndex, type Location } from './pack-index.ts'
import { newPackName } from './pack-writer.ts'
import type { Store } from './store.ts'

const MAX_PACKS = 16
const MAX_TRIES = 20

/**
 * Joins the small packs once there are many, so that a look-up stays quick at any number of runs. Frames are copied as
 * they are. A failure loses nothing and is not reported: the next writer tries again.
 */
export function mergePacks(store: Store): void {
  if (store.state.packs.length <= MAX_PACKS) return
  bestEffort(() => {
    store.refresh()
    const packs = choosePacks(store.packs())
    if (packs.length < 2) return
    const { disk } = store.host
    const name = newPackName(store.host)
    createFile(disk, `${store.packFolder}/${name}`, joinPacks(store, packs), { permissions: 0o600, sync: true })
    disk.syncFolder(store.packFolder)
    const replaced = packs.map((pack) => pack.name)
    const unused = commitMerge(store, replaced, name) ? replaced : [name]
    for (const each of unused) disk.remove(`${store.packFolder}/${each}`)
  })
}

/** Leaves each pack at least twice as large as all smaller ones together, so a byte is copied only log(n) times. */
function choosePacks(packs: Pack[]): Pack[] {
  if (packs.length <= MAX_PACKS) return []
  // A damaged pack stays where it is, for `fsck` to report.
  const bySize = packs.filter((pack) => pack.index).sort((a, b) => a.sizeBytes - b.sizeBytes)
  let count = 0
  let totalBytes = 0
  for (const [index, pack] of bySize.entries()) {
    if (pack.sizeBytes < 2 * totalBytes) count = index + 1
    totalBytes += pack.sizeBytes
  }
  return bySize.slice(0, count).filter((pack) => pack.index?.all())
}

function* joinPacks(store: Store, packs: Pack[]): Generator<Uint8Array> {
  yield PACK_HEADER
  const buffer = Buffer.allocUnsafe(1 << 20)
  const locations: Location[] = []
  let shift = 0
  for (const pack of packs) {
    const end = pack.index?.start ?? 0
    for (let at = PACK_HEADER.length; at < end; at += buffer.length) {
      yield readAt(store.host.disk, pack.file, buffer.subarray(0, end - at), at)
    }
    for (const location of pack.locations()) locations.push({ ...location, frame: location.frame + shift })
    shift += end - PACK_HEADER.length
  }
  yield encodeIndex(locations)
}

/** False if another writer replaced one of the packs first. */
function commitMerge(store: Store, replaced: string[], merged: string): boolean {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const head = store.refresh().entry
    if (!head || !replaced.every((name) => head.operation.packs.includes(name))) return false
    const entry = store.log.append({
      ...head.operation,
      number: head.operation.number + 1,
      parent: head.id,
      time: store.host.now().toISOString(),
      verb: 'merge',
      subject: '',
      changes: [],
      isCheckpoint: false,
      packs: [...head.operation.packs.filter((name) => !replaced.includes(name)), merged],
    })
    if (entry) {
      store.refresh()
      return true
    }
  }
  return false
}
