import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { withRun } from '../../src/run/lifecycle.ts'
import { recover } from '../../src/run/recovery.ts'
import { replayRun } from '../../src/run/replay.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { realHost } from '../../src/store/host.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { readTreeFile } from '../../src/store/tree.ts'
import { open, tempFolder } from '../support/project.ts'

const start = (project, work) =>
  withRun(
    project,
    async (transaction) => ({
      kind: 'trace',
      key: 'k',
      request: {},
      input: (await freezeProject(project, transaction)).tree,
    }),
    work,
  )

/** Judges by the text of the project's file `a`. */
const judgeOf = (rules, decide) => ({
  rules,
  async judge({ objects, input, memo }) {
    const outcome = await memo('a', () => decide(readTreeFile(objects, input, 'a').toString()))
    return { status: 'completed', outcome, verdict: { outcome }, outputs: { 'report.md': outcome }, publishes: [] }
  },
})
const honest = judgeOf('test/1', (text) => text)
const judged = (project, judge) => start(project, async (run) => run.seal((await run.judge(judge)).ending))

test('a run whose process dies is sealed as interrupted, with its transcript so far', async () => {
  const root = tempFolder({ a: 'FAIL' })
  await start(await open(root), async (run) => {
    fs.writeFileSync(`${(await run.beginAttempt()).folder}/stdout.txt`, 'so far')
  })
  assert.deepEqual((await recover(await open(root))).sealed, [])

  const project = await open(root, { host: { ...realHost, isDead: () => true } })
  const [run] = (await recover(project)).sealed
  assert.equal(run.status, 'interrupted')
  assert.equal(readTreeFile(project.store.objects, run.attempts[0], 'stdout.txt').toString(), 'so far')
  assert.equal((await replayRun(project.store.objects, run, honest)).match, true)
  assert.deepEqual((await recover(project)).sealed, [])
})

test('work that throws after an attempt began is kept as a failed run, and before that leaves nothing', async () => {
  const project = await open(tempFolder({ a: '' }))
  await assert.rejects(
    start(project, () => Promise.reject(new Error('early'))),
    /early/,
  )
  assert.deepEqual(fs.readdirSync(project.store.packFolder), [])
  await assert.rejects(
    start(project, (run) => run.beginAttempt().then(() => Promise.reject(new Error('late')))),
    /late/,
  )
  assert.equal((await resolveRev(project, 'latest')).status, 'failed')
})

test('a replay says whether the rules or the evidence differ', async () => {
  const project = await open(tempFolder({ a: 'FAIL' }))
  const { objects } = (await judged(project, honest)) && project.store
  const run = await resolveRev(project, 'latest')
  const same = await replayRun(objects, run, honest)
  assert.deepEqual([same.match, same.derived], [true, same.recorded])

  const newer = await replayRun(
    objects,
    run,
    judgeOf('test/2', () => 'CONCERNS'),
  )
  assert.deepEqual([newer.match, newer.cause, newer.derived.outcome], [false, 'rules', 'CONCERNS'])
  const forged = await replayRun(objects, { ...run, outcome: 'PASS' }, honest)
  assert.deepEqual([forged.match, forged.cause, forged.differences], [false, 'evidence', ['outcome']])
  assert.equal((await replayRun(objects, { ...run, rules: null, outcome: 'PASS' }, honest)).match, false)
})

test('a replay does not believe the cache', async () => {
  const project = await open(tempFolder({ a: 'FAIL' }))
  await judged(
    project,
    judgeOf('test/1', () => 'PASS'),
  )
  const run = await judged(project, honest)
  assert.equal(run.outcome, 'PASS')
  assert.deepEqual((await replayRun(project.store.objects, run, honest)).differences, [
    'outcome',
    'verdict.json',
    'output/report.md',
  ])
})
