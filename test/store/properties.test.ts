import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { MAX_TREE_DEPTH } from '../../src/store/limits.ts'
import { Link } from '../../src/store/link.ts'
import { ObjectReader, putNode } from '../../src/store/objects.ts'
import { publish, publishedRuns, rollback } from '../../src/store/publication.ts'
import { restoreTree } from '../../src/store/restore.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { listTags, setTag } from '../../src/store/tags.ts'
import { assertTreeLimits, readTree, walkTree } from '../../src/store/tree.ts'
import { diffTrees } from '../../src/store/tree-diff.ts'
import { undo } from '../../src/store/undo.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { assertClean } from '../support/clean.ts'
import { tempFolder } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'
import { collect, forget, quickProject } from '../support/upkeep.ts'
import { unsyncedDisk as disk } from '../support/volatile-disk.ts'

const SLASH = Buffer.from('/')
const nameBytes = fc
  .oneof(fc.string({ unit: 'grapheme', minLength: 1 }), fc.constantFrom('a', 'A', ' ', '-', '__proto__', 'a\nb'))
  .map((text) => Buffer.from(text))
const name = fc
  .oneof(nameBytes, ...(process.platform === 'linux' ? [fc.uint8Array({ minLength: 1 }).map(Buffer.from)] : []))
  .filter((bytes) => !bytes.includes(0) && !bytes.includes('/') && bytes[0] !== 0x2e && bytes.length < 200)
  .map((bytes) => bytes.toString('latin1'))
const { folder: anyTree } = fc.letrec((tie) => ({
  folder: fc.uniqueArray(fc.tuple(name, tie('entry')), { minLength: 1, maxLength: 5, selector: ([each]) => each }),
  entry: fc.oneof(
    { maxDepth: 3 },
    fc.record({ bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)), isExecutable: fc.boolean() }),
    fc.record({ target: name }),
    tie('folder'),
  ),
}))

function write(path, tree) {
  for (const [each, entry] of tree) {
    const at = Buffer.concat([path, SLASH, Buffer.from(each, 'latin1')])
    if (entry.bytes) fs.writeFileSync(at, entry.bytes, { mode: entry.isExecutable ? 0o755 : 0o644 })
    else if (entry.target) fs.symlinkSync(Buffer.from(entry.target, 'latin1'), at)
    else write(fs.mkdirSync(at) ?? at, entry)
  }
}

function read(path) {
  const names = fs.readdirSync(path, 'latin1').filter((each) => each !== '.tea-store')
  return names.sort().map((each) => {
    const at = Buffer.concat([path, SLASH, Buffer.from(each, 'latin1')])
    const stat = fs.lstatSync(at)
    if (stat.isSymbolicLink()) return [each, fs.readlinkSync(at, 'latin1')]
    return [each, stat.isDirectory() ? read(at) : [fs.readFileSync(at), stat.mode & 0o100]]
  })
}

test('any tree survives snapshot, gc and restore', async () => {
  const check = async (tree) => {
    const project = await quickProject()
    write(Buffer.from(project.root), tree)
    const { run } = await snapshot(project)
    await collect(project)
    const to = tempFolder()
    await restoreTree(disk, project.store.objects, run.input, to)
    assert.deepEqual(read(Buffer.from(to)), read(Buffer.from(project.root)))
    await assertClean(project)
  }
  await fc.assert(fc.asyncProperty(anyTree, check), { seed: 7, numRuns: 25 })
})

