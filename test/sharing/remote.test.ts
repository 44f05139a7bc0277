import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { attestationsOf } from '../../src/store/attestation/stored.ts'
import { importBundle } from '../../src/store/bundle/import.ts'
import { exportBundle } from '../../src/store/bundle/write.ts'
import { realDisk } from '../../src/store/disk.ts'
import { FrameCache } from '../../src/store/frame-cache.ts'
import { sha256 } from '../../src/store/link.ts'
import { putNode } from '../../src/store/objects.ts'
import { Pack } from '../../src/store/pack.ts'
import { isRevoked, publish, publishedRuns, rollback } from '../../src/store/publication.ts'
import { pull } from '../../src/store/remote/pull.ts'
import { push } from '../../src/store/remote/push.ts'
import { S3Client } from '../../src/store/remote/s3-client.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { listTags, setTag } from '../../src/store/tags.ts'
import { transact } from '../../src/store/transaction.ts'
import { applyPurge, planPurge } from '../../src/store/upkeep/purge.ts'
import { attest } from '../../src/workflows/attest.ts'
import { runTests } from '../../src/workflows/test-run.ts'
import { findTestRuns } from '../../src/workflows/test-run-results.ts'
import { assertClean } from '../support/clean.ts'
import { agreeingAgent, loansProject, traceLoans } from '../support/loans.ts'
import { env, git, open, tea, teaJson, tempFolder, tempRepository, writeFiles } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'
import { keyPair, newProject, newRemote, newRun } from '../support/sharing.ts'

const idsOf = (project) => [...project.store.refresh().runIds()]

async function published(project, text) {
  const run = await recordReports(project, 'epic-1', { 'report.md': text })
  await publish(project, run)
  return run
}

/** A test run with one result, which `body` may make a failure. */
async function runReporting(project, body, name = 'AC3: is due after 21 days') {
  const testCase = `<testcase file="tests/loans.test.js" name="${name}">${body}</testcase>`
  const report = join(tempFolder({ report: `<testsuite>${testCase}</testsuite>` }), 'report')
  return (await runTests(project, { argv: ['cp', report, 'junit.xml'], junit: ['junit.xml'] })).run
}

test('histories merge by union, with tags and signatures, also when pushes race', async () => {
  const remote = newRemote()
  const projects = await Promise.all([1, 2, 3, 4].map((number) => newProject({ own: String(number) })))
  const runs = await Promise.all(projects.map(newRun))
  await setTag(projects[0], 'v1', runs[0].id)
  await Promise.all(projects.map((project) => push(project, remote)))
  await attest(projects[1].store, runs[1], keyPair().signing)
  assert.deepEqual((await push(projects[1], remote)).runs, [])

  const [, , , last] = projects
  assert.equal((await pull(last, remote)).runs.length, 3)
  assert.deepEqual(idsOf(last), runs.map(({ id }) => id).sort())
  assert.deepEqual(
    [listTags(last), attestationsOf(last.store.state, runs[1].id).length],
    [[{ name: 'v1', run: runs[0].id }], 1],
  )
  const { number } = last.store.state
  assert.deepEqual([(await pull(last, remote)).runs, last.store.state.number], [[], number])
  await assertClean(last)
})

test('a push or a pull moves only what the other side lacks, even from a new machine', async () => {
  const remote = newRemote()
  const files = { large: randomBytes(1 << 20), small: '1' }
  const [first, second] = [await newProject(files), await newProject({ ...files, small: '2' })]
  await newRun(first)
  assert.ok((await push(first, remote)).traffic.sentBytes > 1 << 20)
  await newRun(second)
  assert.ok((await push(second, remote)).traffic.sentBytes < 10_000)
  assert.ok((await pull(first, remote)).traffic.receivedBytes < 10_000)
  const fresh = await newProject()
  assert.equal((await pull(fresh, { ...remote, scopes: ['project'], latest: 1 })).runs.length, 1)
  await assertClean(fresh)
})

test('a new CI machine pulls one scope, and its judgements hold the gate with no agent', () => {
  const [{ url }, author, ci] = [newRemote(), loansProject(), loansProject()]
  const judged = traceLoans(author, agreeingAgent())
  teaJson(author, ['snapshot'])
  const carried = traceLoans(author, ['--agent', 'builtin'])
  teaJson(author, ['push', url])
  const { runs } = teaJson(ci, ['pull', url, '--scope', carried.run_key, '-n', '1']).data
  assert.deepEqual(runs.sort(), [judged.run, carried.run].sort())
  const { gate_status: gate, run } = traceLoans(ci, ['--agent', 'builtin'])
  assert.equal(gate, 'PASS')
  assert.deepEqual(
    teaJson(ci, ['push', url]).data.refs.map(({ local }) => local),
    [run],
  )
})

