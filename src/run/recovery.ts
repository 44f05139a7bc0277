import { isSystemError, TeaError } from '../errors.ts'
import { bestEffort, removeAll } from '../store/disk-files.ts'
import { type FileRecovery, recoverFiles, refuseConflicts } from '../store/file-transaction.ts'
import { type Link, shortId } from '../store/link.ts'
import { type Run, StartRecordSchema } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { dropStatCaches } from '../store/stat-cache-guard.ts'
import type { Store } from '../store/store.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { recordReversible } from '../store/undo.ts'
import { tieLooseEnds } from './killed-run.ts'
import { recordRun, unjudged } from './record.ts'
import { putAttempts, type Started, StartedSchema, spoolFolder, startedRef } from './spool.ts'

export interface Recovery extends FileRecovery {
  /** Runs whose process had died, now sealed as interrupted. */
  sealed: Run[]
}

/** Reverses a cut-short change of files, and seals killed runs. `force` also takes over from owners that may be alive. */
export async function recover(project: Project, options: { force?: boolean } = {}): Promise<Recovery> {
  const { store } = project
  const files = await recoverFiles(project, options)
  const sealed: Run[] = []
  for (const started of unfinishedRuns(store)) {
    if (!options.force && !store.host.isDead(started.owner)) continue
    const run = await sealInterrupted(project, started)
    if (run) sealed.push(run)
  }
  return { ...files, sealed }
}

export async function recoverBeforeWriting(project: Project): Promise<void> {
  refuseConflicts((await recover(project)).conflicts)
}

/** Runs that have begun and are not sealed, whether their process is alive or not. */
export function unfinishedRuns(store: Store): Started[] {
  const { refs, objects } = store.state
  return Array.from(refs.entries(startedRef('')), ([, link]) => objects.readNode(StartedSchema, link))
}

async function sealInterrupted(project: Project, started: Started): Promise<Run | undefined> {
  const { store } = project
  const { start: startLink, context, scopes } = started
  const ref = startedRef(startLink.hash)
  const start = store.objects.readNode(StartRecordSchema, startLink)
  // Its command or agent may have written one, and the run did not live to check.
  dropStatCaches(store)
  const run = await transact(store, async (transaction) => {
    const attempts = await putAttempts(transaction, startLink.hash).catch((error: unknown) => {
      // Another process may have sealed it and removed the spool meanwhile.
      if (store.refresh().refs.get(ref)) throw error
      return []
    })
    const ending = unjudged(transaction, 'interrupted', {
      code: 'INTERRUPTED',
      reason: 'The process ended before the run did.',
    })
    const left = start.kind === 'framework' ? await changesLeft(project, transaction, started, start.input) : undefined
    return transaction.commit('recover', (state, draft) => {
      if (!state.refs.get(ref)) return undefined
      state.refs.delete(ref)
      const gathered = { context, attempts, after: null, uses: [] }
      const sealed = recordRun(transaction, state, scopes, { start, startLink, gathered, ending })
      draft.subject = shortId(sealed.id)
      if (left?.changes.files.length) {
        const subject = `interrupted ${shortId(sealed.id)}`
        recordReversible(left.project, transaction, state, { verb: 'set-up', subject, ...left.changes })
      }
      return sealed
    })
  })
  if (run) tieLooseEnds(project, run)
  bestEffort(() => removeAll(store.host.disk, spoolFolder(store, startLink.hash)))
  return run
}

/** A project that is gone or unreadable must not keep its run from being sealed. */
async function changesLeft(project: Project, transaction: Transaction, started: Started, input: Link) {
  const { changesOfKilled } = await import('./project-watch/killed-setup.ts')
  return changesOfKilled(project, transaction, started, input).catch((error: unknown) => {
    if (error instanceof TeaError || isSystemError(error)) return undefined
    throw error
  })
}
