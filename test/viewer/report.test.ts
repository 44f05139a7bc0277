import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { contentsOf } from '../support/page.ts'
import { readText, tea, teaJson, tempRepository, writeFiles } from '../support/project.ts'
import { agent, HONEST, LABELLED, STORY, story, testFile, traceIn, UNLABELLED } from '../support/trace.ts'

const TOKEN = `ghp_${'a1B2'.repeat(9)}`

function report(root, ...args) {
  const { data } = teaJson(root, ['report', ...args, '-o', 'report.html'])
  const html = readText(root, 'report.html')
  const contents = contentsOf(html)
  return { data, html, contents, all: [...contents.values()].join('\n') }
}

function assertStopped(root, args, named, options = {}) {
  const { status, stdout, stderr } = tea(root, ['report', ...args, '-o', 'stopped.html'], options)
  assert.equal(status, 1, stdout + stderr)
  assert.match(stderr, named)
  assert.ok(!stderr.includes(TOKEN))
  assert.deepEqual(
    fs.readdirSync(root).filter((name) => /stopped|staged/.test(name)),
    [],
  )
}

test('holds the cited tests and no other project file, and is the same each time', async () => {
  const root = tempRepository({
    ...LABELLED,
    '.env': 'PASSWORD=correct-horse-battery\n',
    'src/private.js': `// ${TOKEN}\n`,
  })
  await traceIn(root)
  const { html, all } = report(root, 'latest')
  assert.ok(all.includes(LABELLED['tests/a.test.js']))
  assert.match(all, /"path":"input\/\.env"[^}]*"word":"withheld"/)
  for (const absent of ['correct-horse', TOKEN, root]) assert.ok(!all.includes(absent), absent)
  assert.equal(report(root).html, html)
  teaJson(root, ['snapshot'])
  assert.doesNotMatch(tea(root, ['ls', 'latest:input']).stdout, /report\.html/)
})

test('names a test that is only suggested, without its source', async () => {
  const source = testFile('other tenants are left out')
  const root = tempRepository({ ...UNLABELLED, 'tests/export.test.js': source })
  const { verdict } = await traceIn(root)
  assert.ok(verdict.criteria[1].suggestions.some(({ file }) => file === 'tests/export.test.js'))
  const { all } = report(root)
  assert.ok(all.includes('tests/export.test.js') && !all.includes(source))
})

test('stored text cannot leave the element that holds it', async () => {
  const hostile = '</script><script>alert(1)</script><!--'
  const root = tempRepository({ ...LABELLED, 'tests/a.test.js': testFile(`AC-1 ${hostile}`) })
  await traceIn(root)
  const { html, all } = report(root)
  assert.ok(all.includes(hostile))
  assert.ok(!html.includes('<script>alert'))
})

test('a credential in a cited test stops it, unless that file is allowed', async () => {
  const root = tempRepository({
    ...LABELLED,
    'tests/b.test.js': `${LABELLED['tests/b.test.js']}const token = '${TOKEN}'\n`,
  })
  await traceIn(root)
  assertStopped(root, [], /input\/tests\/b\.test\.js \(GitHub token\)[\s\S]*--allow tests\/b\.test\.js/)
  assert.ok(report(root, '--allow', 'tests/b.test.js').all.includes(TOKEN))
})

