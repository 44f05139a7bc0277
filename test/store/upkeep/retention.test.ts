import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { createEvidenceFolder } from '../../../src/run/evidence-folder.ts'
import { withRun } from '../../../src/run/lifecycle.ts'
import { freezeProject } from '../../../src/store/freeze.ts'
import { realHost } from '../../../src/store/host.ts'
import { Link, sha256 } from '../../../src/store/link.ts'
import { runLink } from '../../../src/store/manifest.ts'
import { publish } from '../../../src/store/publication.ts'
import { resolveRev } from '../../../src/store/revs.ts'
import { setTag } from '../../../src/store/tags.ts'
import { transact } from '../../../src/store/transaction.ts'
import { undo } from '../../../src/store/undo.ts'
import { applyForget, planForget } from '../../../src/store/upkeep/forget.ts'
import { applyGc, planGc } from '../../../src/store/upkeep/gc.ts'
import { grep } from '../../../src/store/upkeep/grep.ts'
import { applyPurge, planPurge } from '../../../src/store/upkeep/purge.ts'
import { repair } from '../../../src/store/upkeep/repair.ts'
import { listTombstones } from '../../../src/store/upkeep/tombstones.ts'
import snapshotJudge from '../../../src/workflows/judges/snapshot.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { flip } from '../../support/damage.ts'
import { git, open, readText, tea, teaJson, tempFolder, tempRepository, writeFiles } from '../../support/project.ts'
import { seededBytes } from '../../support/random.ts'
import { recordReports } from '../../support/runs.ts'
import {
  collect,
  editFiles,
  filesHolding,
  forget,
  purge,
  quickProject,
  reopen,
  snapshotMany,
} from '../../support/upkeep.ts'

const SECRET = seededBytes('secret', 3000)
const idsOf = ({ store }) => [...store.refresh().history()].map(({ run }) => run.hash).reverse()
const secretsIn = (folder) => filesHolding(folder, SECRET.subarray(1500, 1532))

/** Freezes the project, lets `between` happen, and only then seals the run. */
function runAround(project, between) {
  return withRun(
    project,
    async (transaction) => ({
      kind: 'run',
      key: 'k',
      request: {},
      input: (await freezeProject(project, transaction)).tree,
    }),
    async (run) => {
      await between(run)
      return run.seal((await run.judge(snapshotJudge)).ending)
    },
  )
}

test('forget keeps the newest of each scope, what is tagged or published, and what those rely on', async () => {
  const project = await quickProject()
  const [deep, old, tagged, newest] = await snapshotMany(project, 4)
  const middle = await runAround(project, (run) => run.use(deep))
  const user = await runAround(project, (run) => run.use(middle.id))
  const published = await recordReports(project, 'k', { r: '1' })
  const last = await recordReports(project, 'k', { r: '2' })
  await publish(project, published)
  await setTag(project, 'v1', tagged)

  const { forgotten, spared } = await forget(project, { keepLast: 1 })
  assert.deepEqual(
    forgotten.map(({ run }) => run.hash),
    [old],
  )
  assert.deepEqual(
    spared.map(({ reason }) => reason),
    [
      'it is published',
      `run ${user.id.slice(0, 12)} relies on it`,
      'it is tagged v1',
      `run ${middle.id.slice(0, 12)} relies on it`,
    ],
  )
  await collect(project)
  assert.deepEqual(idsOf(project), [deep, tagged, newest, middle.id, user.id, published.id, last.id])
  assert.equal(project.store.objects.state(old), 'not-kept')
  await assertClean(project)
})

test('forget by age drops only what every rule lets go', async () => {
  const root = tempFolder()
  const ids = []
  for (const days of [100, 50, 40, 1]) {
    const host = { ...realHost, now: () => new Date(Date.now() - days * 86_400_000) }
    ids.push((await snapshot(await open(root, { host }))).run.id)
  }
  const planned = (...args) => teaJson(root, ['forget', '--dry-run', ...args]).data.forgotten.map(({ id }) => id)
  assert.deepEqual(planned('--older-than', '30 days'), ids.slice(0, 3).reverse())
  assert.deepEqual(planned('--older-than', '4w', '--keep-last', '3'), [ids[0]])
  assert.equal(teaJson(root, ['forget', '--older-than', '6m'], 2).diagnostics[0].code, 'USAGE')
  const unasked = tea(root, ['forget', '--keep-last', '3'])
  assert.equal(unasked.status, 2)
  assert.match(unasked.stdout + unasked.stderr, new RegExp(`^To forget:\n  ${ids[0].slice(0, 12)}.*--yes`, 's'))
  assert.deepEqual(idsOf(await reopen(root)), ids)
})

test('forget spares a run that was tagged after the plan was shown', async () => {
  const project = await quickProject()
  const ids = await snapshotMany(project, 2)
  const plan = planForget(project.store, { keepLast: 0 })
  await setTag(await reopen(project.root), 'keep', ids[0])
  assert.equal((await applyForget(project.store, plan)).forgotten.length, 1)
  assert.equal((await resolveRev(project, 'latest')).id, ids[0])
})

