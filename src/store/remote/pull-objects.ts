import { assertSoundRun } from '../admit.ts'
import { type Hash, type Link, shortId } from '../link.ts'
import { type Run, readRun } from '../manifest.ts'
import type { Transaction } from '../transaction.ts'
import { isBarred } from '../upkeep/tombstones.ts'
import { remoteDamaged } from './damage.ts'
import type { Gaps, RemoteRun } from './records.ts'
import type { RemoteObjects } from './remote-objects.ts'

/**
 * Copies what these runs link and the store lacks, and says what that was. Every object is hashed and every link followed. `records` must
 * include each run that one of them uses and the store lacks. Purged files stay out; absent ones are taken if they
 * have reached the remote since.
 */
export async function pullObjects(
  remote: RemoteObjects,
  transaction: Transaction,
  records: Map<Hash, RemoteRun>,
  gaps: Gaps,
): Promise<{ runs: Run[]; links: Link[] }> {
  const { objects, store } = transaction
  const lacking = (await remote.linkedBy(records)).filter(({ hash }) => !objects.has(hash))
  const files = lacking.filter(
    ({ codec, hash }) => codec === 'raw' && !gaps.purged.has(hash) && !isBarred(store.state, hash),
  )
  await remote.locate(files)
  const isDue = ({ hash }: Link) =>
    remote.sizeOf(hash) !== undefined || !(gaps.absent.has(hash) || objects.isPurged(hash))
  const nodes = lacking.filter(({ codec }) => codec === 'node')
  const batches = [files.filter(isDue), nodes]
  for (const links of batches) {
    const unwritten = links.filter(({ hash }) => !objects.has(hash))
    await remote.readMany(unwritten, ({ hash }, chunks) => transaction.write(hash, chunks))
    transaction.endFrame()
  }

  const measured = new Set<Hash>()
  const runs = Array.from(records.keys(), (id) => {
    const run = readRun(objects, id)
    assertSoundRun(objects, run, measured)
    if (!run.uses.every(({ hash }) => records.has(hash) || store.state.summaryOf(hash)))
      throw remoteDamaged(`run ${shortId(id)} rests on a run that it does not list`)
    return run
  })
  return { runs, links: batches.flat() }
}
