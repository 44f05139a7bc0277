import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { runLink } from '../../src/store/manifest.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { setTag } from '../../src/store/tags.ts'
import { fsck } from '../../src/store/upkeep/fsck.ts'
import { repair } from '../../src/store/upkeep/repair.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { asProcess } from './faults.ts'
import { writeFiles } from './project.ts'
import { seededRandom, spread } from './random.ts'
import { quickProject } from './upkeep.ts'
import { readImage, unsyncedDisk, writeImage } from './volatile-disk.ts'

export function flip(path, at, bit) {
  const bytes = fs.readFileSync(path)
  bytes[at] ^= 1 << bit
  fs.writeFileSync(path, bytes)
}

/** A store of two runs and a tag, with every object of each run, and the packs that those lie in. */
export async function stageDamage() {
  const project = await quickProject({ 'src/a.txt': 'alpha '.repeat(40), 'b.txt': 'beta', empty: '' })
  const { root, store } = project
  const first = (await snapshot(project)).run.id
  await setTag(project, 'good', first)
  writeFiles(root, { 'b.txt': 'gamma' })
  const latest = (await snapshot(project)).run.id
  const runs = Object.entries({ good: first, latest }).map(([rev, id]) => {
    const links = [...store.objects.walk([runLink(id)])]
    const packs = store
      .packs()
      .filter((pack) => pack.locations().some(({ hash }) => links.some((link) => link.hash === hash)))
    const objects = links.map((link) => [link, Buffer.from(store.objects.read(link))])
    return { rev, id, objects, files: packs.map(({ name }) => `packs/${name}`) }
  })
  const files = [
    ...store.state.packs.map((name) => `packs/${name}`),
    ...[1, 2, 3].map((number) => `log/00000000000${number}`),
  ]
  return { root, storePath: store.path, image: readImage(root), runs, files }
}

/** Flips a bit at, and cuts each file at, up to `limit` places, and removes it. Returns how many damages it tried. */
export async function damageEverywhere({ root, storePath, image, runs, files }, limit) {
  const random = seededRandom('damage')
  let count = 0
  for (const file of files) {
    const path = join(storePath, file)
    writeImage(root, image)
    const places = [...fs.readFileSync(path).keys()]
    // The footer of a pack is long and all alike, so a sample spends most of itself on what comes before.
    const body = file.startsWith('packs/') ? places.slice(0, -2056) : places
    const chosen = [...spread(body, limit, random), ...spread(places.slice(body.length), limit >> 2, random)]
    const damages = [
      ...chosen.map((at) => [`flipped at ${at}`, () => flip(path, at, at % 8)]),
      ...spread([0, ...chosen], limit >> 1, random).map((at) => [`cut at ${at}`, () => fs.truncateSync(path, at)]),
      ['removed', () => fs.rmSync(path)],
    ]
    for (const [what, damage] of damages) {
      writeImage(root, image)
      damage()
      count++
      await asProcess(root, unsyncedDisk, (project) => verify(project, runs, file, what.startsWith('flipped'))).catch(
        (cause) => {
          throw new Error(`${file} ${what}: ${cause.message}`, { cause })
        },
      )
    }
  }
  return count
}

async function verify(project, runs, file, isOneBit) {
  const { problems, damagedRuns } = await fsck(project.store)
  assert.ok(
    problems.some(({ object }) => object === file),
    'fsck names the file',
  )
  for (const { rev, id, objects, files } of runs) {
    const unreadable = objects.filter(([link, bytes]) => {
      try {
        assert.ok(project.store.objects.read(link).equals(bytes))
        return false
      } catch (error) {
        assert.match(error.code, /^OBJECT_(CORRUPT|MISSING)$/)
        return true
      }
    })
    assert.equal(damagedRuns.includes(id), unreadable.length > 0, `fsck is right about ${rev}`)
    if (!files.includes(file)) assert.deepEqual(unreadable, [], `${rev} is untouched`)
    // A name may fail with its run, but must never fall back to another.
    const resolved = await resolveRev(project, rev).catch((error) => assert.ok(unreadable.length > 0, error.message))
    assert.equal(resolved?.id ?? id, id)
  }
  const { check } = await repair(project)
  assert.ok(check.damagedRuns.every((id) => damagedRuns.includes(id)))
  assert.equal(check.counts.runs, runs.length)
  if (isOneBit || damagedRuns.length === 0) assert.deepEqual(check.problems, [], 'repair mends it')
  if (isOneBit) assert.deepEqual(check.lostEntries, [])
  await snapshot(project)
}
