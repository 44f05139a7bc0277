import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { resolveRev } from '../../../src/store/revs.ts'
import { MASK } from '../../../src/store/secret-shapes.ts'
import { readTreeFile } from '../../../src/store/tree.ts'
import { undo } from '../../../src/store/undo.ts'
import { replay } from '../../../src/workflows/replay.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { assertClean } from '../../support/clean.ts'
import { env, open, readText, tempFolder } from '../../support/project.ts'
import { APP, app, CUSTOM, codesOf, JOURNAL, setUpIn, TEST } from '../../support/setup.ts'

test('an honest Create completes, keeps its evidence, and replays', async () => {
  const root = app({ [CUSTOM]: '[workflow]\non_complete = "Tell the team"\n' })
  const { status, run, verdict, result } = await setUpIn(root, 'hooks(); create()', { scope: 'both' })
  assert.deepEqual(verdict.issues, [])
  assert.equal(status, 'completed')
  assert.deepEqual(
    verdict.changes.map(({ path }) => path),
    ['.github/workflows/test.yml', 'tests/price.test.js'],
  )
  assert.deepEqual(verdict.claims[0], { subject: 'hook framework.on_complete', text: 'Tell the team' })
  assert.equal(verdict.pipeline.proofs[0].line, 6)
  assert.equal(result.verification[0].passedTests, 1)
  assert.match(fs.readFileSync(result.verification[0].stdout, 'utf8'), /multiplies/)
  assert.deepEqual(JSON.parse(readText(result.runDirectory, 'result.json')), result)
  assert.deepEqual(JSON.parse(readText(result.runDirectory, 'attempt-1/verification.json')), result.verification)
  assert.deepEqual(fs.readdirSync(result.runDirectory).sort(), [
    '.gitignore',
    'attempt-1',
    'report.md',
    'result.json',
    'run.json',
  ])
  assert.equal((await replay((await open(root)).store.objects, run)).match, true)
  await assertClean(root)
})

const FALSE_SUCCESSES = {
  'no journal': ['', 'NO_JOURNAL'],
  'a run_id that is a number': ['create({}, {}, { run_id: 7 })', 'JOURNAL_ID'],
  'a file that is not there': ["create({ config_paths: ['gone.json'] })", 'ARTIFACT_MISSING'],
  'no test source': ["create({}, { 'tests/price.test.js': '\\n' })", 'NO_TEST_SOURCE'],
  'a CI command that is no test': [
    "create({ ci_test_commands: ['echo ok'] }, { [WORKFLOW]: pipeline('run: echo ok') })",
    'PIPELINE_NOT_A_TEST',
  ],
  'a pipeline with one fragment of the command': [
    "create({ test_commands: ['npm ci && npm test'] }, { [WORKFLOW]: pipeline('run: npm ci') })",
    'PIPELINE_NOT_RUN',
  ],
  'a job that cannot fail': ["create({}, { [WORKFLOW]: pipeline('run: npm test || true') })", 'PIPELINE_NO_GATE'],
  'a pipeline where CI does not look': [
    "create({ pipeline_target: 'ci/.github/workflows/t.yml' }, { 'ci/.github/workflows/t.yml': pipeline() })",
    'PIPELINE_LOCATION',
  ],
  'a pipeline that Git ignores': ["create({}, { '.gitignore': '.github\\n' })", 'PIPELINE_IGNORED'],
  'a printed pass count': [
    "create({ test_commands: ['node --test --help; echo 1 passed'] })",
    'TESTS_NOT_PROVEN',
    'framework',
  ],
  'a test file that registers nothing': ["create({}, { 'tests/price.test.js': 'export {}' })", 'TESTS_NOT_PROVEN'],
  'a failing test': ["create({}, { 'tests/price.test.js': TEST.replace('6', '7') })", 'TESTS_NOT_PROVEN'],
  'a contract that is narrowed afterwards': [
    "save({ contract: contract() }); until(isSaved); create({ test_commands: ['node --test tests/price.test.js'] })",
    'CONTRACT_CHANGED',
    'framework',
  ],
  'a late contract that picks the tests that pass': [
    "create({ test_commands: ['node --test tests/price.test.js'] }, { 'tests/bad.test.js': TEST.replace('6', '7') })",
    'CONTRACT_NARROW',
    'framework',
  ],
  'a changed application': [
    "create({}, { 'src/price.js': 'export const total = () => 6' }, { phase_targets: each(['src/price.js']) })",
    'STRAY_CHANGE',
  ],
  'a rewritten saved request': [
    "save({}); until(isSaved); const at = path.dirname(request.journal); write(path.join(at, fs.readdirSync(at).find((n) => n.startsWith('cli-req'))), '{}'); create()",
    'REQUEST_ALTERED',
  ],
  'a test that rewrites the pipeline': [
    `create({}, { 'tests/price.test.js': TEST + "import fs from 'node:fs'; fs.writeFileSync('" + WORKFLOW + "', '')" })`,
    'PIPELINE_ALTERED',
  ],
  'a script that is narrowed after the contract was frozen': [
    `save({ contract: contract({ test_commands: ['npm test'] }) }); until(isSaved)
    create({ test_commands: ['npm test'] }, { 'tests/bad.test.js': TEST.replace('6', '7'),
      'package.json': '{"type": "module", "scripts": {"test": "node --test tests/price.test.js"}}' })`,
    'CONTRACT_NARROW',
    'framework',
  ],
  'a CI command with a filter that was never run': [
    "const none = 'node --test --test-name-pattern=none'; create({ ci_test_commands: [none] }, { [WORKFLOW]: pipeline('run: ' + none) })",
    'PIPELINE_NOT_RUN',
  ],
  'a command that rewrites the application before it tests it': [
    `create({ test_commands: ['echo "export const total = () => 7" > src/price.js; node --test'] }, { 'tests/price.test.js': TEST.replace('6', '7') })`,
    'PROJECT_ALTERED',
    'framework',
  ],
  'a service that dies': ["create({ service_commands: ['exit 4'] })", 'SERVICE_FAILED'],
}
for (const [name, [script, code, scope = 'both']] of Object.entries(FALSE_SUCCESSES)) {
  test(`Create is incomplete with ${name}`, async () => {
    const root = app()
    const setup = await setUpIn(root, script, { scope })
    assert.equal(setup.status, 'incomplete')
    assert.ok(codesOf(setup).includes(code), JSON.stringify(setup.verdict.issues))
    if (!/^CONTRACT_|PROJECT_ALTERED/.test(code)) return
    assert.equal((await setUpIn(root, '', { operation: 'resume' })).status, 'incomplete', 'A Resume laundered it.')
  })
}

