import assert from 'node:assert/strict'
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { sha256 } from '../../../src/store/link.ts'
import { inParallel, openBackend } from '../../../src/store/remote/backend.ts'
import { pull } from '../../../src/store/remote/pull.ts'
import { push } from '../../../src/store/remote/push.ts'
import { repack } from '../../../src/store/remote/repack.ts'
import { readTreeFile } from '../../../src/store/tree.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { agreeingAgent, loansProject } from '../../support/loans.ts'
import { executable, open, repositoryRoot, tea, teaJson, tempFolder, writeFiles } from '../../support/project.ts'
import { assertEachOnce, packContents, purge, recordSnapshots } from '../../support/sharing.ts'
import { startProxy, startSeaweed } from './seaweed.ts'

const env = await startSeaweed()
const newProject = (files) => open(tempFolder(files), { env })
const remoteAt = (prefix, options = {}) => ({ url: `s3://evidence/${prefix}`, ...options })

test('16 clients push at once, some are killed midway, and a fresh pull has every acknowledged run', async (t) => {
  const { url } = remoteAt('race/ünï code+')
  const acknowledged = []
  let killed = 0
  const client = async (number) => {
    // One push is large, so it loses races after it has built many pages.
    const files = Array.from({ length: number === 15 ? 5000 : 0 }, (_, index) => [`many/${index}`, `${index}`])
    const project = await newProject(Object.fromEntries(files))
    let child: ChildProcess
    let requestsLeft = 0
    const endpoint = await startProxy(env.AWS_ENDPOINT_URL, ({ method }) => {
      if (method === 'PUT' && --requestsLeft === 0) child.kill('SIGKILL')
    })
    for (let round = 0; round < 3; round++) {
      writeFiles(project.root, { own: `${number} ${round}` })
      const { run } = await snapshot(project)
      // Half of the first two rounds are killed, each at another of its writes.
      requestsLeft = round < 2 && (number + round) % 2 === 0 ? 1 + (number >> 1) : -1
      child = spawn(process.execPath, [executable(), 'push', url, '--endpoint', endpoint], {
        cwd: project.root,
        env,
        stdio: ['ignore', 'ignore', 'inherit'],
      })
      const [status, signal] = await once(child, 'exit')
      assert.ok(status === 0 || signal === 'SIGKILL', `exit ${status}`)
      if (signal) killed++
      else acknowledged.push(run.id)
    }
  }
  await Promise.all(Array.from({ length: 16 }, (_, number) => client(number)))
  const fresh = await newProject()
  const { runs } = await pull(fresh, { url })
  t.diagnostic(`${acknowledged.length} pushes acknowledged, ${killed} killed, ${runs.length} runs pulled`)
  assert.ok(killed >= 8)
  assert.deepEqual(
    acknowledged.filter((id) => !runs.includes(id)),
    [],
  )
  assert.equal(runs.length, 48)
  await assertClean(fresh)
})

async function packsAt(remote) {
  const backend = await openBackend(await newProject(), remote)
  const files = await inParallel(await backend.list('packs'), async (name) => [
    `packs/${name}`,
    await backend.get(`packs/${name}`),
  ])
  return packContents({ url: tempFolder(Object.fromEntries(files)) })
}

/** Records `count` snapshots, each with one of 20 files changed, and returns the files of the last. */
async function fillHistory(project, count) {
  const files = new Map(Array.from({ length: 20 }, (_, index) => [`file-${index}`, `${index}`]))
  function* versions() {
    for (let index = 0; index < count; index++) yield files.set(`file-${index % 20}`, `version ${index}`)
  }
  await recordSnapshots(project, versions())
  return files
}

