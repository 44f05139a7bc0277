import { basename } from 'node:path'
import * as v from 'valibot'
import { TeaError, toTeaError } from '../errors.ts'
import { bestEffort, randomName, removeIfPresent, STAGED_PREFIX } from './disk-files.ts'
import { dropPurgedCopies, type FileChange } from './file-state.ts'
import {
  type Conflict,
  type Intent,
  IntentSchema,
  removeEmptyFolders,
  stagedPaths,
  stageFiles,
  swapBack,
  swapIn,
  unstage,
} from './file-swap.ts'
import { acquireLease, type Lease } from './lease.ts'
import { putNode } from './objects.ts'
import type { Project } from './project.ts'
import { assertChangeable, LEASE_FOLDER, relativeInside } from './project-paths.ts'
import { storedRef } from './ref-names.ts'
import type { State } from './state.ts'
import { Store } from './store.ts'
import { type OperationDraft, type Transaction, transact } from './transaction.ts'

export interface FileTransaction<T> {
  /** Names the operation in the log. */
  verb: string
  /** Runs under the lease, so the files it reads (with `captureFile`) cannot change through another transaction. */
  plan(): Promise<FileChange[]>
  /** Moves the refs, in the operation that ends the transaction. If it throws, the files go back. */
  commit(state: State, draft: OperationDraft, done: Pick<Intent, 'files' | 'folders'>): T | Promise<T>
}

/**
 * The one way that the user's files are changed. It records the intent with both versions of each file, replaces the
 * files, and records the end. Until the end is recorded, any failure or later recovery brings back the old files.
 */
export async function changeFiles<T>(
  project: Project,
  transaction: Transaction,
  steps: FileTransaction<T>,
): Promise<T> {
  const pending = storedRef(project.scopes, 'pending')
  const lease = await acquireLease(project)
  // While this is false, the lease is left behind, so that the next writer clears up.
  let isSettled = true
  try {
    refuseConflicts((await settle(project, lease)).conflicts)
    const files = await steps.plan()
    for (const { path } of files) assertChangeable(project, path)
    const intent: Intent = { type: 'intent', id: randomName(), files, folders: missingFolders(project, files) }
    if (files.length === 0)
      return await transaction.commit(steps.verb, (state, draft) => steps.commit(state, draft, intent))

    const staged = stagedPaths(project, intent)
    lease.note(JSON.stringify({ store: project.store.path, scopes: project.scopes, staged } satisfies LeaseNote))
    await transaction.commit('begin', (state, draft) => {
      draft.subject = steps.verb
      state.refs.set(pending, putNode(transaction, intent))
    })
    isSettled = false
    let isSwapping = false
    let result: T
    try {
      stageFiles(project, transaction.objects, intent)
      isSwapping = true
      swapIn(project, intent)
      result = await transaction.commit(steps.verb, (state, draft) => {
        if (!state.refs.get(pending)) throw overridden()
        state.refs.delete(pending)
        return steps.commit(state, draft, intent)
      })
    } catch (error) {
      await goBack(project, intent, isSwapping, error)
      isSettled = true
      throw error
    }
    bestEffort(() => {
      unstage(project, intent)
      isSettled = true
    })
    dropPurgedCopies(project, files)
    return result
  } finally {
    if (isSettled) lease.release()
    else lease.abandon()
  }
}

export interface FileRecovery {
  /** The files of an interrupted transaction, which are now as they were before it. */
  restored: string[]
  conflicts: Conflict[]
}

/** Reverses a file transaction that was cut short, if there is one. */
export async function recoverFiles(project: Project, options: { force?: boolean } = {}): Promise<FileRecovery> {
  const isPending = project.store.refresh().refs.get(storedRef(project.scopes, 'pending')) !== undefined
  if (!isPending && !project.store.host.disk.lstat(`${project.root}/${LEASE_FOLDER}`))
    return { restored: [], conflicts: [] }
  const lease = await acquireLease(project, options)
  try {
    return await settle(project, lease)
  } finally {
    lease.release()
  }
}

export function refuseConflicts(conflicts: Conflict[]): void {
  if (conflicts.length === 0) return
  const list = conflicts.map(({ path, savedAs }) => (savedAs ? `${path} (its old version is now ${savedAs})` : path))
  throw new TeaError(
    'RECOVERY_CONFLICT',
    `An interrupted change was reversed, but these were edited since: ${list.join(', ')}.`,
    {
      hint: 'Keep the version you want of each, then run the command again.',
      kind: 'check',
    },
  )
}