test('a scoped pull brings a judgement that later runs did not use', async () => {
  const [remote, author, ci] = [newRemote(), loansProject(), await newProject()]
  const { run, run_key: key } = traceLoans(author, agreeingAgent())
  await push(await open(author), remote)
  for (const text of ['one', 'two']) await recordReports(ci, key, { 'report.md': text })
  await publish(ci, await recordReports(ci, key, { 'report.md': 'three' }))
  await push(ci, { ...remote, replace: true })
  assert.ok((await pull(await newProject(), { ...remote, scopes: [key], latest: 1 })).runs.includes(run))
})

test('a scoped pull never brings a pass without the later failure on the same tree', async () => {
  const [remote, root, ci] = [newRemote(), loansProject(), await newProject()]
  const passed = await runReporting(await open(root), '')
  const { run_key: key } = traceLoans(root)
  const failed = await runReporting(await open(root), '<failure/>')
  const unrelated = await runReporting(await open(root), '', 'another test')
  await push(await open(root), remote)
  assert.ok((await pull(ci, { ...remote, scopes: [key], latest: 1 })).runs.includes(passed.id))
  assert.deepEqual(findTestRuns(ci, ci.store.objects, passed.input), [{ run: failed.id }, { run: unrelated.id }])
})

test('a scoped pull brings a failure on the traced tree, and one on the commit that is checked out', async () => {
  const [remote, root] = [newRemote(), loansProject()]
  const { run_key: key } = traceLoans(root)
  const onTree = await runReporting(await open(root), '<failure/>')
  writeFiles(root, { 'notes.txt': 'later' })
  git(root, 'add', '-A')
  git(root, 'commit', '-qm', 'Later')
  const onCommit = await runReporting(await open(root), '<failure/>')
  await push(await open(root), remote)
  const scoped = { ...remote, scopes: [key] }
  const elsewhere = (await pull(await newProject(), scoped)).runs
  assert.deepEqual([elsewhere.includes(onTree.id), elsewhere.includes(onCommit.id)], [true, false])
  assert.ok((await pull(await open(root, { store: tempFolder() }), scoped)).runs.includes(onCommit.id))
})

test('a scoped pull brings what another scope judged of the same requirement file, and of no other', async () => {
  const [remote, root] = [newRemote(), loansProject()]
  writeFiles(root, {
    'docs/stories/2.1.story.md': '# Story 2.1\n\n## Acceptance Criteria\n\n1. A loan can be renewed.\n',
  })
  const { run_key: key } = traceLoans(root)
  const judge = (...scope) => JSON.parse(tea(root, ['trace', ...scope, ...agreeingAgent()]).stdout).run
  const [other, whole] = [judge('--target', 'docs/stories/2.1.story.md'), judge('--fresh')]
  await push(await open(root), remote)
  const { runs } = await pull(await newProject(), { ...remote, scopes: [key] })
  assert.deepEqual([runs.includes(whole), runs.includes(other)], [true, false])
})

test('after a rewrite is accepted, a push sends the pulled runs, tags and purges that the remote lost', async () => {
  const [remote, ours, theirs] = [newRemote(), await newProject(), await newProject({ oops: 'private words' })]
  const backup = tempFolder()
  await newRun(theirs)
  await push(theirs, remote)
  fs.cpSync(remote.url, backup, { recursive: true })
  const lost = await newRun(theirs)
  await setTag(theirs, 'v1', lost.id)
  await applyPurge(theirs, await planPurge(theirs, [sha256('private words')]), { who: 'test', reason: 'Private' })
  const agreeing = { ...remote, confirmPurges: async () => {} }
  await push(theirs, agreeing)
  await pull(ours, remote)
  fs.rmSync(remote.url, { recursive: true })
  fs.cpSync(backup, remote.url, { recursive: true })

  await pull(ours, { ...remote, acceptRewrite: true })
  assert.deepEqual((await push(ours, agreeing)).runs, [lost.id])
  const fresh = await newProject()
  await pull(fresh, remote)
  assert.deepEqual(listTags(fresh), [{ name: 'v1', run: lost.id }])
  const folder = join(remote.url, 'packs')
  for (const name of fs.readdirSync(folder)) {
    const pack = new Pack(realDisk, folder, name, new FrameCache())
    assert.ok(pack.locations().every(({ hash }) => hash !== sha256('private words')))
    pack.close()
  }
})

