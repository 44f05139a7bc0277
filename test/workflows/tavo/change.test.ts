import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { realHost } from '../../../src/store/host.ts'
import { LeftSecrets } from '../../../src/store/left-secrets.ts'
import { Scratch } from '../../../src/store/scratch.ts'
import { putFiles, walkTree } from '../../../src/store/tree.ts'
import { undo } from '../../../src/store/undo.ts'
import { replay } from '../../../src/workflows/replay.ts'
import { change } from '../../../src/workflows/tavo/change.ts'
import { assertClean } from '../../support/clean.ts'
import { open, readText, tempFolder, tempRepository } from '../../support/project.ts'
import { codesOf, contentsOf, create, hash, plan, remove, replace, tempApp } from '../../support/tavo.ts'

const STORE = /^\.tea-store/
const PICTURE = Buffer.from([0x89, 0x50, 0xff, 0xfe, 0, 0xc3])

/** A dry run and the real run must refuse alike, and write nothing. */
async function assertRejected(root, rejected, ...codes) {
  const before = contentsOf(root)
  const results = []
  for (const dryRun of [true, false]) {
    const result = await change(await open(root), rejected, { dryRun })
    results.push(result)
    assert.deepEqual(codesOf(result), ['change-plan-rejected', ...codes], JSON.stringify(rejected).slice(0, 200))
    assert.deepEqual([result.receipt.transaction, result.receipt.dryRun], ['rejected', dryRun])
  }
  assert.deepEqual(contentsOf(root), before)
  return results[1]
}

test('a change is a run of only its own files, which replays and can be undone', async () => {
  const root = tempFolder({ 'run.sh': 'a\r\nb\r\n', 'logo.png': PICTURE, 'other.txt': 'untouched' })
  fs.chmodSync(join(root, 'run.sh'), 0o755)
  fs.chmodSync(join(root, 'logo.png'), 0o600)
  const before = contentsOf(root)
  const project = await open(root)
  const edits = plan(
    replace('./run.sh', 'a\r\nb\r\n', [2, 1, 2, 2], 'é'),
    remove('logo.png', PICTURE),
    create('x\\Y/z'),
  )

  const planned = await change(project, edits, { dryRun: true })
  assert.deepEqual(planned.receipt.fileHashes, {
    './run.sh': hash('a\r\nb\r\n'),
    'logo.png': hash(PICTURE),
    'x/Y/z': null,
  })
  assert.deepEqual(contentsOf(root), before)

  const { receipt, run } = await change(project, edits)
  assert.deepEqual(receipt, {
    schemaVersion: 1,
    dryRun: false,
    transaction: 'committed',
    fileHashes: { './run.sh': hash('a\r\né\r\n'), 'logo.png': null, 'x/Y/z': hash('new\n') },
    operations: edits.operations.map(({ id, kind }) => ({ id, kind, status: 'applied' })),
    verificationCommand: "tavo verify --files './run.sh,logo.png,x/Y/z' --json",
  })
  assert.equal(readText(root, 'run.sh'), 'a\r\né\r\n')
  assert.equal(fs.statSync(join(root, 'run.sh')).mode & 0o777, 0o755)
  const { objects } = project.store
  assert.deepEqual([...new Map(walkTree(objects, run.input)).keys()], ['logo.png', 'run.sh'])
  assert.deepEqual(JSON.parse(objects.read(run.verdict)), receipt)
  assert.equal((await replay(objects, run)).match, true)

  const scratch = new Scratch(objects)
  const altered = [...walkTree(objects, run.after)].map(([path, entry]) => [path, path === 'x/Y/z' ? 'forged' : entry])
  const forged = await replay(scratch.objects, { ...run, after: putFiles(scratch, altered).link })
  assert.deepEqual([forged.match, forged.derived.outcome], [false, 'mismatch'])

  await undo(project)
  assert.deepEqual(contentsOf(root, STORE), before)
  await assertClean(project)
})