test('requests and bytes follow the change, not the history, and nothing is sent twice', async (t) => {
  const costs = []
  for (const count of [100, 10_000]) {
    const [remote, author, machine] = [remoteAt(`history-${count}`), await newProject(), await newProject()]
    const files = await fillHistory(author, count)
    assert.equal((await push(author, remote)).runs.length, count)
    const pushOne = async (project, content, key?) => {
      await recordSnapshots(project, [files.set('file-0', content)], key)
      return (await push(project, remote)).traffic
    }
    const cost = {
      push: await pushOne(author, randomBytes(100)),
      'fresh pull of one scope': (await pull(machine, { ...remote, scopes: ['project'] })).traffic,
      'push after that pull': await pushOne(machine, randomBytes(100)),
      'push of a revert to the oldest content': await pushOne(machine, 'version 0'),
      'push in another scope from a machine that never pulled': await pushOne(
        await newProject(),
        'version 20',
        'other',
      ),
    }
    for (const [name, traffic] of Object.entries(cost))
      t.diagnostic(`${count} runs, ${name}: ${JSON.stringify(traffic)}`)
    costs.push(Object.values(cost))
    assertEachOnce(await packsAt(remote))
  }
  // The history is a hundred times as long; only the depth of the maps may show.
  for (const [index, small] of costs[0].entries()) {
    const large = costs[1][index]
    assert.ok(large.requests <= 2.5 * small.requests)
    assert.ok(large.sentBytes + large.receivedBytes <= 4 * (small.sentBytes + small.receivedBytes))
  }
})

test('many small pushes send nothing twice; a repack shortens the first pull, and a purge finds both copies', async (t) => {
  const [remote, author, files] = [remoteAt('scattered'), await newProject(), new Map()]
  for (let index = 0; index < 100; index++) {
    await recordSnapshots(author, [files.set(`file-${index}`, `text ${index}`)])
    await push(author, remote)
  }
  assertEachOnce(await packsAt(remote))
  const scope = { ...remote, scopes: ['project'] }
  const firstPull = async () => {
    const fresh = await newProject()
    const { traffic } = await pull(fresh, scope)
    await assertClean(fresh)
    return traffic.requests
  }
  const before = await firstPull()
  await repack(await newProject(), scope)
  const after = await firstPull()
  t.diagnostic(`a first pull after 100 pushes: ${before} requests, and ${after} after a repack`)
  assert.ok(after < before / 2)

  const copies = async () => (await packsAt(remote)).flat().filter((hash) => hash === sha256('text 1')).length
  assert.equal(await copies(), 2)
  await purge(author, 'text 1')
  await push(author, { ...remote, confirmPurges: async () => {} })
  assert.equal(await copies(), 0)
  await firstPull()
})

test('a range is cut to the file, also by a service that answers with all of it', async () => {
  const endpoint = await startProxy(env.AWS_ENDPOINT_URL, () => 'ignore-range')
  for (const options of [{}, { endpoint }]) {
    const backend = await openBackend(await newProject(), remoteAt('ranges', options))
    await backend.put('file', Buffer.from('0123456789'))
    const ranges = [
      { start: 2, end: 4 },
      { start: 8, end: 20 },
      { start: 10, end: 20 },
      { lastBytes: 3 },
      { lastBytes: 99 },
    ]
    const parts = await inParallel(ranges, (range) => backend.read('file', range))
    assert.deepEqual(
      parts.map(({ bytes }) => String(bytes)),
      ['23', '89', '', '789', '0123456789'],
    )
    assert.deepEqual([parts[0].sizeBytes, await backend.read('none', { lastBytes: 1 })], [10, undefined])
  }
})

test('a large pack goes up in parts, through throttling and lost replies', async () => {
  const large = randomBytes(40 << 20)
  const author = await newProject({ large })
  const { run } = await snapshot(author)
  const [seen, unsummed] = [new Map(), []]
  const endpoint = await startProxy(env.AWS_ENDPOINT_URL, ({ method, url, headers }) => {
    if (method === 'PUT' && !headers['content-md5']) unsummed.push(url)
    const key = `${method} ${url}`
    seen.set(key, (seen.get(key) ?? 0) + 1)
    if (seen.get(key) === 1) return 'throttle'
    return seen.get(key) > 2 ? undefined : method === 'POST' ? 'lose-body' : 'lose-reply'
  })
  const remote = remoteAt('large', { endpoint })
  assert.deepEqual((await push(author, remote)).runs, [run.id])
  assert.equal([...seen.keys()].filter((key) => key.includes('partNumber=')).length, 3)
  assert.deepEqual(unsummed, [])
  const reader = await newProject()
  await pull(reader, remote)
  assert.ok(readTreeFile(reader.store.objects, run.input, 'large').equals(large))
  assert.deepEqual(await (await openBackend(reader, remoteAt('large'))).list('log'), ['000000000001'])
})

