// One process of the kill test. It works until it is killed, and tells the test what has been acknowledged.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { hasCode } from '../../../src/errors.ts'
import { withRun } from '../../../src/run/lifecycle.ts'
import { realDisk } from '../../../src/store/disk.ts'
import { freezeProject } from '../../../src/store/freeze.ts'
import { realHost } from '../../../src/store/host.ts'
import { sha256 } from '../../../src/store/link.ts'
import { readRun, runLink } from '../../../src/store/manifest.ts'
import { openProject } from '../../../src/store/project.ts'
import { publish } from '../../../src/store/publication.ts'
import { applyForget, planForget } from '../../../src/store/upkeep/forget.ts'
import { fsck } from '../../../src/store/upkeep/fsck.ts'
import { applyGc, planGc } from '../../../src/store/upkeep/gc.ts'
import { applyPurge, planPurge } from '../../../src/store/upkeep/purge.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { seededRandom } from '../../support/random.ts'
import { recordReports } from '../../support/runs.ts'

const [root, role, slot, seed, maxCalls] = process.argv.slice(2)
const random = seededRandom(seed)
const say = (line) => fs.writeSync(1, `${line}\n`)

// Asking to be killed after a number of disk calls spreads the kills over the work, however loaded the machine is.
let callsLeft = 1 + random(Number(maxCalls))
const counted =
  (name) =>
  (...args) => {
    if (--callsLeft === 0) say('kill')
    return realDisk[name](...args)
  }
const host = { ...realHost, disk: Object.fromEntries(Object.keys(realDisk).map((name) => [name, counted(name)])) }
const project = await openProject({ cwd: root, projectRoot: root, env: {}, writes: true, host })
const { store } = project

/** Contents come back again and again, so writers keep relying on objects that `gc` is about to drop. */
const content = () => `content ${random(200)}\n`.repeat(50)

const steps = {
  async writer() {
    fs.writeFileSync(`${root}/src/${slot}.txt`, content())
    const kind = random(4)
    if (kind === 0) return say(`snapshot ${(await snapshot(project)).run.id}`)
    if (kind === 1) return say(`run ${(await runWithAttempt()).id}`)
    const text = `${seed} ${random(1e9)}`
    const scope = random(2)
    const run = await recordReports(project, `scope-${scope}`, { [`out/${scope}-a`]: text, [`out/${scope}-b`]: text })
    say(`run ${run.id}`)
    if (kind === 2) await publish(project, run).then(() => say('published'), tolerate('LEASE_HELD'))
  },
  async reader() {
    if (random(4) === 0) assert.deepEqual((await fsck(store)).problems, [])
    const { objects } = store.refresh()
    const ids = [...store.state.runIds()]
    const id = ids[random(ids.length)]
    for (const link of objects.walk([runLink(readRun(objects, id).id)], ({ hash }) => !objects.isPurged(hash))) {
      assert.equal(sha256(objects.read(link)), link.hash)
    }
    say('read')
  },
  async collector() {
    if (random(3) === 0) {
      await applyPurge(project, await planPurge(project, [sha256(content())]), { who: 'test', reason: 'test' })
      say('purged')
    }
    await applyForget(store, planForget(store, { kind: 'snapshot', keepLast: 1 }))
    await applyGc(store, planGc(store))
    say('collected')
  },
}

function runWithAttempt() {
  const judgement = { status: 'completed', outcome: null, verdict: null, outputs: {}, publishes: [] }
  return withRun(
    project,
    async (transaction) => ({
      kind: 'run',
      key: slot,
      request: {},
      input: (await freezeProject(project, transaction)).tree,
    }),
    async (run) => {
      fs.writeFileSync(`${(await run.beginAttempt()).folder}/stdout`, seed)
      return run.seal((await run.judge({ rules: 'test/1', judge: async () => judgement })).ending)
    },
  )
}

/** On a loaded machine, waiting for a living holder of the lease may time out. */
function tolerate(code) {
  return (error) => {
    if (!hasCode(error, code)) throw error
    say('waited')
  }
}

while (process.ppid !== 1) await steps[role]().catch(tolerate('LEASE_HELD'))
