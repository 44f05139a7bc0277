import { basename } from 'node:path'
import { guessOriginals } from '../checksum.ts'
import { listIfPresent, makeFolders, randomName, readFileIfPresent, replaceFile, STAGED_PREFIX } from '../disk-files.ts'
import { type Codec, type Hash, Link } from '../link.ts'
import { decodeFold } from '../log-folds.ts'
import { type Run, RunManifestSchema, RunSummarySchema } from '../manifest.ts'
import { decodeNode, type NodeValue, parseNode } from '../node.ts'
import { decodeEntry, encodeEntry, type LogEntry, type MapName } from '../operation-log.ts'
import { PackWriter } from '../pack-writer.ts'
import { State } from '../state.ts'
import type { Store } from '../store.ts'
import { checkLog, describeLost } from './check-log.ts'
import { checkPack } from './check-pack.ts'
import { removeDurably } from './loose-files.ts'
import { readable } from './places.ts'
import { setAside } from './set-aside.ts'
import { TombstoneSchema } from './tombstones.ts'

const MAX_GUESSED_BYTES = 16 << 10
/** Each single bit, and all eight. */
const FLIPS = [1, 2, 4, 8, 16, 32, 64, 128, 255]

/** Makes the folders that have been lost. A lost log comes back with a bad first entry, so that it never looks new. */
export function restoreFolders(store: Store): void {
  const { log } = store
  const { disk } = store.host
  const options = { permissions: 0o700, sync: true }
  makeFolders(disk, store.packFolder, options)
  if (disk.lstat(log.folder) || log.newestNumber() === 0) return
  const staged = `${store.path}/${STAGED_PREFIX}${randomName()}`
  makeFolders(disk, staged, options)
  replaceFile(disk, `${staged}/${basename(log.pathOf(1))}`, [], { permissions: 0o600, sync: true })
  disk.rename(staged, log.folder)
  disk.syncFolder(store.path)
}

/** Restores the log entries that can be known exactly. Returns their numbers, and the files that it set aside. */
export function mendEntries(store: Store): { mended: number[]; aside: string[] } {
  const { log } = store
  const { disk } = store.host
  const { faults } = checkLog(log)
  const aside: string[] = []
  for (const { number } of faults) {
    if (typeof log.inspect(number) !== 'string') continue
    const own = readFileIfPresent(disk, log.pathOf(number))
    const fold = own?.length ? undefined : readFileIfPresent(disk, log.foldPathOf(number))
    const copy = log.find(number)
    const replace = (path: string, bytes: Buffer | undefined) => {
      if (!bytes) return
      if (disk.lstat(path)) aside.push(setAside(store, path))
      replaceFile(disk, path, [bytes], { permissions: 0o600, sync: true })
    }
    if (copy) replace(log.pathOf(number), encodeEntry(copy.operation))
    else if (!fold) replace(log.pathOf(number), own && unflip(own))
    else if (!own) replace(log.pathOf(number), Buffer.alloc(0))
    else
      replace(
        log.foldPathOf(number),
        [...guessOriginals(fold)].find((guess) => decodeFold(guess)?.every(decodeEntry)),
      )
  }
  const left = new Set(checkLog(log).faults.map(({ number }) => number))
  return { mended: faults.map(({ number }) => number).filter((number) => !left.has(number)), aside }
}

/** An entry ends in its own hash, which tells the one right guess. */
function unflip(damaged: Buffer): Buffer | undefined {
  const bytes = Buffer.from(damaged)
  for (const [at, byte] of damaged.length > MAX_GUESSED_BYTES ? [] : damaged.entries()) {
    for (const flip of FLIPS) {
      bytes[at] = byte ^ flip
      if (decodeEntry(bytes)) return bytes
    }
    bytes[at] = byte
  }
  return undefined
}

/**
 * Commits the maps in full on new pages, and records which log entries are lost. If the newest entry is one of them,
 * every pack on disk is taken in, and the runs found there are listed as imported, since their origin is unknown.
 */
