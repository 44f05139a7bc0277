import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { test } from 'node:test'
import { env, executable, tea, teaJson, tempRepository } from '../../support/project.ts'
import { STAND_IN_CLI, tavo, tempApp, under } from '../../support/tavo.ts'
import { openTab, reportUrl, serve, shows, visit } from './harness.ts'

test('a change shows its plan, receipt and patch, and is not compared with a whole project', async (t) => {
  const root = tempRepository({ 'private.js': 'const kept = "at home"\n' })
  const operations = [{ id: 'add', kind: 'create-file', file: 'src/a.js', content: '-- one\n++ two\n' }]
  assert.equal(
    tea(root, ['tavo', 'change', '--from-stdin'], { input: JSON.stringify({ schemaVersion: 1, operations }) }).status,
    0,
  )
  const page = await visit(t, reportUrl(root))
  await shows(page, 'section:has(h2:text("Plan")) tr', /add.*create-file.*src\/a\.js/)
  await shows(page, 'section:has(h2:text("Receipt"))', /committed.*tavo verify.*[0-9a-f]{64}/)
  assert.deepEqual(await page.locator('section:has(h2:text("Plan")) th').allTextContents(), [
    'Operation',
    'Kind',
    'File',
  ])
  assert.deepEqual(await page.locator('.added').allTextContents(), ['+-- one', '+++ two'])

  teaJson(root, ['snapshot'])
  const pair = await visit(t, reportUrl(root, 'latest~1', 'latest'))
  assert.doesNotMatch(await pair.content(), /at home/)
})

test('a test run shows each result, failures first, and its output', async (t) => {
  const root = tempRepository({
    'a.test.mjs':
      "import test from 'node:test'\ntest('adds', () => {})\ntest('divides', () => { throw Error('by zero') })\n",
  })
  const reporters = ['spec', 'junit'].map((name) => `--test-reporter=${name}`)
  const destinations = ['stdout', 'junit.xml'].map((name) => `--test-reporter-destination=${name}`)
  assert.equal(
    tea(root, ['run', '--junit', 'junit.xml', '--', 'node', '--test', ...reporters, ...destinations]).status,
    1,
  )
  const page = await visit(t, reportUrl(root))
  await shows(page, '.verdict.bad', '1 passed, 1 failed')
  await shows(page, 'tbody tr:first-child', /failed.*divides/)
  await shows(page, '.code', 'by zero')
  await shows(page, 'h1', 'node --test --test-reporter=spec')
  assert.equal(await page.getByRole('cell', { name: 'test', exact: true }).count(), 0)
})

test('a set-up shows its checks, test output and patch', async (t) => {
  const root = tempRepository({
    'package.json': '{"name":"shop","type":"module"}\n',
    'src/sum.js': 'export const sum = (a, b) => a + b\n',
  })
  const { status, stdout, stderr } = tea(root, ['framework', '--agent', 'builtin', '--scope', 'both'])
  assert.equal(status, 0, stdout + stderr)
  const page = await visit(t, reportUrl(root))
  await shows(page, '.verdict.good', 'Replayed')
  await shows(page, 'tr', /pass.*Tests, run again.*exited 0/)
  await shows(page, 'tr', /proven.*\.github\/workflows/)
  await shows(page, 'section:has(h2:text("Test output")) .code', /pass \d/)
  await shows(page, 'section:has(h2:text("Patch")) summary', /tests\/sum\.test\.js.*added/)
  assert.equal(await page.locator('.badge', { hasText: 'absent' }).count(), 0)
  await openTab(page, 'Record')
  await shows(page, 'dd', JSON.parse(stdout).run)
})

test('a build shows how it ended, the size of each route, and its output', async (t) => {
  const root = tempApp({ '.gitignore': 'node_modules\n.tavo\n', ...under('node_modules/@tavojs/cli', STAND_IN_CLI) })
  assert.equal(tavo(root, ['build', '--report-json'], { env: { EXIT_WITH: '3' } }).status, 3)
  const page = await visit(t, reportUrl(root))
  await shows(page, '.verdict.bad', /FAIL.*tavo build --report-json.*It exited 3/)
  assert.deepEqual(await page.locator('tbody td').allTextContents(), ['/', 'SSR', '2 KiB', '4 KiB'])
  await shows(page, '.code', '["build","--report-json"]')
})

test('a killed run names its command and claims no verdict', async (t) => {
  const root = tempRepository({ 'wait.js': 'console.log("started")\nsetInterval(() => {}, 1000)\n' })
  const child = spawn(process.execPath, [executable(), 'run', '--', 'node', 'wait.js'], { cwd: root, env })
  await once(child.stdout, 'data')
  child.kill('SIGKILL')
  await once(child, 'exit')
  teaJson(root, ['recover'])
  const page = await visit(t, reportUrl(root))
  await shows(page, '.verdict', /interrupted.*node wait\.js.*holds no verdict/)
})

test('an empty store says how to begin', async (t) => {
  const served = await serve(t, tempRepository())
  await shows(await visit(t, served), 'main', 'No runs yet')
})