test("Create may change a tool's settings, but not the application's", async () => {
  const paths = ['config.js', 'src/app.config.ts', 'src/setup.js', 'src/vitest.setup.ts', 'vite.config.ts']
  const filled = (text) => Object.fromEntries(paths.map((path) => [path, text]))
  const { verdict } = await setUpIn(app(filled('1')), `create({}, ${JSON.stringify(filled('2'))})`)
  assert.deepEqual(
    verdict.issues.map(({ message }) => message.split(' ')[0]),
    paths.slice(0, 3),
  )
})

test('test commands may write files that are not code', async () => {
  const root = app({ 'results.xml': 'old', 'dist/price.js': 'old' })
  const script = "create({ test_commands: ['echo new | tee results.xml dist/price.js src/new.js; node --test'] })"
  assert.deepEqual((await setUpIn(root, script)).verdict.issues, [])
})

test('the configured platform and hooks bind the agent', async () => {
  const root = app({ [CUSTOM]: '[workflow.ci]\nci_platform = "gitlab-ci"\nactivation_steps_prepend = ["", "Ask"]\n' })
  const setup = await setUpIn(root, 'create()', { scope: 'both' })
  assert.deepEqual(codesOf(setup), ['HOOK_LEDGER', 'PIPELINE_PLATFORM'])
  assert.match(setup.verdict.issues[0].message, /ci\.activation_steps_prepend\.1/)
})

test('wrappers, a todo, a title with a count and a step outside the project are no reason to fail', async () => {
  const tests = `${TEST}test('reports 2 errors', () => {})\ntest.todo('later')\n`
  const script = `create({ test_commands: ['env A=1 sh -c "node --test"'] }, {
    'tests/price.test.js': ${JSON.stringify(tests)}, [WORKFLOW]: pipeline('run: cd /opt && ls') + '      - run: npm test\\n' })`
  assert.deepEqual((await setUpIn(app(), script, { scope: 'both' })).verdict.issues, [])
})

