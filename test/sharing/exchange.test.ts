import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { importBundle } from '../../src/store/bundle/import.ts'
import { exportBundle } from '../../src/store/bundle/write.ts'
import { sha256 } from '../../src/store/link.ts'
import { readRun } from '../../src/store/manifest.ts'
import { FolderBackend } from '../../src/store/remote/folder.ts'
import { pull } from '../../src/store/remote/pull.ts'
import { push } from '../../src/store/remote/push.ts'
import { repack } from '../../src/store/remote/repack.ts'
import { assertClean } from '../support/clean.ts'
import { teaJson } from '../support/project.ts'
import {
  assertEachOnce,
  newFile,
  newProject,
  newRemote,
  newRun,
  packContents,
  purge,
  recordSnapshots,
  TOKEN,
} from '../support/sharing.ts'

const agree = { confirmPurges: async () => {} }
const manyFiles = (count, folders) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`d${index % folders}/f${index}`, `text ${index}`]))

async function pushFiles(project, remote, files, key?) {
  await recordSnapshots(project, [new Map(Object.entries(files))], key)
  return (await push(project, remote)).traffic
}

async function assertPullsWhole(remote, runCount, options = {}) {
  const fresh = await newProject()
  const pulled = await pull(fresh, { ...remote, ...options })
  assert.equal(pulled.runs.length, runCount)
  await assertClean(fresh)
  return pulled
}

/** Runs `action` once, just before the first call of a backend's `method` that `matches`. */
function interrupt(t, method, matches, action) {
  const original = FolderBackend.prototype[method]
  const mocked = t.mock.method(FolderBackend.prototype, method, async function (...args) {
    if (matches(...args)) {
      mocked.mock.restore()
      await action()
    }
    return original.apply(this, args)
  })
  return () => assert.equal(FolderBackend.prototype[method], original)
}

test('content is sent once: after a revert, a move, in another scope and from a machine that never pulled', async () => {
  const [remote, author] = [newRemote(), await newProject()]
  const [old, other] = [randomBytes(200_000), randomBytes(200_000)]
  await pushFiles(author, remote, { 'src/deep/a': old, b: '1' })
  await pushFiles(author, remote, { c: other }, 'elsewhere')
  for (const b of ['2', '3']) await pushFiles(author, remote, { 'src/deep/a': 'rewritten', b })
  const later = [
    await pushFiles(author, remote, { 'src/deep/a': old, b: '3' }),
    await pushFiles(author, remote, { 'moved/c': other }),
    await pushFiles(author, remote, { renamed: old }, 'third'),
    await pushFiles(await newProject(), remote, { 'src/deep/a': old, 'src/c': other, b: '2' }),
  ]
  for (const { sentBytes, receivedBytes } of later) assert.ok(sentBytes + receivedBytes < 100_000)
  assertEachOnce(packContents(remote))
  await assertPullsWhole(remote, 8)
})

test('machines that push random histories in turn send each object once, and lose none', async () => {
  let seed = 8
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647
    return seed % limit
  }
  const tree = () =>
    new Map(Array.from({ length: 6 }, () => [`d${below(2)}/e${below(2)}/f${below(2)}`, 'x'.repeat(below(40) * 1000)]))
  const [remote, machines] = [newRemote(), [await newProject(), await newProject(), await newProject()]]
  for (let round = 0; round < 15; round++) {
    const machine = machines[below(3)]
    if (below(3) === 0) await pull(machine, { ...remote, scopes: [`scope-${below(2)}`], latest: 1 })
    await recordSnapshots(machine, [tree(), tree()], `scope-${below(2)}`)
    await push(machine, remote)
  }
  assertEachOnce(packContents(remote))
  await assertPullsWhole(remote, 30)
})

test('a small change to a large project takes few requests, also from a machine that never pulled', async () => {
  const [remote, author, files] = [newRemote(), await newProject(), manyFiles(5000, 5)]
  assert.ok((await pushFiles(author, remote, files)).requests < 15)
  assert.ok((await pushFiles(author, remote, { ...files, 'd1/f1': 'one' })).requests < 25)
  assert.ok((await pushFiles(await newProject(), remote, { ...files, 'd2/f2': 'two' })).requests < 45)
  assertEachOnce(packContents(remote))
  assert.ok((await assertPullsWhole(remote, 3)).traffic.requests < 35)
})

test('a pull leaves on the remote what the store has, even in a pack that it needs', async () => {
  const [remote, large] = [newRemote(), randomBytes(3 << 20)]
  await pushFiles(await newProject(), remote, { a: 'small', large, z: randomBytes(50_000) })
  const clone = await newProject({ mine: large })
  await newRun(clone)
  assert.ok((await pull(clone, remote)).traffic.receivedBytes < 80_000)
  assertEachOnce(packContents({ url: clone.store.path }))
  await assertClean(clone)
})

