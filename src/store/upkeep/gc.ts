import { TeaError } from '../../errors.ts'
import { type Hash, type Link, shortId } from '../link.ts'
import { readRun } from '../manifest.ts'
import { ObjectError, type ObjectReader } from '../objects.ts'
import { LARGE_OBJECT_BYTES } from '../pack.ts'
import type { Compression } from '../pack-writer.ts'
import { runParts } from '../run-parts.ts'
import type { State } from '../state.ts'
import type { Store } from '../store.ts'
import { type Transaction, transact } from '../transaction.ts'
import { readTree } from '../tree.ts'
import { checkLog } from './check-log.ts'
import { copyDenseFrames, FILE_COMPRESSION } from './dense-frames.ts'
import { findLeftovers } from './leftovers.ts'
import { removeDurably, sizeOfFiles } from './loose-files.ts'

/** Small frames, because every command reads a few nodes. */
const NODE_COMPRESSION: Compression = { quality: 6, frameBytes: 512 << 10 }
const BATCH_BYTES = 48 << 20

interface Kept {
  link: Link
  /** Where it was first met. Objects are stored in this order. */
  path: string
  sizeBytes: number
}

export interface GcPlan {
  /** What some root links, in the order in which it will be stored. */
  kept: Kept[]
  /** Objects that nothing links, and their size before compression. */
  dropped: { count: number; sizeBytes: number }
  /** False if nothing has been committed since the last `gc`. */
  isNeeded: boolean
  /** Whether to regroup even the frames that an earlier `gc` filled and that hold nothing unused. */
  isFull: boolean
}

export interface GcResult {
  beforeBytes: number
  afterBytes: number
}

/** Walks every root. It throws if a node on the way cannot be read, since what lies below it would then be unknown. */
export function planGc(store: Store, { isFull = false } = {}): GcPlan {
  const state = store.refresh()
  const [fault] = checkLog(store.log).faults
  if (fault) throw stopped(`entry ${fault.number} of the operation log is ${fault.state}`)
  let kept: Kept[]
  try {
    kept = listKept(state)
  } catch (error) {
    throw explain(error)
  }
  const seen = new Set(kept.map(({ link }) => link.hash))
  const dropped = { count: 0, sizeBytes: 0 }
  for (const { hash, sizeBytes } of store.packs().flatMap((pack) => pack.locations())) {
    if (seen.has(hash)) continue
    seen.add(hash)
    dropped.count++
    dropped.sizeBytes += sizeBytes
  }
  const isNeeded = state.entry !== undefined && (isFull || state.entry.operation.verb !== 'gc')
  return { kept, dropped, isNeeded, isFull }
}

/** Rewrites what is kept into new packs, commits them, and only then removes the old ones. Others may write meanwhile. */
export async function applyGc(store: Store, plan: GcPlan, onProgress?: (count: number) => void): Promise<GcResult> {
  const { disk } = store.host
  const beforeBytes = sizeOfFiles(disk, store.path)
  if (!store.exists) return { beforeBytes, afterBytes: beforeBytes }
  // The entry that was read may not be durable yet, and packs are about to be removed on its word.
  const sweep = () => {
    const { paths } = findLeftovers(store)
    disk.syncFolder(store.log.folder)
    removeDurably(disk, paths)
  }
  if (plan.isNeeded) {
    await transact(store, async (transaction) => {
      sweep()
      await repack(transaction, plan, onProgress)
    }).catch((error: unknown) => {
      throw explain(error)
    })
  }
  sweep()
  store.log.foldBefore(store.state.number)
  return { beforeBytes, afterBytes: sizeOfFiles(disk, store.path) }
}

