import assert from 'node:assert/strict'
import { createHash, generateKeyPairSync, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { realDisk } from '../../src/store/disk.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { realHost } from '../../src/store/host.ts'
import { restoreTree } from '../../src/store/restore.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { findEntry, readTreeFile, walkTree } from '../../src/store/tree.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { git, open, tempFolder, tempRepository, writeFiles } from '../support/project.ts'

async function frozenKinds(root, options = {}) {
  const project = await open(root, { projectRoot: root })
  const scratch = new Scratch(project.store.objects)
  const { tree } = await freezeProject(project, scratch, options)
  return Object.fromEntries(Array.from(walkTree(scratch.objects, tree), ([path, { kind }]) => [path, kind]))
}
const frozenPaths = async (root, options) => Object.keys(await frozenKinds(root, options)).sort()

/** A host whose clock is ahead, so that files written just now are old enough to be cached. */
function countingHost() {
  const opened = []
  const open = (path, ...rest) => opened.push(path) && realDisk.open(path, ...rest)
  return { opened, host: { ...realHost, now: () => new Date(Date.now() + 5000), disk: { ...realDisk, open } } }
}

test("a file's address is its sha256sum", async () => {
  const project = await open(tempFolder({ 'a.txt': 'one\r\n' }))
  const { tree } = await snapshot(project)
  assert.equal(
    findEntry(project.store.objects, tree, 'a.txt').link.hash,
    createHash('sha256').update('one\r\n').digest('hex'),
  )
})

test('keeps tracked files even if ignored, and untracked ones unless ignored', async () => {
  const root = tempRepository({ 'kept.log': '', 'gone.txt': '' })
  writeFiles(root, { '.gitignore': '*.log\n', 'new.txt': '', 'new.log': '', 'gone.txt': null, '.tea-runs/x': '' })
  assert.deepEqual(await frozenPaths(root), ['.gitignore', 'kept.log', 'new.txt'])
})

test('a plain folder freezes exactly as a new repository would', async () => {
  const rule = fc.constantFrom(
    'a',
    '/a',
    'b/',
    '*.log',
    '!x.log',
    '!a',
    '!b/',
    'a/b',
    '**/b/c',
    'a/*',
    '!a/b',
    'C',
    '*',
    '!*/',
    'c ',
    '\\#',
  )
  const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join('\r\n'))
  const files = ['x.log', 'c', '#', 'a/y.log', 'a/x.log', 'a/c', 'a/b/c', 'a/b/x.log', 'b/a/c', 'b/c', 'b/b/c']
  const property = fc.asyncProperty(rules, rules, rules, async (top, a, b) => {
    const root = tempFolder({
      ...Object.fromEntries(files.map((path) => [path, ''])),
      '.gitignore': top,
      'a/.gitignore': a,
      'b/.gitignore': b,
    })
    const plain = await frozenPaths(root)
    git(root, 'init', '-q', '--template=')
    assert.deepEqual(plain, await frozenPaths(root))
  })
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 40) })
})

test('freezes a declared input even if it is ignored, but not the junk beside it', async () => {
  const root = tempRepository({ '.gitignore': 'docs/\nspecs/\n*.pyc\n', 'tests/a.py': '' })
  writeFiles(root, { 'docs/story.md': '', 'docs/other.md': '', 'specs/s.js': '', 'tests/a.pyc': '' })
  const paths = await frozenPaths(root, { declared: ['docs/story.md', 'specs', 'tests', 'absent.json'] })
  assert.deepEqual(paths, ['.gitignore', 'docs/story.md', 'specs/s.js', 'tests/a.py'])
})

test('a project inside an ignored folder of another repository is not frozen as empty', async () => {
  const root = tempRepository({ '.gitignore': 'tmp/\n' })
  writeFiles(root, { 'tmp/app/a.js': '' })
  assert.deepEqual(await frozenPaths(join(root, 'tmp/app')), ['a.js'])
})

test('never reads through a folder that has become a link', async () => {
  const root = tempRepository({ 'dir/secret': 'tracked' })
  fs.rmSync(join(root, 'dir'), { recursive: true })
  fs.symlinkSync(tempFolder({ secret: 'outside' }), join(root, 'dir'))
  assert.deepEqual(await frozenKinds(root), { dir: 'symlink' })
})

test('names a nested repository without entering it', async () => {
  const root = tempRepository({ a: '' })
  fs.renameSync(tempRepository({ inner: '' }), join(root, 'vendor'))
  assert.deepEqual(await frozenKinds(root), { a: 'file', vendor: 'repository' })
})