test('any sequence of ref commands agrees with a simple model', async () => {
  const verb = fc.constantFrom('run', 'publish', 'publish', 'rollback', 'tag', 'untag', 'undo', 'undo', 'forget', 'gc')
  const check = async (steps) => {
    const project = await quickProject()
    const report = join(project.root, 'report')
    const runs = []
    const texts = new Map()
    let model = { tags: {}, stack: [] }
    /** Each earlier model, with the runs that its step holds. */
    let earlier = []
    const move = (change, ...held) => {
      earlier.push({ model, held })
      model = { ...model, ...change }
    }
    const expect = (isAllowed, code, promise) => (isAllowed ? promise : assert.rejects(promise, { code }))
    for (const [index, [verb, pick, tag]] of steps.entries()) {
      const run = runs[pick % runs.length]
      const published = model.stack.at(-1)
      if (verb === 'run' || !run) {
        runs.push(await recordReports(project, 'k', { report: `${index}` }))
        texts.set(runs.at(-1).id, `${index}`)
      } else if (verb === 'publish') {
        await publish(project, run)
        if (published !== run.id) move({ stack: [...model.stack, run.id] }, published, run.id)
      } else if (verb === 'rollback') {
        const isKept = runs.some(({ id }) => id === model.stack.at(-2))
        await expect(isKept, published ? 'NO_EARLIER_PUBLICATION' : 'NOT_PUBLISHED', rollback(project))
        if (isKept) move({ stack: model.stack.slice(0, -1) }, published, model.stack.at(-2))
      } else if (verb === 'tag') {
        await setTag(project, tag, run.id, { force: true })
        if (model.tags[tag] !== run.id) move({ tags: { ...model.tags, [tag]: run.id } }, model.tags[tag], run.id)
      } else if (verb === 'untag') {
        const { [tag]: named, ...tags } = model.tags
        await expect(named, 'UNKNOWN_TAG', setTag(project, tag, null))
        if (named) move({ tags }, named)
      } else if (verb === 'undo') {
        await expect(earlier.length > 0, 'NOTHING_TO_UNDO', undo(project))
        model = earlier.pop()?.model ?? model
      } else if (verb === 'forget') {
        await forget(project, { runs: [run.id] })
        if (![published, ...Object.values(model.tags)].includes(run.id)) {
          runs.splice(runs.indexOf(run), 1)
          earlier = earlier.slice(earlier.findLastIndex(({ held }) => held.includes(run.id)) + 1)
        }
      } else await collect(project)

      const history = [...project.store.refresh().history()].map((summary) => summary.run.hash)
      assert.deepEqual(
        history.reverse(),
        runs.map(({ id }) => id),
      )
      assert.deepEqual(Object.fromEntries(listTags(project).map((each) => [each.name, each.run])), model.tags)
      assert.equal(publishedRuns(project)[0]?.id, model.stack.at(-1))
      assert.equal(fs.existsSync(report) ? fs.readFileSync(report, 'utf8') : undefined, texts.get(model.stack.at(-1)))
      for (const rev of runs.length > 0 ? ['latest', 'runs/trace/k'] : []) {
        assert.equal((await resolveRev(project, rev)).id, runs.at(-1).id, rev)
      }
    }
    await assertClean(project)
  }
  const steps = fc.array(fc.tuple(fc.oneof(verb, verb, fc.constant('run')), fc.nat(9), fc.constantFrom('x', 'y')), {
    minLength: 25,
    maxLength: 30,
  })
  await fc.assert(fc.asyncProperty(steps, check), { seed: 8, numRuns: 10 })
})

// Crafted trees are written as raw rows, since putTree refuses to make them.
const crafted = new Scratch(new ObjectReader(() => []))
const blob = (text) => new Link('raw', crafted.put(text, 'node').hash)
const tree = (...rows) =>
  putNode(
    crafted,
    rows.map(([each, kind, link]) => [Buffer.from(each), kind, 1, link]),
  )
const [FILE, LINK, FOLDER] = [0, 2, 3]

