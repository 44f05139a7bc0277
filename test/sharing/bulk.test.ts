import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { exportToGit } from '../../src/store/git-export/commits.ts'
import { pull } from '../../src/store/remote/pull.ts'
import { push } from '../../src/store/remote/push.ts'
import { assertClean } from '../support/clean.ts'
import { git, tempFolder } from '../support/project.ts'
import { newProject, newRemote, newRun } from '../support/sharing.ts'

test('a Git export holds files of every size, and moves its branch only once they are all written', async () => {
  const files = { empty: '', small: 'one', medium: randomBytes(50_000).toString('hex'), large: 'line\n'.repeat(3.5e6) }
  const project = await newProject(files)
  const run = await newRun(project)
  const folder = tempFolder()
  git(folder, 'init', '-q', '--bare')
  const idOf = (name) => git(folder, 'hash-object', join(project.root, name))

  const obstacle = join(folder, 'objects', idOf('medium').slice(0, 2))
  fs.writeFileSync(obstacle, '')
  await assert.rejects(exportToGit(project, [run], folder), { code: /^(ENOTDIR|EEXIST)$/ })
  assert.equal(git(folder, 'branch', '--list'), '')

  fs.rmSync(obstacle)
  await exportToGit(project, [run], folder)
  assert.equal(git(folder, 'fsck', '--strict', '--no-dangling', 'tea-store'), '')
  for (const name of Object.keys(files)) assert.equal(git(folder, 'rev-parse', `tea-store:input/${name}`), idOf(name))
})

test('a run whose folders fill more than a frame is pulled whole', async () => {
  const project = await newProject({ 'deep/er/file': 'one' })
  for (let index = 0; index < 4000; index++)
    fs.linkSync(join(project.root, 'deep/er/file'), join(project.root, 'deep', String(index).padStart(240, 'n')))
  const run = await newRun(project)
  const [remote, other] = [newRemote(), await newProject()]
  await push(project, remote)
  assert.deepEqual((await pull(other, remote)).runs, [run.id])
  await assertClean(other)
})
