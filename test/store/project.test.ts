import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { noteLooseEnds } from '../../src/run/killed-run.ts'
import { withRun } from '../../src/run/lifecycle.ts'
import { recover } from '../../src/run/recovery.ts'
import { toCid } from '../../src/store/cid.ts'
import { runLink } from '../../src/store/manifest.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { setTag } from '../../src/store/tags.ts'
import { putFiles, readTreeFile } from '../../src/store/tree.ts'
import { undo } from '../../src/store/undo.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { env, git, open, tempFolder, tempRepository } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'

test('keeps the store in the Git folder, private, and finds it from below', async () => {
  const root = tempRepository({ 'src/a': '' })
  const { run } = await snapshot(await open(join(root, 'src')))
  assert.equal(fs.statSync(join(root, '.git/tea-store')).mode & 0o777, 0o700)
  assert.equal(run.revision, git(root, 'rev-parse', 'HEAD'))
  assert.equal((await resolveRev(await open(root), 'latest')).id, run.id)
  assert.equal(git(root, 'status', '--porcelain'), '')
})

test('a project root inside a repository has its own latest run', async () => {
  const root = tempRepository({ 'app/src/a': '', b: '' })
  const inner = await snapshot(await open(root, { projectRoot: 'app' }))
  const outer = await snapshot(await open(root))
  assert.deepEqual([inner.fileCount, outer.fileCount, outer.run.parents], [1, 2, []])
  assert.equal((await resolveRev(await open(join(root, 'app/src')), 'latest')).id, inner.run.id)
})

test('a repository with no commits has no revision, whatever the environment says', async () => {
  const root = tempFolder({ a: '' })
  git(root, 'init', '-q')
  const other = { ...env, GITHUB_SHA: 'abcdef1', GIT_DIR: join(tempRepository(), '.git') }
  assert.equal((await snapshot(await open(root, { env: other }))).run.revision, null)
  assert.equal((await snapshot(await open(tempFolder(), { env: other }))).run.revision, 'abcdef1')
})

test('runs survive moving the project, and can be read without it', async () => {
  const root = tempRepository({ a: '' })
  const { run } = await snapshot(await open(root))
  fs.renameSync(root, `${root}-moved`)
  assert.equal((await resolveRev(await open(`${root}-moved`), 'latest')).id, run.id)
  const visitor = await open(tempFolder(), { store: `${root}-moved/.git/tea-store` })
  for (const rev of ['latest', 'runs/snapshot/project']) assert.equal((await resolveRev(visitor, rev)).id, run.id)
})

test('refuses a store that came with the checkout', async () => {
  const root = tempFolder({ a: '' })
  await snapshot(await open(root))
  git(root, 'init', '-q')
  git(root, 'add', '-f', '.tea-store')
  await assert.rejects(open(root), { code: 'STORE_TRACKED' })
})

test("refuses to use a folder of the user's files as a store", async () => {
  await assert.rejects(open(tempFolder({ 'docs/a': '' }), { store: 'docs' }), { code: 'NOT_A_STORE' })
})

test('every form of REV finds its run', async () => {
  const project = await open(tempFolder())
  const first = await recordReports(project, 'k', {})
  const between = (await snapshot(project)).run
  const last = await recordReports(project, 'k', {})
  await setTag(project, '1.10', last.id)
  const expected = {
    [last.id.slice(0, 8).toUpperCase()]: last,
    [toCid(runLink(first.id)).toString()]: first,
    '1.10': last,
    '1.10~': first,
    'runs/trace/k~1': first,
    'latest~1': between,
    'latest~1~1': first,
  }
  for (const [rev, run] of Object.entries(expected)) assert.equal((await resolveRev(project, rev)).id, run.id, rev)
  for (const rev of ['latest~3', 'runs/trace/k~2', '', first.input.hash]) {
    await assert.rejects(resolveRev(project, rev), { code: 'UNKNOWN_REV' })
  }
  await assert.rejects(resolveRev(project, 'lastest'), { hint: 'Did you mean latest?' })
})

test('a tag moves only by force, and undo moves it back', async () => {
  const project = await open(tempFolder())
  const [first, second] = [(await snapshot(project)).run, (await snapshot(project)).run]
  await setTag(project, 'v1', first.id)
  await assert.rejects(setTag(project, 'v1', second.id), { code: 'TAG_EXISTS' })
  for (const name of ['latest', 'a:b', 'a~1', second.id.slice(0, 12)]) {
    await assert.rejects(setTag(project, name, first.id), { code: 'INVALID_TAG' })
  }
  await setTag(project, 'v1', second.id, { force: true })
  await undo(project)
  assert.equal((await resolveRev(project, 'v1')).id, first.id)
})

test('a run that was killed in a sandbox is sealed in the main store, and its notes of paths are not followed', async () => {
  const root = tempRepository({ a: 'mine' })
  await snapshot(await open(root))
  const sandboxed = await open(root, { store: '.tea-store' })
  const freeze = async (transaction) => ({ kind: 'run', key: 'k', request: {}, input: putFiles(transaction, []).link })
  await withRun(sandboxed, freeze, async (run) => {
    fs.writeFileSync(`${(await run.beginAttempt()).folder}/stdout.txt`, 'so far')
    noteLooseEnds(sandboxed.store, run.startLink.hash, {
      movedAside: [{ aside: join(root, 'a'), path: join(root, 'b') }],
    })
  })
  const project = await open(root)
  const [run] = (await recover(project, { force: true })).sealed
  assert.equal(readTreeFile(project.store.objects, run.attempts[0], 'stdout.txt').toString(), 'so far')
  assert.deepEqual(fs.readdirSync(root), ['.git', 'a'])
})
