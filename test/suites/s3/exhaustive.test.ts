import assert from 'node:assert/strict'
import { test } from 'node:test'
import { pull } from '../../../src/store/remote/pull.ts'
import { push } from '../../../src/store/remote/push.ts'
import { assertClean } from '../../support/clean.ts'
import { writeFiles } from '../../support/project.ts'
import { assertDamageIsRefused, newProject, newRemote, newRun, smallBundle } from '../../support/sharing.ts'

test('a change of any one bit of a bundle, or a cut at any byte, fails the audit', async () => {
  await assertDamageIsRefused((await smallBundle()).file, () => [0, 1, 2, 3, 4, 5, 6, 7])
})

test('the packs that one run needs stay few, however many pushes it descends from', async () => {
  const [remote, project] = [newRemote(), await newProject()]
  for (let index = 0; index < 60; index++) {
    writeFiles(project.root, { [`file-${index}`]: String(index) })
    await newRun(project)
    await push(project, remote)
  }
  const fresh = await newProject()
  assert.ok((await pull(fresh, { ...remote, scopes: ['project'], latest: 1 })).traffic.requests < 100)
  await assertClean(fresh)
})
