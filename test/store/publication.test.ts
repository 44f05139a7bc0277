import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { isRevoked, publish, publishedRuns, rollback } from '../../src/store/publication.ts'
import { findEntry } from '../../src/store/tree.ts'
import { undo } from '../../src/store/undo.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { git, open, readText, tempFolder, tempRepository, writeFiles } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'

async function publishReports(project, key, reports) {
  const run = await recordReports(project, key, reports)
  await publish(project, run)
  return run
}

test('rolls back one publication at a time, and leaves other scopes alone', async () => {
  const project = await open(tempRepository({ a: '' }))
  const first = await publishReports(project, 'epic-1', { 'out/1.md': 'one', 'out/gate.json': 'gate' })
  await publishReports(project, 'epic-2', { 'out/2.md': 'other' })
  await publishReports(project, 'epic-1', { 'out/1.md': 'two', 'out/gate.json': null })
  const third = await publishReports(project, 'epic-1', { 'out/1.md': 'three', 'out/gate.json': 'gate 3' })
  await assert.rejects(rollback(project), { code: 'AMBIGUOUS_SCOPE' })

  await rollback(project, 'epic-1')
  assert.deepEqual(fs.readdirSync(join(project.root, 'out')), ['1.md', '2.md'])
  assert.ok(isRevoked(project, third.id))
  assert.equal((await rollback(project, 'published/trace/epic-1')).run.id, first.id)
  assert.deepEqual(
    ['1.md', '2.md', 'gate.json'].map((name) => readText(project.root, `out/${name}`)),
    ['one', 'other', 'gate'],
  )
  await assert.rejects(rollback(project, 'epic-1'), { code: 'NO_EARLIER_PUBLICATION' })
})

test('undo brings back a report that a person had edited, with its mode', async () => {
  const project = await open(tempFolder())
  const first = await publishReports(project, 'k', { 'out/r.md': 'one' })
  writeFiles(project.root, { 'out/r.md': 'my notes' })
  fs.chmodSync(join(project.root, 'out/r.md'), 0o640)
  await publishReports(project, 'k', { 'out/r.md': 'two' })
  assert.equal(fs.statSync(join(project.root, 'out/r.md')).mode & 0o777, 0o640)

  await undo(project)
  assert.equal(readText(project.root, 'out/r.md'), 'my notes')
  assert.deepEqual(
    publishedRuns(project).map(({ id }) => id),
    [first.id],
  )
  await assert.rejects(undo(project), { code: 'UNDO_REFUSED' })
  assert.equal([...project.store.state.history()].length, 2)
})

test('undoing a first publication leaves the project as it was', async () => {
  const project = await open(tempRepository({ a: '' }))
  await publishReports(project, 'k', { 'out/deep/r.md': 'one' })
  await undo(project)
  assert.deepEqual(fs.readdirSync(project.root), ['.git', 'a'])
  await assert.rejects(undo(project), { code: 'NOTHING_TO_UNDO' })
})

test('a rollback removes the reports that the newer run put in another folder', async () => {
  const project = await open(tempFolder())
  await publishReports(project, 'k', { 'old/r.md': 'FAIL' })
  await publishReports(project, 'k', { 'new/r.md': 'PASS' })
  await rollback(project)
  assert.equal(fs.existsSync(join(project.root, 'new/r.md')), false)
})

test('published reports stay out of later snapshots', async () => {
  const project = await open(tempRepository({ 'out/notes.md': 'mine' }))
  const before = await snapshot(project)
  await publishReports(project, 'k', { 'out/r.md': 'one' })
  const after = await snapshot(project)
  assert.equal(after.tree.hash, before.tree.hash)
  assert.ok(findEntry(project.store.objects, after.tree, 'out/notes.md'))
})

test('never publishes through a link that leaves the project, or into Git', async () => {
  const outside = tempFolder()
  const project = await open(tempRepository({ a: '' }))
  fs.symlinkSync(outside, join(project.root, 'out'))
  await assert.rejects(publishReports(project, 'k', { 'out/r.md': 'x' }), { code: 'PATH_OUTSIDE_PROJECT' })
  await assert.rejects(publishReports(project, 'k', { '.git/hooks/pre-commit': 'x' }), { code: 'PATH_REFUSED' })
  assert.deepEqual(fs.readdirSync(outside), [])
})

test('worktrees share runs but not publications', async () => {
  const root = tempRepository({ a: '' })
  const linked = join(tempFolder(), 'linked')
  git(root, 'worktree', 'add', '-q', linked)
  const run = await publishReports(await open(root), 'k', { 'r.md': 'one' })
  const other = await open(linked)
  assert.ok(other.store.state.summaryOf(run.id))
  assert.deepEqual(publishedRuns(other), [])
  await assert.rejects(undo(other), { code: 'NOTHING_TO_UNDO' })
})

test('a folder that becomes a repository keeps its runs, publications and undo', async () => {
  const root = tempFolder({ a: '' })
  const first = await publishReports(await open(root), 'k', { 'r.md': 'one' })
  await publishReports(await open(root), 'k', { 'r.md': 'two' })
  git(root, 'init', '-q')
  const project = await open(root)
  assert.equal(project.store.path, join(root, '.git/tea-store'))
  assert.deepEqual(fs.readdirSync(root), ['.git', 'a', 'r.md'])
  await undo(project)
  assert.equal(readText(root, 'r.md'), 'one')
  assert.deepEqual(
    publishedRuns(project).map(({ id }) => id),
    [first.id],
  )
})
