import { indexBy } from '../../maps.ts'
import { MAX_NODE_BYTES, pastLimit } from '../limits.ts'
import { type Hash, joinChunks, type Link, shortId } from '../link.ts'
import { runLink } from '../manifest.ts'
import { decodeCanonicalNode, linksOf, type NodeValue } from '../node.ts'
import { inParallel } from './backend.ts'
import { blameRemote, remoteDamaged } from './damage.ts'
import { objectKey, PackNameSchema, type RemoteRun } from './records.ts'
import type { RemoteMap } from './remote-map.ts'
import { type BulkReader, RemotePack } from './remote-pack.ts'
import type { Session } from './session.ts'

const FIRST_SAMPLE = 2

/** Reads a remote's objects, wherever they lie. Every read checks the hash. */
export class RemoteObjects implements BulkReader {
  /** The packs that have been opened, by name. */
  readonly packs = new Map<string, RemotePack>()
  readonly #session: Session
  readonly #index: RemoteMap
  readonly #packOf = new Map<Hash, RemotePack>()

  constructor(session: Session) {
    this.#session = session
    this.#index = session.log.maps().index
  }

  /** Learns what these packs hold. The index lists no manifest, so a run can be read only once its pack is open. */
  async open(names: string[]): Promise<void> {
    const unopened = [...new Set(names)].filter((name) => !this.packs.has(name))
    for (const pack of await inParallel(unopened, (name) => RemotePack.open(this.#session, name))) {
      this.packs.set(pack.name, pack)
      for (const hash of pack.locations.keys()) if (!this.#packOf.has(hash)) this.#packOf.set(hash, pack)
    }
  }

  /** Of an object that has been located. */
  sizeOf(hash: Hash): number | undefined {
    return this.#packOf.get(hash)?.sizeOf(hash)
  }

  /**
   * Groups objects by pack, leaving out those that the remote lacks. A pack's own index answers for all it holds, so
   * only a growing sample is looked up, and the requests follow the number of packs and not of objects.
   */
  async locate(links: Link[]): Promise<Map<RemotePack, Link[]>> {
    const isUnplaced = ({ hash }: Link) => !this.#packOf.has(hash)
    for (let left = links.filter(isUnplaced), count = FIRST_SAMPLE; left.length > 0; count *= 2) {
      const stride = Math.ceil(left.length / count)
      const sample = left.filter((_, index) => index % stride === 0)
      const names = await this.#index.getMany(PackNameSchema, sample.map(objectKey))
      await this.open(names.filter((name) => name !== undefined))
      left = left.filter((link, index) => index % stride !== 0 && isUnplaced(link))
    }
    return indexBy(links, ({ hash }) => [this.#packOf.get(hash) ?? []].flat())
  }

  async readMany(links: Iterable<Link>, visit: Parameters<BulkReader['readMany']>[1]): Promise<void> {
    const wanted = [...links]
    const byPack = [...(await this.locate(wanted))]
    const missing = wanted.find(({ hash }) => !this.#packOf.has(hash))
    if (missing) throw remoteDamaged(`no pack holds object ${shortId(missing.hash)}`)
    await inParallel(byPack, ([pack, inPack]) => pack.fetch(inPack))
    for (const [pack, inPack] of byPack) await pack.readMany(inPack, visit).catch(blameRemote)
  }

  /** Decodes nodes, taking from the store those that it has. */
  async readNodes(links: Link[], visit: (link: Link, value: NodeValue) => void): Promise<void> {
    const { objects } = this.#session.project.store
    const byHolder = indexBy(links, ({ hash }) => [objects.has(hash) ? 'store' : 'remote'])
    for (const link of byHolder.get('store') ?? []) visit(link, decodeCanonicalNode(objects.read(link)))
    await this.readMany(byHolder.get('remote') ?? [], (link, chunks) => {
      if ((this.sizeOf(link.hash) ?? 0) > MAX_NODE_BYTES) throw pastLimit('A node', MAX_NODE_BYTES, 'bytes')
      visit(link, decodeCanonicalNode(joinChunks([...chunks])))
    })
  }

  /** These runs and all that they link, each once. It does not go into a run that they use. */
  async linkedBy(records: Map<Hash, RemoteRun>): Promise<Link[]> {
    await this.open(Array.from(records.values(), ({ pack }) => pack))
    const { state } = this.#session.project.store
    const isRun = ({ codec, hash }: Link) => codec === 'node' && (records.has(hash) || state.summaryOf(hash))
    const levels = [Array.from(records.keys(), runLink)]
    const seen = new Set<string>()
    for (const level of levels) {
      const below: Link[] = []
      const nodes = level.filter(({ codec }) => codec === 'node')
      await this.readNodes(nodes, (_, value) => {
        for (const link of linksOf(value)) if (!seen.has(link.cidHex) && seen.add(link.cidHex)) below.push(link)
      })
      if (below.length > 0) levels.push(below.filter((link) => !isRun(link)))
    }
    return levels.flat()
  }
}
