import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { sha256 } from '../../../src/store/link.ts'
import { encodeEntry } from '../../../src/store/operation-log.ts'
import { publish } from '../../../src/store/publication.ts'
import { resolveRev } from '../../../src/store/revs.ts'
import { fsck } from '../../../src/store/upkeep/fsck.ts'
import { grep } from '../../../src/store/upkeep/grep.ts'
import { repair } from '../../../src/store/upkeep/repair.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { damageEverywhere, flip, stageDamage } from '../../support/damage.ts'
import { asProcess, needsSpace, systemError, watchedDisk } from '../../support/faults.ts'
import { tea, teaJson, writeFiles } from '../../support/project.ts'
import { seededBytes } from '../../support/random.ts'
import { recordReports } from '../../support/runs.ts'
import { collect, forget, quickProject, reopen, snapshotMany } from '../../support/upkeep.ts'
import { unsyncedDisk } from '../../support/volatile-disk.ts'

const packPath = ({ store }, index) => join(store.packFolder, store.state.packs.at(index))
const named = ({ problems }) => problems.map(({ object, state }) => `${state} ${object}`)

function overwrite(path, at, length) {
  const bytes = fs.readFileSync(path)
  fs.writeFileSync(path, bytes.fill(0x55, at, at + length))
}

test('a flipped bit or a cut anywhere is found, spares the other runs, and never gives wrong bytes', async () => {
  await damageEverywhere(await stageDamage(), 4)
})

test('fsck names the runs and paths of a damaged file, and repair heals it from the project', async () => {
  const data = seededBytes('data', 50_000)
  const project = await quickProject({ 'src/data.bin': data, 'copy.bin': data })
  const ids = await snapshotMany(project, 2)
  writeFiles(project.root, { 'src/data.bin': null, 'copy.bin': null })
  await snapshot(project)
  const path = packPath(project, 0)
  overwrite(path, fs.readFileSync(path).indexOf(data.subarray(20_000, 20_032)), 100)
  const damaged = fs.readFileSync(path)

  const { data: found } = teaJson(project.root, ['fsck'], 1)
  const problem = found.problems.find(({ object }) => object === sha256(data))
  assert.deepEqual(problem.runs, ids.toReversed())
  assert.deepEqual([problem.state, problem.paths], ['corrupt', ['input/copy.bin', 'input/src/data.bin']])
  assert.deepEqual(found.damagedRuns, ids.toReversed())
  const cat = tea(project.root, ['cat', `${ids[0]}:input/copy.bin`])
  assert.deepEqual([cat.status, cat.stdout], [1, ''])

  const first = await repair(await reopen(project.root))
  assert.deepEqual(named(first.check), [`missing ${sha256(data)}`])
  assert.ok(fs.readFileSync(first.setAside[0]).equals(damaged))
  writeFiles(project.root, { 'elsewhere.bin': data })
  assert.match(tea(project.root, ['fsck', '--repair']).stdout, /^Healed 1 object.*\nNo problems in 3 runs/)
})

test('after gc too, whatever happens to the bytes of project files can be healed from the project', async () => {
  const project = await quickProject({ 'a.txt': seededBytes('text', 20_000).toString('hex'), empty: '' })
  await snapshot(project)
  await collect(project)
  overwrite(packPath(project, 0), 1000, 10_000)
  const { healed, check } = await repair(await reopen(project.root))
  assert.deepEqual([healed.length, check.problems], [1, []])
})

test('a missing pack is healed from the project, folders and links too, but for its own run', async () => {
  const project = await quickProject({ 'a/b/c.txt': 'c', 'a/d.txt': 'd' })
  fs.symlinkSync('d.txt', join(project.root, 'a/link'))
  const [first, second] = await snapshotMany(project, 2)
  fs.rmSync(packPath(project, 0))
  const reopened = await reopen(project.root)
  assert.deepEqual((await fsck(reopened.store)).damagedRuns, [second, first])
  await assert.rejects(async () => collect(reopened), { code: 'GC_STOPPED' })
  assert.equal((await grep(reopened.store, 'c')).unsearched.length, 1)

  // The request of a snapshot is in no project file, but the next snapshot stores it again.
  await repair(reopened)
  await snapshot(reopened)
  assert.deepEqual((await fsck(reopened.store)).damagedRuns, [first])
  assert.equal(teaJson(project.root, ['forget', '--damaged', '--yes']).data.forgotten[0].id, first)
  await collect(await reopen(project.root))
  await assertClean(project)
})