test('a listing goes on past its first page', async () => {
  const backend = await openBackend(await newProject(), remoteAt('many'))
  const names = Array.from({ length: 1100 }, (_, index) => String(index).padStart(4, '0'))
  await inParallel(names, (name) => backend.put(`log/${name}`, Buffer.of(1)))
  const { requests } = backend.traffic
  assert.deepEqual(await backend.list('log', '0009'), names.slice(10))
  assert.equal(backend.traffic.requests - requests, 2)
})

test('refuses a service that ignores conditional writes, and says when the keys are wrong', async () => {
  const project = await newProject({ a: '' })
  await snapshot(project)
  const endpoint = await startProxy(env.AWS_ENDPOINT_URL, () => 'ignore-condition')
  await assert.rejects(push(project, remoteAt('careless', { endpoint })), { code: 'REMOTE_UNSAFE' })
  assert.deepEqual(await (await openBackend(project, remoteAt('careless'))).list(''), ['version'])
  const { diagnostics } = teaJson(project.root, ['push', 's3://evidence/x'], 2, {
    env: { ...env, AWS_SECRET_ACCESS_KEY: 'wrong' },
  })
  assert.match(diagnostics[0].message, /SignatureDoesNotMatch/)
})

const recipe = (name) => parse(fs.readFileSync(join(repositoryRoot, 'examples/ci', name), 'utf8'))
const RECIPES = {
  // GitHub runs each step in a shell of its own, and after a failure only those with a condition.
  github: recipe('github-actions.yml')
    .jobs.gate.steps.flatMap((step) =>
      step.run ? `${step.if ? '' : '[ -n "$broke" ] || '}(${step.run}) || broke=1` : [],
    )
    .concat('test -z "$broke"'),
  gitlab: recipe('gitlab-ci.yml').gate.script,
}

for (const [name, steps] of Object.entries(RECIPES)) {
  test(`the ${name} recipe carries judgements from machine to machine, and keeps the evidence of a failure`, () => {
    const { url } = remoteAt(`recipe-${name}`)
    const author = loansProject()
    assert.equal(tea(author, ['trace', ...agreeingAgent()]).status, 0)
    teaJson(author, ['push', url], 0, { env })
    const script = steps
      .join('\n')
      .replace('npm ci', 'true')
      .replaceAll('npx --no-install tea', `node '${executable()}'`)
    const job = (changes) => {
      const root = loansProject()
      writeFiles(root, changes)
      const variables = { ...env, REMOTE: url, GITHUB_STEP_SUMMARY: join(tempFolder(), 'summary') }
      const { status } = spawnSync('bash', ['-ec', script], { cwd: root, env: variables })
      const [{ outcome, trace }] = teaJson(root, ['audit', 'evidence.car']).data.runs
      return [status, outcome, trace.criteria[0].basis, trace.criteria[0].execution]
    }
    const passing = [0, 'PASS', 'judged', 'passed']
    assert.deepEqual([job({}), job({ 'notes.md': 'Unrelated.' })], [passing, passing])
    const source = fs.readFileSync(join(author, 'src/library.js'), 'utf8')
    assert.deepEqual(job({ 'src/library.js': source.replace('21', '22') }), [1, 'FAIL', 'judged', 'failed'])
    assert.deepEqual(job({}), passing)
  })
}

test('OpenSSL verifies our signature, and we sign with its key', () => {
  const root = tempFolder({ 'project/a': '' })
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: root, encoding: 'utf8' })
  openssl('genpkey -algorithm ed25519 -out key')
  openssl('pkey -in key -pubout -out key.pub')
  tea(join(root, 'project'), ['run', '--', 'true'])
  teaJson(join(root, 'project'), ['attest', 'latest', '--key', '../key', '-o', '../envelope.json'])
  const { payload, payloadType, signatures } = JSON.parse(fs.readFileSync(join(root, 'envelope.json')))
  const body = Buffer.from(payload, 'base64')
  writeFiles(root, {
    signed: `DSSEv1 ${payloadType.length} ${payloadType} ${body.length} ${body}`,
    sig: Buffer.from(signatures[0].sig, 'base64'),
  })
  assert.match(openssl('pkeyutl -verify -pubin -inkey key.pub -rawin -in signed -sigfile sig'), /Verified Successfully/)
  const { predicateType, predicate } = JSON.parse(body)
  assert.deepEqual([predicateType, predicate.result], ['https://in-toto.io/attestation/test-result/v0.1', 'FAILED'])
})
