import { indexBy } from '../maps.ts'
import type { Disk } from './disk.ts'
import { readFrame, seekFrame } from './frame.ts'
import type { FrameCache } from './frame-cache.ts'
import type { Hash } from './link.ts'
import { type Location, PackIndex } from './pack-index.ts'
import { type SweptFrame, sweepPack } from './pack-sweep.ts'

export const PACK_HEADER = Buffer.from('TEAPACK1')

/** One copy of an object. Its chunks end early if a frame is damaged; the caller checks the hash. */
export interface Copy {
  sizeBytes: number
  chunks(): Iterable<Buffer>
  /** Set if it lies in a finished pack, where it can be read in bulk. */
  place?: { pack: Pack; location: Location }
}

export interface ObjectSource {
  copies(hash: Hash): Copy[]
}

/** An open, finished pack. It stays readable after a merge removes its name, because the file is held open. */
export class Pack implements ObjectSource {
  readonly name: string
  readonly file: number
  readonly sizeBytes: number
  /** Undefined if its footer is damaged. */
  readonly index: PackIndex | undefined
  readonly #disk: Disk
  readonly #cache: FrameCache
  #scanned: Map<Hash, Location[]> | undefined

  constructor(disk: Disk, folder: string, name: string, cache: FrameCache) {
    this.name = name
    this.#disk = disk
    this.#cache = cache
    this.file = disk.open(`${folder}/${name}`, 'read')
    try {
      this.sizeBytes = disk.size(this.file)
      this.index = PackIndex.open(disk, this.file, this.sizeBytes)
    } catch (error) {
      disk.close(this.file)
      throw error
    }
  }

  copies(hash: Hash): Copy[] {
    const locations = this.index?.find(hash) ?? this.#scannedByHash().get(hash) ?? []
    return locations.map((location) => ({
      sizeBytes: location.sizeBytes,
      chunks: () => this.chunks(location),
      place: { pack: this, location },
    }))
  }

  /** Every object, from the index or, if that is damaged, from the frames. */
  locations(): Location[] {
    return this.index?.all() ?? this.scan()
  }

  *chunks(location: Location): Generator<Buffer> {
    let { frame: position, offset, sizeBytes: left } = location
    while (left > 0) {
      const frame = this.#cache.inflate(this.#disk, this, position, offset, left)
      if (!frame) return
      const chunk = frame.plain.subarray(offset, offset + left)
      yield chunk
      left -= chunk.length
      position += frame.sizeBytes
      offset = 0
    }
  }

  sweep(locations: Location[]): AsyncGenerator<SweptFrame> {
    return sweepPack(this.#disk, this.file, locations)
  }

  /** Rebuilds the index from the frames, stepping over damage. */
  scan(): Location[] {
    const locations: Location[] = []
    let unbroken: { position: number; plainBytes: number }[] = []
    let position: number | undefined = PACK_HEADER.length
    while (position !== undefined) {
      const frame = readFrame(this.#disk, this.file, position)
      if (!frame) {
        unbroken = []
        position = seekFrame(this.#disk, this.file, position)
        continue
      }
      unbroken.push({ position, plainBytes: frame.plainBytes })
      for (const { hash, sizeBytes, end } of frame.objects()) {
        let offset = end - sizeBytes
        let first = unbroken.length - 1
        while (offset < 0 && first > 0) offset += unbroken[--first]?.plainBytes ?? 0
        if (offset >= 0) locations.push({ hash, sizeBytes, offset, frame: unbroken[first]?.position ?? position })
      }
      position += frame.sizeBytes
    }
    return locations
  }

  close(): void {
    this.#disk.close(this.file)
  }

  #scannedByHash(): Map<Hash, Location[]> {
    this.#scanned ??= indexBy(this.scan(), ({ hash }) => [hash])
    return this.#scanned
  }
}

/** Above this size an object is streamed, never held whole. */
export const LARGE_OBJECT_BYTES = 8 << 20