export async function writeCheckpoint(store: Store): Promise<void> {
  const { log, host } = store
  for (let isCommitted = false; !isCommitted; ) {
    const head = readable(() => store.refresh())
    const { newest, faults } = checkLog(log)
    const isHead = head?.number === newest
    let base: LogEntry | undefined
    for (let number = newest; number > 0 && !base; number--) base = log.find(number)
    const entriesOf = (name: MapName) =>
      (isHead ? readable(() => head.entriesOf(name)) : undefined) ?? log.rebuild(name, newest, (each) => log.find(each))
    const history = entriesOf('history')
    const runs = history.map(([place, line]): [string, NodeValue] => [
      parseNode(RunSummarySchema, line).run.hash,
      place,
    ])
    const state = new State(undefined, () => [])
    state.rewrite((name) => (name === 'history' ? history : name === 'runs' ? runs : entriesOf(name)))

    const isBaseNewest = base?.operation.number === newest
    const onDisk = listIfPresent(host.disk, store.packFolder).filter((name) => name.endsWith('.pack'))
    const packs = base && isBaseNewest ? base.operation.packs : onDisk
    const found = await recordsIn(store, base?.operation.packs ?? [], packs)
    for (const run of found.runs) if (!state.summaryOf(run.id)) state.addRun(run, 'imported', '')
    for (const [object, link] of found.tombstones) if (!state.tombstones.get(object)) state.tombstones.set(object, link)

    const writer = new PackWriter(host, store.packFolder)
    const put = (bytes: Uint8Array | string, codec?: Codec) => {
      const link = Link.of(bytes, codec)
      if (!writer.has(link.hash)) writer.add(link.hash, Buffer.from(bytes))
      return link
    }
    const maps = state.save({ put })
    if (!writer.isEmpty) await writer.finish()
    const entry = log.append({
      type: 'operation',
      number: newest + 1,
      parent: base && isBaseNewest ? base.id : null,
      time: host.now().toISOString(),
      verb: 'repair',
      subject: describeLost(faults.map(({ number }) => number)),
      // An epoch rises by at most one an entry, so no writer can have seen this one.
      epoch: newest + 1,
      packs: writer.isEmpty ? packs : [...packs, writer.name],
      ...maps,
    })
    isCommitted = entry !== undefined
    if (!isCommitted) await writer.discard()
  }
  store.refresh()
  // The caches may name objects by an epoch of the entries that were lost.
  removeDurably(host.disk, [`${store.path}/cache`])
}

/** The runs in the packs that are not `known`, and the purges recorded there whose bytes are in none of `packs`. */
async function recordsIn(store: Store, known: string[], packs: string[]) {
  const runs = new Map<Hash, Run>()
  const tombstones = new Map<Hash, Link>()
  const held = new Set<Hash>()
  const collect = (hash: Hash, bytes: Buffer) => {
    const node = (bytes[0] ?? 0) >> 5 === 5 ? readable(() => decodeNode(bytes)) : undefined
    if (node === undefined) return
    const manifest = readable(() => parseNode(RunManifestSchema, node))
    if (manifest) runs.set(hash, { id: hash, ...manifest })
    const tombstone = readable(() => parseNode(TombstoneSchema, node))
    if (tombstone && !(tombstone.isHearsay && tombstones.has(tombstone.object)))
      tombstones.set(tombstone.object, new Link('node', hash))
  }
  for (const name of packs.every((each) => known.includes(each)) ? [] : packs) {
    const pack = store.openPack(name)
    try {
      for (const { hash } of pack.locations()) held.add(hash)
      if (!known.includes(name)) await checkPack(store.host.disk, pack, ({ hash }, bytes) => collect(hash, bytes))
    } finally {
      pack.close()
    }
  }
  return { runs: [...runs.values()], tombstones: [...tombstones].filter(([object]) => !held.has(object)) }
}
