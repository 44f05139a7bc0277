import { vaultFolder } from '../file-state.ts'
import { type Hash, shortId } from '../link.ts'
import { type RunKind, type RunSummary, readRun, runLink } from '../manifest.ts'
import { seriesOf, shownRef } from '../ref-names.ts'
import type { State } from '../state.ts'
import type { Store } from '../store.ts'
import { type Transaction, transact } from '../transaction.ts'
import { cutUndoStack, type UndoStep, undoSteps } from '../undo.ts'
import { removeDurably } from './loose-files.ts'
import { readable } from './places.ts'

/** A run goes only if every field that is given lets it go. With none of the first three, all stay. */
export interface Retention {
  /** Only these runs. */
  runs?: Hash[] | undefined
  /** Keeps this many of the newest runs of each kind and key. */
  keepLast?: number | undefined
  /** Keeps the runs since this time. */
  keepSince?: Date | undefined
  kind?: RunKind | undefined
  /** Lets published runs go too, which leaves their scopes with no publication. */
  unpublish?: boolean | undefined
}

export interface ForgetPlan {
  /** Newest first. */
  forgotten: RunSummary[]
  /** Runs that the rule lets go and that stay all the same, each with a phrase that says why. */
  spared: { summary: RunSummary; reason: string }[]
  keptCount: number
  /** How many steps can no longer be undone, because they or a later one hold a forgotten run. */
  undoStepCount: number
  /** The runs among `forgotten` that are published. */
  unpublished: Hash[]
}

export function planForget(store: Store, retention: Retention): ForgetPlan {
  return plan(store.refresh(), retention, () => retention.unpublish === true)
}

/** Drops the runs of a plan, but for any that were tagged, published or relied on since. `gc` frees their space. */
export async function applyForget(store: Store, planned: ForgetPlan): Promise<ForgetPlan> {
  if (planned.forgotten.length === 0) return planned
  const runs = planned.forgotten.map(({ run }) => run.hash)
  const { done, cut } = await transact(store, (transaction) =>
    transaction.commit('forget', (state, draft) => {
      const done = plan(state, { runs }, (id) => planned.unpublished.includes(id))
      const ids = new Set(done.forgotten.map(({ run }) => run.hash))
      draft.subject = ids.size === 1 ? [...ids].map(shortId).join() : `${ids.size} runs`
      return { done: { ...done, spared: [...planned.spared, ...done.spared] }, cut: drop(transaction, state, ids) }
    }),
  )
  const contents = cut.flatMap(({ files }) => files.flatMap(({ before, after }) => [before?.content, after?.content]))
  const vaulted = contents.filter((content) => typeof content === 'string')
  removeDurably(
    store.host.disk,
    vaulted.map((name) => `${vaultFolder(store)}/${name}`),
  )
  return done
}

function plan(
  state: State,
  { runs, keepLast, keepSince, kind }: Retention,
  mayUnpublish: (id: Hash) => boolean,
): ForgetPlan {
  const history = [...state.history()]
  const named = runs && new Set(runs)
  const hasRule = [runs, keepLast, keepSince].some((field) => field !== undefined)
  const counts = new Map<string, number>()
  const candidates = history.filter((summary) => {
    const newer = counts.get(seriesOf(summary)) ?? 0
    counts.set(seriesOf(summary), newer + 1)
    if (!hasRule || named?.has(summary.run.hash) === false || (kind && summary.kind !== kind)) return false
    return newer >= (keepLast ?? 0) && (!keepSince || new Date(summary.time) < keepSince)
  })
  const leaving = new Set(candidates.map(({ run }) => run.hash))
  const reasons = new Map<Hash, string>()
  const spare = (id: Hash, reason: string) => {
    if (leaving.delete(id)) reasons.set(id, reason)
  }
  const published = new Set<Hash>()
  for (const [stored, { hash }] of state.refs.entries()) {
    const name = shownRef(stored)
    if (name.startsWith('published/') && mayUnpublish(hash)) published.add(hash)
    else if (!/^(latest$|runs\/|attestations\/)/.test(name)) spare(hash, describeRef(name))
  }
  // A set visits what is added to it meanwhile, so this follows reliance to any depth.
  const staying = new Set(history.map(({ run }) => run.hash).filter((id) => !leaving.has(id)))
  for (const id of leaving.size > 0 ? staying : []) {
    for (const { hash } of readable(() => readRun(state.objects, id))?.uses ?? []) {
      spare(hash, `run ${shortId(id)} relies on it`)
      staying.add(hash)
    }
  }
  return {
    forgotten: candidates.filter(({ run }) => leaving.has(run.hash)),
    spared: candidates.flatMap((summary) => {
      const reason = reasons.get(summary.run.hash)
      return reason ? { summary, reason } : []
    }),
    unpublished: [...published].filter((id) => leaving.has(id)),
    keptCount: history.length - leaving.size,
    undoStepCount: undoCuts(state, leaving).reduce((sum, { cut }) => sum + cut.length, 0),
  }
}

function describeRef(name: string): string {
  if (name.startsWith('tags/')) return `it is tagged ${name.slice('tags/'.length)}`
  return name.startsWith('published/') ? 'it is published' : `${name} names it`
}

/** Returns the undo steps that went with the runs. */
function drop(transaction: Transaction, state: State, ids: Set<Hash>): UndoStep[] {
  const cuts = undoCuts(state, ids)
  for (const { stored, keptCount } of cuts) cutUndoStack(transaction, state, stored, keptCount)
  for (const id of ids) state.removeRun(id)
  for (const [stored, { hash }] of [...state.refs.entries()]) {
    const attested = /^:attestations\/([0-9a-f]{64})/.exec(stored)?.[1]
    if (!ids.has(attested ?? hash)) continue
    const isPublished = shownRef(stored).startsWith('published/')
    if (isPublished) state.refs.delete(stored.replace(':published/', ':publications/'))
    const heir = attested || isPublished ? undefined : heirOf(state, stored, hash)
    if (heir) state.refs.set(stored, runLink(heir))
    else state.refs.delete(stored)
  }
  return cuts.flatMap(({ cut }) => cut)
}

/** The run that `latest` or `runs/…` names once `id` is gone: the newest that it named before. */
function heirOf(state: State, stored: string, id: Hash): Hash | undefined {
  const name = shownRef(stored)
  const workspace = stored.slice('workspace/'.length, stored.indexOf(':'))
  if (name === 'latest') {
    for (const summary of state.history()) if (summary.workspace === workspace) return summary.run.hash
    return undefined
  }
  let ancestor: Hash | undefined = id
  while (ancestor && !state.summaryOf(ancestor)) {
    const child: Hash = ancestor
    ancestor = readable(() => readRun(state.objects, child))?.parents[0]
  }
  return ancestor
}

/** Undo goes back one step at a time, so a step that holds a forgotten run takes all older steps with it. */
function undoCuts(state: State, ids: Set<Hash>): { stored: string; keptCount: number; cut: UndoStep[] }[] {
  const shown = new Set([...ids].map(shortId))
  const holdsForgotten = ({ refs, subject }: UndoStep) =>
    refs.some(({ before, after }) => [before, after].some((link) => link && ids.has(link.hash))) ||
    subject.split(' ').some((word) => shown.has(word))
  return [...state.refs.entries('workspace/')].flatMap(([stored, top]) => {
    const steps = shownRef(stored) === 'undo' ? [...undoSteps(state.objects, top)] : []
    const keptCount = steps.findIndex(holdsForgotten)
    return keptCount < 0 ? [] : { stored, keptCount, cut: steps.slice(keptCount) }
  })
}
