import type { Hash, Link } from '../link.ts'
import { type Run, runLink } from '../manifest.ts'
import { decodeNode, HashSchema, linksOf } from '../node.ts'
import type { CredentialScan } from '../outbound/scan.ts'
import { PackWriter } from '../pack-writer.ts'
import { seriesOf } from '../ref-names.ts'
import { inParallel } from './backend.ts'
import { KEYS, listKey, NEWEST_KEY, RemoteRunSchema } from './records.ts'
import { encodeList, readList } from './remote-packs.ts'
import type { Session } from './session.ts'

/** So that pulling a few runs never means downloading a long history. */
const MAX_RUNS_PER_PACK = 100
/** Past this many packs under one run, the objects of the smallest are sent again, which keeps a fresh pull short. */
const MAX_BASE_PACKS = 48
const MAX_BASE_SCOPES = 8

export interface OutgoingPack {
  name: Hash
  list: Buffer
  path: string
}

/** A pack's name is known only once it is full. */
interface Slot {
  name: Hash
}

/**
 * Builds packs of what the remote lacks, and says which packs each run needs. What the remote has is taken from the
 * newest runs there in the same scopes, so the cost follows the project and not the history.
 */
export async function buildPacks(
  session: Session,
  runs: Run[],
  scan: CredentialScan,
  isPurged: (hash: Hash) => boolean,
) {
  const { objects, host } = session.project.store
  const slots = await readBase(session, runs)
  const needs = new Map<Hash, Set<Slot>>()
  const packs: OutgoingPack[] = []
  for (let first = 0; first < runs.length; first += MAX_RUNS_PER_PACK) {
    const slot: Slot = { name: '' }
    const fresh: Link[] = []
    const slotOf = (link: Link) => {
      const known = slots.get(link.hash)
      if (known) return known
      fresh.push(link)
      slots.set(link.hash, slot)
      return slot
    }
    const visit = (node: Link, skip: Link[] = []): Set<Slot> => {
      const known = needs.get(node.hash)
      if (known) return known
      const needed = new Set([slotOf(node)])
      for (const child of linksOf(decodeNode(objects.read(node)))) {
        if (child.codec === 'raw' && !isPurged(child.hash)) needed.add(slotOf(child))
        if (child.codec === 'node' && !skip.some(({ hash }) => hash === child.hash))
          for (const each of visit(child)) needed.add(each)
      }
      needs.set(node.hash, needed)
      return needed
    }
    for (const run of runs.slice(first, first + MAX_RUNS_PER_PACK)) visit(runLink(run.id), run.uses)
    if (fresh.length === 0) continue

    const writer = new PackWriter(host, session.transferFolder())
    try {
      await objects.readMany(fresh, ({ hash }, chunks) => writer.addChunks(scan.watch(hash, chunks), () => hash))
      await writer.finish()
    } catch (error) {
      await writer.discard()
      throw error
    }
    const pack = { ...encodeList(fresh.map(({ hash }) => hash)), path: `${session.transferFolder()}/${writer.name}` }
    slot.name = pack.name
    packs.push(pack)
  }
  return { packs, packsOf: (run: Run) => Array.from(needs.get(run.id) ?? [], ({ name }) => name).sort() }
}

async function readBase(session: Session, runs: Run[]): Promise<Map<Hash, Slot>> {
  const catalogue = session.log.catalogue()
  const scopes = [...new Set(runs.toReversed().map(seriesOf))].slice(0, MAX_BASE_SCOPES)
  const newest = await inParallel(
    scopes,
    async (series) => (await catalogue.last(HashSchema, listKey('scope', series), 1))[0]?.[1],
  )
  const ids = runs.length === 0 ? [] : [...new Set([...newest, await catalogue.get(HashSchema, NEWEST_KEY)])]
  const records = await inParallel(ids, async (id) => (id ? catalogue.get(RemoteRunSchema, KEYS.run + id) : undefined))
  const names = [...new Set(records.flatMap((record) => record?.packs ?? []))]
  const lists = await inParallel(names, async (name) => ({ name, hashes: await readList(session, name) }))
  lists.sort((a, b) => b.hashes.length - a.hashes.length)
  const isCrowded = records.some((record) => record && record.packs.length > MAX_BASE_PACKS)
  const slots = new Map<Hash, Slot>()
  for (const { name, hashes } of isCrowded ? lists.slice(0, MAX_BASE_PACKS / 2) : lists) {
    const slot = { name }
    for (const hash of hashes) if (!slots.has(hash)) slots.set(hash, slot)
  }
  return slots
}