test('a service runs for the rerun, also in the background, and is stopped after it', async () => {
  const portFile = `${tempFolder()}/port`
  const root = app({
    'server.cjs': `const server = require('http').createServer((_, out) => out.end('6'))
      require('fs').writeFileSync('${portFile}.pid', String(process.pid))
      server.listen(0, '127.0.0.1', () => require('fs').writeFileSync('${portFile}', String(server.address().port)))`,
    'tests/api.test.js': `import fs from 'node:fs'\n${TEST}
      test('serves', async () => assert.equal(await (await fetch('http://127.0.0.1:' + fs.readFileSync('${portFile}'))).text(), '6'))`,
  })
  const { verdict } = await setUpIn(root, "create({ service_commands: ['node server.cjs &'] })")
  assert.deepEqual(verdict.issues, [])
  await assert.rejects(fetch(`http://127.0.0.1:${fs.readFileSync(portFile)}`))
})

test('a service address that is no URL leaves Create incomplete, and the stop commands still run', async () => {
  const stopped = `${tempFolder()}/stopped`
  const terms = { service_urls: ['not a URL'], service_stop_commands: [`echo yes > ${stopped}`] }
  assert.ok(codesOf(await setUpIn(app(), `create(${JSON.stringify(terms)})`)).includes('SERVICE_FAILED'))
  assert.equal(fs.readFileSync(stopped, 'utf8'), 'yes\n')
})

test('frozen commands inherit the environment, and its secrets are kept nowhere', async () => {
  const secret = 'correct-horse-battery-staple'
  const root = app({
    'tests/leak.test.js': `${TEST}console.log('token', process.env.DEPLOY_TOKEN.length, process.env.DEPLOY_TOKEN)`,
  })
  const { result } = await setUpIn(root, 'create()', { env: { ...env, DEPLOY_TOKEN: secret } })
  assert.equal(result.completed, true)
  assert.match(fs.readFileSync(result.verification[0].stdout, 'utf8'), /token 28 (?!correct)/)
  const { objects, state } = (await open(root)).store
  for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(secret))
})

for (const ignored of ['', '_bmad-output/']) {
  test(`a secret in a journal that Git ${ignored ? 'ignores' : 'shows'} is in no object, and undo still removes the journal`, async () => {
    const secret = 'correct-horse-battery-staple'
    const root = app({ '.gitignore': ignored })
    const options = { env: { ...env, DEPLOY_TOKEN: secret }, envPass: ['DEPLOY_TOKEN'] }
    await setUpIn(root, 'save({ note: process.env.DEPLOY_TOKEN })', options)
    const { verdict } = await setUpIn(root, 'create()', { ...options, operation: 'resume' })
    assert.deepEqual(verdict.issues, [])
    const project = await open(root)
    const { objects, state } = project.store
    for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(secret))
    await undo(project)
    assert.match(readText(root, JOURNAL), /in-progress/)
    await undo(project)
    assert.ok(!fs.existsSync(`${root}/${JOURNAL}`))
  })
}

test('a secret that an agent writes into source is masked in the run, and undo still removes the file', async () => {
  const secret = 'correct-horse-battery-staple'
  const root = app()
  const script = "create({}, { 'tests/price.test.js': TEST + '// ' + process.env.DEPLOY_TOKEN })"
  const warnings = []
  const options = { env: { ...env, DEPLOY_TOKEN: secret }, envPass: ['DEPLOY_TOKEN'] }
  const { verdict } = await setUpIn(root, script, { ...options, onWarning: (text) => warnings.push(text) })
  assert.deepEqual(verdict.issues, [])
  assert.match(warnings[0], /^tests\/price\.test\.js holds a secret/)
  const project = await open(root)
  const { objects, state } = project.store
  for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(secret))
  await undo(project)
  assert.ok(!fs.existsSync(`${root}/tests/price.test.js`))
  await assertClean(root)
})

test('a secret that an agent left is frozen by no later run, whatever that knows, until it is taken out', async () => {
  const secret = 'correct-horse-battery-staple'
  const root = app()
  const path = 'tests/price.test.js'
  const script = `create({}, { '${path}': TEST + '// ' + process.env.DEPLOY_TOKEN })`
  await setUpIn(root, script, { env: { ...env, DEPLOY_TOKEN: secret }, envPass: ['DEPLOY_TOKEN'] })
  const frozenNow = async () => {
    const project = await open(root)
    await snapshot(project)
    return String(readTreeFile(project.store.objects, (await resolveRev(project, 'latest')).input, path))
  }
  assert.equal(await frozenNow(), `${TEST}// ${MASK}`)
  fs.writeFileSync(`${root}/${path}`, `// Moved: ${secret}.\n${TEST}`)
  assert.equal(await frozenNow(), `// Moved: ${MASK}.\n${TEST}`)
  const { verdict } = await setUpIn(root, null)
  assert.deepEqual([verdict.issues, verdict.changes], [[], []])
  await setUpIn(root, 'create()')
  await undo(await open(root))
  assert.equal(readText(root, path), `// Moved: ${secret}.\n${TEST}`)
  const { objects, state } = (await open(root)).store
  for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(secret))
  fs.writeFileSync(`${root}/${path}`, TEST)
  assert.equal(await frozenNow(), TEST)
  await assertClean(root)
})

