import { isFile, isFolder } from './disk.ts'
import { listIfPresent, makeFolders, readChunks, removeAll, replaceFile } from './disk-files.ts'
import { recoverFiles } from './file-transaction.ts'
import { acquireLease } from './lease.ts'
import { readRun } from './manifest.ts'
import { ADOPTED_STORE, LOCAL_SCOPES, LOCAL_STORE, type Project } from './project.ts'
import { shownRef, storedRef } from './ref-names.ts'
import { Store } from './store.ts'
import { type Transaction, transact } from './transaction.ts'
import { moveRef, recordReversible, undoSteps } from './undo.ts'

/**
 * Moves the runs of a `.tea-store` in the project into the main store.
 *
 * If the main store is new, the project has only just become a repository, and everything carries over. Otherwise the
 * runs were made where the main store could not be written, as in an agent's sandbox. Then they count as imported:
 * they can be read and their changes undone, but they publish nothing and no verdict rests on them.
 */
export async function adoptLocalStore(project: Project): Promise<void> {
  const { disk } = project.store.host
  const [localPath, adoptedPath] = [`${project.root}/${LOCAL_STORE}`, `${project.root}/${ADOPTED_STORE}`]
  const withStoreAt = async (path: string, use: (store: Store) => Promise<unknown>) => {
    const store = new Store(path, project.store.host)
    await use(store).finally(() => store.close())
  }
  await withStoreAt(localPath, (store) => recoverFiles({ ...project, store, scopes: LOCAL_SCOPES }))
  const lease = await acquireLease(project)
  try {
    while (disk.lstat(adoptedPath) || disk.lstat(localPath)) {
      // Once it is renamed, no writer can commit to it, so nothing that was acknowledged can be missed.
      if (!disk.lstat(adoptedPath)) disk.rename(localPath, adoptedPath)
      await withStoreAt(adoptedPath, (local) =>
        transact(project.store, (transaction) => copyRuns(project, transaction, local)),
      )
      const discarded = `${project.root}/.tea-staged-store`
      removeAll(disk, discarded)
      disk.rename(adoptedPath, discarded)
      removeAll(disk, discarded)
    }
  } finally {
    lease.release()
  }
}

async function copyRuns(project: Project, transaction: Transaction, local: Store): Promise<void> {
  const from = local.state
  await transaction.copyClosure(from.objects, from.roots)
  const main = project.store.state
  const started = [...from.refs.entries(':started/')].filter(([name]) => !main.refs.get(name))
  const spools = started
    .map(([name]) => `spool/${name.slice(':started/'.length)}`)
    .filter((path) => /^spool\/\w+$/.test(path))
  // A spool's loose ends name paths to move, so they are not taken from a sandbox.
  const attempts = spools.flatMap((spool) =>
    listIfPresent(local.host.disk, `${local.path}/${spool}`).flatMap((name) =>
      main.number === 0 || name.startsWith('attempt-') ? `${spool}/${name}` : [],
    ),
  )
  for (const path of spools)
    makeFolders(local.host.disk, `${project.store.path}/${path}`, { permissions: 0o700, sync: true })
  for (const path of ['vault', 'evidence-folders', ...attempts]) copyPath(local, project.store, path)
  await transaction.commit('adopt', (state) => {
    const isWhole = state.number === 0
    const summaries = [...from.history()].reverse().filter(({ run }) => !state.summaryOf(run.hash))
    // Recovery seals these as interrupted, and no verdict rests on such a run.
    for (const [name, link] of started) state.refs.set(name, link)
    if (summaries.length === 0 && !isWhole) return
    for (const { run, origin } of summaries) {
      state.addRun(readRun(from.objects, run.hash), isWhole ? origin : 'imported', project.scopes.workspace)
    }
    const rescoped = (stored: string) => storedRef(project.scopes, shownRef(stored))
    for (const [stored, link] of from.refs.entries()) {
      const name = shownRef(stored)
      const isNewTag = name.startsWith('tags/') && !state.refs.get(stored)
      if (name !== 'undo' && (isWhole || isNewTag || name === 'latest')) state.refs.set(rescoped(stored), link)
    }
    for (const [hash, record] of from.tombstones.entries()) {
      // Bytes that the main store holds are destroyed only by a purge of its own.
      if (!state.objects.has(hash) && !state.objects.isPurged(hash)) state.tombstones.set(hash, record)
    }
    const steps = [...undoSteps(from.objects, from.refs.get(storedRef(LOCAL_SCOPES, 'undo')))].reverse()
    for (const step of steps.filter(({ refs }) => isWhole || refs.length === 0)) {
      // Each ref is put back for a moment, so that the step records the same move under its new name.
      for (const { name, before } of step.refs) moveRef(state, rescoped(name), before)
      const refs = Object.fromEntries(step.refs.map(({ name, after }) => [rescoped(name), after]))
      recordReversible(project, transaction, state, { ...step, refs })
    }
  })
}

/** Copies a file or a folder of one store into another, durably. Nothing that is there is replaced. */
function copyPath(from: Store, to: Store, path: string): void {
  const { disk } = to.host
  const stat = disk.lstat(`${from.path}/${path}`)
  if (isFile(stat) && !disk.lstat(`${to.path}/${path}`)) {
    replaceFile(disk, `${to.path}/${path}`, readChunks(disk, `${from.path}/${path}`), {
      permissions: 0o600,
      sync: true,
    })
  } else if (isFolder(stat)) {
    makeFolders(disk, `${to.path}/${path}`, { permissions: 0o700, sync: true })
    for (const name of disk.list(`${from.path}/${path}`)) copyPath(from, to, `${path}/${name}`)
  }
}