test("forget and gc free a run's bytes, though undo once held them", async () => {
  const project = await quickProject({ '.env': 'A=1' })
  await editFiles(project, { '.env': 'A=2' })
  await publish(project, await recordReports(project, 'k', { r: SECRET }))
  await publish(project, await recordReports(project, 'k', { r: 'new' }))
  await setTag(project, 'later', idsOf(project)[1])
  assert.equal((await forget(project, { keepLast: 1 })).undoStepCount, 3)
  await collect(project)
  assert.deepEqual([secretsIn(project.store.path), fs.readdirSync(join(project.store.path, 'vault'))], [[], []])
  assert.equal((await undo(project)).verb, 'tag')
  await assert.rejects(undo(project), { code: 'NOTHING_TO_UNDO' })
  await assertClean(project)
})

test('gc keeps what was committed since its plan, even where that revives dropped bytes', async () => {
  const project = await quickProject({ 'a/data': SECRET })
  await snapshot(project)
  await forget(project, { keepLast: 0 })
  const plan = planGc(project.store)
  const { run } = await snapshot(await reopen(project.root))
  await applyGc(project.store, plan)
  assert.deepEqual(idsOf(project), [run.id])
  await assertClean(project)
})

test('a writer saves what gc dropped under it, also below a folder that it had already committed', async () => {
  const project = await quickProject({ 'a/data': SECRET })
  await snapshot(project)
  writeFiles(project.root, { 'a/more': 'more' })
  await runAround(project, async (run) => {
    const other = await reopen(project.root)
    await forget(other, { keepLast: 0 })
    await collect(other)
    await run.transaction.commit('begin', () => {})
  })
  await assertClean(project)
})

test('tagging a run that was forgotten and collected meanwhile leaves nothing dangling', async () => {
  const project = await quickProject({ data: SECRET })
  const [id] = await snapshotMany(project, 1)
  const other = await reopen(project.root)
  await forget(other, { keepLast: 0 })
  await collect(other)
  await setTag(project, 'late', id)
  await assertClean(project)
})

test('gc removes what dead processes left, and nothing of a living one', async () => {
  const project = await quickProject()
  await snapshotMany(project, 1)
  const living = realHost.owner()
  const dead = living.replace(`-${process.pid}-`, `-${2 ** 30}-`)
  const left = [`packs/${dead}.1.pack`, `log/${dead}.1.staged`, 'spool/sealed/attempt-1/stdout']
  const kept = [
    `packs/${living}.1.pack`,
    `log/${living}.1.staged`,
    'packs/elsewhere-0-0-1-1.1.pack',
    'vault/0123456789abcdef',
  ]
  writeFiles(project.store.path, Object.fromEntries([...left, ...kept].map((path) => [path, 'x'])))
  assert.equal(teaJson(project.root, ['gc', '--dry-run']).data.dropped.count, 0)
  teaJson(project.root, ['gc'])
  assert.deepEqual(
    [...left, ...kept].filter((path) => fs.existsSync(join(project.store.path, path))),
    kept,
  )
  await assertClean(project)
})

test('purge lists every holder, destroys the bytes everywhere, and says what it could not reach', async () => {
  const root = tempRepository({ 'leak.bin': SECRET, 'docs/copy.bin': SECRET, 'other.txt': 'other' })
  const project = await reopen(root)
  const ids = await snapshotMany(project, 2)
  const evidence = createEvidenceFolder(project, tempFolder(), 'tea-trace')
  writeFiles(evidence, { 'attempt-1/stdout': SECRET, 'run.json': '{}' })
  writeFiles(project.store.path, {
    'cache/memo-x': SECRET,
    'vault/0123456789abcdef': SECRET,
    'spool/s/attempt-1/out': SECRET,
  })
  writeFiles(root, { 'docs/copy.bin': null })

  const args = ['purge', `${ids[0]}:input/leak.bin`, '--reason', 'A live key']
  assert.equal(teaJson(root, args, 2).diagnostics[0].code, 'NOT_CONFIRMED')
  assert.equal(secretsIn(project.store.path).length, 4)
  const { data } = teaJson(root, [...args, '--yes'])
  const places = ids
    .toReversed()
    .flatMap((run) => ['input/docs/copy.bin', 'input/leak.bin'].map((path) => ({ run, path })))
  assert.deepEqual([data.objects[0].places, data.projectFiles], [places, ['leak.bin']])
  assert.deepEqual([secretsIn(project.store.path), secretsIn(evidence), readText(evidence, 'run.json')], [[], [], '{}'])
  assert.deepEqual(idsOf(project), ids)
  await assertClean(project)

  const [{ who, reason, object }] = teaJson(root, ['purge', '--list']).data.tombstones
  assert.deepEqual([who, reason, object], ['test <test@example.com>', 'A live key', sha256(SECRET)])
  const { unchecked } = teaJson(root, ['replay', ids[0]], 1).data
  assert.deepEqual(unchecked, [{ object, state: 'purged', paths: ['input/docs/copy.bin', 'input/leak.bin'] }])
  assert.equal(tea(root, ['cat', `${ids[0]}:input/other.txt`]).stdout, 'other')
})