test('hashes are of bytes, and every failing operation is named with its file and actual hash', async () => {
  const root = tempFolder({ a: PICTURE, b: 'b', c: 'c' })
  const edits = plan(
    remove('a', PICTURE.toString()),
    create('b'),
    remove('gone', ''),
    replace('c', 'c', [2, 1, 2, 1], ''),
  )
  const codes = ['change-stale-hash', 'change-target-exists', 'change-target-missing', 'change-range-invalid']
  const { diagnostics } = await assertRejected(root, edits, ...codes)
  assert.match(diagnostics[0].message, /Stale change plan/)
  assert.deepEqual(
    diagnostics.slice(1).map(({ operation, file, actualSha256 }) => [operation, file, actualSha256]),
    [
      ['op1', 'a', hash(PICTURE)],
      ['op2', 'b', hash('b')],
      ['op3', 'gone', null],
      ['op4', 'c', hash('c')],
    ],
  )
})

test('judges paths after resolving them', async () => {
  const root = tempRepository({ 'real/a': 'a', 'deps/x': '' })
  const outside = tempFolder()
  const links = {
    out: outside,
    git: '.git',
    alias: 'real',
    'to-a': 'real/a',
    dangling: 'nowhere',
    node_modules: 'deps',
  }
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name))
  const paths = [
    ...['', '.', '/etc/x', 'C:\\x', '../x', 'a\\..\\x', 'a/', 'nul\0', 'x'.repeat(256), 'real', 'real/a/x', 'to-a'],
    ...[
      './.git/x',
      '.GIT/x',
      'sub/.git/x',
      'git/x',
      './node_modules/x',
      'a/node_modules/x',
      'deps/y',
      '.tavo//build/x',
    ],
    ...['.tavo/generated/x', '.tea-store/x', 'out/x', 'dangling', 'dangling/x'],
  ]
  await assertRejected(root, plan(...paths.map((path) => create(path))), ...paths.map(() => 'change-path-refused'))
  await assertRejected(root, plan(create('real/b'), create('./alias//b')), 'change-duplicate-target')
  assert.deepEqual(fs.readdirSync(outside), [])
  await change(await open(root), plan(create('alias/b')))
  assert.equal(readText(root, 'real/b'), 'new\n')
})

test('never writes a hard-link twin', async () => {
  const [root, outside] = [tempFolder(), tempFolder({ twin: 'old' })]
  fs.linkSync(join(outside, 'twin'), join(root, 'a'))
  await change(await open(root), plan(replace('a', 'old', [1, 1, 1, 4], 'new')))
  assert.deepEqual([readText(root, 'a'), readText(outside, 'twin')], ['new', 'old'])
})

test('foresees a path that would have to be both a file and a folder', async () => {
  await assertRejected(tempFolder(), plan(create('a'), create('a/x')), 'change-target-conflict')
  await assertRejected(tempFolder(), plan(create('a/x/y'), create('a')), 'change-target-conflict')
})

test('refuses a plan of the wrong shape or size', async () => {
  const root = tempFolder({ a: 'a' })
  const fix = { kind: 'apply-fix', file: 'a', diagnosticCode: 'x' }
  for (const invalid of [
    null,
    plan(),
    plan(...Array.from({ length: 101 }, (_, index) => create(`f${index}`))),
    { ...plan(create('b')), dryRun: true },
    { ...plan(create('b')), schemaVersion: 2 },
    plan({ ...create('b'), force: true }),
    plan({ ...create('b'), id: '' }),
    plan({ kind: 'rename' }),
    plan(create('b', 'é'.repeat(2 ** 19 + 1))),
    plan(create('b', '\ud800')),
    plan({ ...remove('a', 'a'), expectedSha256: hash('a').toUpperCase() }),
    plan(replace('a', 'a', [0, 1, 1, 1], '')),
    plan(fix),
    plan({ ...fix, expectedMissing: true, expectedSha256: hash('a') }),
  ]) {
    await assertRejected(root, invalid, 'change-plan-invalid')
  }
  await assertRejected(root, plan(create('b'), { ...create('c'), id: 'op1' }), 'change-duplicate-id')
  assert.equal(
    (await change(await open(root), plan(create('b', 'x'.repeat(2 ** 20))))).receipt.transaction,
    'committed',
  )
})

test('a generator in a plan overwrites nothing, even with force, and counts towards the limit of files', async () => {
  const root = tempApp()
  await assertRejected(
    root,
    plan({ kind: 'generate', spec: { kind: 'page', name: 'home', force: true } }),
    'change-target-exists',
  )
  const many = Array.from({ length: 26 }, (_, index) => ({ kind: 'feature', name: `f${index}` }))
  await assertRejected(root, plan({ kind: 'generate', spec: many }), 'change-too-many-files')
  const project = await open(root)
  const { receipt, run } = await change(project, plan({ kind: 'generate', spec: many[0] }))
  assert.equal(Object.keys(receipt.fileHashes).length, 4)
  assert.equal((await replay(project.store.objects, run)).match, true)
})