async function repack(transaction: Transaction, plan: GcPlan, onProgress?: (count: number) => void): Promise<void> {
  const { objects } = transaction
  const copied = { raw: new Set<Hash>(), node: new Set<Hash>() }
  for (const codec of ['raw', 'node'] as const) {
    await transaction.startPack(codec === 'raw' ? FILE_COMPRESSION : NODE_COMPRESSION)
    // Project files can be healed from the project and the rest cannot, so the two never share a frame.
    for (const isInput of [false, true]) {
      const wanted = plan.kept.filter(({ link, path }) => link.codec === codec && path.startsWith('input') === isInput)
      if (codec === 'raw' && !plan.isFull) {
        const hashes = new Set(wanted.map(({ link }) => link.hash))
        const isWanted = (held: Hash[]) => held.every((hash) => hashes.has(hash) && !objects.isPurged(hash))
        for (const pack of transaction.store.packs()) await copyDenseFrames(transaction, pack, copied.raw, isWanted)
      }
      for (const batch of inBatches(wanted.filter(({ link }) => !copied[codec].has(link.hash)))) {
        await copyInOrder(transaction, objects, batch)
        for (const { link } of batch) copied[codec].add(link.hash)
        onProgress?.(copied.raw.size + copied.node.size)
      }
      transaction.endFrame()
    }
  }
  await transaction.startPack()
  await transaction.commit('gc', async (state, draft) => {
    // Whatever was committed since the plan was made.
    const isNew = ({ hash, codec }: Link) => !copied[codec].has(hash) && !state.objects.isPurged(hash)
    for (const link of objects.walk(state.roots, isNew)) {
      await transaction.copy(objects, link)
      copied[link.codec].add(link.hash)
    }
    draft.packs = []
    draft.dropsObjects = true
  })
}

/** Reads a batch in the order of the old packs, and writes it in the order of the new. */
async function copyInOrder(transaction: Transaction, objects: ObjectReader, batch: Kept[]): Promise<void> {
  const wanted = batch.filter(({ link }) => !objects.isPurged(link.hash))
  const held = new Map<Hash, Buffer[]>()
  const small = wanted.filter(({ sizeBytes }) => sizeBytes <= LARGE_OBJECT_BYTES).map(({ link }) => link)
  await objects.readMany(small, (link, chunks) => held.set(link.hash, [Buffer.concat([...chunks])]))
  for (const { link } of wanted) await transaction.write(link.hash, held.get(link.hash) ?? objects.stream(link))
}

function* inBatches(kept: Kept[]): Generator<Kept[]> {
  let start = 0
  let sizeBytes = 0
  for (const [index, each] of kept.entries()) {
    sizeBytes += each.sizeBytes
    if (sizeBytes < BATCH_BYTES && index < kept.length - 1) continue
    yield kept.slice(start, index + 1)
    start = index + 1
    sizeBytes = 0
  }
}

function listKept(state: State): Kept[] {
  const { objects } = state
  const kept: Kept[] = []
  const seen = { raw: new Set<Hash>(), node: new Set<Hash>() }
  const keep = (link: Link, path: string) => {
    if (seen[link.codec].has(link.hash) || objects.isPurged(link.hash)) return false
    const sizeBytes = objects.sizeOf(link.hash)
    if (sizeBytes === undefined) throw new ObjectError(link.hash, 'missing')
    seen[link.codec].add(link.hash)
    kept.push({ link, path, sizeBytes })
    return true
  }
  for (const { run } of state.history()) {
    const stack = runParts(readRun(objects, run.hash)).map(([name, link]) => ({
      link,
      path: name.replace(/^after$/, 'input').replace(/^attempt-\d+$/, 'attempt'),
    }))
    for (let next = stack.pop(); next; next = stack.pop()) {
      if (!keep(next.link, next.path) || next.link.codec === 'raw') continue
      for (const [name, { link }] of readTree(objects, next.link))
        if (link) stack.push({ link, path: `${next.path}/${name}` })
    }
  }
  for (const _ of objects.walk(state.roots, (link) => keep(link, '')));
  // The sort is stable, so the versions of one path stay in the order of their runs.
  return kept.sort((a, b) => (a.path < b.path ? -1 : a.path > b.path ? 1 : 0))
}

function explain(error: unknown): unknown {
  return error instanceof ObjectError ? stopped(`object ${shortId(error.object)} is ${error.state}`, error) : error
}

function stopped(reason: string, cause?: unknown): TeaError {
  return new TeaError('GC_STOPPED', `No object was removed, because ${reason}.`, {
    hint: 'Run `tea fsck` to see what is damaged, and `tea fsck --repair` to mend it.',
    kind: 'check',
    cause,
  })
}
