import { indexBy } from '../../maps.ts'
import type { Disk } from '../disk.ts'
import { type Frame, readFrame } from '../frame.ts'
import type { Hash } from '../link.ts'
import { ObjectError } from '../objects.ts'
import type { Pack } from '../pack.ts'
import type { Location } from '../pack-index.ts'
import type { Compression } from '../pack-writer.ts'
import type { Transaction } from '../transaction.ts'
import { checkPack } from './check-pack.ts'

/** Large frames, so that the versions of a file are compressed against each other. */
export const FILE_COMPRESSION: Compression = { quality: 6, frameBytes: 8 << 20, enoughBytes: 7 << 20 }
/** Only `FILE_COMPRESSION` makes frames this large. A smaller one is worth filling up. */
const DENSE_BYTES = 4 << 20

/** Neighbouring frames that hold whole objects and no other byte. */
interface Stretch {
  positions: number[]
  locations: Location[]
}

/**
 * Copies the frames of a pack that are compressed hard already, where `isWanted` accepts all the objects in them, and
 * adds those to `copied`. Each is rehashed first, which takes a tenth of the time that compressing it again would.
 */
export async function copyDenseFrames(
  transaction: Transaction,
  pack: Pack,
  copied: Set<Hash>,
  isWanted: (hashes: Hash[]) => boolean,
): Promise<void> {
  const { disk } = transaction.store.host
  let isIntact: boolean | undefined
  for (const { positions, locations } of denseStretches(disk, pack)) {
    const hashes = locations.map(({ hash }) => hash)
    if (hashes.some((hash) => copied.has(hash)) || !isWanted(hashes)) continue
    isIntact ??= (await checkPack(disk, pack)).faults.length === 0
    if (!isIntact) return
    await transaction.writeFrames(readFrames(disk, pack, positions, hashes), locations)
    for (const hash of hashes) copied.add(hash)
  }
}

function* denseStretches(disk: Disk, pack: Pack): Generator<Stretch> {
  const byFrame = indexBy(pack.index?.all() ?? [], ({ frame }) => [frame])
  const reach = (location: Location) => location.offset + location.sizeBytes
  for (const [start, first] of [...byFrame].sort(([a], [b]) => a - b)) {
    if (!first.some(({ offset }) => offset === 0) || !first.some((each) => reach(each) >= DENSE_BYTES)) continue
    const stretch = stretchFrom(disk, pack, start, byFrame)
    if (stretch) yield stretch
  }
}

/** Undefined if the first frame is not dense, or if the frames hold a byte that belongs to no indexed object. */
function stretchFrom(disk: Disk, pack: Pack, start: number, byFrame: Map<number, Location[]>): Stretch | undefined {
  const stretch: Stretch = { positions: [], locations: [] }
  // Where the next object must begin, counted from the start of the current frame.
  let next = 0
  let position = start
  do {
    const frame = readFrame(disk, pack.file, position)
    if (!frame || (position === start && frame.plainBytes < DENSE_BYTES)) return undefined
    stretch.positions.push(position)
    const beginning = byFrame.get(position) ?? []
    for (const location of beginning.sort((a, b) => a.offset - b.offset || a.sizeBytes - b.sizeBytes)) {
      if (location.offset !== next) return undefined
      next += location.sizeBytes
      stretch.locations.push(location)
    }
    next -= frame.plainBytes
    position += frame.sizeBytes
  } while (next > 0)
  return next === 0 ? stretch : undefined
}

function* readFrames(disk: Disk, pack: Pack, positions: number[], [first = '']: Hash[]): Generator<[number, Frame]> {
  for (const position of positions) {
    const frame = readFrame(disk, pack.file, position)
    if (!frame) throw new ObjectError(first, 'corrupt')
    yield [position, frame]
  }
}
