import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { readFrame } from '../../../src/store/frame.ts'
import { sha256 } from '../../../src/store/link.ts'
import { applyGc, planGc } from '../../../src/store/upkeep/gc.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { flip } from '../../support/damage.ts'
import { writeFiles } from '../../support/project.ts'
import { collect, forget, purge, quickProject, reopen } from '../../support/upkeep.ts'

const filled = (text, mebibytes) => Buffer.alloc(mebibytes << 20, text)
// `b` ends a frame, and `d` runs on into a second one.
const FILES = { a: filled('a', 4), b: filled('b', 3), c: 'c', d: filled('d', 9), e: '' }

/** The pack and the first frame of the object with these bytes, and all objects that begin in that frame. */
function placeOf({ store }, bytes) {
  store.refresh()
  for (const pack of store.packs()) {
    const at = pack.locations().find(({ hash }) => hash === sha256(bytes))
    if (!at) continue
    const hashes = pack.locations().flatMap(({ frame, hash }) => (frame === at.frame ? hash : []))
    return { pack, position: at.frame, hashes, frame: readFrame(store.host.disk, pack.file, at.frame) }
  }
}

async function collected() {
  const project = await quickProject(FILES)
  await snapshot(project)
  await collect(project)
  return project
}

test('a second gc copies full frames, until they hold something unused or it is told to regroup', async () => {
  const project = await collected()
  const before = [FILES.a, FILES.d].map((bytes) => placeOf(project, bytes).frame.bytes)
  writeFiles(project.root, { a2: 'between a and b', c2: 'between c and d' })
  await snapshot(project)
  await collect(project)
  assert.deepEqual(
    [FILES.a, FILES.d].map((bytes) => placeOf(project, bytes).frame.bytes),
    before,
  )
  await assertClean(project)

  writeFiles(project.root, { c: null })
  await snapshot(project)
  await forget(project, { keepLast: 1 })
  await collect(project)
  assert.equal(placeOf(project, 'c'), undefined)
  assert.deepEqual(placeOf(project, FILES.a).frame.bytes, before[0])

  await applyGc(project.store, planGc(project.store, { isFull: true }))
  assert.ok(placeOf(project, FILES.a).hashes.includes(sha256('between a and b')))
  await assertClean(project)
})

test('purge writes anew only the frames that hold the bytes', async () => {
  const project = await collected()
  const before = placeOf(project, FILES.d).frame.bytes
  await purge(project, FILES.b)
  assert.equal(placeOf(project, FILES.b), undefined)
  assert.ok(!placeOf(project, FILES.a).frame.plain().includes('bbbb'))
  assert.deepEqual(placeOf(project, FILES.d).frame.bytes, before)
  await assertClean(project)
})

test('gc stops at a damaged full frame rather than copy it', async () => {
  const project = await collected()
  await snapshot(project)
  const { pack, position, frame } = placeOf(project, FILES.a)
  const path = join(project.store.packFolder, pack.name)
  flip(path, position + frame.sizeBytes - 6)
  await assert.rejects(collect(await reopen(project.root)), { code: 'GC_STOPPED' })
  assert.ok(fs.existsSync(path))
})