test('a pull mends a damaged run, and brings back a published one that was forgotten', async () => {
  const [remote, author, reader] = [newRemote(), await newProject({ only: randomBytes(5000) }), await newProject()]
  const [run, shown] = [await newRun(author), await published(author, 'report')]
  await push(author, remote)
  await pull(reader, remote)
  const [{ name }] = reader.store.packs()
  const path = join(reader.store.packFolder, name)
  fs.writeFileSync(path, fs.readFileSync(path).fill(0, 3000, 3004))
  assert.ok(teaJson(reader.root, ['pull', remote.url, '--repair']).data.mended.includes(run.id))
  teaJson(reader.root, ['forget', shown.id, '--yes'])
  const reopened = await open(reader.root)
  assert.deepEqual((await pull(reopened, remote)).runs, [shown.id])
  await assertClean(reopened)
})

test('a pulled failure outranks an older pass from here, however many runs came since', async () => {
  const [remote, ours, theirs] = [newRemote(), await newProject(), await newProject()]
  const passed = await runReporting(ours, '')
  const failed = await runReporting(theirs, '<failure/>')
  await push(theirs, remote)
  await pull(ours, remote)
  const later = await newRun(ours)
  await transact(ours.store, (transaction) =>
    transaction.commit('snapshot', (state) => {
      const { id: _, ...manifest } = later
      for (let index = 0; index < 200; index++) {
        const copy = { ...manifest, key: String(index) }
        state.addRun({ ...copy, id: putNode(transaction, copy).hash }, 'local', '')
      }
    }),
  )
  assert.deepEqual(findTestRuns(ours, ours.store.objects, passed.input), [{ run: failed.id }])
})

test('worktrees share what their store knows of a tag', async () => {
  const [remote, root, second] = [newRemote(), tempRepository({ a: '' }), tempFolder()]
  git(root, 'worktree', 'add', '-q', '--detach', second)
  const project = await open(root)
  await setTag(project, 'v1', (await newRun(project)).id)
  await push(project, remote)
  teaJson(second, ['tag', '-d', 'v1'])
  const worktree = await open(second)
  await pull(worktree, remote)
  assert.deepEqual(listTags(worktree), [])
  assert.deepEqual(
    (await push(worktree, remote)).refs.map(({ name, local }) => [name, local]),
    [['tags/v1', null]],
  )
})

test('two publications of one scope are reported until someone settles them', async () => {
  const [remote, ours, theirs] = [newRemote(), await newProject(), await newProject()]
  const [mine, other] = [await published(ours, 'ours'), await published(theirs, 'theirs')]
  await push(theirs, remote)
  const expected = [{ name: 'published/trace/epic-1', local: mine.id, remote: other.id }]
  for (const exchange of [push, pull, pull, push]) {
    assert.deepEqual(
      (await exchange(ours, remote)).conflicts.map(({ name, local, remote }) => ({ name, local, remote })),
      expected,
    )
  }
  assert.deepEqual((await push(ours, { ...remote, replace: true })).conflicts, [])
  const { behind, conflicts } = await pull(theirs, remote)
  assert.deepEqual([behind.map((ref) => ref.remote), conflicts, publishedRuns(theirs)[0].id], [[mine.id], [], other.id])
})

test('a rollback revokes its run for everyone who pulls', async () => {
  const [remote, author, reader] = [newRemote(), await newProject(), await newProject()]
  await published(author, 'first')
  const wrong = await published(author, 'second')
  await push(author, remote)
  await rollback(author)
  await published(author, 'third')
  await push(author, remote)
  assert.equal((await pull(reader, { ...remote, scopes: ['epic-1'], latest: 1 })).runs.includes(wrong.id), false)
  assert.equal(isRevoked(reader, wrong.id), true)
})

test('a publication that someone else revoked is stale here', async () => {
  const [remote, root, other] = [newRemote(), loansProject(), await newProject()]
  const { run, run_key: key } = traceLoans(root)
  await push(await open(root), remote)
  await publish(other, await recordReports(other, key, { 'report.md': 'earlier' }))
  await pull(other, remote)
  await publish(other, await resolveRev(other, run))
  await rollback(other)
  await push(other, { ...remote, replace: true })
  assert.deepEqual(
    (await pull(await open(root), remote)).followed.map(({ name }) => name),
    [`revoked/${run}`],
  )
  assert.match(teaJson(root, ['status', '--check'], 1).diagnostics[0].message, /revoked/)
})

