import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { signStatement } from '../../src/store/attestation/dsse.ts'
import { keepAttestation } from '../../src/store/attestation/stored.ts'
import { importBundle } from '../../src/store/bundle/import.ts'
import { exportBundle } from '../../src/store/bundle/write.ts'
import { exportToGit } from '../../src/store/git-export/commits.ts'
import { sha256 } from '../../src/store/link.ts'
import { pull } from '../../src/store/remote/pull.ts'
import { push } from '../../src/store/remote/push.ts'
import { setTag } from '../../src/store/tags.ts'
import { readTreeFile } from '../../src/store/tree.ts'
import { attest } from '../../src/workflows/attest.ts'
import { replay } from '../../src/workflows/replay.ts'
import { runTests } from '../../src/workflows/test-run.ts'
import { assertClean } from '../support/clean.ts'
import { env, open, tempFolder, writeFiles } from '../support/project.ts'
import { recordReports } from '../support/runs.ts'
import { keyPair, newFile, newProject, newRemote, newRun, purge, smallBundle, TOKEN } from '../support/sharing.ts'

test('the scan names every finding with its way forward, and passes over the sample key of AWS', async () => {
  const fixtures = Array.from({ length: 12 }, (_, index) => [`fixtures/${index}.txt`, `${index} ${TOKEN}`])
  const project = await newProject({
    ...Object.fromEntries(fixtures),
    'wide $(log).txt': Buffer.from(`\ufeff${TOKEN}`, 'utf16le'),
    '.env.example': `KEY=${'AKIA'}IOSFODNN7EXAMPLE`,
  })
  const run = await newRun(project)
  const exporting = (allow) => exportBundle(project.store, [run], newFile(), { allow })
  const { message, hint } = await exporting([]).catch((error) => error)
  assert.equal(message.match(/GitHub token/g).length, 13)
  assert.doesNotMatch(hint, /\$/)
  await exporting(Array.from(hint.matchAll(/--allow (\S+)/g), ([, value]) => value))
  await assert.rejects(exporting(['fixture', 'wide $(log).txt']), { code: 'CREDENTIAL_FOUND' })
  await exporting(['fixtures/', `${run.id.slice(0, 12)}:input/wide $(log).txt`])
})

test('a credential in a tag, a key or a signed statement does not leave', async () => {
  const { project, run, signing } = await smallBundle()
  const remote = newRemote()
  await setTag(project, TOKEN, run.id)
  await assert.rejects(push(project, remote), { code: 'CREDENTIAL_FOUND', message: /tags\/\[masked\]/ })

  const keyed = await recordReports(project, `${'AKIA'}ABCDEFGH12345678`, {})
  await assert.rejects(exportBundle(project.store, [keyed], newFile()), /the key of run/)
  await assert.rejects(exportToGit(project.store, [keyed], tempFolder()), /the key of run/)

  const { statement } = await attest(project.store, run, signing)
  await keepAttestation(project.store, run.id, signing, signStatement({ ...statement, predicate: TOKEN }, signing))
  await assert.rejects(exportBundle(project.store, [run], newFile()), /the signed statement/)
  await assert.rejects(push(project, remote), /the signed statement/)
  assert.equal(fs.existsSync(remote.url), false)
})

test('purged test names do not leave in a signature, nor a secret in the reason for a purge', async () => {
  const secret = 'correct-horse-battery'
  const root = tempFolder({ 'report.xml': '<testsuite><testcase name="logs in"/></testsuite>' })
  const project = await open(root, { env: { ...env, DB_PASSWORD: secret } })
  const { run } = await runTests(project, { argv: ['cp', 'report.xml', 'junit.xml'], junit: ['junit.xml'] })
  assert.deepEqual((await attest(project.store, run, keyPair().signing)).statement.predicate.passedTests, ['logs in'])
  await purge(project, readTreeFile(project.store.objects, run.output, 'results.json'), `it held ${secret}`)
  const [file, remote] = [newFile(), newRemote()]
  assert.equal((await exportBundle(project.store, [run], file, { env: project.env })).attestations, 0)
  await push(project, remote)
  for (const path of [file, join(remote.url, 'log/000000000001')]) {
    assert.match(fs.readFileSync(path, 'latin1'), /it held \[masked\]/)
    assert.doesNotMatch(fs.readFileSync(path, 'latin1'), /correct-horse|payload/)
  }
})

test("a bundle's purges cost neither the importer nor its team a byte", async () => {
  const { project: stranger, run, file: whole } = await smallBundle({ a: 'needed', b: 'other' })
  const file = newFile()
  for (const text of ['needed', 'other']) await purge(stranger, text)
  await exportBundle(stranger.store, [run], file)
  const [remote, importer, colleague] = [newRemote(), await newProject(), await newProject()]
  await importBundle(importer, file)
  assert.deepEqual((await push(importer, { ...remote, runs: [run] })).purges, [])
  await pull(colleague, remote)

  for (const project of [importer, colleague]) {
    assert.equal(project.store.objects.state(sha256('needed')), 'purged')
    await assertClean(project)
    writeFiles(project.root, { a: 'needed' })
    const own = await newRun(project)
    assert.equal((await replay(project.store.objects, own)).match, true)
  }
  await push(colleague, remote)
  const fresh = await newProject()
  await pull(fresh, remote)
  assert.equal(fresh.store.objects.state(sha256('needed')), 'intact')

  await purge(colleague, 'other')
  for (const project of [importer, colleague]) await importBundle(project, whole)
  assert.deepEqual(
    [importer, colleague].map(({ store }) => store.objects.state(sha256('other'))),
    ['intact', 'purged'],
  )
  for (const project of [importer, colleague, fresh]) await assertClean(project)
})
