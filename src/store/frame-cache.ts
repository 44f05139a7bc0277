import type { Disk } from './disk.ts'
import { MAX_FRAME_BYTES, readFrame } from './frame.ts'

const LIMIT_BYTES = 48 << 20

interface InflatedFrame {
  plain: Buffer
  sizeBytes: number
}

/** A pack that is open for reading, finished or not. */
export interface OpenPack {
  name: string
  file: number
}

/** The most recently used frames of all packs, since neighbours in a tree are neighbours in a pack. */
export class FrameCache {
  readonly #frames = new Map<string, InflatedFrame>()
  #heldBytes = 0

  /** The frame at `position`, where a read goes on at `offset` with `leftBytes` to go. Undefined if it is damaged. */
  inflate(disk: Disk, pack: OpenPack, position: number, offset: number, leftBytes: number): InflatedFrame | undefined {
    const key = `${position}:${pack.name}`
    const cached = this.#frames.get(key)
    if (cached) {
      this.#frames.delete(key)
      this.#frames.set(key, cached)
      return cached
    }
    const frame = readFrame(disk, pack.file, position)
    const plain = frame?.plain()
    if (!frame || !plain) return undefined
    const inflated = { plain, sizeBytes: frame.sizeBytes }
    // The middle of a large object only passes through.
    if (offset > 0 || leftBytes <= MAX_FRAME_BYTES) this.#keep(key, inflated)
    return inflated
  }

  #keep(key: string, frame: InflatedFrame): void {
    this.#frames.set(key, frame)
    this.#heldBytes += frame.plain.length
    for (const [oldKey, old] of this.#frames) {
      if (this.#heldBytes <= LIMIT_BYTES) break
      this.#frames.delete(oldKey)
      this.#heldBytes -= old.plain.length
    }
  }
}
