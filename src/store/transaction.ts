import { createHash } from 'node:crypto'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { bestEffort } from './disk-files.ts'
import { type Codec, type Hash, Link } from './link.ts'
import { mergePacks } from './merge.ts'
import { hashChunks, ObjectError, ObjectReader, type ObjectWriter } from './objects.ts'
import type { Operation } from './operation-log.ts'
import type { ObjectSource } from './pack.ts'
import type { Compression, PackWriter } from './pack-writer.ts'
import { PendingPacks } from './pending-packs.ts'
import { State } from './state.ts'
import type { Store } from './store.ts'
import { isBarred } from './upkeep/tombstones.ts'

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
  readonly #releasePacks: () => void
  readonly #live = this.#reader('live')
  readonly #packs: PendingPacks
  readonly #afterCommit: (() => void)[] = []

  constructor(store: Store, compression?: Compression) {
    store.create()
    this.store = store
    // Taken from the state that the caller has been reading, since it may go on to link what it found there.
    this.epoch = store.state.epoch
    this.#releasePacks = store.holdPacks()
    store.refresh()
    this.#packs = new PendingPacks(store, compression)
    this.objects = this.#reader('replaced')
  }

  get needsDrain(): boolean {
    return this.#packs.writer.needsDrain
  }

  drain(): Promise<void> {
    return this.#packs.writer.drain()
  }

  /** Keeps what follows apart from what went before: records can then be read, and survive, without the files. */
  endFrame(): void {
    this.#packs.writer.endFrame()
  }

  put(content: Uint8Array | string, codec: Codec = 'raw'): Link {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content
    const link = Link.of(bytes, codec)
    if (!this.#needs(link.hash)) return link
    if (codec === 'raw') this.#packs.writer.add(link.hash, bytes)
    else this.#packs.addNode(link.hash, bytes)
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
    await this.#packs.writer.addChunks(hashed(), () => stored.link.hash)
    return stored
  }

  /** Writes an object into this transaction's pack, even if the store has it. `from` checks its hash. */
  copy(from: ObjectReader, link: Link): Promise<void> {
    return this.write(link.hash, from.stream(link))
  }

  /** Writes bytes that are known to have this hash, even if the store has them. */
  async write(hash: Hash, chunks: Iterable<Uint8Array>): Promise<void> {
    if (!this.#packs.writer.has(hash)) await this.#packs.writer.addChunks(chunks, () => hash)
  }

  /** Writes checked frames as they are; see `PackWriter.addFrames`. */
  writeFrames(...frames: Parameters<PackWriter['addFrames']>): Promise<void> {
    return this.#packs.writer.addFrames(...frames)
  }

  /** Finishes the pack so far. What is written next goes into another, with this compression. */
  startPack(compression?: Compression): Promise<void> {
    return this.#packs.startPack(compression)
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
      await this.#packs.finish()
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
        packs: [...draft.packs, ...this.#packs.finished.map((pack) => pack.name)],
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
    await this.#packs.discard()
    bestEffort(this.#releasePacks)
  }

  #append(operation: Operation): boolean {
    let lostRace = false
    try {
      lostRace = this.store.log.append(operation) === undefined
      return !lostRace
    } finally {
      // Even after a failure the log may name these packs, so they are no longer ours to remove.
      if (!lostRace) this.#packs.handOver()
    }
  }

  #needs(hash: Hash): boolean {
    if (this.#packs.writer.has(hash) || isBarred(this.store.state, hash)) return false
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
    return [...this.#packs.sources, ...this.store.packs(include)]
  }

  /** Objects were dropped since this began: saves those it relies on, and drops any that were purged meanwhile. */
  async #reconcile(roots: Link[]): Promise<void> {
    await this.#packs.finish()
    const isPurged = ({ hash }: { hash: Hash }) => this.objects.isPurged(hash)
    for (const pack of this.#packs.finished.filter((each) => each.locations().some(isPurged))) {
      for (const location of pack.locations()) {
        if (!isPurged(location)) await this.copy(this.objects, new Link('raw', location.hash))
      }
      this.#packs.remove(pack)
    }
    // The walk cannot stop at a node that the store has: if nothing linked that node, `gc` kept nothing below it.
    for (const link of this.objects.walk(roots, (each) => !isPurged(each))) {
      if (!this.objects.has(link.hash)) throw new ObjectError(link.hash, 'missing')
      if (this.#needs(link.hash)) await this.copy(this.objects, link)
    }
  }
}