test('a write that fails is rolled back exactly, and its operation is named', async () => {
  const root = tempFolder({ 'logo.png': PICTURE, tool: 'x', last: 'old' })
  fs.chmodSync(join(root, 'tool'), 0o755)
  const before = contentsOf(root)
  const rename = (from, to) => {
    if (!(to.endsWith('/last') && from.endsWith('.new'))) return realHost.disk.rename(from, to)
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'rename' })
  }
  const project = await open(root, { host: { ...realHost, disk: { ...realHost.disk, rename } } })
  const edits = plan(
    remove('logo.png', PICTURE),
    remove('tool', 'x'),
    create('a/b/c'),
    replace('last', 'old', [1, 1, 1, 2], ''),
  )
  const { receipt, diagnostics } = await change(project, edits)
  assert.equal(receipt.transaction, 'rolled-back')
  assert.deepEqual(
    receipt.operations.map(({ status }) => status),
    ['rolled-back', 'rolled-back', 'rolled-back', 'failed'],
  )
  const { code, operation, file, actualSha256 } = diagnostics[1]
  assert.deepEqual([code, operation, file, actualSha256], ['change-write-failed', 'op4', 'last', hash('old')])
  assert.deepEqual(contentsOf(root, STORE), before)
})

test('claims no rollback that failed, and a dry run foresees the recovery', async () => {
  const root = tempFolder({ a: 'a', b: 'b' })
  const rename = (from, to) => {
    if (!to.endsWith('/b') && !from.endsWith('.old')) return realHost.disk.rename(from, to)
    throw Object.assign(new Error('EIO'), { code: 'EIO', syscall: 'rename' })
  }
  const edits = plan(replace('a', 'a', [1, 1, 1, 2], 'A'), replace('b', 'b', [1, 1, 1, 2], 'B'))
  const failed = await change(await open(root, { host: { ...realHost, disk: { ...realHost.disk, rename } } }), edits)
  assert.deepEqual([failed.receipt, readText(root, 'a')], [null, 'A'])
  const before = contentsOf(root)
  assert.equal((await change(await open(root), edits, { dryRun: true })).receipt.transaction, 'planned')
  assert.deepEqual(contentsOf(root), before)
  assert.equal((await change(await open(root), edits)).receipt.transaction, 'committed')
})

test('does not call a change committed while its record cannot be synced', async () => {
  const root = tempFolder({ a: 'old' })
  const syncFolder = (path) => {
    if (!path.endsWith('/log') || readText(root, 'a') === 'old') return realHost.disk.syncFolder(path)
    throw Object.assign(new Error('EIO'), { code: 'EIO', syscall: 'fsync' })
  }
  const project = await open(root, { host: { ...realHost, disk: { ...realHost.disk, syncFolder } } })
  const { receipt, diagnostics } = await change(project, plan(replace('a', 'old', [1, 1, 1, 4], 'new')))
  assert.deepEqual([receipt, diagnostics[0].code], [null, 'change-plan-rejected'])
})

test("leaves another user's file theirs", { skip: process.getuid?.() !== 0 && 'only root can own it' }, async () => {
  const root = tempFolder({ tool: 'old' })
  const path = join(root, 'tool')
  fs.chownSync(path, 1234, 5678)
  fs.chmodSync(path, 0o6750)
  const stateOf = ({ uid, gid, mode }) => [uid, gid, mode & 0o7777, readText(root, 'tool')]
  const project = await open(root)
  await change(project, plan(replace('tool', 'old', [1, 1, 1, 4], 'new')))
  assert.deepEqual(stateOf(fs.statSync(path)), [1234, 5678, 0o6750, 'new'])
  await undo(project)
  assert.deepEqual(stateOf(fs.statSync(path)), [1234, 5678, 0o6750, 'old'])
})