test('purged bytes do not come back by a snapshot, a copy from another store, a repair or a change', async () => {
  const project = await quickProject({ 'leak.bin': SECRET })
  const source = await quickProject({ 'theirs.bin': SECRET })
  const { run } = await snapshot(source)
  await snapshot(project)
  await purge(project, SECRET)

  await snapshot(project)
  await transact(project.store, async (transaction) => {
    await transaction.copyClosure(source.store.objects, [runLink(run.id)])
    await transaction.commit('import', (state) => state.addRun(run, 'imported', ''))
  })
  flip(join(project.store.packFolder, project.store.state.packs[0]), 40, 1)
  await repair(await reopen(project.root))
  await editFiles(project, { 'leak.bin': 'cleaned' })
  await assert.rejects(undo(project), { code: 'UNDO_REFUSED' })
  assert.deepEqual(secretsIn(project.root), [])
  await assertClean(project)
})

test('a run that froze the bytes before the purge does not commit them', async () => {
  const project = await quickProject({ 'leak.bin': SECRET })
  await runAround(project, async () => purge(await reopen(project.root), SECRET))
  assert.deepEqual(secretsIn(project.store.path), [])
  await assertClean(project)
})

test('purge reaches a pack that a repair set aside, and the vault of a withheld file', async () => {
  const project = await quickProject({ 'leak.bin': SECRET, '.env': 'A=1' })
  await snapshot(project)
  await editFiles(project, { '.env': 'A=2' })
  flip(join(project.store.packFolder, project.store.state.packs[0]), 0, 1)
  await repair(await reopen(project.root))
  teaJson(project.root, ['purge', 'latest:input/leak.bin', 'latest:input/.env', '--reason', 'r', '-y'])
  assert.deepEqual([secretsIn(project.store.path), fs.readdirSync(join(project.store.path, 'vault'))], [[], []])
  await assertClean(project)
})

test('purge reaches the evidence folders of a store that was moved into Git', async () => {
  const local = await quickProject({ 'leak.bin': SECRET })
  await snapshot(local)
  const evidence = createEvidenceFolder(local, tempFolder(), 'tea-trace')
  writeFiles(evidence, { 'attempt-1/stdout': SECRET })
  git(local.root, 'init', '-q', '--template=')
  await purge(await reopen(local.root), SECRET)
  assert.deepEqual([secretsIn(evidence), secretsIn(local.root)], [[], ['leak.bin']])
})

test('purge refuses a node and an empty file', async () => {
  const project = await quickProject({ 'like-a-tree': Buffer.of(0x80), empty: '' })
  const { run } = await snapshot(project)
  for (const hash of [run.input.hash, run.id, sha256(Buffer.of(0x80)), sha256('')]) {
    await assert.rejects(planPurge(project, [hash]), { code: 'NOT_PURGEABLE' })
  }
})

test('a purge can be recorded for bytes that have not arrived yet, and its reason keeps no token', async () => {
  const token = `ghp_${sha256('token').slice(0, 36)}`
  const reason = `It held ${token}`
  const project = await quickProject()
  await applyPurge(project, await planPurge(project, [sha256(SECRET)]), { who: 'a remote', reason })
  assert.ok(!listTombstones(project.store.state)[0].reason.includes(token))
  writeFiles(project.root, { late: SECRET })
  await snapshot(project)
  assert.deepEqual([project.store.objects.state(Link.of(SECRET)), secretsIn(project.store.path)], ['purged', []])
})

test('grep finds a string in runs, across frames, in JSON, in undo, the vault and forgotten runs', async () => {
  const needle = 'to"ken'
  const large = Buffer.alloc(9 << 20, '\n')
  large.write(needle, (1 << 20) - 3)
  const project = await quickProject({ 'a-large': large })
  const [first] = await snapshotMany(project, 1)
  writeFiles(project.root, { 'a-large': null, gone: `${needle}?` })
  await forget(project, { runs: await snapshotMany(project, 1) })
  writeFiles(project.root, { gone: null, 'b.jsonl': `{}\n${JSON.stringify({ needle })}` })
  const [second] = await snapshotMany(project, 1)
  await editFiles(project, { edited: `${needle}!`, '.env': needle })

  const { matches, files } = await grep(project.store, needle)
  assert.deepEqual(
    matches.map(({ line, places }) => [line, places]),
    [
      [1, [{ run: null, path: 'edited' }]],
      [(1 << 20) - 2, [{ run: first, path: 'input/a-large' }]],
      [2, [{ run: second, path: 'input/b.jsonl' }]],
      [1, []],
    ],
  )
  assert.deepEqual(
    files.map(({ path }) => readText('/', path)),
    [needle],
  )
  const { stdout } = tea(project.root, ['grep', '-', second], { input: `\ufeff${needle}\r\n` })
  assert.equal(stdout, `${second.slice(0, 12)}:input/b.jsonl  line 2\n`)
})
