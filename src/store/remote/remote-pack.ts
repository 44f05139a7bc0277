import { randomName, removeIfPresent, withFile, writeAt } from '../disk-files.ts'
import { FrameCache } from '../frame-cache.ts'
import type { Hash, Link } from '../link.ts'
import { ObjectReader } from '../objects.ts'
import { Pack } from '../pack.ts'
import type { Location } from '../pack-index.ts'
import { inParallel, type Part } from './backend.ts'
import { remoteDamaged } from './damage.ts'
import { cutRange, joinRanges, type Range, type WantedRange } from './ranges.ts'
import type { Session } from './session.ts'

/** Enough that the pack of a small push comes whole with the first request. */
const TAIL_BYTES = 16 << 10
const MAX_REQUEST_BYTES = 8 << 20
const MAX_TRIES = 5

/** Whatever gives objects in bulk, as `ObjectReader` does. */
export type BulkReader = Pick<ObjectReader, 'readMany' | 'sizeOf'>

/** A pack of a remote, of which only the index and the frames that are asked for are downloaded, into a sparse file. */
export class RemotePack implements BulkReader {
  readonly name: string
  locations = new Map<Hash, Location>()
  readonly #session: Session
  readonly #fileName = randomName()
  #sizeBytes = 0
  /** All from here to the end has been downloaded. */
  #tailStart = 0
  /** For each frame that begins an object and is not downloaded yet, where the next such frame is. */
  #unfetched = new Map<number, number>()

  private constructor(session: Session, name: string) {
    this.#session = session
    this.name = name
  }

  static async open(session: Session, name: string): Promise<RemotePack> {
    const pack = new RemotePack(session, name)
    await pack.#untilSteady(() => pack.#readIndex())
    return pack
  }

  sizeOf(hash: Hash): number | undefined {
    return this.locations.get(hash)?.sizeBytes
  }

  /** Downloads the frames that hold these objects. */
  fetch(links: Link[]): Promise<void> {
    return this.#untilSteady(async (isAgain) => {
      if (isAgain && !(await this.#readIndex())) return false
      const frames = [...new Set(links.map(({ hash }) => this.locations.get(hash)?.frame))].flatMap((start = -1) => {
        const end = this.#unfetched.get(start)
        return end === undefined ? [] : { start, end }
      })
      if (!(await this.#download(frames))) return false
      for (const { start } of frames) this.#unfetched.delete(start)
      return true
    })
  }

  async readMany(links: Iterable<Link>, visit: Parameters<BulkReader['readMany']>[1]): Promise<void> {
    const wanted = [...links]
    await this.fetch(wanted)
    const pack = this.#openFile()
    await new ObjectReader(() => [pack]).readMany(wanted, visit).finally(() => pack.close())
  }

  /** Removes what was downloaded. */
  discard(): void {
    removeIfPresent(this.#session.project.store.host.disk, this.#path())
  }

  /** A purge writes a pack again under the same name, which moves its frames. A step that sees another size fails. */
  async #untilSteady(step: (isAgain: boolean) => Promise<boolean>): Promise<void> {
    for (let tries = 0; tries < MAX_TRIES; tries++) if (await step(tries > 0)) return
    throw remoteDamaged(`pack ${this.name} changes each time it is read`)
  }

  async #readIndex(): Promise<boolean> {
    const { bytes, sizeBytes } = await this.#request({ lastBytes: TAIL_BYTES })
    this.#sizeBytes = sizeBytes
    this.#tailStart = sizeBytes - bytes.length
    this.discard()
    this.#write('create', bytes, this.#tailStart)
    const indexStart = this.#inspect((pack) => pack.index?.start) ?? 0
    if (!(await this.#extendTail(indexStart))) return false
    const indexed = this.#inspect((pack) => pack.index?.all())
    // With a damaged index, only the frames can say what the pack holds.
    if (!indexed && !(await this.#extendTail(0))) return false
    const locations = indexed ?? this.#inspect((pack) => pack.scan())
    this.locations = new Map(locations.map((location) => [location.hash, location]))
    const starts = [...new Set(locations.map(({ frame }) => frame))].sort((a, b) => a - b)
    this.#unfetched = new Map(starts.map((start, index) => [start, starts[index + 1] ?? indexStart]))
    return true
  }

  async #extendTail(start: number): Promise<boolean> {
    const isSteady = await this.#download([{ start, end: this.#tailStart }])
    this.#tailStart = Math.min(start, this.#tailStart)
    return isSteady
  }

  async #download(ranges: Range[]): Promise<boolean> {
    const requests = joinRanges(ranges, 0).flatMap(({ start, end }) =>
      cutRange({ start, end: Math.min(end, this.#tailStart) }, MAX_REQUEST_BYTES),
    )
    const fetchRange = async (range: Range) => {
      const { bytes, sizeBytes } = await this.#request(range)
      this.#write('update', bytes, range.start)
      return sizeBytes === this.#sizeBytes
    }
    return (await inParallel(requests, fetchRange, 4)).every(Boolean)
  }

  async #request(range: WantedRange): Promise<Part> {
    const part = await this.#session.backend.read(`packs/${this.name}`, range)
    if (!part) throw remoteDamaged(`pack ${this.name} is missing`)
    return part
  }

  #write(mode: 'create' | 'update', bytes: Buffer, position: number): void {
    const { disk } = this.#session.project.store.host
    withFile(disk, this.#path(), mode, (file) => writeAt(disk, file, bytes, position))
  }

  #inspect<T>(use: (pack: Pack) => T): T {
    const pack = this.#openFile()
    try {
      return use(pack)
    } finally {
      pack.close()
    }
  }

  #openFile(): Pack {
    const { disk } = this.#session.project.store.host
    return new Pack(disk, this.#session.transferFolder(), this.#fileName, new FrameCache())
  }

  #path(): string {
    return `${this.#session.transferFolder()}/${this.#fileName}`
  }
}
