import { setImmediate as nextTurn } from 'node:timers/promises'
import { bestEffort, randomName, writeAt } from './disk-files.ts'
import { encodeFrame, type Frame, type ListedObject, MAX_FRAME_OBJECTS } from './frame.ts'
import { FrameCache } from './frame-cache.ts'
import type { Host } from './host.ts'
import type { Hash } from './link.ts'
import { type Copy, type ObjectSource, PACK_HEADER } from './pack.ts'
import { encodeIndex, type Location } from './pack-index.ts'

export interface Compression {
  quality: number
  frameBytes: number
  /** A frame that holds this much ends with its object, so that it can be copied without its neighbours. */
  enoughBytes?: number
}

const FAST: Compression = { quality: 1, frameBytes: 1 << 20 }
const MAX_FRAMES_IN_FLIGHT = 4

/** A pack's name begins with its writer, so that `gc` can tell an abandoned pack from one about to be committed. */
export function newPackName(host: Host): string {
  return `${host.owner()}.${randomName()}.pack`
}

/** `plain` is held until the frame is on disk at `position`. */
interface PendingFrame {
  plain: Buffer | undefined
  position: number
}

/**
 * Writes one pack. Adding is synchronous; full frames are compressed on the thread pool and written in order.
 * A caller that adds much must await `drain()` whenever `needsDrain` is set, which bounds memory.
 */
export class PackWriter implements ObjectSource {
  readonly name: string
  needsDrain = false
  readonly #host: Host
  readonly #folder: string
  readonly #compression: Compression
  readonly #cache: FrameCache
  /** Here `frame` counts frames; it becomes a position when the index is written. */
  readonly #locations = new Map<Hash, Location>()
  readonly #frames: PendingFrame[] = []
  readonly #writes: Promise<void>[] = []
  readonly #spareBuffers: Buffer[] = []
  #open: Buffer
  #filled = 0
  #listed: ListedObject[] = []
  #file: number | undefined
  #position = PACK_HEADER.length

  /** With the store's `cache`, a frame that is read back now need not be inflated again once the pack is finished. */
  constructor(host: Host, folder: string, compression: Compression = FAST, cache = new FrameCache()) {
    this.name = newPackName(host)
    this.#host = host
    this.#folder = folder
    this.#compression = compression
    this.#cache = cache
    this.#open = Buffer.allocUnsafe(compression.frameBytes)
  }

  get isEmpty(): boolean {
    return this.#locations.size === 0
  }

  has(hash: Hash): boolean {
    return this.#locations.has(hash)
  }

  /** Copies `bytes`, so the caller may reuse them. */
  add(hash: Hash, bytes: Uint8Array): void {
    const frame = this.#frames.length
    const offset = this.#filled
    this.#append(bytes)
    this.#list({ hash, frame, offset, sizeBytes: bytes.length })
  }

  /** Adds an object of any size. Its hash is asked for after the last chunk. Nothing else may be added meanwhile. */
  async addChunks(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>, hash: () => Hash): Promise<void> {
    const frame = this.#frames.length
    const offset = this.#filled
    let sizeBytes = 0
    for await (const chunk of chunks) {
      this.#append(chunk)
      sizeBytes += chunk.length
      if (this.needsDrain) await this.drain()
    }
    this.#list({ hash: hash(), frame, offset, sizeBytes })
  }

