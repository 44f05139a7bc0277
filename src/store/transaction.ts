import { createHash } from 'node:crypto'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { bestEffort } from './disk-files.ts'
import { type Codec, type Hash, Link } from './link.ts'
import { mergePacks } from './merge.ts'
import { hashChunks, ObjectError, ObjectReader, type ObjectWriter } from './objects.ts'
import type { Operation } from './operation-log.ts'
import type { ObjectSource, Pack } from './pack.ts'
import { type Compression, PackWriter } from './pack-writer.ts'
import { State } from './state.ts'
import type { Store } from './store.ts'
import { isBarred } from './upkeep/tombstones.ts'

const NODE_BATCH_BYTES = 512 << 10
const MAX_BACKOFF_MS = 1000

/** What an operation does besides changing refs and runs. */
export interface OperationDraft {
  subject: string
  /** The packs that stay live. The transaction's own are added to these. */
  packs: string[]
  /** Set when a pack is left out and not all its objects are kept. */
  dropsObjects: boolean
}

/**
 * Runs `work` with a transaction, and removes whatever it wrote and did not commit.
 * Packs are merged afterwards if they have become many.
 */
export async function transact<T>(store: Store, work: (transaction: Transaction) => Promise<T>): Promise<T> {
  const transaction = new Transaction(store)
  let result: T
  try {
    result = await work(transaction)
  } finally {
    await transaction.close()
  }
  mergePacks(store)
  return result
}

