import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import * as v from 'valibot'
import { recover } from '../../src/run/recovery.ts'
import { guessOriginals, withChecksum } from '../../src/store/checksum.ts'
import { decodeFrame, encodeFrame, frameSizeOf } from '../../src/store/frame.ts'
import { FrameCache } from '../../src/store/frame-cache.ts'
import { realHost } from '../../src/store/host.ts'
import { acquireLease } from '../../src/store/lease.ts'
import { Link, sha256 } from '../../src/store/link.ts'
import { ObjectReader } from '../../src/store/objects.ts'
import { Pack } from '../../src/store/pack.ts'
import { PackWriter } from '../../src/store/pack-writer.ts'
import { PagedMap } from '../../src/store/paged-map.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { undo } from '../../src/store/undo.ts'
import { checkPack } from '../../src/store/upkeep/check-pack.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { assertClean } from '../support/clean.ts'
import { asProcess, systemError, watchedDisk } from '../support/faults.ts'
import { open, readText, tempFolder, writeFiles } from '../support/project.ts'
import { seededBytes } from '../support/random.ts'
import { editFiles, quickProject, reopen, snapshotMany } from '../support/upkeep.ts'
import { unsyncedDisk as disk } from '../support/volatile-disk.ts'

const host = { ...realHost, disk }
const folder = tempFolder()

async function writePack(contents) {
  const writer = new PackWriter(host, folder, { quality: 1, frameBytes: 64 })
  for (const bytes of contents) if (!writer.has(sha256(bytes))) writer.add(sha256(bytes), bytes)
  await writer.finish()
  return writer.name
}

const contents = fc.array(
  fc.oneof(
    fc.uint8Array({ maxLength: 200, size: 'max' }),
    fc.constantFrom(0, 63, 64, 65, 128).map((size) => Buffer.alloc(size)),
  ),
  { minLength: 1 },
)

test('a pack gives back any objects, singly and in bulk, and its frames give the same index', async () => {
  const check = async (all) => {
    const pack = new Pack(disk, folder, await writePack(all), new FrameCache())
    const objects = new ObjectReader(() => [pack])
    for (const bytes of all) assert.ok(objects.read(Link.of(bytes)).equals(bytes))
    const seen = []
    await objects.readMany(
      all.map((bytes) => Link.of(bytes)),
      (_, chunks) => seen.push(sha256(Buffer.concat([...chunks]))),
    )
    assert.deepEqual(seen.sort(), [...new Set(all.map(sha256))].sort())
    assert.deepEqual(
      pack.scan().sort((a, b) => (a.hash < b.hash ? -1 : 1)),
      pack.index.all(),
    )
    assert.deepEqual((await checkPack(disk, pack)).faults, [])
    pack.close()
  }
  await fc.assert(fc.asyncProperty(contents, check), { seed: 3, numRuns: 40 })
})

test('a pack with any bytes changed, cut or added is found out, and never gives a wrong object', async () => {
  const all = [seededBytes(1, 100), Buffer.alloc(150), seededBytes(2, 10)]
  const whole = fs.readFileSync(join(folder, await writePack(all)))
  const at = fc.oneof(fc.nat(600), fc.nat(whole.length - 1))
  const damaged = fc
    .tuple(at, fc.nat(40), fc.uint8Array({ maxLength: 40 }))
    .map(([from, length, added]) => Buffer.concat([whole.subarray(0, from), added, whole.subarray(from + length)]))
  const check = async (bytes) => {
    fc.pre(!bytes.equals(whole))
    fs.writeFileSync(join(folder, 'fuzzed'), bytes)
    const pack = new Pack(disk, folder, 'fuzzed', new FrameCache())
    const objects = new ObjectReader(() => [pack])
    assert.notDeepEqual((await checkPack(disk, pack)).faults, [])
    for (const each of all) {
      if (objects.state(Link.of(each)) === 'intact') assert.ok(objects.read(Link.of(each)).equals(each))
      else assert.throws(() => objects.read(Link.of(each)), { code: /^OBJECT_(MISSING|CORRUPT)$/ })
    }
    pack.close()
  }
  await fc.assert(fc.asyncProperty(damaged, check), { seed: 4, numRuns: 300 })
})

