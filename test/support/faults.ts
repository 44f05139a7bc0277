import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { toTeaError } from '../../src/errors.ts'
import { recover } from '../../src/run/recovery.ts'
import { realHost } from '../../src/store/host.ts'
import { shownRef } from '../../src/store/ref-names.ts'
import { fsck } from '../../src/store/upkeep/fsck.ts'
import { open, tempFolder } from './project.ts'
import { seededRandom, spread } from './random.ts'
import { readImage, unsyncedDisk, volatileDisk, writeImage } from './volatile-disk.ts'

const NEEDS_SPACE = ['write', 'sync', 'makeFolder', 'link', 'symlink']
const CHANGES_DISK = [...NEEDS_SPACE, 'open', 'chmod', 'syncFolder', 'removeFolder', 'rename', 'remove']
let processCount = 0

/** Runs `work` as if in a process of its own, to which every other is dead. */
export async function asProcess(root, disk, work) {
  const owner = `process-${++processCount}`
  const host = { ...realHost, disk, owner: () => owner, isDead: (other) => other !== owner }
  const project = await open(root, { host, projectRoot: root })
  try {
    return await work(project)
  } finally {
    project.store.close()
  }
}

/** Calls `before(name, args)` ahead of each call to a disk. */
export function watchedDisk(disk, before) {
  const watched = (name) => [
    name,
    (...args) => {
      before(name, args)
      return disk[name](...args)
    },
  ]
  return Object.fromEntries(Object.keys(disk).map(watched))
}

export function systemError(code, syscall) {
  return Object.assign(new Error(`${code}: injected, ${syscall}`), { code, syscall })
}

export const needsSpace = (name, args) => NEEDS_SPACE.includes(name) || (name === 'open' && args[1] === 'create')

/**
 * Prepares a scenario: `{files, prepare(project), act(project, acknowledge, prepared), afterwards?(project, wasDone)}`.
 * `act` passes `acknowledge` the id of each run as soon as a user would be told of it.
 */
export async function stage(scenario) {
  const base = tempFolder()
  const root = join(base, 'project')
  fs.renameSync(tempFolder(scenario.files), root)
  const prepared = await asProcess(root, unsyncedDisk, async (project) => scenario.prepare?.(project))
  const start = readImage(base)
  const act = (disk, acknowledged = []) =>
    asProcess(root, disk, (project) => scenario.act(project, (id) => acknowledged.push(id), prepared))
  const before = await asProcess(root, unsyncedDisk, observe)
  const calls = []
  writeImage(base, start)
  await act(watchedDisk(unsyncedDisk, (name, args) => calls.push({ name, needsSpace: needsSpace(name, args) })))
  const after = await asProcess(root, unsyncedDisk, observe)
  const kept = before.runs.filter((id) => after.runs.includes(id))

  /** What must hold for the next process, whatever happened to the last. */
  const verify = async (label, acknowledged, wasDone) => {
    try {
      const isOld = await asProcess(root, unsyncedDisk, async (project) => {
        assert.deepEqual((await fsck(project.store)).problems, [], 'before recovery')
        assert.deepEqual((await recover(project)).conflicts, [])
        assert.deepEqual((await fsck(project.store)).problems, [], 'after recovery')
        const { runs, effects } = observe(project)
        for (const id of [...kept, ...acknowledged]) assert.ok(runs.includes(id), `run ${id} was lost`)
        const isOld = !wasDone && JSON.stringify(effects) === JSON.stringify(before.effects)
        if (!isOld) assert.deepEqual(effects, after.effects)
        await scenario.afterwards?.(project, wasDone)
        return isOld
      })
      if (!isOld) return
      await act(unsyncedDisk)
      assert.deepEqual((await asProcess(root, unsyncedDisk, observe)).effects, after.effects, 'on a second try')
    } catch (cause) {
      throw new Error(`${label}: ${cause.message}`, { cause })
    }
  }
  const reset = (image = start) => writeImage(base, image)
  return { base, root, calls, act, verify, reset, allowedFiles: [before.effects.files, after.effects.files] }
}

/** Fails the Nth call once with an I/O error, or every call that needs space from the Nth on. Returns how many it tried. */
export async function failCalls(staged, code, limit = Number.POSITIVE_INFINITY) {
  const points = [...staged.calls.keys()].filter((index) => code === 'EIO' || staged.calls[index].needsSpace)
  const chosen = spread(points, limit, seededRandom(code))
  for (const point of chosen) await failCall(staged, code, point)
  return chosen.length
}

