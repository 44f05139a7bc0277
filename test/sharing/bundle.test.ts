import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { CarIndexer, CarReader } from '@ipld/car'
import * as dagCbor from '@ipld/dag-cbor'
import { preAuthenticationEncoding, signStatement } from '../../src/store/attestation/dsse.ts'
import { keepAttestation } from '../../src/store/attestation/stored.ts'
import { importBundle } from '../../src/store/bundle/import.ts'
import { exportBundle } from '../../src/store/bundle/write.ts'
import { exportToGit } from '../../src/store/git-export/commits.ts'
import { sha256 } from '../../src/store/link.ts'
import { publish } from '../../src/store/publication.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { attest } from '../../src/workflows/attest.ts'
import { audit } from '../../src/workflows/audit.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { assertClean } from '../support/clean.ts'
import { agreeingAgent, loansProject, traceLoans } from '../support/loans.ts'
import { git, open, tea, teaJson, tempFolder, tempRepository, writeFiles } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'
import { assertDamageIsRefused, keyPair, newFile, purge, smallBundle, TOKEN } from '../support/sharing.ts'

const BUILTIN = ['--agent', 'builtin']

test('a run is audited elsewhere with only the bundle and a public key', () => {
  const [root, desk] = [loansProject(), tempFolder()]
  const judged = traceLoans(root, agreeingAgent())
  const { run } = traceLoans(root, BUILTIN)
  for (const name of ['ci', 'other']) teaJson(desk, ['keygen', '-o', name])
  const { statement } = teaJson(root, ['attest', run, '--key', join(desk, 'ci')]).data
  assert.deepEqual([statement.predicateType, statement.predicate.gate], ['urn:tea-store:gate:v1', 'PASS'])
  const exported = teaJson(root, ['export', 'latest', '-o', join(desk, 'e.car')]).data
  assert.deepEqual([exported.runs, exported.usedRuns, exported.source.fileCount], [[run], [judged.run], 5])
  fs.rmSync(root, { recursive: true })

  const page = tea(desk, ['audit', 'e.car', '--trust', 'ci.pub'], { env: { PATH: '' } })
  assert.equal(page.status, 0, page.stdout + page.stderr)
  assert.match(
    page.stdout,
    /2 of 2 derived again[\s\S]*story: PASS[\s\S]*1\.1\.story\.md[\s\S]*4 judged\n +judged by +custom[\s\S]*holds.*\n.*story: PASS\n\nSigned off by/,
  )
  assert.match(tea(desk, ['audit', 'e.car']).stdout, /origin was not checked/)
  assert.equal(teaJson(desk, ['audit', 'e.car', '--trust', 'other.pub'], 1).diagnostics[0].code, 'NOT_TRUSTED')
  assert.deepEqual(fs.readdirSync(desk), ['ci', 'ci.pub', 'e.car', 'other', 'other.pub'])

  const clone = loansProject()
  assert.deepEqual(teaJson(clone, ['import', join(desk, 'e.car')]).data.runs, [run])
  assert.equal(teaJson(clone, ['publish', run], 2).diagnostics[0].code, 'NOT_PUBLISHABLE')
  assert.equal(traceLoans(clone, BUILTIN).gate_status, 'CONCERNS')
  teaJson(clone, ['import', join(desk, 'e.car'), '--trust', join(desk, 'ci.pub')])
  assert.equal(traceLoans(clone, BUILTIN).gate_status, 'PASS')
})

test('a changed bit or a cut in the framing or in any block fails the audit, and imports nothing', async () => {
  const { file } = await smallBundle()
  const edges = new Set([0, 1, 2])
  for await (const { offset, blockOffset } of await CarIndexer.fromBytes(fs.readFileSync(file)))
    for (const at of [offset - 1, offset, offset + 1, offset + 2, offset + 3, blockOffset - 1, blockOffset])
      edges.add(at)
  await assertDamageIsRefused(file, (at) => (edges.has(at) ? [0, 7] : at % 41 === 0 ? [at % 8] : []))
})

test('another implementation reads a bundle, and encodes each node to the same bytes', async () => {
  const { file, run } = await smallBundle({ 'a/b.txt': 'one', empty: '' })
  const reader = await CarReader.fromBytes(fs.readFileSync(file))
  const [root] = await reader.getRoots()
  assert.equal(dagCbor.decode((await reader.get(root)).bytes).kind, 'snapshot')
  assert.equal(Buffer.from(root.multihash.digest).toString('hex'), run.id)
  for await (const { cid, bytes } of reader.blocks()) {
    assert.ok(createHash('sha256').update(bytes).digest().equals(cid.multihash.digest))
    if (cid.code === dagCbor.code) assert.ok(Buffer.from(dagCbor.encode(dagCbor.decode(bytes))).equals(bytes))
  }
  const encoded = preAuthenticationEncoding('http://example.com/HelloWorld', Buffer.from('hello world'))
  assert.equal(encoded.toString(), 'DSSEv1 29 http://example.com/HelloWorld 11 hello world')
})

test('importing twice changes nothing, and an imported run replays', async () => {
  const { file, run } = await smallBundle()
  const target = await open(tempFolder())
  assert.deepEqual((await importBundle(target, file)).added, [run.id])
  const { number } = target.store.state
  assert.deepEqual((await importBundle(target, file)).added, [])
  assert.equal(target.store.refresh().number, number)
  assert.equal(teaJson(target.root, ['replay', 'latest']).data.run, run.id)
  await assert.rejects(importBundle(target, file, { trust: keyPair().trust }), { code: 'NOT_TRUSTED' })
  await assertClean(target)
})

