import { TeaError } from '../../errors.ts'
import { push } from '../../maps.ts'
import { IntentSchema } from '../file-swap.ts'
import { type Hash, Link } from '../link.ts'
import { readRun } from '../manifest.ts'
import { childPath } from '../names.ts'
import type { ObjectReader } from '../objects.ts'
import { shownRef } from '../ref-names.ts'
import { runParts } from '../run-parts.ts'
import type { State } from '../state.ts'
import { readTree } from '../tree.ts'
import { undoSteps } from '../undo.ts'

/** A path of a run, as in `REV:PATH`. With no run, the path is a project file whose version is kept for `undo`. */
export interface Place {
  run: Hash | null
  path: string
}

export interface Places {
  /** Every run that holds one of the objects, or rests on a run that does. Newest first. */
  runs: Hash[]
  byObject: Map<Hash, Place[]>
}

/** How often one folder is entered within one run. Only a crafted tree repeats a folder more. */
const MAX_REPEATS = 10_000

/**
 * Finds where objects are used. Whatever cannot be read is passed over. With `maxRuns`, a folder that many runs share is
 * listed under only that many of them; `runs` is complete all the same.
 */
export function findPlaces(state: State, targets: ReadonlySet<Hash>, maxRuns = Number.POSITIVE_INFINITY): Places {
  const places: Places = { runs: [], byObject: new Map() }
  if (targets.size === 0) return places
  const { objects } = state
  const note = ({ hash }: Link, run: Hash | null, path: string) => {
    if (targets.has(hash)) push(places.byObject, hash, { run, path })
  }
  const leadsIn = pruner(objects, targets)
  const runCounts = new Map<Hash, number>()
  const users = new Map<Hash, Hash[]>()
  const holding = new Set<Hash>()
  const ids = readable(() => Array.from(state.history(), ({ run }) => run)) ?? []

  for (const manifest of ids) {
    const id = manifest.hash
    const run = readable(() => readRun(objects, id))
    const repeats = new Map<Hash, number>()
    const visit = (link: Link, path: string, isTree: boolean) => {
      const below = isTree ? leadsIn(link) : []
      if (!targets.has(link.hash) && below.length === 0) return
      holding.add(id)
      const count = increase(repeats, link.hash)
      const runCount = count === 1 ? increase(runCounts, link.hash) : (runCounts.get(link.hash) ?? 0)
      if (runCount > maxRuns || (isTree && count > MAX_REPEATS)) return
      note(link, id, path)
      for (const [name, child] of below) visit(child, childPath(path, name), child.codec === 'node')
    }
    visit(manifest, '', false)
    if (!run) continue
    visit(run.start, '', false)
    for (const [name, link] of runParts(run)) visit(link, name, link.codec === 'node')
    for (const used of run.uses) push(users, used.hash, id)
  }
  for (const id of holding) for (const user of users.get(id) ?? []) holding.add(user)
  places.runs = ids.map(({ hash }) => hash).filter((id) => holding.has(id))

  readable(() => {
    for (const { path, content } of keptVersions(state)) if (content instanceof Link) note(content, null, path)
  })
  return places
}

/** The versions of project files that undo steps and unfinished changes hold, in every workspace. */
export function* keptVersions(state: State): Generator<{ path: string; content: Link | string; isPending: boolean }> {
  for (const [stored, link] of state.refs.entries('workspace/')) {
    const name = shownRef(stored)
    const isPending = name === 'pending'
    if (!isPending && name !== 'undo') continue
    for (const { files } of isPending ? [state.objects.readNode(IntentSchema, link)] : undoSteps(state.objects, link)) {
      for (const { path, before, after } of files) {
        for (const version of [before, after]) if (version) yield { path, content: version.content, isPending }
      }
    }
  }
}

/** Gives the entries of a folder that are a target or have one below them. Each distinct folder is read once. */
function pruner(objects: ObjectReader, targets: ReadonlySet<Hash>): (tree: Link) => [string, Link][] {
  const known = new Map<Hash, [string, Link][]>()
  const leadsIn = (tree: Link) => {
    let kept = known.get(tree.hash)
    if (kept) return kept
    kept = []
    for (const [name, { link }] of readable(() => readTree(objects, tree)) ?? []) {
      if (link && (targets.has(link.hash) || (link.codec === 'node' && leadsIn(link).length > 0)))
        kept.push([name, link])
    }
    known.set(tree.hash, kept)
    return kept
  }
  return leadsIn
}

function increase(counts: Map<Hash, number>, hash: Hash): number {
  const count = (counts.get(hash) ?? 0) + 1
  counts.set(hash, count)
  return count
}

/** Undefined if `read` meets damage. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof TeaError && /^(OBJECT_|LOG_DAMAGED|LIMIT_)/.test(error.code)) return undefined
    throw error
  }
}
