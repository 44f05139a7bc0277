import { removeIfPresent } from '../disk-files.ts'
import { type Hash, Link, sha256 } from '../link.ts'
import { ObjectReader } from '../objects.ts'
import { FrameCache, Pack } from '../pack.ts'
import { PackWriter } from '../pack-writer.ts'
import { remoteDamaged } from './catalogue.ts'
import type { Session } from './session.ts'

/** A remote pack is named by the hash of its list: the sorted digests of its objects, kept under `lists/`. */
export function encodeList(hashes: Hash[]): { name: Hash; list: Buffer } {
  const list = Buffer.from(hashes.toSorted().join(''), 'hex')
  return { name: sha256(list), list }
}

export async function readList(session: Session, pack: Hash): Promise<Hash[]> {
  return (await session.log.files.read('lists', pack)).toString('hex').match(/.{64}/g) ?? []
}

/** Downloads a pack, unless this session already has, and opens it. The caller closes it. */
export async function fetchPack(session: Session, name: Hash, cache = new FrameCache()): Promise<Pack> {
  const { disk } = session.project.store.host
  const folder = session.transferFolder()
  if (!disk.lstat(`${folder}/${name}`) && !(await session.backend.download(`packs/${name}`, `${folder}/${name}`))) {
    throw remoteDamaged(`pack ${name} is missing`)
  }
  return new Pack(disk, folder, name, cache)
}

/** Of `packs`, by default all that the remote has, those that still hold any of these objects. */
export async function packsHolding(session: Session, purged: Set<Hash>, packs?: Hash[]): Promise<Hash[]> {
  const holding: Hash[] = []
  const names = purged.size === 0 ? [] : (packs ?? (await session.backend.list('packs')))
  for (const name of names.filter((each) => /^[0-9a-f]{64}$/.test(each))) {
    if (!(await readList(session, name)).some((hash) => purged.has(hash))) continue
    removeIfPresent(session.project.store.host.disk, `${session.transferFolder()}/${name}`)
    const pack = await fetchPack(session, name)
    if (pack.locations().some(({ hash }) => purged.has(hash))) holding.push(name)
    pack.close()
  }
  return holding
}

/**
 * Writes remote packs again without purged objects, under the same names. It looks again afterwards, because someone
 * else's purge may have put back a copy that was made before this one.
 */
export async function scrubPacks(session: Session, purged: Set<Hash>, holding: Hash[]): Promise<void> {
  const folder = session.transferFolder()
  for (let names = holding; names.length > 0; names = await packsHolding(session, purged, names)) {
    for (const name of names) {
      const pack = await fetchPack(session, name)
      const writer = new PackWriter(session.project.store.host, folder)
      const kept = pack.locations().flatMap(({ hash }) => (purged.has(hash) ? [] : new Link('raw', hash)))
      await new ObjectReader(() => [pack])
        .readMany(kept, ({ hash }, chunks) => writer.addChunks(chunks, () => hash))
        .finally(() => pack.close())
      await writer.finish()
      await session.backend.upload(`packs/${name}`, `${folder}/${writer.name}`)
    }
  }
}