test('a small frame cannot inflate past its stated length, nor state more than 16 MiB', async () => {
  const bomb = Buffer.concat(await encodeFrame(Buffer.alloc(32 << 20), [], 1))
  assert.equal(frameSizeOf(bomb), undefined)
  bomb.writeUInt32BE(100_000, 5)
  assert.equal(frameSizeOf(bomb), bomb.length)
  assert.equal(decodeFrame(bomb).plain(), undefined)
  assert.equal(await decodeFrame(bomb).inflate(), undefined)
})

test('a checksum leads back to any one damaged byte', () => {
  const check = (content, at, flip) => {
    const original = withChecksum(content)
    const damaged = Buffer.from(original)
    damaged[at % damaged.length] ^= flip
    assert.ok([...guessOriginals(damaged)].some((guess) => guess.equals(original)))
  }
  const content = fc.uint8Array({ minLength: 1, size: 'large' })
  fc.assert(fc.property(content, fc.nat(), fc.integer({ min: 1, max: 255 }), check), { seed: 5 })
})

test('a paged map agrees with a Map through any sets, deletes and saves', () => {
  const key = fc.nat(900).map((number) => number.toString(5))
  const step = fc.tuple(fc.constantFrom('set', 'set', 'set', 'delete', 'save'), key)
  const check = (steps, prefix) => {
    const scratch = new Scratch(new ObjectReader(() => []))
    let map = new PagedMap(scratch.objects, null, v.number())
    const model = new Map()
    for (const [index, [verb, name]] of steps.entries()) {
      if (verb === 'save') map = new PagedMap(scratch.objects, map.save(scratch), v.number())
      else for (const each of [map, model]) each[verb](name, index)
      assert.equal(map.get(name), model.get(name))
    }
    const sorted = [...model].sort(([a], [b]) => (a < b ? -1 : 1))
    assert.deepEqual([...map.entries()], sorted)
    assert.deepEqual(
      [...map.entries(prefix, 'descending')],
      sorted.filter(([name]) => name.startsWith(prefix)).reverse(),
    )
    for (const [name] of sorted) map.delete(name)
    assert.equal(map.save(scratch), null)
  }
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 1500, size: 'max' }),
      fc.nat(24).map((n) => n.toString(5)),
      check,
    ),
    { seed: 6, numRuns: 12 },
  )
})

test('one change to a large paged map writes only a few pages', () => {
  const scratch = new Scratch(new ObjectReader(() => []))
  const map = new PagedMap(scratch.objects, null, v.number())
  for (let index = 0; index < 5000; index++) map.set(sha256(`${index}`), index)
  map.save(scratch)
  map.set('8', 1)
  let pages = 0
  map.save({ put: (bytes, codec) => ++pages && scratch.put(bytes, codec) })
  assert.ok(pages <= 5, `${pages} pages`)
})

test('packs merge, and a reader that opened the old ones goes on reading', async () => {
  const project = await quickProject({ a: 'a' })
  const [first] = await snapshotMany(project, 2)
  const reader = await reopen(project.root)
  const { objects } = reader.store.state
  const oldPacks = reader.store.state.packs
  await snapshotMany(project, 40)
  const names = fs.readdirSync(project.store.packFolder)
  assert.ok(names.length <= 16 && !names.includes(oldPacks[0]))
  assert.equal(objects.state(first), 'intact')
  assert.equal([...reader.store.refresh().history()].length, 42)
  await assertClean(project)
})

test('writers that race all commit', async () => {
  const root = tempFolder({ a: 'a' })
  const runs = await Promise.all(Array.from({ length: 8 }, async () => (await snapshot(await reopen(root))).run))
  assert.equal(new Set(runs.map(({ parents }) => parents[0])).size, 8)
  assert.equal((await assertClean(root)).counts.runs, 8)
})

