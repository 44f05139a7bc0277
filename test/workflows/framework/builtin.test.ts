import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { isHarmless } from '../../../src/workflows/framework/builtin/harmless.ts'
import { git, readText, tea, teaJson, tempRepository, writeFiles } from '../../support/project.ts'
import { agent, app, CUSTOM, codesOf, pipeline, setUpIn, TEST, WORKFLOW } from '../../support/setup.ts'

test('a first test calls the code, and fails when that changes', async () => {
  const root = app({ 'index.js': "console.log('starts a server')\nexport const start = () => 1\n" })
  const { status, stdout, stderr } = tea(root, ['--agent', 'builtin', '--scope', 'both', '--json', 'out.json'], {
    bin: 'tea-framework',
  })
  assert.equal(status, 0, stderr)
  assert.equal(readText(root, 'out.json'), stdout)
  assert.match(readText(root, 'tests/price.test.js'), /subject\.total\(6, 3\), 18\)/)
  assert.match(tea(root, ['show', 'latest']).stdout, /^\+\+\+ b\/tests\/price\.test\.js/m)
  assert.equal(teaJson(root, ['replay', 'latest', '--execute', '--yes']).data.executed[0].match, true)

  assert.equal(tea(root, ['framework', '--agent', 'builtin', '--json', 'out.json', '--scope', 'all']).status, 2)
  assert.equal(JSON.parse(readText(root, 'out.json')).completed, false)
  writeFiles(root, { 'src/price.js': 'export const total = (count, each) => count + each\n' })
  assert.deepEqual(codesOf(await setUpIn(root, null, { operation: 'resume' })), ['TESTS_NOT_PROVEN'])
})

test('a suite is adopted, and a workflow that does not run it is left as it is', async () => {
  const root = app({ 'tests/a.test.js': TEST, [WORKFLOW]: pipeline('run: echo hello') })
  const { verdict } = await setUpIn(root, null, { scope: 'both' })
  assert.deepEqual([verdict.issues, verdict.changes], [[], [{ path: '.github/workflows/test-2.yml', change: 'added' }]])
  assert.deepEqual((await setUpIn(root, null, { scope: 'ci' })).verdict.changes, [])
})

test('GitLab is chosen by the remote, and CommonJS gets a first test too', async () => {
  const root = tempRepository({
    'package.json': '{}',
    'lib/slug.js': 'module.exports = (text) => text.toLowerCase()\n',
  })
  git(root, 'remote', 'add', 'origin', 'git@gitlab.example.com:team/app.git')
  const { verdict } = await setUpIn(root, null, { scope: 'both' })
  assert.deepEqual([verdict.issues, verdict.pipeline.platform], [[], 'gitlab-ci'])
  assert.match(readText(root, 'tests/slug.test.mjs'), /"hello world"/)
})

test('CI alone, with no tests, stops at an offer', async () => {
  const setup = await setUpIn(app(), null, { scope: 'ci' })
  assert.deepEqual([codesOf(setup)[0], setup.verdict.changes], ['NO_FRAMEWORK', []])
})

test('what needs a model is refused, with the agent to use', async () => {
  const projects = [
    tempRepository({ 'pom.xml': '<project/>' }),
    app({ [CUSTOM]: '[workflow]\non_complete = "Tell the team"\n' }),
    app({ Jenkinsfile: 'pipeline {}' }),
    app({ '.gitlab-ci.yml': 'lint:\n  script: echo\n' }),
  ]
  for (const root of projects) {
    await assert.rejects(setUpIn(root, null, { scope: 'both' }), { code: 'BUILTIN_CANNOT', hint: /--agent codex/ })
    assert.ok(!fs.existsSync(`${root}/_bmad-output`))
  }
})

test("a validation's verdict is in the result, and gates only with --fail-on", () => {
  const root = app({ [WORKFLOW]: `${pipeline()}      - run: echo \${{ github.head_ref }}\n` })
  const args = ['framework', '--agent', 'builtin', '--operation', 'validate', '--scope', 'ci', '--input', WORKFLOW]
  const { status, stdout } = tea(root, args)
  const { validation } = JSON.parse(stdout)
  assert.deepEqual([status, validation.status], [0, 'FAIL'])
  assert.match(fs.readFileSync(validation.reports[0].path, 'utf8'), /test\.yml:7: The script interpolates/)
  assert.equal(tea(root, [...args, '--fail-on', 'fail']).status, 1)
})

test('a validation tells tests that assert from tests that do not', async () => {
  const root = app({
    'tests/a.test.js': TEST,
    'e2e/b.test.js': "import { test } from 'node:test'\ntest('b', () => {})\n",
  })
  const statusOf = async (...inputs) =>
    (await setUpIn(root, null, { operation: 'validate', inputs })).verdict.validation.status
  assert.deepEqual([await statusOf('tests', 'package.json'), await statusOf('e2e')], ['PASS', 'FAIL'])
})

test('a validation names the line of a syntax error in each kind of settings file', () => {
  const files = {
    'a.json': '{\n"a": }',
    'a.toml': '\na = ',
    'a.yml': 'a: 1\na: 2',
    'a.config.js': '\nexport default {{',
  }
  const inputs = Object.keys(files).flatMap((name) => ['--input', name])
  const { stdout } = tea(app(files), ['framework', '--agent', 'builtin', '--operation', 'validate', ...inputs])
  const report = fs.readFileSync(JSON.parse(stdout).validation.reports[0].path, 'utf8')
  for (const name of Object.keys(files)) assert.ok(report.includes(`- ${name}:2: `), report)
})

test('unresolved work exits 1, and a failed agent 3', () => {
  const exitOf = (script) => tea(app(), ['framework', ...agent(script).args]).status
  assert.deepEqual([exitOf(''), exitOf('process.exit(1)')], [1, 3])
})

test('a first test calls no function that could act on the world', () => {
  const wipe = { name: 'wipe', parameters: 'path', body: '{ fs.rmSync(path) }' }
  const verdictOf = (body) => isHarmless({ name: 'f', parameters: 'text', body }, [wipe])
  assert.equal(verdictOf('{ const parts = text.split(" "); return Math.max(parts.length, 1) }'), true)
  for (const body of [
    'wipe(text)',
    'fetch(text)',
    'os.remove(text)',
    'std::fs::remove_file(text)',
    'Math.random()',
    'const x = send(text)',
    'text.map(wipe)',
  ]) {
    assert.equal(verdictOf(body), false, body)
  }
})