test('passing through a remote does not make an imported run trusted', async () => {
  const [remote, stranger, middle, reader] = [
    newRemote(),
    await newProject({ a: '' }),
    await newProject(),
    await newProject(),
  ]
  const run = await newRun(stranger)
  const file = join(tempFolder(), 'e.car')
  await exportBundle(stranger, [run], file)
  await importBundle(middle, file)
  assert.deepEqual((await push(middle, remote)).runs, [])
  await push(middle, { ...remote, runs: [run] })
  await pull(reader, remote)
  assert.equal(reader.store.state.summaryOf(run.id).origin, 'imported')
  await push(stranger, remote)
  await pull(reader, remote)
  assert.equal(reader.store.state.summaryOf(run.id).origin, 'pulled')
})

test('a pushed purge clears the remote, and another clone deletes nothing until it agrees', async () => {
  const secret = randomBytes(4000)
  const [remote, author, clone] = [newRemote(), await newProject({ secret, other: 'kept' }), await newProject()]
  const packs = join(remote.url, 'packs')
  const remoteHolds = () =>
    fs.readdirSync(packs).some((name) => {
      const pack = new Pack(realDisk, packs, name, new FrameCache())
      return pack.scan().some((location) => Buffer.concat([...pack.chunks(location)]).includes(secret))
    })
  await newRun(author)
  await push(author, remote)
  await pull(clone, remote)
  await applyPurge(author, await planPurge(author, [sha256(secret)]), { who: 'test', reason: 'leak' })
  assert.equal(teaJson(author.root, ['push', remote.url], 2).diagnostics[0].code, 'NOT_CONFIRMED')
  assert.equal(remoteHolds(), true)
  teaJson(author.root, ['push', remote.url, '--yes'])
  assert.equal(remoteHolds(), false)

  assert.equal(teaJson(clone.root, ['pull', remote.url]).diagnostics[0].code, 'PURGE_PENDING')
  assert.equal(clone.store.refresh().objects.state(sha256(secret)), 'intact')
  writeFiles(clone.root, { copy: secret })
  await newRun(clone)
  await push(clone, remote)
  assert.equal(remoteHolds(), false)
  teaJson(clone.root, ['pull', remote.url, '--yes'])
  const fresh = await newProject()
  assert.equal((await pull(fresh, remote)).keptOut[0].reason, 'leak')
  for (const project of [clone, fresh]) {
    assert.equal(project.store.refresh().objects.state(sha256(secret)), 'purged')
    await assertClean(project)
  }
})

test('a likely credential stops a push before anything is written', async () => {
  const [remote, project] = [newRemote(), await newProject({ 'config.js': `const key = 'ghp_${'a1B2'.repeat(9)}'` })]
  await newRun(project)
  await assert.rejects(push(project, remote), { code: 'CREDENTIAL_FOUND', message: /input\/config.js/ })
  assert.equal(fs.existsSync(remote.url), false)
})

test('notices a remote whose history was replaced or cut', async () => {
  const [remote, project, other] = [newRemote(), await newProject({ a: '1' }), await newProject({ a: '2' })]
  const run = await newRun(project)
  await push(project, remote)
  fs.rmSync(remote.url, { recursive: true })
  await assert.rejects(pull(project, remote), { code: 'REMOTE_REWRITTEN' })
  await newRun(other)
  await push(other, remote)
  for (const exchange of [push, pull]) await assert.rejects(exchange(project, remote), { code: 'REMOTE_REWRITTEN' })
  assert.deepEqual((await push(project, { ...remote, acceptRewrite: true })).runs, [run.id])
  fs.rmSync(join(remote.url, 'log/000000000002'))
  await assert.rejects(pull(await newProject(), remote), { code: 'REMOTE_REWRITTEN' })
})

test('a damaged remote adds nothing to the store', async () => {
  const [remote, project, reader] = [newRemote(), await newProject({ a: 'text' }), await newProject()]
  await newRun(project)
  await push(project, remote)
  const pack = join(remote.url, 'packs', fs.readdirSync(join(remote.url, 'packs'))[0])
  fs.writeFileSync(pack, fs.readFileSync(pack).fill(0, 100, 104))
  await assert.rejects(pull(reader, remote), { code: 'REMOTE_DAMAGED' })
  assert.deepEqual(idsOf(reader), [])
})

test("refuses a folder of the user's files, and addresses it cannot use", async () => {
  const project = await newProject()
  await newRun(project)
  await assert.rejects(push(project, { url: tempFolder({ 'notes.txt': '' }) }), { code: 'NOT_A_REMOTE' })
  await assert.rejects(push(project, { url: 'https://example.com/x' }), { code: 'INVALID_REMOTE' })
  await assert.rejects(push(project, { url: 's3://bucket/x' }), { code: 'NO_CREDENTIALS' })
  const keys = { ...env, AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy' }
  assert.throws(() => new S3Client('bucket', keys, ''), { code: 'INVALID_REMOTE' })
})