test('a living holder keeps the lease until it is forced, and a dead one is replaced at once', async () => {
  const root = tempFolder()
  const as = (owner, dead = []) =>
    open(root, { host: { ...host, owner: () => owner, isDead: (each) => dead.includes(each) } })
  ;(await acquireLease(await as('first'))).note('unfinished')
  await assert.rejects(acquireLease(await as('second'), { waitMs: 10 }), { code: 'LEASE_HELD' })
  const forced = await acquireLease(await as('second'), { force: true, waitMs: 0 })
  forced.release()
  const lease = await acquireLease(await as('third', ['first']), { waitMs: 0 })
  assert.deepEqual([forced.abandoned, lease.abandoned], [['unfinished'], ['unfinished']])
  lease.clearAbandoned()
  lease.release()
  assert.deepEqual(fs.readdirSync(root), [])
})

test('only a process that is provably gone counts as dead', () => {
  const [machine, boot, namespace, pid, ticks] = realHost.owner().split('-')
  const isDead = (...parts) => realHost.isDead(parts.join('-'))
  assert.equal(isDead(machine, boot, namespace, pid, ticks), false)
  assert.equal(isDead(machine, boot, namespace, 2 ** 30, ticks), true)
  assert.equal(isDead(machine, 'earlier', namespace, pid, ticks), true)
  assert.equal(isDead('other', boot, namespace, 2 ** 30, ticks), false)
  assert.equal(isDead(machine, boot, 'container', 2 ** 30, ticks), false)
})

/** Replaces `a` and then stops dead, before `b`. */
async function crashMidway() {
  const root = tempFolder({ a: 'old a', b: 'old b' })
  let isDead = false
  const dying = watchedDisk(disk, (name, [, to]) => {
    isDead ||= name === 'rename' && to.endsWith('/b')
    if (isDead) throw systemError('EIO', name)
  })
  const editing = asProcess(root, dying, (project) => editFiles(project, { a: 'new a', b: 'new b' }))
  await assert.rejects(editing, { code: 'ROLLBACK_FAILED' })
  assert.deepEqual([readText(root, 'a'), readText(root, 'b')], ['new a', 'old b'])
  return root
}

test('the next writing command reverses a change that was cut short', async () => {
  const root = await crashMidway()
  await asProcess(root, disk, snapshot)
  assert.deepEqual(fs.readdirSync(root), ['.tea-store', 'a', 'b'])
  assert.deepEqual([readText(root, 'a'), readText(root, 'b')], ['old a', 'old b'])
  await assertClean(root)
})

test('a file edited after a crash is a conflict that keeps both versions', async () => {
  const root = await crashMidway()
  writeFiles(root, { a: 'my edit' })
  const [{ path, savedAs }] = (await asProcess(root, disk, recover)).conflicts
  assert.deepEqual([readText(root, path), readText(root, savedAs)], ['my edit', 'old a'])
  assert.deepEqual((await asProcess(root, disk, recover)).conflicts, [])
  await assertClean(root)
})

test('a file edited while its replacement is staged is left alone, with nothing beside it', async () => {
  const root = tempFolder({ a: 'old' })
  const racing = watchedDisk(disk, (name, [path]) => {
    if (name === 'open' && path.endsWith('.new')) writeFiles(root, { a: 'my edit' })
  })
  const editing = asProcess(root, racing, (project) => editFiles(project, { a: 'new' }))
  await assert.rejects(editing, { code: 'FILE_CHANGED', file: 'a' })
  await asProcess(root, disk, recover)
  assert.deepEqual([fs.readdirSync(root), readText(root, 'a')], [['.tea-store', 'a'], 'my edit'])
})

test('undo refuses as a whole if one file has drifted', async () => {
  const project = await quickProject({ a: 'old', b: 'old' })
  await editFiles(project, { a: 'new', b: 'new' })
  writeFiles(project.root, { b: 'my edit' })
  await assert.rejects(undo(project), { code: 'UNDO_REFUSED' })
  assert.deepEqual([readText(project.root, 'a'), readText(project.root, 'b')], ['new', 'my edit'])
})
