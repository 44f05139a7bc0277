import { TeaError } from '../errors.ts'
import { type Hash, shortId } from './link.ts'
import { type Run, type RunSummary, readRun } from './manifest.ts'
import type { Project } from './project.ts'
import { seriesOf, shownRef, storedRef } from './ref-names.ts'

const MIN_PREFIX_DIGITS = 4

/**
 * Finds the run that a REV names: an id or a prefix of one, a CID, a tag, a ref or `latest`, each with an optional `~N`.
 * `latest~N` counts back through this worktree's runs of any kind; any other `~N` follows the runs of one scope.
 */
export async function resolveRev(project: Project, rev: string): Promise<Run> {
  const { state } = project.store
  const [, name = '', suffix = ''] = /^(.*?)((?:~\d*)*)$/s.exec(rev) ?? []
  const steps = suffix
    .split('~')
    .slice(1)
    .reduce((sum, digits) => sum + Number(digits || 1), 0)

  if (name === 'latest') {
    let seen = 0
    for (const summary of ownRuns(project)) if (seen++ === steps) return readRun(state.objects, summary.run.hash)
    const message = `${rev} names no run: this worktree has ${seen === 0 ? 'no runs yet' : `only ${seen}`}.`
    const isEmpty = state.history().next().done
    throw new TeaError('UNKNOWN_REV', message, {
      hint: isEmpty ? '`tea snapshot` or `tea trace --agent builtin` makes one.' : '`tea log` lists the runs.',
    })
  }
  let run = readRun(state.objects, await resolveName(project, name))
  for (let step = 0; step < steps; step++) run = parentOf(project, run)
  return run
}

/** The run before this one in its scope. */
export function parentOf({ store: { state } }: Project, run: Run): Run {
  const [parent] = run.parents
  if (parent !== undefined && state.summaryOf(parent)) return readRun(state.objects, parent)
  const message =
    parent === undefined
      ? `No run comes before ${shortId(run.id)}, which is the first of ${seriesOf(run)}.`
      : `The run before ${shortId(run.id)} is ${shortId(parent)}, which is not kept in this store.`
  throw new TeaError('UNKNOWN_REV', message, { hint: '`tea log` lists the runs.' })
}

/** Splits `REV:PATH`. No REV holds a colon. */
export function splitRevPath(text: string): { rev: string; path: string } {
  const colon = text.indexOf(':')
  return colon < 0 ? { rev: text, path: '' } : { rev: text.slice(0, colon), path: text.slice(colon + 1) }
}

/** This workspace's runs, newest first, beginning at `latest`. A store read from outside any workspace gives all. */
function* ownRuns(project: Project): Generator<RunSummary> {
  const { state } = project.store
  const latest = state.refs.get(storedRef(project.scopes, 'latest'))
  const first = latest && state.summaryOf(latest.hash)
  if (first) yield first
  for (const summary of state.history()) {
    const isOwn = first
      ? summary.workspace === project.scopes.workspace
      : isVisitor(project) || summary.origin !== 'local'
    if (isOwn && summary.run.hash !== latest?.hash) yield summary
  }
}

/** Whether the store was named from a folder that it knows nothing of, as when the project is gone. */
function isVisitor(project: Project): boolean {
  const { scopes, store } = project
  return !scopes.workspace.includes('/') && !store.state.refs.get(storedRef(scopes, 'latest'))
}

async function resolveName(project: Project, name: string): Promise<Hash> {
  const { state } = project.store
  const isRef = /^(runs|published|tags)\//.test(name)
  const link = state.refs.get(storedRef(project.scopes, isRef ? name : `tags/${name}`))
  if (link) return link.hash

  const candidates = new Set<Hash>()
  if (isRef && isVisitor(project)) {
    for (const [stored, target] of state.refs.entries()) if (shownRef(stored) === name) candidates.add(target.hash)
  } else if (/^[0-9a-f]+$/i.test(name) && name.length >= MIN_PREFIX_DIGITS) {
    for (const id of state.runIds(name.toLowerCase())) candidates.add(id)
  } else if (name.length > 40) {
    const hash = (await import('./cid.ts')).parseCid(name)?.hash
    if (hash && state.summaryOf(hash)) candidates.add(hash)
  }
  const [only, second] = candidates
  if (only && !second) return only
  if (second) {
    throw new TeaError(
      'AMBIGUOUS_REV',
      `${name} could be any of ${[...candidates].slice(0, 5).map(shortId).join(', ')}`,
      {
        hint: 'Use the id of the one you mean.',
      },
    )
  }
  const hint = (await import('./rev-hints.ts')).hintForRev(project, name)
  throw new TeaError('UNKNOWN_REV', `${JSON.stringify(name)} names no run.`, { hint })
}
