import { createHash } from 'node:crypto'
import type { Disk } from '../disk.ts'
import { readAt } from '../disk-files.ts'
import { readFrame } from '../frame.ts'
import { sha256 } from '../link.ts'
import { PACK_HEADER, type Pack } from '../pack.ts'
import type { Location } from '../pack-index.ts'

export interface PackCheck {
  /** What is wrong with the file, each as a phrase. */
  faults: string[]
  intact: Location[]
}

/** Checks every byte of a pack, and rehashes every object. `onSmall` gets each intact one that lies in one frame. */
export async function checkPack(
  disk: Disk,
  pack: Pack,
  onSmall: (location: Location, bytes: Buffer) => void = () => {},
): Promise<PackCheck> {
  const indexed = pack.index?.all()
  const locations = indexed ?? pack.scan()
  // An empty object can be read whatever happened to its frame.
  const intact = locations.filter(({ hash, sizeBytes }) => sizeBytes === 0 && hash === sha256(''))
  let damagedAt: number | undefined
  let checkedTo = PACK_HEADER.length
  // A write that failed midway can leave frames in which no object lies.
  const checkUpTo = (end: number) => {
    while (damagedAt === undefined && checkedTo < end) {
      const frame = readFrame(disk, pack.file, checkedTo)
      if (frame) checkedTo += frame.sizeBytes
      else damagedAt = checkedTo
    }
  }
  let hasher = createHash('sha256')
  for await (const { position, sizeBytes, pieces } of pack.sweep(locations)) {
    checkUpTo(position)
    if (sizeBytes === undefined) damagedAt ??= position
    else checkedTo = position + sizeBytes
    for (const { location, bytes, isFirst, isLast } of pieces) {
      if (isFirst && isLast) {
        if (sha256(bytes) !== location.hash) continue
        if (bytes.length > 0) intact.push(location)
        onSmall(location, bytes)
        continue
      }
      if (isFirst) hasher = createHash('sha256')
      hasher.update(bytes)
      if (isLast && hasher.copy().digest('hex') === location.hash) intact.push(location)
    }
  }
  checkUpTo(pack.index?.start ?? 0)

  const faults: string[] = []
  const header = readAt(disk, pack.file, Buffer.allocUnsafe(PACK_HEADER.length), 0)
  if (!header.equals(PACK_HEADER)) faults.push('its header is damaged')
  if (damagedAt !== undefined) faults.push(`the frame at byte ${damagedAt} is damaged`)
  else if (intact.length < locations.length) faults.push('it holds objects that do not match their hash')
  if (!indexed) faults.push(pack.index ? 'its index is damaged' : 'it is cut short, or its index is damaged')
  return { faults, intact }
}
