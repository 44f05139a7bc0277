import type { Hash } from '../link.ts'
import { inParallel } from './backend.ts'
import type { OutgoingPack } from './outgoing-packs.ts'
import { KEYS, readNotices } from './records.ts'
import type { RemoteMaps } from './remote-log.ts'
import { scrubPacks } from './scrub.ts'
import type { Session } from './session.ts'

/** Uploads packs, and then adds the entry of the log that makes them count. `change` is as for `RemoteLog.commit`. */
export async function deliver<T>(
  session: Session,
  packs: OutgoingPack[],
  change: (maps: RemoteMaps) => Promise<T>,
): Promise<T> {
  const { log, backend } = session
  await log.prepareToWrite(session.exists)
  await inParallel(packs, ({ name, path }) => backend.upload(`packs/${name}`, path), 2)
  const result = await log.commit(change)

  // A purge that was pushed while these packs were on their way could not look into them.
  const purged = new Set<Hash>((await readNotices(log.maps().catalogue, KEYS.purge)).keys())
  const tainted = packs.flatMap(({ name, links }) => (links.some(({ hash }) => purged.has(hash)) ? name : []))
  await scrubPacks(session, purged, tainted)
  return result
}