test('a new snapshot does not rest on damaged bytes', async () => {
  const data = seededBytes('data', 50_000)
  const project = await quickProject({ data })
  await snapshot(project)
  fs.rmSync(packPath(project, 0))
  const reopened = await reopen(project.root)
  const { run } = await snapshot(reopened)
  assert.ok(!(await fsck(reopened.store)).damagedRuns.includes(run.id))
})

test('a log whose newest entries were removed is found, and loses no run', async () => {
  const project = await quickProject()
  const ids = await snapshotMany(project, 4)
  for (const number of [3, 4]) fs.rmSync(project.store.log.pathOf(number))
  const reopened = await reopen(project.root)
  assert.deepEqual(named(await fsck(reopened.store)), ['missing log/000000000003', 'missing log/000000000004'])
  assert.equal((await resolveRev(reopened, 'latest')).id, ids[3])
  const { mendedEntries, check } = await repair(reopened)
  assert.deepEqual([mendedEntries, check.lostEntries, check.problems, check.counts.runs], [[4], [3], [], 4])
})

test('with the newest entry and its copy both gone, reading stops until a repair, which finds the run again', async () => {
  const project = await quickProject()
  const ids = await snapshotMany(project, 2)
  fs.truncateSync(project.store.log.pathOf(2), 10)
  fs.rmSync(join(project.store.log.folder, 'hint'))
  assert.equal(teaJson(project.root, ['log'], 1).diagnostics[0].code, 'LOG_DAMAGED')
  const { check } = await repair(await reopen(project.root))
  assert.deepEqual([check.problems, check.lostEntries], [[], [2]])
  const history = [...(await reopen(project.root)).store.state.history()]
  assert.deepEqual(
    history.map(({ run, origin }) => [run.hash, origin]),
    [
      [ids[1], 'imported'],
      [ids[0], 'local'],
    ],
  )
})

test('an entry that was rewritten with a valid hash breaks the chain', async () => {
  const project = await quickProject()
  await snapshotMany(project, 3)
  const { log } = project.store
  fs.writeFileSync(log.pathOf(2), encodeEntry({ ...log.read(2).operation, time: '2001-01-01T00:00:00.000Z' }))
  assert.deepEqual(named(await fsck(project.store)), ['corrupt log/000000000002'])
})

test('a damaged fold of the log is found and mended', async () => {
  const project = await quickProject()
  await snapshotMany(project, 33)
  await collect(project)
  flip(project.store.log.foldPathOf(1), 500, 3)
  const reopened = await reopen(project.root)
  const { found, mendedEntries, check } = await repair(reopened)
  assert.deepEqual([found.length, mendedEntries.length, check.problems, check.lostEntries], [32, 32, [], []])
})

test('a store whose undo records are lost can be written again after a repair', async () => {
  const project = await quickProject()
  await publish(project, await recordReports(project, 'k', { 'out/r.md': 'one' }))
  fs.rmSync(packPath(project, -1))
  const reopened = await reopen(project.root)
  const { droppedRefs, check } = await repair(reopened)
  assert.deepEqual([droppedRefs, check.problems], [['outputs', 'undo'], []])
  await publish(reopened, await recordReports(reopened, 'k', { 'out/r.md': 'two' }))
  await forget(reopened, { keepLast: 1 })
  await assertClean(project)
})

test('reading needs no write, so it works on a read-only or full disk', async () => {
  const project = await quickProject({ a: 'needle' })
  const [id] = await snapshotMany(project, 1)
  fs.rmSync(join(project.store.log.folder, 'hint'))
  const writes = []
  const readOnly = watchedDisk({ ...unsyncedDisk, isWritable: () => false }, (name, args) => {
    if (!needsSpace(name, args) && !/^(remove|rename|chmod|syncFolder)/.test(name) && args[1] !== 'update') return
    writes.push(name)
    throw systemError('EROFS', name)
  })
  await asProcess(project.root, readOnly, async (reader) => {
    const { replay } = await import('../../../src/workflows/replay.ts')
    assert.equal((await replay(reader.store.objects, await resolveRev(reader, 'latest'))).match, true)
    assert.deepEqual((await fsck(reader.store)).problems, [])
    assert.deepEqual((await grep(reader.store, 'needle')).matches[0].places, [{ run: id, path: 'input/a' }])
  })
  assert.deepEqual(writes, [])
})
