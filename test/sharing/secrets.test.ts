import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { projectMasker } from '../../src/run/secrets.ts'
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
  const exporting = (allow) => exportBundle(project, [run], newFile(), { allow })
  const { message, hint } = await exporting([]).catch((error) => error)
  assert.equal(message.match(/GitHub token/g).length, 13)
  assert.doesNotMatch(hint, /\$/)
  await exporting(Array.from(hint.matchAll(/--allow (\S+)/g), ([, value]) => value))
  await assert.rejects(exporting(['fixture', 'wide $(log).txt']), { code: 'CREDENTIAL_FOUND' })
  await exporting(['fixtures/', `${run.id.slice(0, 12)}:input/wide $(log).txt`])
})

test('whatever a run would mask also stops an export, in any spelling', async () => {
  const named = [
    'DB_PASS',
    'DEPLOY_KEY',
    'GH_PAT',
    'SMTP_PWD',
    'SENTRY_DSN',
    'authToken',
    'SECRET_KEY_BASE',
    'GPG_PASSPHRASE',
  ]
  const variables = Object.fromEntries(named.map((name, index) => [name, `v${index}-Zq8"/${index}x`]))
  const leaks = {
    ...variables,
    url: 'in-an-address-7',
    dotenv: 'from-the-dotenv-file',
    login: 'saved-login-value',
    json: JSON.stringify(variables.DB_PASS),
    base64: Buffer.from('me:from-the-dotenv-file').toString('base64'),
    wide: Buffer.from(variables.GH_PAT, 'utf16le'),
  }
  const harmless = { POSTGRES_PASSWORD: 'local-admin', AUTH_PROVIDER: 'some-provider-name', TOKEN_EXPIRY: '86400000' }
  const root = tempFolder({
    ...Object.fromEntries(Object.entries(leaks).map(([name, content]) => [`leaks/${name}`, content])),
    '.env': 'STRIPE_SECRET=from-the-dotenv-file\nA_LONG_VARIABLE_NAME_NUMBER_2=\n',
    'notes.md': `${Object.values(harmless).join()} A_LONG_VARIABLE_NAME_NUMBER_2=`,
  })
  const HOME = tempFolder({ '.npmrc': '//registry.example/:_authToken=saved-login-value' })
  const DATABASE_URL = 'postgres://app:in-an-address-7@db/app'
  const project = await open(root, { env: { ...env, ...variables, ...harmless, HOME, DATABASE_URL } })
  const run = await newRun(project)
  for (const content of Object.values(leaks))
    assert.match(String(projectMasker(project).bytes(Buffer.from(content))), /\[masked\]/)
  const exits = [
    (options) => exportBundle(project, [run], newFile(), options),
    (options) => exportToGit(project, [run], tempFolder(), options),
    (options) => push(project, { ...newRemote(), ...options }),
  ]
  for (const leave of exits) {
    const { message } = await leave({}).catch((error) => error)
    assert.deepEqual(
      message.match(/(?<=:input\/)\S+/g).sort(),
      Object.keys(leaks)
        .map((name) => `leaks/${name}`)
        .sort(),
    )
    assert.match(message, /dotenv \(a secret of \.env\).*url \(the value of DATABASE_URL\)/s)
    await leave({ allow: ['leaks'] })
  }
})

test('a credential in a tag, a key or a signed statement does not leave', async () => {
  const { project, run, signing } = await smallBundle()
  const remote = newRemote()
  await setTag(project, TOKEN, run.id)
  await assert.rejects(push(project, remote), { code: 'CREDENTIAL_FOUND', message: /tags\/\[masked\]/ })

  const keyed = await recordReports(project, `${'AKIA'}ABCDEFGH12345678`, {})
  await assert.rejects(exportBundle(project, [keyed], newFile()), /the key of run/)
  await assert.rejects(exportToGit(project, [keyed], tempFolder()), /the key of run/)

  const { statement } = await attest(project.store, run, signing)
  await keepAttestation(project.store, run.id, signing, signStatement({ ...statement, predicate: TOKEN }, signing))
  await assert.rejects(exportBundle(project, [run], newFile()), /the signed statement/)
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
  assert.equal((await exportBundle(project, [run], file)).attestations, 0)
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
  await exportBundle(stranger, [run], file)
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
