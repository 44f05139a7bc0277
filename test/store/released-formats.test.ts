import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseKey } from '../../src/store/attestation/keys.ts'
import { importBundle } from '../../src/store/bundle/import.ts'
import { RUN_KINDS, readRun } from '../../src/store/manifest.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { audit } from '../../src/workflows/audit.ts'
import { replay } from '../../src/workflows/replay.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { assertClean } from '../support/clean.ts'
import { open, repositoryRoot, tempFolder } from '../support/project.ts'

// These fixtures stand for what users have stored. If one fails, change the code, never the fixture.
for (const version of [1]) {
  const fixture = join(repositoryRoot, `test/fixtures/format-${version}`)
  const recorded = JSON.parse(fs.readFileSync(join(fixture, 'runs.json'), 'utf8'))

  test(`a store of format ${version} opens, replays every kind of run, and takes new ones`, async () => {
    const root = tempFolder()
    fs.cpSync(join(fixture, 'store'), join(root, '.tea-store'), { recursive: true })
    const project = await open(root)
    const { objects, state } = project.store
    const runs = Array.from(state.history(), ({ run }) => readRun(objects, run.hash))
    assert.deepEqual(
      runs.map(({ id, kind, status, outcome }) => ({ id, kind, status, outcome })),
      recorded,
    )
    assert.deepEqual(new Set(runs.map(({ kind }) => kind)), new Set(RUN_KINDS))
    assert.deepEqual(new Set(runs.map(({ status }) => status)), new Set(['completed', 'failed', 'interrupted']))

    const oldest = await replay(objects, runs.pop())
    assert.deepEqual(
      oldest.unchecked.map(({ state, paths }) => [state, paths]),
      [['purged', ['input/mistake.txt']]],
    )
    for (const run of runs) {
      const { match, differences } = await replay(objects, run)
      assert.deepEqual([run.kind, match, differences], [run.kind, true, []])
    }
    assert.equal((await resolveRev(project, 'first')).id, runs.at(-1).id)
    assert.equal((await resolveRev(project, 'published/trace/story-1.1.story')).outcome, 'PASS')
    await snapshot(project)
    await assertClean(project)
  })

  test(`a bundle of format ${version} passes its audit, and imports`, async () => {
    const [file, trust] = [
      join(fixture, 'runs.car'),
      [parseKey('public', fs.readFileSync(join(fixture, 'key.pub')), 'key.pub')],
    ]
    const { ok, runs } = await audit(file, { trust })
    assert.deepEqual([ok, runs.length], [true, recorded.length - 1])
    const project = await open(tempFolder())
    assert.equal((await importBundle(project, file, { trust })).added.length, runs.length)
    await assertClean(project)
  })
}
