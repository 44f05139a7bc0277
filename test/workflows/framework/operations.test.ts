import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { undo } from '../../../src/store/undo.ts'
import { settleHook } from '../../../src/workflows/framework/settle.ts'
import { assertClean } from '../../support/clean.ts'
import { executable, git, open, readText, tempFolder, writeFiles } from '../../support/project.ts'
import { APP, app, CUSTOM, codesOf, JOURNAL, pipeline, setUpIn, WORKFLOW } from '../../support/setup.ts'

const withCi = (files) => app({ [WORKFLOW]: pipeline(), 'edits.txt': 'Also run on pull requests.', ...files })
const VALIDATE = { operation: 'validate', scope: 'ci', inputs: [WORKFLOW] }
const EDIT = { ...VALIDATE, operation: 'edit', instructions: 'edits.txt' }
const RESUME = { operation: 'resume' }
const CHANGE = "(file) => write(file, pipeline(undefined, '[push, pull_request]'))"

const CASES = [
  ['a Validate that says FAIL', VALIDATE, "validate('FAIL')", []],
  ["a report with another run's id", VALIDATE, "validate('PASS', { run_id: 'other' })", ['REPORT_REFUSED']],
  [
    'a report of other files',
    VALIDATE,
    "validate('PASS', { validated_artifacts: ['package.json'] })",
    ['REPORT_REFUSED'],
  ],
  ['a Validate that changes a credential file', VALIDATE, "write('.env', 'A=2'); validate('PASS')", ['STRAY_CHANGE']],
  [
    'a Validate that hides what it adds',
    VALIDATE,
    "write('.gitignore', '.env\\nx'); write('x', ''); validate('PASS')",
    ['STRAY_CHANGE'],
  ],
  ['an Edit', EDIT, `edit(${CHANGE})`, []],
  [
    'an Edit whose digests include the mode',
    EDIT,
    `edit(${CHANGE}, {}, (file) => crypto.createHash('sha256').update(String(fs.statSync(file).mode)).update(fs.readFileSync(file)).digest('hex'))`,
    [],
  ],
  ['a no-op with no reason', EDIT, "edit(() => {}, { status: 'noop' })", ['EDIT_UNACCOUNTED']],
  ['a bare chmod', EDIT, 'edit((file) => fs.chmodSync(file, 0o755))', ['EDIT_UNACCOUNTED']],
  ['an Edit that breaks the pipeline', EDIT, "edit((file) => write(file, 'jobs: ['))", ['EDIT_BROKE_FILE']],
  [
    'an Edit that disarms the pipeline',
    EDIT,
    "edit((file) => write(file, pipeline('run: echo npm test')))",
    ['EDIT_BROKE_FILE'],
  ],
  ['an Edit of a file it was not given', EDIT, `write('src/price.js', ''); edit(${CHANGE})`, ['STRAY_CHANGE']],
]
for (const [name, options, script, codes] of CASES) {
  test(`${name} is ${codes.length > 0 ? 'incomplete' : 'complete'}`, async () => {
    const root = withCi({ '.gitignore': '.env\n', '.env': 'A=1' })
    assert.deepEqual(codesOf(await setUpIn(root, script, options)), codes)
  })
}

test('a Resume does not launder what the run before it changed', async () => {
  const root = withCi()
  await setUpIn(root, "write('src/price.js', ''); validate('PASS')", VALIDATE)
  assert.deepEqual(codesOf(await setUpIn(root, '', RESUME)), ['STRAY_CHANGE'])
  writeFiles(root, APP)
  assert.deepEqual(codesOf(await setUpIn(root, '', RESUME)), [])
})

test('nor what a run changed that left a journal which could not be read', async () => {
  const root = withCi()
  await assert.rejects(
    setUpIn(
      root,
      "write('src/price.js', ''); validate('PASS'); write(request.journal, '--' + fs.readFileSync(request.journal))",
      VALIDATE,
    ),
  )
  writeFiles(root, { [JOURNAL]: readText(root, JOURNAL).slice(2) })
  assert.deepEqual(codesOf(await setUpIn(root, '', RESUME)), ['STRAY_CHANGE'])
})

test('nor an Edit that took the tests out of the pipeline', async () => {
  const root = withCi()
  await setUpIn(root, "edit((file) => write(file, pipeline('run: echo npm test')))", EDIT)
  assert.deepEqual(codesOf(await setUpIn(root, '', RESUME)), ['EDIT_BROKE_FILE'])
  await assertClean(root)
})

test('Resume works in another checkout, with the instructions as they were', async () => {
  const root = withCi()
  await setUpIn(root, 'save({ phase_targets: each(request.inputs) })', EDIT)
  writeFiles(root, { 'edits.txt': 'Something else.' })
  git(root, 'add', '-A')
  git(root, 'commit', '-qm', 'Half done')
  const other = tempFolder()
  git(other, 'clone', '-q', root, '.')
  fs.chmodSync(`${other}/${WORKFLOW}`, 0o664)
  const script = `if (request.instructions === 'Also run on pull requests.') edit(${CHANGE})`
  const { verdict } = await setUpIn(other, script, { ...RESUME, json: 'result.json' })
  assert.deepEqual([verdict.issues, verdict.operation, verdict.scope], [[], 'edit', 'ci'])
})