/** New objects, and the operations that make them part of the store. It may commit more than once. */
export class Transaction implements ObjectWriter {
  readonly store: Store
  /** Reads the store and this transaction's own objects. */
  readonly objects: ObjectReader
  /** The epoch at which the objects that this transaction found, and so did not write, were known to be there. */
  readonly epoch: number
  #compression: Compression | undefined
  readonly #releasePacks: () => void
  readonly #live = this.#reader('live')
  #writer: PackWriter
  /** Held back for frames of their own: trees are then read without the files, and still name them after damage. */
  readonly #nodes = new Map<Hash, Buffer>()
  #nodeBytes = 0
  readonly #heldNodes: ObjectSource = {
    copies: (hash) => {
      const node = this.#nodes.get(hash)
      return node ? [{ sizeBytes: node.length, chunks: () => [node] }] : []
    },
  }
  /** Durable, but in no operation yet. */
  #finished: Pack[] = []
  readonly #afterCommit: (() => void)[] = []

  constructor(store: Store, compression?: Compression) {
    store.create()
    this.store = store
    // Taken from the state that the caller has been reading, since it may go on to link what it found there.
    this.epoch = store.state.epoch
    this.#releasePacks = store.holdPacks()
    store.refresh()
    this.#compression = compression
    this.#writer = new PackWriter(store.host, store.packFolder, compression)
    this.objects = this.#reader('replaced')
  }

  get needsDrain(): boolean {
    return this.#writer.needsDrain
  }

  drain(): Promise<void> {
    return this.#writer.drain()
  }

  /** Keeps what follows apart from what went before: records can then be read, and survive, without the files. */
  endFrame(): void {
    this.#writer.endFrame()
  }

  put(content: Uint8Array | string, codec: Codec = 'raw'): Link {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content
    const link = Link.of(bytes, codec)
    if (!this.#needs(link.hash)) return link
    if (codec === 'raw') {
      this.#writer.add(link.hash, bytes)
    } else {
      this.#nodes.set(link.hash, Buffer.from(bytes))
      this.#nodeBytes += bytes.length
      if (this.#nodeBytes >= NODE_BATCH_BYTES) this.#writeNodes()
    }
    return link
  }

  async putChunks(open: () => Iterable<Uint8Array>): Promise<{ link: Link; sizeBytes: number }> {
    const first = hashChunks(open())
    if (!this.#needs(first.link.hash)) return first
    // The source may change between the two passes, so the stored bytes are hashed for themselves.
    const hasher = createHash('sha256')
    const stored = { ...first, sizeBytes: 0 }
    function* hashed() {
      for (const chunk of open()) {
        hasher.update(chunk)
        stored.sizeBytes += chunk.length
        yield chunk
      }
      stored.link = new Link('raw', hasher.digest('hex'))
    }
    await this.#writer.addChunks(hashed(), () => stored.link.hash)
    return stored
  }

  /** Writes an object into this transaction's pack, even if the store has it. `from` checks its hash. */
  copy(from: ObjectReader, link: Link): Promise<void> {
    return this.write(link.hash, from.stream(link))
  }

  /** Writes bytes that are known to have this hash, even if the store has them. */
  async write(hash: Hash, chunks: Iterable<Uint8Array>): Promise<void> {
    if (!this.#writer.has(hash)) await this.#writer.addChunks(chunks, () => hash)
  }

  /** Writes checked frames as they are; see `PackWriter.addFrames`. */
  writeFrames(...frames: Parameters<PackWriter['addFrames']>): Promise<void> {
    return this.#writer.addFrames(...frames)
  }

  /** Finishes the pack so far. What is written next goes into another, with this compression. */
  async startPack(compression?: Compression): Promise<void> {
    await this.#finishPack()
    this.#compression = compression
    this.#writer = new PackWriter(this.store.host, this.store.packFolder, compression)
  }

  /** Copies everything that `roots` link strongly and the store lacks. Purged objects stay out. */
  async copyClosure(from: ObjectReader, roots: Iterable<Link>): Promise<void> {
    for (const link of from.walk(roots, (each) => !from.isPurged(each.hash))) {
      if (this.#needs(link.hash)) await this.copy(from, link)
    }
  }

  /** For caches, which may only name durable objects. */
  afterCommit(action: () => void): void {
    this.#afterCommit.push(action)
  }

  /**
   * Commits one operation. `change` gets the newest state, checks what it expects of it, and changes it.
   * If another writer commits first, `change` runs again on that writer's state, so it must do nothing else.
   */
  async commit<T>(verb: string, change: (state: State, draft: OperationDraft) => T | Promise<T>): Promise<T> {
    const { store } = this
    for (let tries = 0; ; tries++) {
      const startedMs = performance.now()
      const head = store.refresh()
      const state = new State(head.entry, () => this.#sources('replaced'), store.log)
      const draft: OperationDraft = { subject: '', packs: [...head.packs], dropsObjects: false }
      this.#dropHearsay(state)
      const result = await change(state, draft)
      this.#dropHearsay(state)
      const maps = state.save(this)
      if (head.epoch !== this.epoch) await this.#reconcile(state.addedLinks())
      await this.#finishPack()
      // Whoever made the store may have stopped before its folder and version file were durable.
      if (head.number === 0) for (const folder of [store.path, dirname(store.path)]) store.host.disk.syncFolder(folder)
      const operation: Operation = {
        type: 'operation',
        number: head.number + 1,
        parent: head.entry?.id ?? null,
        time: store.host.now().toISOString(),
        verb,
        subject: draft.subject,
        epoch: head.epoch + (draft.dropsObjects ? 1 : 0),
        packs: [...draft.packs, ...this.#finished.map((pack) => pack.name)],
        ...maps,
      }
      if (store.refresh() === head && this.#append(operation)) {
        store.refresh()
        for (const action of this.#afterCommit.splice(0)) bestEffort(action)
        return result
      }
      // Every lost try costs a pack and its syncs, so the wait follows how long a try takes on this disk.
      await sleep(Math.random() * Math.min((performance.now() - startedMs) * 2 ** tries, MAX_BACKOFF_MS))
    }
  }

  async close(): Promise<void> {
    await this.#writer.discard()
    for (const pack of this.#finished.splice(0)) this.#remove(pack)
    bestEffort(this.#releasePacks)
  }

  #append(operation: Operation): boolean {
    let lostRace = false
    try {
      lostRace = this.store.log.append(operation) === undefined
      return !lostRace
    } finally {
      // Even after a failure the log may name these packs, so they are no longer ours to remove.
      if (!lostRace) for (const pack of this.#finished.splice(0)) bestEffort(() => pack.close())
    }
  }

  #needs(hash: Hash): boolean {
    if (this.#writer.has(hash) || isBarred(this.store.state, hash)) return false
    return !this.#live.has(hash)
  }

  #reader(include: 'live' | 'replaced'): ObjectReader {
    return new ObjectReader(
      () => this.#sources(include),
      (hash) => this.store.objects.isPurged(hash) && (!this.#live.has(hash) || isBarred(this.store.state, hash)),
    )
  }

  /** A bundle's word that some bytes were purged ends where this store gets them for itself. */
  #dropHearsay(state: State): void {
    for (const [hash] of [...state.tombstones.entries()])
      if (this.#live.has(hash) && !isBarred(state, hash)) state.tombstones.delete(hash)
  }

  #sources(include: 'live' | 'replaced'): ObjectSource[] {
    return [this.#writer, this.#heldNodes, ...this.#finished, ...this.store.packs(include)]
  }

  /** Objects were dropped since this began: saves those it relies on, and drops any that were purged meanwhile. */
  async #reconcile(roots: Link[]): Promise<void> {
    await this.#finishPack()
    const isPurged = ({ hash }: { hash: Hash }) => this.objects.isPurged(hash)
    for (const pack of this.#finished.filter((each) => each.locations().some(isPurged))) {
      for (const location of pack.locations()) {
        if (!isPurged(location)) await this.copy(this.objects, new Link('raw', location.hash))
      }
      this.#finished = this.#finished.filter((each) => each !== pack)
      this.#remove(pack)
    }
    // The walk cannot stop at a node that the store has: if nothing linked that node, `gc` kept nothing below it.
    for (const link of this.objects.walk(roots, (each) => !isPurged(each))) {
      if (!this.objects.has(link.hash)) throw new ObjectError(link.hash, 'missing')
      if (this.#needs(link.hash)) await this.copy(this.objects, link)
    }
  }

  #writeNodes(): void {
    if (this.#nodes.size === 0) return
    this.#writer.endFrame()
    for (const [hash, node] of this.#nodes) if (!this.#writer.has(hash)) this.#writer.add(hash, node)
    this.#writer.endFrame()
    this.#nodes.clear()
    this.#nodeBytes = 0
  }

  async #finishPack(): Promise<void> {
    this.#writeNodes()
    if (this.#writer.isEmpty) return
    await this.#writer.finish()
    this.#finished.push(this.store.openPack(this.#writer.name))
    this.#writer = new PackWriter(this.store.host, this.store.packFolder, this.#compression)
  }

  #remove(pack: Pack): void {
    bestEffort(() => pack.close())
    bestEffort(() => this.store.host.disk.remove(`${this.store.packFolder}/${pack.name}`))
  }
}
