import type { Hash, Link } from './link.ts'
import { type Origin, type Run, StartRecordSchema } from './manifest.ts'
import { malformed } from './node.ts'
import type { ObjectReader } from './objects.ts'
import type { Project } from './project.ts'
import { seriesOf, storedRef } from './ref-names.ts'
import { runParts } from './run-parts.ts'
import type { State } from './state.ts'
import type { Transaction } from './transaction.ts'
import { assertTreeLimits } from './tree.ts'
import { isBarred } from './upkeep/tombstones.ts'

const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/

/** Refuses a run from outside that the store's own commands could not read. `measured` holds the trees already checked. */
export function assertSoundRun(objects: ObjectReader, run: Run, measured: Set<Hash>): void {
  const { request, verdict, start, input, context, output, after, attempts, uses } = run
  const isFitting =
    [request, verdict].every((link) => link?.codec !== 'node') &&
    [start, input, context, output, after, ...attempts, ...uses].every((link) => link?.codec !== 'raw')
  if (!isFitting || !ISO_TIME.test(run.time) || run.key.length > 1000)
    throw malformed('a run has a field of the wrong kind')
  objects.readNode(StartRecordSchema, start)
  for (const [, link] of runParts(run)) {
    if (link.codec === 'node' && !measured.has(link.hash)) assertTreeLimits(objects, link)
    measured.add(link.hash)
  }
}

/** Copies the objects that the store lacks. Bytes that were purged here do not come back. */
export async function copyLacking(transaction: Transaction, from: ObjectReader, links: Link[]): Promise<void> {
  const lacking = links.filter(({ hash }) => !transaction.objects.has(hash) && !isBarred(transaction.store.state, hash))
  for (const codec of ['raw', 'node']) {
    await from.readMany(
      lacking.filter((link) => link.codec === codec),
      ({ hash }, chunks) => transaction.write(hash, chunks),
    )
    transaction.endFrame()
  }
}

/**
 * Lists a run from outside, and returns whether that changed anything. One that is listed can only gain trust.
 * An imported run moves no ref; any other becomes the newest of its scope if it is newer.
 */
export function admitRun(project: Project, state: State, run: Run, origin: Exclude<Origin, 'local'>): boolean {
  const known = state.summaryOf(run.id)
  if (known && (known.origin !== 'imported' || origin === 'imported')) return false
  state.addRun(run, origin, known?.workspace ?? '')
  const series = storedRef(project.scopes, `runs/${seriesOf(run)}`)
  const newest = state.refs.get(series)
  const summary = state.summaryOf(run.id)
  const isNewest = !newest || (state.summaryOf(newest.hash)?.time ?? '') <= run.time
  if (summary && origin !== 'imported' && isNewest) state.refs.set(series, summary.run)
  return true
}
