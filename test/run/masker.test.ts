import assert from 'node:assert/strict'
import { generateKeyPairSync } from 'node:crypto'
import { test } from 'node:test'
import fc from 'fast-check'
import { Masker } from '../../src/run/masker.ts'
import { projectMasker } from '../../src/run/secrets.ts'
import { maskSecretShapes, SECRET_SHAPES } from '../../src/store/secret-shapes.ts'
import { env, open, tempFolder } from '../support/project.ts'

const fill = (length) => 'a1B2c3D4e5'.repeat(20).slice(0, length)
const KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).trim()
const TOKENS = [
  KEY,
  `sk-ant-api03-${fill(40)}`,
  `sk-proj-${fill(40)}`,
  `sk-${fill(48)}`,
  `ghp_${fill(36)}`,
  `github_pat_${fill(82)}`,
  `glpat-${fill(20)}`,
  `AKIA${fill(16).toUpperCase()}`,
  `AIza${fill(35)}`,
  `ya29.${fill(60)}`,
  `xoxb-1234-${fill(24)}`,
  `hooks.slack.com/services/T${fill(8)}/B${fill(8)}/${fill(24)}`,
  `sk_live_${fill(24)}`,
  `npm_${fill(36)}`,
  `pypi-AgE${fill(60)}`,
  `hf_${fill(34)}`,
  `SG.${fill(22)}.${fill(43)}`,
  `hvs.${fill(40)}`,
  `AGE-SECRET-KEY-1${fill(58).toUpperCase()}`,
  `eyJ${fill(20)}.eyJ${fill(40)}.${fill(43)}`,
]

test('each shape is masked, also after an escape or a colour', () => {
  for (const { name, prefixes } of SECRET_SHAPES) {
    assert.ok(
      TOKENS.some((token) => prefixes.some((prefix) => token.startsWith(prefix))),
      `${name} has no sample`,
    )
  }
  for (const token of TOKENS) {
    for (const before of ['', 'key=', '\\n', '\x1b[32m', 'k%3D']) {
      assert.equal(new Masker().text(`${before}${token} end`), `${before}[masked] end`)
      assert.equal(maskSecretShapes(`${before}${token} end`), `${before}[masked] end`)
    }
  }
  assert.equal(new Masker().text(JSON.stringify({ key: KEY })), '{"key":"[masked]"}')
  assert.equal(new Masker().text(KEY.slice(0, 70)), '[masked]')
})

test('ordinary text and bytes pass unchanged', () => {
  const text =
    'task-admin-can-delete-all-the-users sk-fading-circle-spinner-big npm_config_cache ASIA -----BEGIN PRIVATE KEY----- é'
  assert.equal(new Masker(['short']).text(`${text} short`), `${text} short`)
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))
  assert.deepEqual(new Masker(['12345678x']).bytes(bytes), bytes)
})

test('a known value is masked in the spellings that programs give it', () => {
  const value = 'pä"ss/w\\ord&<42>-long'
  const masker = new Masker([value])
  assert.equal(masker.text(JSON.stringify(JSON.stringify(value))), '"\\"[masked]\\""')
  assert.equal(masker.text(`?p=${encodeURIComponent(value)}`), '?p=[masked]')
  for (const user of ['a:', 'ab:', 'abc:'])
    assert.match(masker.text(Buffer.from(user + value).toString('base64')), /^.{0,8}\[masked\].{0,4}$/)
  assert.deepEqual(masker.json({ [value]: [value, 1, null] }), { '[masked]': ['[masked]', 1, null] })
  assert.equal(new Masker(['abcdefgh', 'efghijkl']).text('<abcdefghijkl>'), '<[masked]>')
})

test('how a stream is cut makes no difference', () => {
  const values = ['abcdefgh', 'efghijkl', 'abcdefgh and more', 'aaaaaaaa', 'pässwörd\n2']
  const masker = new Masker(values)
  const piece = fc.constantFrom(...TOKENS, ...values, ' ', '\n', 'a', 'abcd', 'ijkl', 'ta', 'sk-', '-----', '\\n', 'é')
  const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 })
  const property = fc.property(fc.array(piece, { maxLength: 12 }), cuts, (pieces, sizes) => {
    const bytes = Buffer.from(pieces.join(''))
    const chunks = []
    for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
      chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]))
    }
    const masked = Buffer.concat([...masker.chunks(chunks)]).toString()
    assert.equal(masked, masker.bytes(bytes).toString())
    for (const value of values) assert.ok(!masked.includes(value))
  })
  fc.assert(property, { seed: 1, numRuns: 600 })
})

