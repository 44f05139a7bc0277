import { setTimeout as sleep } from 'node:timers/promises'
import { TeaError } from '../errors.ts'
import { isFolder } from './disk.ts'
import {
  bestEffort,
  createFile,
  listIfPresent,
  randomName,
  readFileIfPresent,
  removeAll,
  removeIfPresent,
  unless,
  withFile,
  writeAt,
} from './disk-files.ts'
import type { Project } from './project.ts'
import { LEASE_FOLDER } from './project-paths.ts'

const WAIT_MS = 30_000
const ABANDONED = '.abandoned'

export interface Lease {
  /** What each dead holder noted. They stay on disk until `clearAbandoned`. */
  abandoned: string[]
  clearAbandoned(): void
  /** Leaves word for whoever takes over if this process dies or the power fails. */
  note(text: string): void
  release(): void
  /** Gives up the lease with its work unfinished, so that the next holder clears up as if this process had died. */
  abandon(): void
}

/**
 * Takes the right to change the project's files. Each contender puts a file named for its process into one folder and
 * then lists it: one that sees no other living contender holds the lease, and the others withdraw and try again.
 * With `force`, every holder that is there now counts as dead.
 */
export async function acquireLease(
  project: Project,
  options: { force?: boolean; waitMs?: number } = {},
): Promise<Lease> {
  const { host } = project.store
  const { disk } = host
  const folder = `${project.root}/${LEASE_FOLDER}`
  const own = `${host.owner()}.${randomName()}`
  const stat = disk.lstat(folder)
  if (stat && !isFolder(stat)) {
    throw new TeaError('LEASE_BLOCKED', `${folder} is a file or a link.`, { hint: 'Remove it.', kind: 'environment' })
  }
  const overridden = options.force ? listIfPresent(disk, folder) : []
  const isGone = (name: string) =>
    overridden.includes(name) || name.endsWith(ABANDONED) || host.isDead(name.split('.')[0] ?? '')
  const abandon = () => bestEffort(() => disk.rename(`${folder}/${own}`, `${folder}/${own}${ABANDONED}`))
  const release = () => {
    // A file that cannot be removed must not go on holding the lease for a process that lives on.
    try {
      removeIfPresent(disk, `${folder}/${own}`)
    } catch {
      abandon()
    }
    bestEffort(() => disk.removeFolder(folder))
  }
  /** Undefined if the last holder removed the folder just now. */
  const contend = () => {
    unless(['EEXIST'], () => disk.makeFolder(folder))
    return unless(['ENOENT'], () => {
      createFile(disk, `${folder}/${own}`, [])
      return disk.list(folder).filter((name) => name !== own)
    })
  }

  const deadline = performance.now() + (options.waitMs ?? WAIT_MS)
  for (let tries = 0; ; tries++) {
    try {
      const others = contend()
      if (others?.every(isGone)) {
        return {
          abandoned: others.map((name) => readFileIfPresent(disk, `${folder}/${name}`)?.toString() ?? ''),
          clearAbandoned: () => others.forEach((name) => void removeAll(disk, `${folder}/${name}`)),
          note(text) {
            withFile(disk, `${folder}/${own}`, 'update', (file) => {
              writeAt(disk, file, Buffer.from(text), 0)
              disk.sync(file)
            })
            for (const each of [folder, project.root]) disk.syncFolder(each)
          },
          release,
          abandon,
        }
      }
    } catch (error) {
      release()
      throw error
    }
    release()
    if (performance.now() > deadline) {
      throw new TeaError('LEASE_HELD', `Another process is changing this project's files (see ${folder}).`, {
        hint: 'Wait for it. If it is gone, as on another machine or in a stopped container, run `tea recover --force`.',
        kind: 'environment',
      })
    }
    await sleep(Math.random() * Math.min(2 ** tries, 100))
  }
}
