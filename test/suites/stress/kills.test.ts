import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { buildSync } from 'esbuild'
import { recover } from '../../../src/run/recovery.ts'
import { publish, publishedRuns, reportsOf } from '../../../src/store/publication.ts'
import { applyGc, planGc } from '../../../src/store/upkeep/gc.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { env, open, readText, repositoryRoot, tempFolder } from '../../support/project.ts'
import { recordReports } from '../../support/runs.ts'

const KILLS = Number(process.env.TEA_STRESS_KILLS ?? 1000)
/** Each role, how many play it, and the most disk calls that one of them lives for. */
const CAST = [
  ['writer', 16, 2500],
  ['reader', 2, 6000],
  ['collector', 2, 30_000],
]

test(`16 writers beside readers, gc and purge lose no run in ${KILLS} kills`, async (t) => {
  // Bundled, because each of a thousand processes would otherwise compile the source again.
  const worker = join(tempFolder(), 'worker.mjs')
  const banner = { js: "import { createRequire as load } from 'node:module'; const require = load(import.meta.url);" }
  const entryPoints = [join(repositoryRoot, 'test/suites/stress/worker.ts')]
  buildSync({ entryPoints, outfile: worker, bundle: true, format: 'esm', platform: 'node', banner, logLevel: 'error' })
  const root = tempFolder({ 'src/first.txt': 'first' })
  const project = await open(root)
  await snapshot(project)

  const acknowledged = []
  const failures = []
  const counts = { kills: 0, run: 0, snapshot: 0, published: 0, read: 0, collected: 0, purged: 0, waited: 0 }
  const living = new Set()
  const isOver = () => failures.length > 0 || (counts.kills >= KILLS && counts.collected > 0 && counts.published > 0)
  const play = async (role, slot, maxCalls) => {
    for (let life = 0; !isOver(); life++) {
      const child = spawn(process.execPath, [worker, root, role, `w${slot}`, `${role}-${slot}-${life}`, maxCalls], {
        env,
      })
      living.add(child)
      let stderr = ''
      child.stderr.on('data', (chunk) => (stderr += chunk))
      createInterface(child.stdout).on('line', (line) => {
        const [word, id] = line.split(' ')
        if (word === 'kill') child.kill('SIGKILL')
        else counts[word]++
        if (word === 'run') acknowledged.push(id)
      })
      const [, signal] = await once(child, 'close')
      living.delete(child)
      if (signal === 'SIGKILL') counts.kills++
      else failures.push(`${role}: ${stderr}`)
    }
    for (const child of living) child.kill('SIGKILL')
  }
  await Promise.all(
    CAST.flatMap(([role, count, calls]) => Array.from({ length: count }, (_, slot) => play(role, slot, calls))),
  )
  assert.deepEqual(failures, [])

  // No force, and nothing is deleted by hand.
  const { conflicts } = await recover(project)
  assert.deepEqual(conflicts, [])
  await assertClean(project)
  const state = project.store.refresh()
  const lost = acknowledged.filter((id) => state.summaryOf(id)?.status !== 'completed')
  t.diagnostic(JSON.stringify({ ...counts, lost: lost.length }))
  assert.deepEqual(lost, [])
  for (const run of publishedRuns(project)) {
    for (const { path, content } of reportsOf(state.objects, run)) {
      assert.equal(readText(root, path), state.objects.read(content).toString())
    }
  }
  await publish(project, await recordReports(project, 'last', { 'out/last': 'last' }))
  await applyGc(project.store, planGc(project.store))
  await assertClean(project)
  assert.deepEqual(fs.readdirSync(project.store.packFolder).sort(), project.store.state.packs.toSorted())
  assert.deepEqual(
    fs.readdirSync(join(root, 'out')).filter((name) => name.startsWith('.')),
    [],
  )
  assert.ok(!fs.existsSync(join(root, '.tea-lease')))
})
