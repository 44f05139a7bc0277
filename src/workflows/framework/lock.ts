import { join } from 'node:path'
import { hasCode, TeaError } from '../../errors.ts'
import { unfinishedRuns } from '../../run/recovery.ts'
import { bestEffort, makeFolders, replaceFile } from '../../store/disk-files.ts'
import { acquireLease } from '../../store/lease.ts'
import { StartRecordSchema } from '../../store/manifest.ts'
import { childPath } from '../../store/names.ts'
import { assertChangeable } from '../../store/project-paths.ts'
import { foldersAbove } from '../../verify/tests/test-paths.ts'
import { type Place, statOf } from './paths.ts'

const WAIT_MS = 500

/**
 * Gives `work` the journal to itself. The lock lies beside the journal, whatever store is in use. It is not the lease on
 * the project's files, so an agent can still run `tavo change`.
 */
export async function withJournalLock<T>(place: Place, work: () => Promise<T>): Promise<T> {
  const { project } = place
  const { store } = project
  const { disk } = store.host
  const name = childPath(place.folder, '.lock')
  const folder = join(project.root, name)
  const busy = (cause?: unknown) =>
    new TeaError('SETUP_RUNNING', `Another set-up is using ${place.journal}.`, {
      hint: `Wait for it. If it ran on another machine or in a stopped container, remove ${name} and run \`tea recover --force\`.`,
      kind: 'environment',
      cause,
    })
  // An agent that runs `git clean -x` removes the lock, but not the store's record that it is running.
  store.refresh()
  for (const { owner, scopes, start } of unfinishedRuns(store)) {
    if (scopes.workspace !== project.scopes.workspace || store.host.isDead(owner)) continue
    if (store.objects.readNode(StartRecordSchema, start).kind === 'framework') throw busy()
  }
  assertChangeable(project, `${name}/.gitignore`)
  const made = [...foldersAbove(name)].filter((path) => !statOf(project, path))
  makeFolders(disk, folder)
  const lease = await acquireLease({ ...project, root: folder }, { waitMs: WAIT_MS }).catch((error) => {
    throw hasCode(error, 'LEASE_HELD', 'ENOENT') ? busy(error) : error
  })
  try {
    lease.clearAbandoned()
    replaceFile(disk, `${folder}/.gitignore`, [Buffer.from('*\n')])
    return await work()
  } finally {
    bestEffort(() => disk.remove(`${folder}/.gitignore`))
    lease.release()
    for (const path of [name, ...made]) bestEffort(() => disk.removeFolder(join(project.root, path)))
  }
}
