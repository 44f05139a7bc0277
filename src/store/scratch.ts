import { type Codec, type Hash, Link } from './link.ts'
import { hashChunks, ObjectReader, type ObjectWriter } from './objects.ts'

/** Works out addresses without writing anything. Only nodes are kept, in memory, so that trees can be compared. */
export class Scratch implements ObjectWriter {
  readonly objects: ObjectReader
  readonly needsDrain = false
  readonly #nodes = new Map<Hash, Buffer>()

  /** `base` supplies every other object. */
  constructor(base: ObjectReader) {
    const copies = (hash: Hash) => {
      const node = this.#nodes.get(hash)
      if (node) return [{ sizeBytes: node.length, chunks: () => [node] }]
      const sizeBytes = base.sizeOf(hash)
      return sizeBytes === undefined ? [] : [{ sizeBytes, chunks: () => base.stream(new Link('raw', hash)) }]
    }
    this.objects = new ObjectReader(() => [{ copies }], base.isPurged)
  }

  put(bytes: Uint8Array | string, codec: Codec = 'raw'): Link {
    const link = Link.of(bytes, codec)
    if (codec === 'node') this.#nodes.set(link.hash, Buffer.from(bytes))
    return link
  }

  async putChunks(open: () => Iterable<Uint8Array>): Promise<{ link: Link; sizeBytes: number }> {
    return hashChunks(open())
  }

  async drain(): Promise<void> {}
}
