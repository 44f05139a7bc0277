import { guessOriginals, withChecksum, withoutChecksum } from '../checksum.ts'
import type { Disk } from '../disk.ts'
import { createFile, readAt, readChunks, removeIfPresent, withFile, writeAt } from '../disk-files.ts'
import { decodeFrame, frameSizeOf, HEADER_BYTES, seekFrame } from '../frame.ts'
import { Link, sha256 } from '../link.ts'
import { ObjectReader } from '../objects.ts'
import { PACK_HEADER } from '../pack.ts'
import { newPackName } from '../pack-writer.ts'
import type { Transaction } from '../transaction.ts'
import { checkPack } from './check-pack.ts'

/** Copies every object of a damaged pack that can be read or mended. The pack itself is not touched. */
export async function salvagePack(transaction: Transaction, name: string): Promise<void> {
  const { store } = transaction
  const { disk } = store.host
  const copyName = newPackName(store.host)
  const copyPath = `${store.packFolder}/${copyName}`
  createFile(disk, copyPath, readChunks(disk, `${store.packFolder}/${name}`), { permissions: 0o600 })
  try {
    withFile(disk, copyPath, 'update', (file) => mendFrames(disk, file))
    const copy = store.openPack(copyName)
    try {
      const { intact } = await checkPack(disk, copy)
      const wanted = intact.filter(({ hash }) => !transaction.objects.isPurged(hash))
      await new ObjectReader(() => [copy]).readMany(
        wanted.map(({ hash }) => new Link('raw', hash)),
        ({ hash }, chunks) => transaction.write(hash, chunks),
      )
    } finally {
      copy.close()
    }
  } finally {
    removeIfPresent(disk, copyPath)
  }
}

/**
 * Gives every frame that can be found a valid checksum: by undoing one damaged byte or, failing that, by taking the frame
 * as it is. Nothing is trusted because of that: each object is still checked against its hash.
 */
function mendFrames(disk: Disk, file: number): void {
  let position: number | undefined = PACK_HEADER.length
  while (position !== undefined) {
    const read = readAt(disk, file, Buffer.allocUnsafe(HEADER_BYTES), position)
    const header = withoutChecksum(read) ? read : [...guessOriginals(read)].findLast(frameSizeOf)
    const sizeBytes = header && frameSizeOf(header)
    const bytes = readAt(disk, file, Buffer.allocUnsafe(sizeBytes ?? 0), position)
    if (!header || bytes.length !== sizeBytes) {
      position = seekFrame(disk, file, position)
      continue
    }
    header.copy(bytes)
    writeAt(disk, file, withoutChecksum(bytes) ? header : mendFrame(bytes), position)
    position += sizeBytes
  }
}

function mendFrame(bytes: Buffer): Buffer {
  // Only objects that lie wholly in the frame can vouch for a guess, so one that changes a byte is preferred.
  return [...guessOriginals(bytes)].findLast(isPlausible) ?? withChecksum(bytes.subarray(0, -4))
}

function isPlausible(bytes: Buffer): boolean {
  if (frameSizeOf(bytes) !== bytes.length) return false
  const frame = decodeFrame(bytes)
  const plain = frame.plain()
  const whole = frame.objects().filter(({ sizeBytes, end }) => sizeBytes <= end)
  return (
    plain !== undefined &&
    whole.every(({ hash, sizeBytes, end }) => sha256(plain.subarray(end - sizeBytes, end)) === hash)
  )
}