test('Resume cannot add a key that outranks the frozen commands', async () => {
  const root = app()
  await setUpIn(root, "save({ contract: { local_commands: ['npm test'] } })")
  assert.deepEqual(codesOf(await setUpIn(root, "create({ local_commands: ['npm test'] })", RESUME)), [
    'CONTRACT_CHANGED',
  ])
})

test('an uncertain hook stops retries and Resume until it is settled', async () => {
  const root = app({ [CUSTOM]: '[workflow]\nactivation_steps_prepend = ["One", "Two"]\n' })
  const key = 'framework.activation_steps_prepend.1'
  await assert.rejects(setUpIn(root, "hooks((key) => key.endsWith('1') && process.exit(1))", { retries: 1 }), {
    code: 'RETRY_REFUSED',
  })
  await assert.rejects(setUpIn(root, '', RESUME), { code: 'HOOK_UNCERTAIN' })
  await assert.rejects(settleHook(await open(root), { key: 'other', disposition: 'done' }), {
    code: 'NOTHING_TO_SETTLE',
  })
  await settleHook(await open(root), { key, disposition: 'rerun', note: 'It never began.' })
  assert.match(readText(root, JOURNAL), /It never began/)
  const { status } = await setUpIn(root, "hooks((key) => fs.appendFileSync('ran.txt', key)); create()", RESUME)
  assert.deepEqual([status, readText(root, 'ran.txt')], ['completed', key])
})

test('a retry starts again before there is a journal, and resumes once there is one', async () => {
  const log = `${tempFolder()}/log`
  const script = `fs.appendFileSync('${log}', request.operation + ' ')
    const count = fs.readFileSync('${log}', 'utf8').split(' ').length - 1
    if (count === 2) save({})
    if (count < 3) process.exit(1)
    create()`
  const { status, run } = await setUpIn(app(), script, { retries: 2 })
  assert.deepEqual(
    [status, run.attempts.length, fs.readFileSync(log, 'utf8')],
    ['completed', 3, 'create create resume '],
  )
})

test('an agent that finishes and then hangs has its work checked', async () => {
  const setup = await setUpIn(withCi(), "validate('PASS'); setInterval(() => {}, 1000)", {
    ...VALIDATE,
    timeoutMs: 4000,
  })
  assert.equal(setup.status, 'completed')
})

test('a second set-up is refused, and `tavo change` works inside the first', async () => {
  const root = app()
  const plan = {
    schemaVersion: 1,
    operations: [{ id: 'a', kind: 'create-file', file: 'tests/README.md', content: 'Run npm test.' }],
  }
  const script = `const tea = (args, input) => require('child_process').spawnSync(process.execPath, ['${executable()}', ...args], { input, encoding: 'utf8' })
    const second = tea(['framework', '--agent', 'builtin', '--store', '${tempFolder()}/store'])
    if (second.status !== 2 || !/Another set-up/.test(second.stderr)) throw new Error(second.stderr)
    const change = tea(['tavo', 'change', '--from-stdin'], ${JSON.stringify(JSON.stringify(plan))})
    if (change.status !== 0) throw new Error(change.stdout)
    create()`
  const { verdict } = await setUpIn(root, script)
  assert.deepEqual(
    verdict.changes.map(({ path }) => path),
    ['tests/README.md', 'tests/price.test.js'],
  )
  await undo(await open(root))
  assert.equal(git(root, 'status', '--porcelain'), '')
  await assertClean(root)
})

test('undo goes by the ignore rules from before, and brings back credential files and modes', async () => {
  const root = app({ '.gitignore': '.env\nnotes/\n', '.env': 'TOKEN=old-secret-value', 'notes/mine.txt': 'Mine' })
  writeFiles(root, { 'draft.txt': 'Draft' })
  fs.chmodSync(`${root}/package.json`, 0o640)
  const { verdict } = await setUpIn(
    root,
    `fs.rmSync('package.json'); create({}, { 'package.json': '{"type": "module"}', '.env': 'TOKEN=new-secret-value',
      '.gitignore': '.env\\nnode_modules/\\ndraft.txt\\n', 'node_modules/x/index.js': '' })`,
  )
  assert.deepEqual(
    verdict.changes.map(({ path }) => path),
    ['.gitignore', 'package.json', 'tests/price.test.js', '.env'],
  )
  const project = await open(root)
  for (const link of project.store.objects.walk(project.store.state.roots))
    assert.ok(!project.store.objects.read(link).includes('-secret-value'))
  await undo(project)
  assert.equal(git(root, 'status', '--porcelain'), '?? draft.txt')
  assert.deepEqual([readText(root, '.env'), readText(root, 'notes/mine.txt')], ['TOKEN=old-secret-value', 'Mine'])
  assert.equal(fs.statSync(`${root}/package.json`).mode & 0o777, 0o640)
  assert.ok(!fs.existsSync(`${root}/node_modules`))
  await assertClean(root)
})