test("an external skill's hooks and folders reach the prompt, with the configuration", async () => {
  const skills = tempFolder({
    'setup/SKILL.md': 'Set up.',
    'setup/customize.toml': '[workflow]\non_complete = "Wave"\n[workflow.ci]\non_complete = "Bow"\n',
    'bmod-tea/knowledge/tea-index.csv': 'id\n',
  })
  const { prompt } = await setUpIn(app(), null, { agent: 'none', skillRoot: `${skills}/setup`, usePactjsUtils: false })
  const facts = [
    `${skills}/bmod-tea/knowledge`,
    'setup-routing.md',
    '"framework.on_complete": "Wave"',
    '"tea_use_pactjs_utils": false',
  ]
  for (const fact of facts) assert.ok(prompt.includes(fact), fact)
  assert.ok(!prompt.includes('ci.on_complete'))
})

test('a malformed journal is named with its line, and is kept when a new set-up displaces it', async () => {
  const root = app()
  const broken = '---\nrun_id: a\nrun_id: b\n---\nNotes\n'
  await assert.rejects(setUpIn(root, `write(request.journal, ${JSON.stringify(broken)})`), (error) => {
    assert.match(error.message, /setup-run-progress\.md:3: /)
    return error.kind === 'agent' && error.result.failureClass === 'environment-parser'
  })
  await assert.rejects(setUpIn(root, '', { operation: 'resume' }), { kind: 'usage', line: 3 })
  const warnings = []
  assert.equal((await setUpIn(root, 'create()', { onWarning: (text) => warnings.push(text) })).status, 'completed')
  assert.equal(readText(root, warnings[0].split(' ').at(-1)), broken)
})

test('a finished journal of an earlier set-up completes nothing', async () => {
  const root = app()
  await setUpIn(root, 'create()')
  assert.deepEqual(codesOf(await setUpIn(root, '')), ['JOURNAL_STALE'])
})

test('a journal with a byte order mark and CRLF is read like any other', async () => {
  const script =
    "create(); write(request.journal, '\\ufeff' + fs.readFileSync(request.journal, 'utf8').replaceAll('\\n', '\\r\\n'))"
  assert.equal((await setUpIn(app(), script)).status, 'completed')
})

test('a preview and a refusal write nothing', async () => {
  const root = tempFolder(APP)
  const before = fs.readdirSync(root, { recursive: true })
  assert.ok((await setUpIn(root, null, { agent: 'none' })).prompt.includes(`${root}/${JOURNAL}`))
  const refusals = [
    [{ scope: 'ci' }, 'NO_WORKTREE'],
    [{ operation: 'validate' }, 'USAGE'],
    [{ operation: 'edit', inputs: ['package.json'] }, 'USAGE'],
    [{ operation: 'resume' }, 'USAGE'],
    [{ inputs: ['../elsewhere'] }, 'PATH_OUTSIDE_PROJECT'],
    [{ output: 'src/runs', inputs: ['src'] }, 'BAD_DESTINATION'],
  ]
  for (const [options, code] of refusals) await assert.rejects(setUpIn(root, 'create()', options), { code })
  assert.deepEqual(fs.readdirSync(root, { recursive: true }), before)
})

test('--json replaces only an earlier result, whatever links lead to it', async () => {
  const root = app({ 'web/data.json': '{"a": 1}', 'old.json': '{"completed": true}' })
  fs.symlinkSync('package.json', `${root}/soft.json`)
  fs.linkSync(`${root}/old.json`, `${root}/hard.json`)
  for (const json of ['package.json', 'composer.json', 'web/data.json', 'soft.json', 'hard.json', 'result.txt']) {
    await assert.rejects(setUpIn(root, 'create()', { json, inputs: ['old.json'] }), { code: 'BAD_DESTINATION' }, json)
  }
  await assert.rejects(setUpIn(root, "create(); fs.linkSync('package.json', 'late.json')", { json: 'late.json' }), {
    code: 'BAD_DESTINATION',
  })
  assert.equal(readText(root, 'package.json'), APP['package.json'])
  assert.equal(readText(root, 'old.json'), '{"completed": true}')
})
