import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { registerEvidenceFolder } from '../../../src/store/evidence-folders.ts'
import { sha256 } from '../../../src/store/link.ts'
import { publish, publishedRuns } from '../../../src/store/publication.ts'
import { fsck } from '../../../src/store/upkeep/fsck.ts'
import { repair } from '../../../src/store/upkeep/repair.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { tea, teaJson, tempFolder, tempRepository, writeFiles } from '../../support/project.ts'
import { recordReports } from '../../support/runs.ts'
import { collect, purge, quickProject, reopen, snapshotMany } from '../../support/upkeep.ts'

const remove = (...parts) => fs.rmSync(join(...parts), { recursive: true, force: true })
const LOSSES = {
  'its folder': (path) => ['log', 'cache'].map((name) => remove(path, name)),
  'every file in it': (path) => fs.readdirSync(join(path, 'log')).map((name) => remove(path, 'log', name)),
}

for (const [what, lose] of Object.entries(LOSSES)) {
  test(`a log that lost ${what} is no empty store, and a repair brings back the runs and the purges`, async () => {
    const project = await reopen(tempRepository({ leak: 'swordfish' }))
    await snapshot(project)
    await purge(project, 'swordfish')
    const ids = [project.store.state.history().next().value.run.hash, ...(await snapshotMany(project, 2))]
    lose(project.store.path)
    assert.equal(tea(project.root, ['fsck']).status, 1)
    assert.equal(tea(project.root, ['snapshot']).status, 1)
    assert.equal(tea(project.root, ['gc']).status, 1)

    assert.equal(tea(project.root, ['fsck', '--repair']).status, 0)
    const mended = await reopen(project.root)
    await collect(mended)
    assert.deepEqual([...mended.store.state.runIds()].sort(), ids.sort())
    assert.equal(mended.store.objects.state(sha256('swordfish')), 'purged')
  })
}

test('a store whose empty folders were not copied can be written', async () => {
  const { root, store } = await quickProject()
  store.create()
  for (const name of ['log', 'packs']) remove(store.path, name)
  await snapshot(await reopen(root))
  await assertClean(root)
})

test('a lost or damaged version file is named, and not taken for a newer store', async () => {
  const project = await quickProject()
  await snapshot(project)
  for (const version of ['', 'tea-stosd 1', null]) {
    writeFiles(project.store.path, { version })
    await assert.rejects(reopen(project.root), { code: 'STORE_DAMAGED', hint: /"tea-store 1"/ })
  }
})

test('a damaged note of an evidence folder is reported, and never sends purge to another folder', async () => {
  const project = await quickProject({ leak: 'swordfish' })
  await snapshot(project)
  const other = tempFolder({ mine: 'swordfish' })
  registerEvidenceFolder(project.store, `${other}/evidence`)
  const note = `evidence-folders/${sha256(`${other}/evidence`)}`
  for (const text of [other, 'a\0b']) {
    writeFiles(project.store.path, { [note]: text })
    await purge(project, 'swordfish')
    assert.deepEqual(fs.readdirSync(other), ['mine'])
    assert.deepEqual(
      (await fsck(project.store)).problems.map(({ object, state }) => [object, state]),
      [[note, 'corrupt']],
    )
  }
  assert.deepEqual((await repair(project)).check.problems, [])
})

test('a trace that needs a purged file names it, and works once it is edited', async () => {
  const source = (note) => `// ${note}\nit('AC1: lends', () => { expect(lend()).toBe(1) })\n`
  const story = '# Story 1.1: Lend\n\n## Acceptance Criteria\n\n1. A book is lent. (P0)\n'
  const project = await quickProject({ 'docs/stories/1.1.story.md': story, 'tests/a.test.js': source('swordfish') })
  await snapshot(project)
  await purge(project, source('swordfish'))
  assert.match(tea(project.root, ['trace', '--agent', 'builtin']).stderr, /purged as tests\/a\.test\.js/)
  writeFiles(project.root, { 'tests/a.test.js': source('') })
  assert.equal(JSON.parse(tea(project.root, ['trace', '--agent', 'builtin']).stdout).status, 'completed')
})

test('a published run that is lost for good can be given up, so that publishing and gc work again', async () => {
  const project = await quickProject()
  await publish(project, await recordReports(project, 'k', { r: '1' }))
  const before = project.store.state.packs
  const lost = await recordReports(project, 'k', { r: '2' })
  const packs = project.store.state.packs.filter((name) => !before.includes(name))
  await publish(project, lost)
  for (const name of packs) remove(project.store.packFolder, name)
  await repair(await reopen(project.root))
  assert.match(tea(project.root, ['forget', '--damaged', '--yes']).stdout, /it is published.*--unpublish/s)
  assert.deepEqual(teaJson(project.root, ['forget', '--damaged', '--unpublish', '--yes']).data.unpublished, [lost.id])

  const mended = await reopen(project.root)
  assert.deepEqual(publishedRuns(mended), [])
  await publish(mended, await recordReports(mended, 'k', { r: '3' }))
  await collect(mended)
  await assertClean(mended)
})