test('a credential stops it in a patch, a criterion, a transcript or the reason for a purge', async () => {
  const root = tempRepository({ ...UNLABELLED, 'notes.txt': `${TOKEN}\n`, 'gone.txt': 'gone\n' })
  const first = teaJson(root, ['snapshot']).data.run
  writeFiles(root, { 'notes.txt': null })
  teaJson(root, ['snapshot'])
  assertStopped(root, [first, 'latest'], /input\/notes\.txt/)

  const value = 'known-only-to-this-shell'
  const shell = { env: { DEPLOY_TOKEN: value } }
  await traceIn(
    root,
    agent(HONEST, { script: `console.log('x'.repeat(3e5), 'known-only' + '-to-this-shell')` }).options,
  )
  assertStopped(root, [], /attempt-1\/stdout\.txt \(the value of DEPLOY_TOKEN\)/, shell)

  writeFiles(root, { [STORY]: story([`AC-1: The key ${value} is accepted`]) })
  await traceIn(root)
  assertStopped(root, [], /verdict\.json/, shell)

  teaJson(root, ['purge', `${first}:input/gone.txt`, '--reason', `it held ${value}`, '--yes'])
  assertStopped(root, [first], /DEPLOY_TOKEN/, shell)
})

test('shows a purged test as purged, and says that the run no longer replays', async () => {
  const root = tempRepository(LABELLED)
  const { run } = await traceIn(root, { trustDeclared: true })
  teaJson(root, ['purge', 'latest:input/tests/a.test.js', '--reason', 'customer names', '--yes'])
  const { data, contents, all } = report(root)
  assert.ok(!all.includes(LABELLED['tests/a.test.js']))
  assert.match(contents.get(`run/${run.id}`), /"word":"purged","reason":"Destroyed by .*: customer names"/)
  assert.equal(JSON.parse(contents.get(`replay/${run.id}`)).match, false)
  assert.deepEqual(data.notReplayed, [run.id])
  assert.deepEqual(JSON.parse(contents.get('history')).scopes[0].runs[0].verdict, {
    badge: 'PASS, unverified',
    tone: 'bad',
  })

  teaJson(root, ['purge', 'latest:verdict.json', '--reason', 'all of it', '--yes'])
  assert.match(report(root).contents.get(`run/${run.id}`), /This cannot be shown\. Object \w+ is purged/)
})

test('holds the runs that a verdict rests on, and compares in the order given', async () => {
  const root = tempRepository(UNLABELLED)
  const { options } = agent(HONEST)
  const [first, second] = [(await traceIn(root, options)).run.id, (await traceIn(root, options)).run.id]
  assert.deepEqual(report(root).data.usedRuns, [first])
  for (const args of [
    [first, second],
    [second, '--compare', first],
  ])
    assert.ok(report(root, ...args).contents.has(`compare/${first}/${second}`))
})

test('a damaged transcript is named as corrupt, and the rest is still shown', async () => {
  const root = tempRepository(UNLABELLED)
  const script = `console.log(require('node:crypto').randomBytes(6e6).toString('hex'))`
  const { run } = await traceIn(root, agent(HONEST, { script }).options)
  const folder = join(root, '.git/tea-store/packs')
  const [pack] = fs
    .readdirSync(folder)
    .map((name) => join(folder, name))
    .sort((a, b) => fs.statSync(b).size - fs.statSync(a).size)
  const bytes = fs.readFileSync(pack)
  bytes[bytes.length >> 1] ^= 1
  fs.chmodSync(pack, 0o600)
  fs.writeFileSync(pack, bytes)
  const { data, contents, all } = report(root)
  assert.deepEqual(data.notReplayed, [run.id])
  assert.match([...contents].find(([name]) => name.startsWith('error/file/'))[1], /is corrupt/)
  assert.ok(all.includes(UNLABELLED['tests/a.test.js']))
})

test('replaces no file but a report', () => {
  const root = tempRepository({ 'index.html': '<!doctype html>\n<p>Mine</p>\n' })
  teaJson(root, ['snapshot'])
  assert.equal(teaJson(root, ['report', '-o', 'index.html'], 2).diagnostics[0].code, 'OUTPUT_EXISTS')
  assert.match(readText(root, 'index.html'), /Mine/)
  assert.equal(teaJson(root, ['report'], 2).diagnostics[0].code, 'USAGE')
  teaJson(root, ['report', '-o', 'new/folder/page.html'])
  assert.ok(fs.existsSync(join(root, 'new/folder/page.html')))
})