test('withholds a file that a credential file is a link to', async () => {
  const root = tempFolder({ 'settings/local': 'A=linked-value', 'api/twin': 'B=twin-value', plain: 'kept-text' })
  fs.symlinkSync('settings/local', join(root, '.env'))
  fs.linkSync(join(root, 'api/twin'), join(root, 'api/.env.local'))
  const project = await open(root)
  const edits = ['settings/local', 'api/twin', 'plain'].map((file) =>
    replace(file, readText(root, file), [1, 1, 1, 1], '#'),
  )
  await change(project, plan(...edits))
  const { objects, state } = project.store
  const stored = Buffer.concat(Array.from(objects.walk(state.roots), (link) => objects.read(link))).toString()
  assert.doesNotMatch(stored, /-value/)
  assert.match(stored, /#kept-text/)
  await undo(project)
  assert.equal(readText(root, '.env'), 'A=linked-value')
})

test('withholds a file in which an agent left a secret, when it is edited or deleted', async () => {
  const text = 'const key = "left-value"\n'
  const root = tempFolder({ 'a.js': text, 'b.js': text })
  const project = await open(root)
  project.store.create()
  const left = new LeftSecrets(project)
  for (const path of ['a.js', 'b.js']) left.note(path, [Buffer.from('left-value')])
  const removal = { id: 'remove', kind: 'delete-file', file: 'b.js', expectedSha256: hash(text) }
  const { receipt } = await change(project, plan(replace('a.js', text, [1, 1, 1, 1], '// '), removal))
  assert.equal(receipt.transaction, 'committed')
  const { objects, state } = project.store
  assert.doesNotMatch(
    Buffer.concat(Array.from(objects.walk(state.roots), (link) => objects.read(link))).toString(),
    /left-value/,
  )
  await undo(project)
  assert.deepEqual([readText(root, 'a.js'), readText(root, 'b.js')], [text, text])
})

test('of plans racing for one file, exactly one commits', async () => {
  const root = tempFolder({ a: 'old' })
  const racers = ['1', '2', '3'].map(async (text) =>
    change(await open(root), plan(replace('a', 'old', [1, 1, 1, 4], text))),
  )
  const results = await Promise.all(racers)
  assert.deepEqual(results.map(({ receipt }) => receipt.transaction).sort(), ['committed', 'rejected', 'rejected'])
  const winner = hash(readText(root, 'a'))
  for (const { receipt, diagnostics } of results)
    assert.equal(receipt.fileHashes.a ?? diagnostics[1].actualSha256, winner)
})

test('a file that is edited between the check of a plan and its record is left alone', async () => {
  const root = tempFolder({ a: 'old' })
  let reads = 0
  const openFile = (path, ...rest) => {
    if (path === join(root, 'a') && ++reads === 2) fs.writeFileSync(path, 'theirs')
    return realHost.disk.open(path, ...rest)
  }
  const project = await open(root, { host: { ...realHost, disk: { ...realHost.disk, open: openFile } } })
  const { receipt, diagnostics } = await change(project, plan(replace('a', 'old', [1, 1, 1, 4], 'new')))
  const { code, operation, file, actualSha256 } = diagnostics[1]
  assert.deepEqual([code, operation, file, actualSha256], ['change-stale-hash', 'op1', 'a', hash('theirs')])
  assert.deepEqual([receipt.transaction, readText(root, 'a')], ['rejected', 'theirs'])
})

test('keeps credential files and their hashes out of the packs, and can still undo', async () => {
  const key = `-----BEGIN ${'PRIVATE'} KEY-----\nold-key-material\n`
  const versions = {
    old: 'A=old-value\n',
    new: 'A=new-value\n',
    key,
    headless: 'old-key-material\n',
    made: 'B=made-value',
  }
  const root = tempFolder({ '.env': versions.old, 'server.pem': key })
  const before = contentsOf(root)
  const project = await open(root)
  const edits = [
    replace('.env', versions.old, [1, 3, 1, 12], 'new-value'),
    replace('server.pem', key, [1, 1, 2, 1], ''),
  ]
  const { receipt, run } = await change(project, plan(...edits, create('api/.env.local', versions.made)))
  assert.equal(receipt.fileHashes['.env'], hash(versions.new))

  const { objects, state } = project.store
  const stored = Buffer.concat(Array.from(objects.walk(state.roots), (link) => objects.read(link)))
  assert.doesNotMatch(stored.toString('latin1'), /-value|key-material/)
  for (const digest of Object.values(versions).map(hash)) {
    assert.ok(!objects.has(digest) && !stored.includes(digest) && !stored.includes(digest, 0, 'hex'))
  }
  assert.equal((await replay(objects, run)).match, true)
  await undo(project)
  assert.deepEqual(contentsOf(root, STORE), before)
})
