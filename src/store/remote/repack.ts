import type { Hash, Link } from '../link.ts'
import type { Project } from '../project.ts'
import type { RemoteOptions, Traffic } from './backend.ts'
import { deliver } from './deliver.ts'
import { writePacks } from './outgoing-packs.ts'
import { objectKey, type RemoteRun, readGaps } from './records.ts'
import { RemoteObjects } from './remote-objects.ts'
import { withSession } from './session.ts'
import { type ScopeOptions, wantLatest } from './wanted-runs.ts'

/** A pack that gives this many objects or bytes is worth its requests. */
const ENOUGH_OBJECTS = 1024
const ENOUGH_BYTES = 1 << 20
/** Of the others, the largest stay too, so that an object is not copied again by every repack. */
const KEPT_PACKS = 8
/** Fewer small packs than this are not worth a second copy of their objects. */
const MIN_GATHERED_PACKS = 16

export interface RepackOptions extends RemoteOptions, ScopeOptions {
  scopes: string[]
}

export interface Repacked {
  address: string
  /** The named scopes in which the remote has no run. */
  emptyScopes: string[]
  /** How many small packs a pull of these scopes no longer has to read, and the objects that were copied from them. */
  packCount: number
  objectCount: number
  traffic: Traffic
}

/**
 * Copies into new packs those objects of the latest runs that many small pushes have scattered, so that a new machine
 * gets them with a few requests. It sends only bytes that it read from the remote, and deletes nothing.
 */
export function repack(project: Project, options: RepackOptions): Promise<Repacked> {
  return withSession(project, options, async (session) => {
    const { address, traffic } = session.backend
    const { catalogue } = session.log.maps()
    const { records, emptyScopes } = await wantLatest(catalogue, options)
    const { purged } = await readGaps(catalogue)
    const remote = new RemoteObjects(session)
    const links = (await remote.linkedBy(records)).filter(({ hash }) => !purged.has(hash))
    const scattered = await scatteredObjects(remote, records, links)
    const packs = await writePacks(session, remote, [scattered.flat()])
    if (packs.length > 0) {
      await deliver(session, packs, async ({ index }) => {
        for (const pack of packs) for (const link of pack.links) index.set(objectKey(link), pack.name)
      })
    }
    return { address, emptyScopes, packCount: scattered.length, objectCount: scattered.flat().length, traffic }
  })
}

/** Those of the objects of some runs that are worth gathering, pack by pack. The runs' own packs are read in any case. */
export async function scatteredObjects(
  remote: RemoteObjects,
  records: Map<Hash, RemoteRun>,
  links: Link[],
): Promise<Link[][]> {
  const own = new Set(Array.from(records.values(), ({ pack }) => pack))
  const small = [...(await remote.locate(links))]
    .filter(([{ name }]) => !own.has(name))
    .map(([pack, inPack]) => ({ inPack, bytes: inPack.reduce((sum, { hash }) => sum + (pack.sizeOf(hash) ?? 0), 0) }))
    .filter(({ inPack, bytes }) => inPack.length < ENOUGH_OBJECTS && bytes < ENOUGH_BYTES)
    .sort((a, b) => b.bytes - a.bytes)
    .slice(KEPT_PACKS)
  return small.length < MIN_GATHERED_PACKS ? [] : small.map(({ inPack }) => inPack)
}
