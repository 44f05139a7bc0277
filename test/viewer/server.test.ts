import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { after, before, test } from 'node:test'
import { sha256 } from '../../src/store/link.ts'
import { startUi } from '../support/page.ts'
import { tea, teaJson, tempRepository } from '../support/project.ts'

const SOURCE = '<script>alert(1)</script>\n'
const root = tempRepository({ 'a.html': SOURCE, 'b.txt': 'to be purged\n' })
const { run } = teaJson(root, ['snapshot']).data
let ui: Awaited<ReturnType<typeof startUi>>
before(async () => {
  ui = await startUi(root)
})
after(() => ui.stop())

async function ask(path, options = {}) {
  const [response] = await once(get(new URL(path, ui.url), { agent: false, ...options }), 'response')
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

test('listens on loopback, behind a long token', async () => {
  assert.match(ui.url, /^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/)
  const token = new URL(ui.url).pathname.slice(1, -1)
  const nearly = `${token[0] === 'A' ? 'B' : 'A'}${token.slice(1)}`
  for (const path of ['/', '/data/history', `/${nearly}/data/history`, `/${token.slice(0, -1)}/data/history`]) {
    const { status, body } = await ask(path)
    assert.equal(status, 403, path)
    assert.ok(!body.includes(token) && !body.includes(run))
  }
  assert.equal(JSON.parse((await ask('data/history')).body).scopes[0].runs[0].id, run)
})

test('refuses other hosts and origins, even with the token', async () => {
  const { port, origin } = new URL(ui.url)
  for (const headers of [
    { host: `example.com:${port}` },
    { host: `127.0.0.1.example.com:${port}` },
    { host: '127.0.0.1:1' },
    { origin: 'https://example.com' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ]) {
    for (const path of ['', 'data/history'])
      assert.equal((await ask(path, { headers })).status, 403, JSON.stringify(headers))
  }
  for (const headers of [{ host: `localhost:${port}` }, { origin, 'sec-fetch-site': 'same-origin' }])
    assert.equal((await ask('', { headers })).status, 200)
})

test('takes no writing method, and writes nothing while it is read', async () => {
  const folder = join(root, '.git/tea-store')
  const listing = () =>
    fs.readdirSync(folder, { recursive: true }).map((name) => [name, fs.statSync(join(folder, name)).mtimeMs])
  const earlier = listing()
  for (const method of ['POST', 'PUT', 'DELETE', 'PATCH', 'OPTIONS'])
    assert.equal((await ask('data/history', { method })).status, 405)
  for (const name of ['run', 'replay', 'project', 'trend', `compare/${run}`])
    assert.equal((await ask(`data/${name}/${run}`)).status, 200)
  assert.deepEqual(JSON.parse((await ask(`data/replay/${run}`)).body), { match: true, isJudged: true, findings: [] })
  assert.deepEqual(listing(), earlier)
})

test('never lets a stored file act as a page', async () => {
  const { headers, body } = await ask(`data/file/${sha256(SOURCE)}`)
  assert.equal(body, SOURCE)
  assert.equal(headers['content-type'], 'application/octet-stream')
  assert.equal(headers['x-content-type-options'], 'nosniff')
  assert.equal(headers['cache-control'], 'no-store')
  assert.match(
    headers['content-security-policy'],
    /^default-src 'none'; script-src 'sha256-[^' ]+';.* frame-ancestors 'none'$/,
  )
  assert.doesNotMatch(headers['content-security-policy'], /unsafe/)
})

test('serves nothing but objects and views', async () => {
  for (const path of [
    'data/file/..%2F..%2Fversion',
    'data/file',
    'data/run',
    `data/run/${'0'.repeat(64)}`,
    'data/constructor',
    'a.html',
  ])
    assert.equal((await ask(path)).status, 404, path)
})

test('follows the store: a new run appears, and purged bytes are gone at once', async () => {
  const file = `data/file/${sha256('to be purged\n')}`
  assert.equal((await ask(file)).status, 200)
  const newer = teaJson(root, ['snapshot', '-m', 'again']).data.run
  teaJson(root, ['purge', `${run}:input/b.txt`, '--reason', 'personal data', '--yes'])
  assert.match((await ask('data/history')).body, new RegExp(newer))
  const { status, body } = await ask(file)
  assert.equal(status, 404)
  assert.match(body, /is purged/)
  assert.equal(JSON.parse((await ask(`data/replay/${run}`)).body).match, false)
})

test('says when its port is taken', () => {
  const { status, stderr } = tea(root, ['ui', '--port', new URL(ui.url).port], { timeout: 60_000 })
  assert.equal(status, 2)
  assert.match(stderr, /in use.*\n.*Leave out --port/)
})
