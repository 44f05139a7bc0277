import fs from 'node:fs'
import { join } from 'node:path'
import { captureFile, keepContent, newFileMode } from '../../src/store/file-state.ts'
import { changeFiles } from '../../src/store/file-transaction.ts'
import { realHost } from '../../src/store/host.ts'
import { sha256 } from '../../src/store/link.ts'
import { transact } from '../../src/store/transaction.ts'
import { recordReversible } from '../../src/store/undo.ts'
import { applyForget, planForget } from '../../src/store/upkeep/forget.ts'
import { applyGc, planGc } from '../../src/store/upkeep/gc.ts'
import { applyPurge, planPurge } from '../../src/store/upkeep/purge.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { open, tempFolder, writeFiles } from './project.ts'
import { unsyncedDisk } from './volatile-disk.ts'

/** Changes project files in one undoable step. Null removes one. */
export function editFiles(project, contents) {
  return transact(project.store, (transaction) =>
    changeFiles(project, transaction, {
      verb: 'change',
      async plan() {
        const changes = []
        for (const [path, text] of Object.entries(contents)) {
          const before = await captureFile(project, transaction, path)
          const content = text === null ? null : keepContent(transaction, path, Buffer.from(text))
          changes.push({ path, before, after: content && { content, mode: before?.mode ?? newFileMode() } })
        }
        return changes
      },
      commit: (state, _, done) =>
        recordReversible(project, transaction, state, { verb: 'change', subject: '', ...done }),
    }),
  )
}

/** Snapshots the project `count` times, each after an edit, and returns the ids. */
export async function snapshotMany(project, count) {
  const ids = []
  for (let index = 0; index < count; index++) {
    writeFiles(project.root, { 'count.txt': `${index}` })
    ids.push((await snapshot(project)).run.id)
  }
  return ids
}

/** The files below `folder` that hold these bytes as they are. Use bytes that do not compress. */
export function filesHolding(folder, bytes) {
  const paths = fs.readdirSync(folder, { recursive: true })
  return paths.filter(
    (path) => fs.lstatSync(join(folder, path)).isFile() && fs.readFileSync(join(folder, path)).includes(bytes),
  )
}

/** Opens a new project of `files` on a disk that does not wait for syncs. */
export function quickProject(files = {}) {
  return reopen(tempFolder(files))
}

/** Opens a project as a new process would, with nothing cached. */
export function reopen(root) {
  return open(root, { host: { ...realHost, disk: unsyncedDisk } })
}

export function collect({ store }) {
  return applyGc(store, planGc(store))
}

export function forget({ store }, retention) {
  return applyForget(store, planForget(store, retention))
}

export async function purge(project, bytes) {
  return applyPurge(project, await planPurge(project, [sha256(bytes)]), { who: 'test', reason: 'leak' })
}
