import { relative } from 'node:path'
import { damagedNotes } from '../evidence-folders.ts'
import type { Hash, Link } from '../link.ts'
import { RunManifestSchema } from '../manifest.ts'
import { decodeNode, linksOf, type NodeValue, parseNode } from '../node.ts'
import { ObjectReader } from '../objects.ts'
import type { State } from '../state.ts'
import type { Store } from '../store.ts'
import { checkLog } from './check-log.ts'
import { checkPack } from './check-pack.ts'
import { findPlaces, readable } from './places.ts'

export interface Problem {
  /** An object's hash, or the path of a file within the store. */
  object: string
  kind: 'object' | 'pack' | 'log' | 'note'
  state: 'missing' | 'corrupt'
  /** What is wrong, as a phrase. */
  reason: string
  /** The newest runs that hold the object, and its paths in them. */
  runs: Hash[]
  paths: string[]
}

export interface StoreCheck {
  problems: Problem[]
  /** Every run that cannot be read in full, newest first. */
  damagedRuns: Hash[]
  /** Log entries that an earlier repair recorded as lost. */
  lostEntries: number[]
  /** False if the newest operation or the list of runs is unreadable, so that it is unknown which runs there are. */
  isStateKnown: boolean
  counts: { runs: number; objects: number; purged: number; packs: number; operations: number; sizeBytes: number }
}

/** Whether an object is intact, and as what the walk has met it. One table of these takes a third of the look-ups of three sets. */
const MARKS = { intact: 1, raw: 2, node: 4 }
const MAX_RUNS_PER_PROBLEM = 20
const MAX_HELD_NODE_BYTES = 128 << 20

/** Rehashes every object, and walks every root and the chain of operations. It writes nothing. */
export async function fsck(store: Store, onProgress?: (objectCount: number) => void): Promise<StoreCheck> {
  const problems: Problem[] = []
  const report = (kind: Problem['kind'], object: string, state: Problem['state'], reason: string) =>
    problems.push({ object, kind, state, reason, runs: [], paths: [] })
  const { disk } = store.host
  const counts = { runs: 0, objects: 0, purged: 0, packs: 0, operations: 0, sizeBytes: 0 }
  const state = readable(() => store.refresh())
  const log = checkLog(store.log)
  counts.operations = log.newest
  for (const fault of log.faults) {
    report('log', relative(store.path, store.log.pathOf(fault.number)), fault.state, fault.reason)
  }
  for (const path of damagedNotes(store)) {
    report(
      'note',
      relative(store.path, path),
      'corrupt',
      'grep and purge cannot find the evidence folder that it named',
    )
  }
  if (!state) return { problems, damagedRuns: [], lostEntries: log.accepted, isStateKnown: false, counts }

  const stored = new ObjectReader(() => store.packs())
  const marks = new Map<Hash, number>()
  const nodes = new Map<Hash, Buffer>()
  let heldBytes = 0
  const purged = new Set(readable(() => Array.from(state.tombstones.entries(), ([hash]) => hash)))
  const packs = new Map(store.packs().map((pack) => [pack.name, pack]))
  for (const name of state.packs) {
    const pack = packs.get(name)
    if (!pack) {
      report('pack', `packs/${name}`, 'missing', 'it is missing')
      continue
    }
    const check = await checkPack(disk, pack, ({ hash }, bytes) => {
      onProgress?.(++counts.objects)
      // A node begins as a CBOR list or map, which no UTF-8 text does. Holding these saves inflating all frames again.
      if ((bytes[0] ?? 0) >> 6 !== 2 || heldBytes > MAX_HELD_NODE_BYTES) return
      nodes.set(hash, Buffer.from(bytes))
      heldBytes += bytes.length
    })
    for (const { hash } of check.intact) marks.set(hash, MARKS.intact)
    if (purged.size > 0 && check.intact.some(({ hash }) => purged.has(hash)))
      check.faults.push('it holds bytes that were purged')
    if (check.faults.length > 0) report('pack', `packs/${name}`, 'corrupt', check.faults.join(', and '))
    counts.sizeBytes += pack.sizeBytes
  }

  const history = readable(() => Array.from(state.history(), ({ run }) => run))
  const listed = history ?? []
  const runs = new Set(listed.map(({ hash }) => hash))
  const intactCount = marks.size
  // What the maps hold is walked even if one of their pages is lost.
  const stack = [...state.roots, ...listed, ...(readable(() => mappedLinks(state)) ?? [])]
  for (let link = stack.pop(); link; link = stack.pop()) {
    const { hash, codec } = link
    const mark = marks.get(hash) ?? 0
    if (mark & MARKS[codec] || purged.has(hash)) continue
    marks.set(hash, mark | MARKS[codec])
    if (!(mark & MARKS.intact)) {
      if (stored.has(hash)) report('object', hash, 'corrupt', 'its bytes are damaged')
      else report('object', hash, 'missing', 'no pack holds it')
    } else if (codec === 'node') {
      const node = link
      const value = readable(() => decodeChecked(nodes.get(hash) ?? stored.read(node), runs.has(hash)))
      if (value === undefined) report('object', hash, 'corrupt', 'it is not a valid node')
      else linksOf(value, stack)
    }
  }
  const damagedRuns = locate(state, problems)
  Object.assign(counts, { runs: runs.size, objects: intactCount, purged: purged.size, packs: state.packs.length })
  return { problems, damagedRuns, lostEntries: log.accepted, isStateKnown: history !== undefined, counts }
}

function mappedLinks(state: State): Link[] {
  return [...state.refs.entries(), ...state.tombstones.entries()].map(([, link]) => link)
}

function decodeChecked(bytes: Buffer, isRun: boolean): NodeValue {
  const value = decodeNode(bytes)
  if (isRun) parseNode(RunManifestSchema, value)
  return value
}

/** Fills in the runs and paths of each damaged object, and returns all damaged runs. */
function locate(state: State, problems: Problem[]): Hash[] {
  const objects = problems.filter(({ kind }) => kind === 'object')
  const { runs, byObject } = findPlaces(state, new Set(objects.map(({ object }) => object)), MAX_RUNS_PER_PROBLEM)
  for (const problem of objects) {
    const places = byObject.get(problem.object) ?? []
    problem.runs = [...new Set(places.flatMap(({ run }) => run ?? []))]
    problem.paths = [...new Set(places.flatMap(({ path }) => path || []))]
  }
  return runs
}