test('a signature for one run does not vouch for another', async () => {
  const { project, run, signing, trust } = await smallBundle()
  const other = (await snapshot(project)).run
  const file = newFile()
  await exportBundle(project, [run, other], file)
  assert.match((await audit(file, { trust })).problems[0].message, /is not signed/)
  const { statement } = await attest(project.store, run, signing)
  await keepAttestation(project.store, other.id, signing, signStatement(statement, signing))
  await exportBundle(project, [other], file)
  assert.equal((await audit(file)).problems[0].code, 'SIGNATURE_INVALID')
})

test('a verdict that the evidence does not bear out is neither signed nor passed', async () => {
  const project = await open(loansProject(false))
  const forged = await recordReports(project, 'story-1.1.story', { 'gate.json': 'PASS' })
  await publish(project, forged)
  await assert.rejects(attest(project.store, forged, keyPair().signing), { code: 'NOT_ATTESTABLE' })
  const file = newFile()
  await exportBundle(project, [forged], file)
  assert.equal((await audit(file)).ok, false)
})

test('a likely credential stops the export, wherever it lies in a file, until it is purged or allowed', async () => {
  const leaky = `${'x'.repeat((9 << 20) - 10)} ${TOKEN}`
  const project = await open(
    tempFolder({ 'big.log': leaky, '.env': 'KEY=withheld-value', 'ok.txt': 'value-from-the-environment' }),
  )
  const { run } = await snapshot(project)
  const file = newFile()
  const exporting = (options, env = {}) => exportBundle({ ...project, env }, [run], file, options)
  await assert.rejects(exporting(), {
    code: 'CREDENTIAL_FOUND',
    message: /input\/big.log \(GitHub token\)/,
    hint: /tea purge .*--allow big.log/,
  })
  await assert.rejects(
    exporting({ allow: ['big.log'] }, { DEPLOY_TOKEN: 'value-from-the-environment' }),
    /ok.txt \(the value of DEPLOY_TOKEN\)/,
  )
  assert.deepEqual(fs.readdirSync(join(file, '..')), [])
  await exporting({ allow: ['big.log'] })
  const holder = await open(tempFolder())
  await importBundle(holder, file)

  await purge(project, leaky)
  await importBundle(project, file)
  assert.equal(project.store.objects.has(sha256(leaky)), false)
  await exporting()
  assert.doesNotMatch(fs.readFileSync(file, 'latin1'), /ghp_|withheld-value/)
  const audited = await audit(file)
  assert.deepEqual([audited.ok, audited.runs[0].replay.unchecked[0].paths], [false, ['input/big.log']])
  await importBundle(holder, file)
  assert.equal(holder.store.objects.state(sha256(leaky)), 'intact')
  const fresh = await open(tempFolder())
  await importBundle(fresh, file)
  await assertClean(fresh)
})

test("never replaces a user's file with a bundle, and keeps a bundle out of snapshots", async () => {
  const root = tempFolder({ 'notes.txt': 'mine' })
  const { tree } = teaJson(root, ['snapshot']).data
  assert.equal(teaJson(root, ['export', 'latest', '-o', 'notes.txt'], 2).diagnostics[0].code, 'OUTPUT_EXISTS')
  for (const _ of [1, 2]) teaJson(root, ['export', 'latest', '-o', 'e.car'])
  assert.equal((await snapshot(await open(root))).tree.hash, tree)
})

test('runs become Git commits that strict fsck accepts', async () => {
  const root = tempFolder({
    'a.txt': 'one\n',
    'a/b': '',
    'a-b': '',
    '\u{1f600}': '',
    '\uff5e': '',
    '.env': 'A=1',
    'x/.GIT/config': '',
    'b\\.git': '',
  })
  fs.symlinkSync('a.txt', join(root, '.gitmodules'))
  const project = await open(root)
  await snapshot(project)
  const folder = join(tempFolder(), 'evidence.git')
  teaJson(root, ['export', 'latest', '--git', folder])
  writeFiles(root, { 'a.txt': 'two\n' })
  await snapshot(project)
  const { commits } = teaJson(root, ['export', 'latest', 'latest~1', '--git', folder]).data
  assert.deepEqual(
    commits.map(({ isNew }) => isNew),
    [false, true],
  )
  assert.equal(git(folder, 'fsck', '--strict'), '')
  assert.match(
    git(folder, 'log', '-p', '-1'),
    new RegExp(`Run: ${(await resolveRev(project, 'latest')).id}[\\s\\S]*-one\n\\+two`),
  )
  assert.equal(git(folder, 'show', 'HEAD:input/.env.withheld'), 'withheld')
})

test('a Git export into a repository in use leaves its work alone', async () => {
  const { project, run } = await smallBundle()
  const folder = tempRepository({ own: 'mine' })
  const exporting = (to) => exportToGit(project, [run], to)
  await exporting(folder)
  assert.deepEqual([git(folder, 'status', '--short'), git(folder, 'show', 'tea-store:input/a.txt')], ['', 'one'])
  git(folder, 'worktree', 'add', '-q', tempFolder(), 'tea-store')
  for (const to of [folder, join(folder, 'own'), join(project.store.path, 'git')])
    await assert.rejects(exporting(to), { code: 'GIT_EXPORT_REFUSED' })
})