test('a repack shortens the first pull of a long history, and only a repack makes a second copy', async () => {
  const [remote, author, files] = [newRemote(), await newProject(), {}]
  for (let index = 0; index < 45; index++)
    await pushFiles(author, remote, Object.assign(files, { [index]: `${index}` }))
  assertEachOnce(packContents(remote))
  const scope = { scopes: ['project'], latest: 1 }
  const before = await assertPullsWhole(remote, 1, scope)
  const gathered = teaJson((await newProject()).root, ['repack', remote.url, '--scope', 'project', '-n', '1']).data
  const after = await assertPullsWhole(remote, 1, scope)
  assert.deepEqual([before.isScattered, after.isScattered, gathered.packCount], [true, false, 36])
  assert.ok(after.traffic.requests < before.traffic.requests - 25)
  assert.equal((await repack(author, { ...remote, ...scope })).traffic.sentBytes, 0)

  const copiesOf = (text) => packContents(remote).filter((hashes) => hashes.includes(sha256(text))).length
  const twice = Object.values(files).find((text) => copiesOf(text) === 2)
  await purge(author, twice)
  await push(author, { ...remote, ...agree })
  assert.equal(copiesOf(twice), 0)
  await assertPullsWhole(remote, 45)
})

test('a tree on the remote does not stand for a file that an imported run came without', async () => {
  const files = { 'src/a': 'needed', 'src/b': 'other' }
  const [remote, stranger, importer, file] = [newRemote(), await newProject(files), await newProject(), newFile()]
  const run = await newRun(stranger)
  await purge(stranger, 'needed')
  await exportBundle(stranger, [run], file)
  await importBundle(importer, file)
  await push(importer, { ...remote, runs: [run] })
  for (const _ of [1, 2]) await pushFiles(await newProject(), remote, files)
  assertEachOnce(packContents(remote))
  const fresh = await newProject()
  await pull(fresh, remote)
  assert.equal(fresh.store.objects.state(sha256('needed')), 'intact')
})

test('a file with the bytes of a tree does not stand for the files of that tree', async () => {
  const [remote, first, second] = [newRemote(), await newProject(), await newProject()]
  const [id] = await recordSnapshots(second, [new Map([['a', 'below']])])
  const { objects } = second.store.refresh()
  await pushFiles(first, remote, { lookalike: objects.read(readRun(objects, id).input) })
  await push(second, remote)
  await assertPullsWhole(remote, 2)
})

test('a file that was allowed once is not asked about again, on any machine, until it changes', async () => {
  const [remote, author] = [newRemote(), await newProject()]
  await pushFiles(author, { ...remote, allow: ['fixture'] }, { fixture: TOKEN })
  await pushFiles(author, remote, { other: '' })
  await pushFiles(await newProject(), remote, { fixture: TOKEN, other: '1' })
  await assert.rejects(pushFiles(author, remote, { fixture: `${TOKEN} ` }), { code: 'CREDENTIAL_FOUND' })
})

test('a purge reaches a pack that is pushed while the purge is on its way, whichever ends first', async (t) => {
  for (const isPurgeLast of [true, false]) {
    const [remote, purger, other] = [newRemote(), await newProject({ a: 'secret' }), await newProject({ b: 'secret' })]
    await Promise.all([purger, other].map(newRun))
    await purge(purger, 'secret')
    const pushes = [() => push(purger, { ...remote, ...agree }), () => push(other, remote)]
    const [last, first] = isPurgeLast ? pushes : pushes.reverse()
    const assertInterrupted = interrupt(t, 'upload', () => true, first)
    await last()
    assertInterrupted()
    assert.equal(packContents(remote).flat().includes(sha256('secret')), false)
    await assertPullsWhole(remote, 2)
  }
})

test('a pull goes on when a purge rewrites the pack that it is reading', async (t) => {
  const [secret, kept] = [randomBytes(100_000), randomBytes(100_000)]
  const [remote, author, clone] = [newRemote(), await newProject(), await newProject({ secret })]
  await pushFiles(author, remote, { a: secret, b: kept, c: randomBytes(100_000) })
  await newRun(clone)
  await purge(author, secret)
  const isFrame = (key, range) => key.startsWith('packs/') && 'start' in range
  const assertInterrupted = interrupt(t, 'read', isFrame, () => push(author, { ...remote, ...agree }))
  await pull(clone, remote)
  assertInterrupted()
  assert.equal(clone.store.objects.state(sha256(kept)), 'intact')
})

test('a purge finds its bytes in a pack whose index is damaged', async () => {
  const [remote, author, secret] = [newRemote(), await newProject(), randomBytes(100_000)]
  await pushFiles(author, remote, { secret })
  const pack = join(remote.url, 'packs', fs.readdirSync(join(remote.url, 'packs'))[0])
  fs.truncateSync(pack, fs.statSync(pack).size - 1)
  await purge(author, secret)
  await push(author, { ...remote, ...agree })
  assert.equal(fs.readFileSync(pack).includes(secret.subarray(0, 64)), false)
  await assertPullsWhole(remote, 1)
})

test('a damaged or missing page stops an exchange, and never passes for an absent object', async () => {
  const remote = newRemote()
  await pushFiles(await newProject(), remote, { a: '1' })
  const file = join(remote.url, 'pages', fs.readdirSync(join(remote.url, 'pages'))[0])
  const bytes = fs.readFileSync(file)
  const damages = [() => fs.writeFileSync(file, bytes.subarray(0, -1)), () => fs.rmSync(file)]
  for (const damage of damages) {
    damage()
    await assert.rejects(pushFiles(await newProject(), remote, { a: '2' }), { code: 'REMOTE_DAMAGED' })
  }
})
