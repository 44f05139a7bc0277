import { indexBy } from '../../maps.ts'
import { type Hash, Link } from '../link.ts'
import { type Run, runLink } from '../manifest.ts'
import { decodeNode, HashSchema, type NodeValue } from '../node.ts'
import { seriesOf } from '../ref-names.ts'
import { listKey, NEWEST_KEY, objectKey, PackNameSchema, readRecords } from './records.ts'
import { RemoteObjects } from './remote-objects.ts'
import type { Session } from './session.ts'

const MAX_BASE_SCOPES = 4

/** An object of a run that is being pushed, with the nodes that runs on the remote have in its place. */
interface Candidate {
  link: Link
  bases: Link[]
  /** Those of its links that the remote lacks. */
  lacking: Candidate[]
}

/**
 * For each of these runs, which the remote does not have, the objects that it lacks: the manifest first, and none that
 * an earlier run of the list has. A node that the remote has proves that it has all below, so the walk stops there.
 * What a changed folder shares with the same folder of a recent run is on the remote too. Only the rest is looked up.
 */
export async function lackingObjects(
  session: Session,
  runs: Run[],
  isLeftOut: (hash: Hash) => boolean,
): Promise<Link[][]> {
  const { objects } = session.project.store
  const { index } = session.log.maps()
  const remote = new RemoteObjects(session)
  const bases = await chooseBases(session, remote, runs)
  const settled = new Set(runs.flatMap(({ uses }) => uses.map(objectKey)))
  const roots = runs.map(({ id }): Candidate => ({ link: runLink(id), bases, lacking: [] }))
  for (let level = roots; level.length > 0; ) {
    const nodes = level.filter(({ link }) => link.codec === 'node')
    const inBase = new Map<Hash, Map<string, [string, Link][]>>()
    await remote.readNodes([...new Set(nodes.flatMap((node) => node.bases))], ({ hash }, value) => {
      const links = namedLinks(value)
      for (const [, link] of links) settled.add(objectKey(link))
      inBase.set(
        hash,
        indexBy(links, ([name, { codec }]) => (codec === 'node' ? [name] : [])),
      )
    })

    const candidates: (Candidate & { parent: Candidate })[] = []
    for (const node of nodes) {
      for (const [name, link] of namedLinks(decodeNode(objects.read(node.link)))) {
        if (settled.has(objectKey(link)) || (link.codec === 'raw' && isLeftOut(link.hash))) continue
        settled.add(objectKey(link))
        const inPlace = node.bases.flatMap(({ hash }) => inBase.get(hash)?.get(name) ?? [])
        candidates.push({ link, bases: inPlace.map(([, base]) => base), lacking: [], parent: node })
      }
    }
    const packs = await index.getMany(
      PackNameSchema,
      candidates.map(({ link }) => objectKey(link)),
    )
    const lacking = candidates.filter((_, position) => packs[position] === undefined)
    for (const each of lacking) each.parent.lacking.push(each)
    level = lacking
  }
  return roots.map((root) => depthFirst(root))
}

/** The store holds files in this order. In any other, each outgoing pack would inflate the same frames again. */
function depthFirst({ link, lacking }: Candidate, links: Link[] = []): Link[] {
  links.push(link)
  for (const each of lacking) depthFirst(each, links)
  return links
}

/**
 * Runs on the remote that are likely to resemble these: their parents, and the newest there. Those that this store has
 * cost nothing to read, so the others serve only a machine that has none. A poor choice costs look-ups, never bytes.
 */
async function chooseBases(session: Session, remote: RemoteObjects, runs: Run[]): Promise<Link[]> {
  if (runs.length === 0) return []
  const { catalogue } = session.log.maps()
  const pushed = new Set(runs.map(({ id }) => id))
  const scopes = [...indexBy(runs, (run) => [seriesOf(run)])].slice(0, MAX_BASE_SCOPES)
  const ids = await Promise.all([
    catalogue.get(HashSchema, NEWEST_KEY),
    ...scopes.map(async ([series]) => (await catalogue.last(HashSchema, listKey('scope', series), 1))[0]?.[1]),
    ...scopes.map(([, inScope]) => inScope.flatMap(({ parents }) => parents).find((id) => !pushed.has(id))),
  ])
  const records = await readRecords(
    catalogue,
    [...new Set(ids)].filter((id) => id !== undefined),
  )
  const held = [...records.keys()].filter((id) => session.project.store.state.summaryOf(id))
  if (held.length > 0) return held.map(runLink)
  await remote.open(Array.from(records.values(), ({ pack }) => pack))
  return Array.from(records.keys(), runLink)
}

/** The links of a node, each under the name of its field or of its entry in a tree. */
function namedLinks(value: NodeValue, name = '', found: [string, Link][] = []): [string, Link][] {
  if (value instanceof Link) found.push([name, value])
  else if (Array.isArray(value)) {
    const inner = value[0] instanceof Uint8Array ? Buffer.from(value[0]).toString('latin1') : name
    for (const item of value) namedLinks(item, inner, found)
  } else if (typeof value === 'object' && value !== null && !(value instanceof Uint8Array)) {
    // Both are trees of the project.
    for (const [field, item] of Object.entries(value)) namedLinks(item, field === 'after' ? 'input' : field, found)
  }
  return found
}

/**
 * The files of these runs that an imported run came to the remote without, and that it still lacks. A node there does
 * not prove that they are there, so `lackingObjects` may have passed over them.
 */
export async function fillableGaps(session: Session, runs: Run[], absent: Iterable<Hash>): Promise<Link[]> {
  const { objects } = session.project.store
  const held = [...absent].filter((hash) => objects.has(hash)).map((hash) => new Link('raw', hash))
  const packs = await session.log.maps().index.getMany(PackNameSchema, held.map(objectKey))
  const open = new Set(held.flatMap(({ hash }, position) => (packs[position] ? [] : hash)))
  const roots = open.size === 0 ? [] : runs.map(({ id }) => runLink(id))
  return [...objects.walk(roots)].filter(({ codec, hash }) => codec === 'raw' && open.has(hash))
}