  /** Adds frames of another pack as they are, by their position there. They must hold these objects and nothing else. */
  async addFrames(frames: Iterable<[number, Frame]>, locations: Location[]): Promise<void> {
    this.endFrame()
    await Promise.all(this.#writes.splice(0))
    const numbers = new Map<number, number>()
    for (const [position, frame] of frames) {
      numbers.set(position, this.#frames.push({ plain: undefined, position: this.#position }) - 1)
      this.#write(frame.bytes)
    }
    for (const each of locations) this.#locations.set(each.hash, { ...each, frame: numbers.get(each.frame) ?? 0 })
  }

  copies(hash: Hash): Copy[] {
    const location = this.#locations.get(hash)
    return location ? [{ sizeBytes: location.sizeBytes, chunks: () => this.#chunks(location) }] : []
  }

  async drain(): Promise<void> {
    this.needsDrain = false
    // Finished frames are only collected when the event loop turns.
    await nextTurn()
    while (this.#writes.length > MAX_FRAMES_IN_FLIGHT) await this.#writes.shift()
  }

  /** What is added next begins a new frame. */
  endFrame(): void {
    if (this.#filled > 0 || this.#listed.length > 0) this.#seal()
  }

  /** Makes the pack and its name durable. */
  async finish(): Promise<void> {
    this.endFrame()
    await Promise.all(this.#writes)
    const positionOf = (frame: number) => this.#frames[frame]?.position ?? 0
    this.#write(encodeIndex(Array.from(this.#locations.values(), (at) => ({ ...at, frame: positionOf(at.frame) }))))
    const file = this.#openFile()
    this.#host.disk.sync(file)
    this.#file = undefined
    this.#host.disk.close(file)
    this.#host.disk.syncFolder(this.#folder)
  }

  /** Removes a pack that no operation names. */
  async discard(): Promise<void> {
    await Promise.allSettled(this.#writes)
    const file = this.#file
    this.#file = undefined
    if (file !== undefined) bestEffort(() => this.#host.disk.close(file))
    if (this.#frames.length > 0) bestEffort(() => this.#host.disk.remove(`${this.#folder}/${this.name}`))
  }

  #append(bytes: Uint8Array): void {
    let rest = bytes
    while (rest.length > this.#open.length - this.#filled) {
      const room = this.#open.length - this.#filled
      this.#open.set(rest.subarray(0, room), this.#filled)
      this.#filled += room
      rest = rest.subarray(room)
      this.#seal()
    }
    this.#open.set(rest, this.#filled)
    this.#filled += rest.length
  }

  #list(location: Location): void {
    this.#locations.set(location.hash, location)
    this.#listed.push({ hash: location.hash, sizeBytes: location.sizeBytes, end: this.#filled })
    const enoughBytes = this.#compression.enoughBytes ?? this.#open.length
    if (this.#filled >= enoughBytes || this.#listed.length === MAX_FRAME_OBJECTS) this.#seal()
  }

  #seal(): void {
    const buffer = this.#open
    const plain = buffer.subarray(0, this.#filled)
    const frame: PendingFrame = { plain, position: 0 }
    const encoding = encodeFrame(plain, this.#listed, this.#compression.quality)
    const write = Promise.all([encoding, this.#writes.at(-1)]).then(([parts]) => {
      frame.position = this.#position
      for (const part of parts) this.#write(part)
      frame.plain = undefined
      this.#spareBuffers.push(buffer)
    })
    // A failure is passed along the chain, and surfaces in drain() or finish().
    write.catch(() => {})
    this.#writes.push(write)
    this.#frames.push(frame)
    this.#open = this.#spareBuffers.pop() ?? Buffer.allocUnsafe(this.#compression.frameBytes)
    this.#filled = 0
    this.#listed = []
    this.needsDrain = true
  }

  #write(bytes: Uint8Array): void {
    writeAt(this.#host.disk, this.#openFile(), bytes, this.#position)
    this.#position += bytes.length
  }

  #openFile(): number {
    if (this.#file === undefined) {
      this.#file = this.#host.disk.open(`${this.#folder}/${this.name}`, 'create', 0o600)
      writeAt(this.#host.disk, this.#file, PACK_HEADER, 0)
    }
    return this.#file
  }

  *#chunks(location: Location): Generator<Buffer> {
    let { frame, offset, sizeBytes: left } = location
    for (; left > 0; frame++, offset = 0) {
      const chunk = this.#plain(this.#frames[frame], offset, left)?.subarray(offset, offset + left)
      if (!chunk) return
      left -= chunk.length
      // A copy, because frame buffers are used again.
      yield Buffer.from(chunk)
    }
  }

  #plain(frame: PendingFrame | undefined, offset: number, leftBytes: number): Buffer | undefined {
    if (!frame) return this.#open
    if (frame.plain) return frame.plain
    const pack = { name: this.name, file: this.#openFile() }
    return this.#cache.inflate(this.#host.disk, pack, frame.position, offset, leftBytes)?.plain
  }
}
