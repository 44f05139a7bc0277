import * as v from 'valibot'
import { type Hash, Link } from '../link.ts'
import { inParallel } from './backend.ts'
import { blameRemote } from './damage.ts'
import { writePack } from './outgoing-packs.ts'
import { PackNameSchema } from './records.ts'
import { RemotePack } from './remote-pack.ts'
import type { Session } from './session.ts'

/** The index of objects will not do for a purge: it names one copy of each, and none that a killed push left. */
export async function listPacks({ backend }: Session): Promise<string[]> {
  return (await backend.list('packs')).filter((name) => v.is(PackNameSchema, name))
}

/** Those of these packs that hold any of these objects. */
export async function packsHolding(session: Session, objects: Set<Hash>, names: string[]): Promise<string[]> {
  const holding = await inParallel(names, async (name) => {
    const pack = await RemotePack.open(session, name)
    pack.discard()
    return [...pack.locations.keys()].some((hash) => objects.has(hash)) ? name : []
  })
  return holding.flat()
}

/**
 * Writes remote packs again without purged objects, under the same names. It looks again afterwards, because someone
 * else's purge may have put back a copy that was made before this one.
 */
export async function scrubPacks(session: Session, purged: Set<Hash>, holding: string[]): Promise<void> {
  for (let names = holding; names.length > 0; names = await packsHolding(session, purged, names)) {
    for (const name of names) {
      const pack = await RemotePack.open(session, name)
      const keptLinks = () =>
        [...pack.locations.keys()].flatMap((hash) => (purged.has(hash) ? [] : new Link('raw', hash)))
      // If another purge replaces the pack during this fetch, fewer objects are left to keep.
      await pack.fetch(keptLinks())
      const { path } = await writePack(session, pack, keptLinks()).catch(blameRemote)
      await session.backend.upload(`packs/${name}`, path)
      pack.discard()
    }
  }
}
