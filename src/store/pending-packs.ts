import { bestEffort } from './disk-files.ts'
import type { Hash } from './link.ts'
import type { ObjectSource, Pack } from './pack.ts'
import { type Compression, PackWriter } from './pack-writer.ts'
import type { Store } from './store.ts'

const NODE_BATCH_BYTES = 512 << 10

/** What a transaction has written and no operation names yet: the pack being filled, and the finished ones. */
export class PendingPacks {
  readonly #store: Store
  #compression: Compression | undefined
  #writer: PackWriter
  #finished: Pack[] = []
  readonly #nodes = new Map<Hash, Buffer>()
  #nodeBytes = 0
  readonly #heldNodes: ObjectSource = {
    copies: (hash) => {
      const node = this.#nodes.get(hash)
      return node ? [{ sizeBytes: node.length, chunks: () => [node] }] : []
    },
  }

  constructor(store: Store, compression?: Compression) {
    this.#store = store
    this.#compression = compression
    this.#writer = this.#newWriter()
  }

  /** The pack being filled. */
  get writer(): PackWriter {
    return this.#writer
  }

  /** The durable ones. */
  get finished(): readonly Pack[] {
    return this.#finished
  }

  get sources(): ObjectSource[] {
    return [this.#writer, this.#heldNodes, ...this.#finished]
  }

  /** Nodes wait for frames of their own: trees are then read without the files, and still name them after damage. */
  addNode(hash: Hash, bytes: Uint8Array): void {
    this.#nodes.set(hash, Buffer.from(bytes))
    this.#nodeBytes += bytes.length
    if (this.#nodeBytes >= NODE_BATCH_BYTES) this.#writeNodes()
  }

  /** Makes all that was added durable. What is added next goes into another pack. */
  async finish(): Promise<void> {
    this.#writeNodes()
    if (this.#writer.isEmpty) return
    await this.#writer.finish()
    this.#finished.push(this.#store.openPack(this.#writer.name))
    this.#writer = this.#newWriter()
  }

  async startPack(compression?: Compression): Promise<void> {
    await this.finish()
    this.#compression = compression
    this.#writer = this.#newWriter()
  }

  /** Lets go of the finished packs and leaves them on disk, for when the log may name them. */
  handOver(): void {
    for (const pack of this.#finished.splice(0)) bestEffort(() => pack.close())
  }

  remove(pack: Pack): void {
    this.#finished = this.#finished.filter((each) => each !== pack)
    bestEffort(() => pack.close())
    bestEffort(() => this.#store.host.disk.remove(`${this.#store.packFolder}/${pack.name}`))
  }

  /** Removes all that was not handed over. */
  async discard(): Promise<void> {
    await this.#writer.discard()
    for (const pack of [...this.#finished]) this.remove(pack)
  }

  #newWriter(): PackWriter {
    return new PackWriter(this.#store.host, this.#store.packFolder, this.#compression, this.#store.frames)
  }

  #writeNodes(): void {
    if (this.#nodes.size === 0) return
    this.#writer.endFrame()
    for (const [hash, node] of this.#nodes) if (!this.#writer.has(hash)) this.#writer.add(hash, node)
    this.#writer.endFrame()
    this.#nodes.clear()
    this.#nodeBytes = 0
  }
}