test('a crafted tree is refused, and writes nothing outside the target or in it', async () => {
  const base = tempFolder({ 'outside/kept': 'kept' })
  const [payload, outside] = [blob('payload'), blob(join(base, 'outside'))]
  const inner = tree(['kept', FILE, payload])
  const trees = {
    ...Object.fromEntries(
      ['..', '.', '', '../outside', join(base, 'outside'), 'a\0b', '.git', '.GIT', '.git.', 'git~1', '.g\u200cit'].map(
        (each) => [each, tree(['a', FOLDER, tree([each, FOLDER, inner])])],
      ),
    ),
    'a link and a folder of one name': tree(['a', LINK, outside], ['a', FOLDER, inner]),
    'a link and a path through it': tree(['a', LINK, outside], ['a/kept', FILE, payload]),
    'a file that links a tree': tree(['a', FILE, inner]),
  }
  for (const [what, link] of Object.entries(trees)) {
    const restoring = restoreTree(disk, crafted.objects, link, join(base, 'to'))
    await assert.rejects(restoring, { code: /^(OBJECT_MALFORMED|UNSAFE_TREE)$/ }, what)
  }
  // Where case is folded, the link `A` and the folder `a` are one name.
  const fold = (path) => (typeof path === 'string' ? path.replace(/\/to\/A/, '/to/a') : path)
  const folding = Object.fromEntries(
    Object.keys(disk).map((call) => [call, (...args) => disk[call](...args.map(fold))]),
  )
  for (const second of [
    ['a', FOLDER, inner],
    ['a', FILE, payload],
  ]) {
    const link = tree(['A', LINK, second[1] === FILE ? blob(join(base, 'outside/kept')) : outside], second)
    await assert.rejects(restoreTree(folding, crafted.objects, link, join(base, 'to')), { code: 'EEXIST' })
  }
  assert.deepEqual(fs.readdirSync(base, { recursive: true }), ['outside', 'outside/kept'])
  assert.equal(fs.readFileSync(join(base, 'outside/kept'), 'utf8'), 'kept')
})

test('a tree that repeats a folder exponentially or nests too deep is refused after few reads', async () => {
  const stack = (levels, names) =>
    Array.from({ length: levels }).reduce(
      (below) => tree(...names.map((each) => [each, FOLDER, below])),
      tree(['f', FILE, blob('x')]),
    )
  let reads = 0
  const counting = Object.assign(Object.create(null), {
    isPurged: () => false,
    read: (link) => ++reads && crafted.objects.read(link),
  })
  for (const link of [stack(60, ['a', 'b']), stack(MAX_TREE_DEPTH + 1, ['a'])]) {
    const to = join(tempFolder(), 'to')
    const uses = [
      async () => assertTreeLimits(counting, link),
      async () => [...walkTree(counting, link)],
      async () => [...diffTrees(counting, undefined, link)],
      () => restoreTree(disk, counting, link, to),
    ]
    for (const use of uses) {
      reads = 0
      await assert.rejects(use, { code: 'LIMIT_EXCEEDED' })
      assert.ok(reads < 20_000, `${reads} reads`)
    }
    assert.ok(!fs.existsSync(to))
  }
  assert.equal([...walkTree(crafted.objects, stack(14, ['a', 'b']))].length, 2 ** 14)
  assert.equal([...diffTrees(crafted.objects, undefined, stack(MAX_TREE_DEPTH, ['a']))].length, 1)
})

test('any node gives a tree with safe names, or a clear error', () => {
  const field = fc.oneof(fc.nat(7), fc.constantFrom(null, 'a', blob('x'), tree()), fc.uint8Array({ maxLength: 2 }))
  const row = fc.oneof(
    fc.array(field, { maxLength: 5 }),
    fc.tuple(
      fc.constantFrom('a', 'b', '..', '/', '').map((each) => Buffer.from(each)),
      fc.nat(6),
      field,
      field,
    ),
  )
  const check = (value) => {
    try {
      for (const each of readTree(crafted.objects, putNode(crafted, value)).keys())
        assert.doesNotMatch(each, /^\.{0,2}$|\//)
    } catch (error) {
      assert.equal(error.code, 'OBJECT_MALFORMED', error.stack)
    }
  }
  fc.assert(fc.property(fc.oneof(fc.array(row, { maxLength: 2 }), field), check), { seed: 9, numRuns: 1000 })
})