export async function failCall(staged, code, point) {
  const label = `${code} at call ${point} (${staged.calls[point].name})`
  staged.reset()
  const { disk, cutPower } = volatileDisk(staged.base)
  let count = 0
  const failing = watchedDisk(disk, (name, args) => {
    const index = count++
    if (code === 'EIO' ? index !== point : index < point || !needsSpace(name, args)) return
    if (name === 'write' && index === point) disk.write(args[0], args[1].subarray(0, args[1].length >> 1), args[2])
    if (name === 'close') disk.close(args[0])
    throw systemError(code, name)
  })
  const acknowledged = []
  const error = await staged.act(failing, acknowledged).then(
    () => undefined,
    (thrown) => toTeaError(thrown),
  )
  assert.notEqual(error?.code, 'INTERNAL_ERROR', `${label}: ${error?.cause?.stack}`)
  // The files must be whole at once, without a recovery, unless the command said that it could not put them back.
  if (error?.code !== 'ROLLBACK_FAILED') {
    const files = JSON.stringify(userFiles(staged.root, { skipStaged: true }))
    assert.ok(staged.allowedFiles.map((each) => JSON.stringify(each)).includes(files), `${label}: mixed files ${files}`)
  }
  const image = cutPower(() => 0)
  await staged.verify(label, acknowledged, !error)
  if (error) return
  staged.reset(image)
  await staged.verify(`${label}, then a power cut`, acknowledged, true)
}

/**
 * Cuts the power before each call that changes the disk, and after the last. Each cut is tried with nothing unsynced kept,
 * with every name kept and every unsynced file garbled, and with `mixes` seeded mixtures. Returns how many it tried.
 */
export async function cutPowerEverywhere(staged, { limit = Number.POSITIVE_INFINITY, mixes = 1, skipsSync } = {}) {
  staged.reset()
  const { disk, cutPower } = volatileDisk(staged.base, { skipsSync })
  const acknowledged = []
  const cuts = []
  const cut = (label, wasDone) => {
    const fates = [() => 0, () => 1, ...Array.from({ length: mixes }, (_, mix) => seededRandom(`${label}/${mix}`))]
    for (const [fate, choose] of fates.entries()) {
      cuts.push({ label: `${label}, fate ${fate}`, image: cutPower(choose), known: [...acknowledged], wasDone })
    }
  }
  let count = 0
  const watched = watchedDisk(disk, (name, args) => {
    count++
    if (CHANGES_DISK.includes(name) && args[1] !== 'read') cut(`Power cut before call ${count} (${name})`, false)
  })
  await staged.act(watched, acknowledged)
  const midway = spread(cuts.splice(0), limit, seededRandom('power'))
  cut('Power cut after the end', true)
  const chosen = [...cuts, ...midway.reverse()]
  for (const { label, image, known, wasDone } of chosen) {
    staged.reset(image)
    await staged.verify(label, known, wasDone)
  }
  return chosen.length
}

/** The runs, and all else that a command changes in one step: files, publications, the undo stack and tombstones. */
function observe({ root, store }) {
  const state = store.refresh()
  const refs = [...state.refs.entries()].map(([name]) => shownRef(name).replace(/[0-9a-f]{64}/, 'ID'))
  const published = [...state.refs.entries()].filter(([name]) => shownRef(name).startsWith('published/'))
  const effects = {
    files: userFiles(root),
    refs: refs.filter((name) => !/^(latest|runs\/.*)$/.test(name)),
    outcomes: published.map(([, link]) => state.summaryOf(link.hash).outcome),
    purged: [...state.tombstones.entries()].map(([hash]) => hash),
  }
  return { runs: [...state.runIds()], effects }
}

/** Each path with its mode and text. What differs between two runs of one command, times and ids, is blanked. */
function userFiles(root, { skipStaged = false } = {}) {
  const ignored = skipStaged ? /(^|\/)\.tea-/ : /(^|\/)\.tea-(store|lease|runs)(\/|$)/
  const paths = fs.readdirSync(root, { recursive: true }).filter((path) => !ignored.test(path))
  return paths.sort().flatMap((path) => {
    const stat = fs.lstatSync(join(root, path))
    if (stat.isDirectory()) return []
    const text = stat.isFile() ? fs.readFileSync(join(root, path), 'latin1') : fs.readlinkSync(join(root, path))
    return [[path, stat.mode.toString(8), text.replace(/\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b[0-9a-f]{12,64}\b/g, '…')]]
  })
}