test('withholds credential files, and keeps their templates', async () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  const secret = {
    '.env': 'A=1',
    'app/.env.production': 'A=1',
    'prod.env': 'A=1',
    deploy: key,
    'tls.pem': `# note\n${key}`,
    '.npmrc': '//host/:_authToken=abc',
    'plan.json': JSON.stringify({ operations: [{ kind: 'create-file', file: '.env', content: 'A=1' }] }),
    'sa.json': JSON.stringify({ private_key: key }),
    ...Object.fromEntries(
      [
        ...['.env~', '#.env#', '.env copy', '.env - Copy (2)', 'prod.env.bak', '.envrc.local', '.dev.vars.staging'],
        ...['.netrc.old', 'terraform.tfstate.backup', 'config/master.key', '.cargo/credentials.toml', 'kubeconfig'],
      ].map((path) => [path, 'A=1']),
    ),
    'from-powershell': Buffer.from(`\ufeff${key}`, 'utf16le'),
    'win/.npmrc': Buffer.from('\ufeff//host/:_authToken=abc', 'utf16le'),
    '.yarnrc': '"//host/:_authToken" "abc"',
    'keys.txt': '# created: today\nAGE-SECRET-KEY-1ABC\n',
  }
  const plain = {
    '.env.example': 'A=',
    'env.ts': '',
    '.env.example~': 'A=',
    'jest.env.json': '{}',
    'notes.txt': 'Keys begin with AGE-SECRET-KEY-1',
    'ca.pem': '-----BEGIN CERTIFICATE-----',
    'app/.npmrc': '//host/:_authToken=$TOKEN',
  }
  const kinds = await frozenKinds(tempFolder({ ...secret, ...plain }))
  assert.deepEqual(
    Object.keys(kinds)
      .filter((path) => kinds[path] === 'withheld')
      .sort(),
    Object.keys(secret).sort(),
  )
  assert.equal(Object.keys(kinds).length, Object.keys({ ...secret, ...plain }).length)
})

test("withholds the file behind a link that has a credential file's name", async () => {
  const root = tempRepository({ '.gitignore': '.env*', 'config/dev.conf': 'A=1', 'config/live.conf': 'A=2' })
  fs.symlinkSync('config/dev.conf', join(root, '.env'))
  fs.linkSync(join(root, 'config/live.conf'), join(root, '.env.live'))
  assert.deepEqual(await frozenKinds(root), {
    '.gitignore': 'file',
    'config/dev.conf': 'withheld',
    'config/live.conf': 'withheld',
  })
})

test('odd names, modes, links and large files come back exactly', async () => {
  const large = randomBytes(9 << 20)
  for (const make of [tempFolder, tempRepository]) {
    const root = make()
    writeFiles(root, { 'späce dir/日本\n語.txt': '\ufeffx', __proto__x: '', empty: '', 'run.sh': '#!/bin/sh', large })
    const latin1 = (folder) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from([0x63, 0xe9])])
    fs.writeFileSync(latin1(root), 'not UTF-8')
    fs.chmodSync(join(root, 'run.sh'), 0o755)
    fs.symlinkSync('../nowhere', join(root, 'link'))
    const project = await open(root)
    const { tree, fileCount } = await snapshot(project)
    const copy = tempFolder()
    await restoreTree(realDisk, project.store.objects, tree, copy)
    assert.equal(fileCount, 7)
    assert.equal(fs.readFileSync(latin1(copy), 'utf8'), 'not UTF-8')
    assert.ok(fs.readFileSync(join(copy, 'large')).equals(large))
    assert.equal((await snapshot(await open(copy))).tree.hash, tree.hash)
  }
})

test('the next snapshot reads only what changed, even if its size and mtime did not', async () => {
  const root = tempFolder({ 'a/one': '1', 'a/two': '2', 'b/three': '3', 'b/four': '4' })
  fs.utimesSync(join(root, 'a/one'), 1000, 1000)
  const { opened, host } = countingHost()
  const project = await open(root, { host })
  await snapshot(project)
  const { ctimeMs } = fs.statSync(join(root, 'a/one'))
  do {
    writeFiles(root, { 'a/one': 'X' })
    fs.utimesSync(join(root, 'a/one'), 1000, 1000)
  } while (fs.statSync(join(root, 'a/one')).ctimeMs === ctimeMs)
  writeFiles(root, { 'b/four': null })
  opened.length = 0

  const { tree } = await snapshot(project)
  assert.deepEqual(
    opened.filter((path) => !path.includes('.tea-store')),
    [join(root, 'a/one')],
  )
  assert.equal(readTreeFile(project.store.objects, tree, 'a/one').toString(), 'X')
  assert.equal(
    tree.hash,
    (await freezeProject(project, new Scratch(project.store.objects), { distrustCache: true })).tree.hash,
  )
})

test('a file changed within the clock tick of a snapshot is read again', async () => {
  const root = tempFolder({ a: '1' })
  const { opened, host } = countingHost()
  const project = await open(root, { host: { ...host, now: () => fs.statSync(join(root, 'a')).ctime } })
  await snapshot(project)
  await snapshot(project)
  assert.equal(opened.filter((path) => path === join(root, 'a')).length, 2)
})
