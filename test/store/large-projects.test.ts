// Jobs that are large enough for other threads to take part.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { realDisk } from '../../src/store/disk.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { restoreTree } from '../../src/store/restore.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { transact } from '../../src/store/transaction.ts'
import { putFiles } from '../../src/store/tree.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { open, tempFolder, writeFiles } from '../support/project.ts'

const FOLDERS = 120
const FILES = 300

function manyFiles() {
  const files = {}
  for (let index = 0; index < FOLDERS * FILES; index++) files[`f${index % FOLDERS}/n${index}`] = `text ${index % 9000}`
  return files
}

test('a large tree is restored whole, and its next snapshot sees every kind of change', async () => {
  const files = manyFiles()
  const source = await open(tempFolder())
  const tree = await commitFiles(source, files)
  const root = tempFolder()
  const progress = []
  const options = { storePath: source.store.path, onProgress: (sizeBytes) => progress.push(sizeBytes) }
  const restored = await restoreTree(realDisk, source.store.objects, tree.link, root, options)
  assert.equal(restored.fileCount, FOLDERS * FILES)
  assert.ok(progress.at(-1) > 0 && progress.at(-1) <= tree.sizeBytes)

  await sleep(60)
  const project = await open(root)
  assert.equal((await snapshot(project)).tree.hash, tree.link.hash)
  fs.renameSync(join(root, 'f7'), join(root, 'moved'))
  fs.symlinkSync('moved', join(root, 'f7'))
  fs.chmodSync(join(root, 'f9/n9'), 0o755)
  writeFiles(root, {
    'f0/n0': 'text X',
    'f1/n121': null,
    'f2/added': '',
    f3: null,
    'f4/n4': null,
    'f119/n35999': 'text 899X',
  })
  writeFiles(root, { f3: 'now a file', 'f4/n4/inner': 'now a folder' })
  const fresh = await freezeProject(project, new Scratch(project.store.objects), { distrustCache: true })
  assert.notEqual(fresh.tree.hash, tree.link.hash)
  assert.equal((await snapshot(project)).tree.hash, fresh.tree.hash)
})

test('a file that cannot be written, in any share of a large restore, fails it and leaves nothing', async () => {
  const project = await open(tempFolder())
  const content = Buffer.alloc(8 << 20)
  const files = Array.from({ length: 52 }, (_, index) => [`a/${index}`, content])
  const tooLong = 'x'.repeat(300)
  // The large files are one object, so whatever sorts after them falls to another thread.
  const tree = await commitFiles(project, { ...Object.fromEntries(files), [tooLong]: '!' })
  const to = join(tempFolder(), 'to')
  const restoring = restoreTree(realDisk, project.store.objects, tree.link, to, { storePath: project.store.path })
  await assert.rejects(restoring, /ENAMETOOLONG/)
  assert.equal(fs.existsSync(to), false)
})

function commitFiles({ store }, files) {
  return transact(store, (transaction) =>
    transaction.commit('tag', (state) => {
      const tree = putFiles(transaction, Object.entries(files))
      state.refs.set('tree', tree.link)
      return tree
    }),
  )
}