test('a stream holds back only what may be a secret, and never much', () => {
  const stream = new Masker(['hunter2hunter2']).stream()
  assert.equal(stream.push(Buffer.from('running....')).toString(), 'running....')
  assert.equal(stream.push(Buffer.from(' hunter2')).toString(), ' ')
  assert.equal(stream.push(Buffer.from('!\n')).toString(), 'hunter2!\n')
  assert.ok(stream.push(Buffer.from(`eyJ${'x'.repeat(100_000)}`)).length > 80_000)
})

test('secrets come from the environment, the arguments and credential files, ignored or not', async () => {
  const root = tempFolder({
    '.gitignore': '.env*',
    '.env':
      '\ufeffexport DB_PASSWORD="with space 1" # note\r\nURL=postgres://app:p%40ssword99@db/app\r\nPG_PASSWORD=postgres\r\nNODE_ENV=staging-eu\r\nDEMO_KEY=public-demo',
    '.env.example': 'DEMO_KEY=public-demo',
    'apps/web/.env.local': 'MAPS=Zq81mZx02kLp77',
    'deep/er/still/.credentials.json': '{"accessToken": "from-json-file"}',
    '.netrc': 'machine example.com login me password from-netrc',
    'tests/a.test.js': '',
  })
  const secrets = { MY_API_KEY: 'from-the-env', https_proxy: 'http://me:proxy-pass@proxy:1', PLAIN: 'passed-value' }
  const harmless = {
    SSH_AUTH_SOCK: '/run/agent.sock',
    GIT_AUTHOR_NAME: 'The Author',
    FILE: 'tests/a.test.js',
    OUT: `${root}/new`,
  }
  const project = await open(root, {
    env: {
      ...env,
      ...secrets,
      ...harmless,
      HOME: tempFolder({ '.codex/auth.json': '{"refresh_token":"saved-login"}' }),
    },
  })
  const masker = projectMasker(project, {
    withheld: ['deep/er/still/.credentials.json'],
    passed: ['PLAIN', 'FILE', 'OUT'],
    args: ['--api-key', 'from-an-arg', '--config=auth_token=from-a-pair', '--model', 'some-model'],
  })
  const masked =
    'with space 1,p@ssword99,Zq81mZx02kLp77,from-json-file,from-netrc,from-the-env,proxy-pass,passed-value,from-an-arg,from-a-pair,saved-login'
  assert.equal(masker.text(masked), masked.replace(/[^,]+/g, '[masked]'))
  const kept = [...Object.values(harmless), 'postgres', 'staging-eu', 'public-demo', 'some-model'].join()
  assert.equal(masker.text(kept), kept)
})

test('masks a known value that is written as UTF-16', () => {
  const masked = new Masker(['zq8Vt3LmPw92']).bytes(Buffer.from('\ufeffkey zq8Vt3LmPw92 end', 'utf16le'))
  assert.match(masked.toString('latin1').replaceAll('\0', ''), /key \[masked\] end$/)
})

test('knows the secrets of a .env file that was saved as UTF-16', async () => {
  const project = await open(tempFolder({ '.env': Buffer.from('\ufeffDB_PASSWORD=plain-words\r\n', 'utf16le') }))
  assert.equal(projectMasker(project).text('<plain-words>'), '<[masked]>')
})

test('a key named toJSON does not shield the values beside it', () => {
  assert.deepEqual(new Masker(['planted-value']).json({ toJSON: 'x', said: 'planted-value' }), {
    toJSON: 'x',
    said: '[masked]',
  })
})

test('masks the whole of a .pgpass password, whatever its fields escape', async () => {
  const lines = ['db:5432:app:me:ab\\:cdefghij', '\\:\\:1:5432:app:me:back\\\\slashed', 'db:5432:app:you:plain-word']
  const project = await open(tempFolder({ '.pgpass': lines.join('\r\n') }))
  const masker = projectMasker(project, { withheld: ['.pgpass'] })
  for (const password of ['ab:cdefghij', 'ab\\:cdefghij', 'back\\slashed', 'plain-word'])
    assert.equal(masker.text(`<${password}>`), '<[masked]>')
})
