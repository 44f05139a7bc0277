import { guessOriginals } from '../checksum.ts'
import { listIfPresent, readFileIfPresent, replaceFile } from '../disk-files.ts'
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
import { readable } from './places.ts'
import { setAside } from './set-aside.ts'

const MAX_GUESSED_BYTES = 16 << 10
/** Each single bit, and all eight. */
const FLIPS = [1, 2, 4, 8, 16, 32, 64, 128, 255]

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
    for (const name of packs.filter((each) => !base?.operation.packs.includes(each))) {
      for (const run of await runsIn(store, name)) if (!state.summaryOf(run.id)) state.addRun(run, 'imported', '')
    }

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
}

async function runsIn(store: Store, name: string): Promise<Run[]> {
  const runs = new Map<Hash, Run>()
  const pack = store.openPack(name)
  await checkPack(store.host.disk, pack, ({ hash }, bytes) => {
    const manifest = (bytes[0] ?? 0) >> 5 === 5 && readable(() => parseNode(RunManifestSchema, decodeNode(bytes)))
    if (manifest) runs.set(hash, { id: hash, ...manifest })
  }).finally(() => pack.close())
  return [...runs.values()]
}
