import { push } from '../../maps.ts'
import { assertSoundRun, copyLacking } from '../admit.ts'
import { type Hash, type Link, shortId } from '../link.ts'
import { type Run, readRun, runLink } from '../manifest.ts'
import { decodeCanonicalNode, linksOf } from '../node.ts'
import { ObjectReader } from '../objects.ts'
import { FrameCache, type Pack } from '../pack.ts'
import type { Transaction } from '../transaction.ts'
import { isBarred } from '../upkeep/tombstones.ts'
import { inParallel } from './backend.ts'
import { remoteDamaged } from './catalogue.ts'
import type { RemoteRun } from './records.ts'
import { fetchPack, readList } from './remote-packs.ts'
import type { Session } from './session.ts'

/** Bounds the packs that are open at once. */
const RUNS_PER_BATCH = 50

/**
 * Copies all that these runs link, downloading only packs that hold something the store lacks. Every object is hashed
 * and every link followed. `records` must include each run that one of them uses and the store lacks. Files in
 * `purged` stay out; those in `absent` are taken if a pack has them.
 */
export async function pullObjects(
  session: Session,
  transaction: Transaction,
  records: Map<Hash, RemoteRun>,
  purged: Set<Hash>,
  absent: Set<Hash>,
): Promise<Run[]> {
  const { objects } = transaction
  const packOf = new Map<Hash, Hash[]>()
  const names = [...new Set([...records.values()].flatMap(({ packs }) => packs))]
  await inParallel(names, async (name) => {
    for (const hash of await readList(session, name)) push(packOf, hash, name)
  })
  const isRun = ({ hash }: Link) => records.has(hash) || session.project.store.state.summaryOf(hash) !== undefined
  const isWanted = ({ hash }: Link) =>
    !purged.has(hash) &&
    !isBarred(transaction.store.state, hash) &&
    (packOf.has(hash) || !(absent.has(hash) || objects.isPurged(hash)))
  const seen = new Set<string>()
  const cache = new FrameCache()
  const ids = [...records.keys()]

  for (let first = 0; first < ids.length; first += RUNS_PER_BATCH) {
    const open = new Map<Hash, Pack>()
    const sourceOf = (hash: Hash) => packOf.get(hash)?.find((name) => open.has(name)) ?? packOf.get(hash)?.[0]
    const copies = (hash: Hash, digest: Buffer) => open.get(sourceOf(hash) ?? '')?.copies(hash, digest) ?? []
    const remote = new ObjectReader(() => [{ copies }])
    const lacking: Link[] = []
    try {
      for (let level = ids.slice(first, first + RUNS_PER_BATCH).map(runLink); level.length > 0; ) {
        const unheld = level.filter(({ hash }) => !objects.has(hash))
        const wanted = new Set(
          unheld.map(({ hash }) => sourceOf(hash) ?? missing(hash)).filter((name) => !open.has(name)),
        )
        await inParallel([...wanted], async (name) => void open.set(name, await fetchPack(session, name, cache)), 4)
        for (const link of unheld) lacking.push(link)
        const nodes = level.filter(({ codec }) => codec === 'node')
        level = nodes
          .flatMap((node) => linksOf(decodeCanonicalNode((objects.has(node.hash) ? objects : remote).read(node))))
          .filter((link) => (link.codec === 'node' ? !isRun(link) : isWanted(link)))
          .filter(({ cidHex }) => !seen.has(cidHex) && seen.add(cidHex))
      }
      await copyLacking(transaction, remote, lacking)
    } finally {
      for (const pack of open.values()) pack.close()
    }
  }
  const measured = new Set<Hash>()
  return ids.map((id) => {
    const run = readRun(objects, id)
    assertSoundRun(objects, run, measured)
    if (!run.uses.every(isRun)) throw remoteDamaged(`run ${shortId(id)} rests on a run that it does not list`)
    return run
  })
}

function missing(hash: Hash): never {
  throw remoteDamaged(`no pack holds object ${shortId(hash)}`)
}