const LeaseNoteSchema = v.object({
  store: v.string(),
  scopes: v.object({ project: v.string(), workspace: v.string() }),
  staged: v.array(v.string()),
})
type LeaseNote = v.InferOutput<typeof LeaseNoteSchema>

/** Clears up after earlier holders of the lease, whichever store they used. */
async function settle(project: Project, lease: Lease): Promise<FileRecovery> {
  const recovery = await reversePending(project)
  for (const text of lease.abandoned) {
    const note = v.safeParse(v.pipe(v.string(), v.parseJson(), LeaseNoteSchema), text)
    if (!note.success) continue
    const { store: path, scopes, staged } = note.output
    if (path !== project.store.path || scopes.workspace !== project.scopes.workspace) {
      const store = new Store(path, project.store.host)
      const other = await reversePending({ ...project, store, scopes }).finally(() => store.close())
      recovery.restored.push(...other.restored)
      recovery.conflicts.push(...other.conflicts)
    }
    const isOurs = (each: string) => basename(each).startsWith(STAGED_PREFIX) && relativeInside(project.root, each)
    for (const each of staged.filter(isOurs)) removeIfPresent(project.store.host.disk, each)
  }
  lease.clearAbandoned()
  return recovery
}

async function reversePending(project: Project): Promise<FileRecovery> {
  const state = project.store.refresh()
  const link = state.refs.get(storedRef(project.scopes, 'pending'))
  if (!link) return { restored: [], conflicts: [] }
  const intent = state.objects.readNode(IntentSchema, link)
  const conflicts = swapBack(project, state.objects, intent, 'suspect')
  await clearPending(project, intent)
  const paths = intent.files.map(({ path }) => path)
  return { restored: paths.filter((path) => !conflicts.some((conflict) => conflict.path === path)), conflicts }
}

async function goBack(project: Project, intent: Intent, isSwapping: boolean, reason: unknown): Promise<void> {
  const { disk } = project.store.host
  try {
    if (isSwapping) {
      // The end may have been recorded even though the call failed. Then the new files stand.
      const state = project.store.refresh()
      if (!state.refs.get(storedRef(project.scopes, 'pending'))) {
        // The caller may now report success, and the call that failed may have been this very sync.
        disk.syncFolder(project.store.log.folder)
        return unstage(project, intent)
      }
      swapBack(project, state.objects, intent, 'trusted')
    } else {
      unstage(project, intent)
      removeEmptyFolders(project, intent.folders)
    }
  } catch (cause) {
    const backups = stagedPaths(project, intent, ['old']).filter((path) => bestEffort(() => disk.lstat(path)))
    const kept = backups.length > 0 ? ` Recovery backups: ${backups.join(', ')}.` : ''
    const message = `${toTeaError(reason).message}; putting the old files back failed too: ${toTeaError(cause).message}.${kept}`
    throw new TeaError('ROLLBACK_FAILED', message, {
      hint: 'Fix the cause, then run `tea recover`.',
      kind: 'environment',
      cause,
    })
  }
  // The files are whole again. If this fails, as on a full disk, the next writer finds nothing left to do but this.
  await clearPending(project, intent).catch(() => {})
}

async function clearPending(project: Project, intent: Intent): Promise<void> {
  await transact(project.store, (transaction) =>
    transaction.commit('recover', (state) => state.refs.delete(storedRef(project.scopes, 'pending'))),
  )
  dropPurgedCopies(project, intent.files)
}

function missingFolders(project: Project, files: FileChange[]): string[] {
  const parents = files.flatMap(({ path, after }) => {
    const names = after ? path.split('/').slice(0, -1) : []
    return names.map((_, depth) => names.slice(0, depth + 1).join('/'))
  })
  return [...new Set(parents)].filter((folder) => !project.store.host.disk.lstat(`${project.root}/${folder}`))
}

function overridden(): TeaError {
  return new TeaError('LEASE_LOST', 'Another process reversed this change with `tea recover --force` while it ran.', {
    hint: 'Check the files, then run the command again.',
    kind: 'environment',
  })
}
