import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  env as base,
  executable,
  git,
  readText,
  tea,
  teaJson,
  tempFolder,
  tempRepository,
  writeFiles,
} from '../../support/project.ts'
import { agent, app, CUSTOM, WORKFLOW } from '../../support/setup.ts'

const tools = process.env.TEA_CI_TOOLS
assert.ok(tools, 'Run this suite with .ci/suites/runners.sh, which installs the runners.')
const bin = `${tools}/runners/bin`
const linker = fs.readdirSync(bin).find((name) => name.endsWith('-linux-gnu-cc'))
const env = {
  PATH: `${base.PATH}:${bin}`,
  RUSTFLAGS: `-Clinker=${linker}`,
  GOCACHE: `${tools}/go-cache`,
  GOTOOLCHAIN: 'local',
}

const nodeProject = (name, type = 'module') => ({
  'package.json': JSON.stringify({ type, devDependencies: name ? { [name]: '*' } : {} }),
  '.gitignore': 'node_modules\n',
  'src/price.js': `${type === 'module' ? 'export const total' : 'exports.total'} = (count, each) => count * each\n`,
})
const PYTHON = 'def total(count, each):\n    return count * each\n'
const RUST = 'fn total(count: u32, each: u32) -> u32 {\n    count * each\n}\n'
const CARGO = '[package]\nname = "shop-price"\nversion = "0.1.0"\nedition = "2021"\n'

const PROJECTS = {
  'node-test': nodeProject(),
  vitest: nodeProject('vitest'),
  jest: nodeProject('jest', 'commonjs'),
  playwright: nodeProject('@playwright/test'),
  unittest: { 'requirements.txt': '', 'shop/__init__.py': '', 'shop/price.py': PYTHON },
  pytest: { 'pyproject.toml': '[project]\nname = "shop"\n[tool.pytest.ini_options]\n', 'src/shop/price.py': PYTHON },
  go: {
    'go.mod': 'module shop\n\ngo 1.21\n',
    'price.go': 'package shop\n\nfunc Total(count, each int) int {\n\treturn count * each\n}\n',
  },
  cargo: { 'Cargo.toml': CARGO, 'src/lib.rs': `pub ${RUST}` },
  'cargo, for a program': {
    'Cargo.toml': CARGO,
    'src/main.rs': `${RUST}\nfn main() {\n    println!("{}", total(1, 2));\n}\n`,
  },
}

for (const [name, files] of Object.entries(PROJECTS)) {
  test(`Create with scope both completes with ${name}, and its first test can fail`, () => {
    const root = tempRepository(files)
    if ('package.json' in files) fs.symlinkSync(`${tools}/node-runners/node_modules`, `${root}/node_modules`)
    const create = () => tea(root, ['framework', '--agent', 'builtin', '--scope', 'both'], { env })
    const { status, stdout, stderr } = create()
    assert.equal(status, 0, stderr)
    const [{ runner, passedTests }] = JSON.parse(stdout).verification
    assert.deepEqual([runner, passedTests], [name.split(',')[0], 1])
    const lint = spawnSync(`${bin}/actionlint`, [WORKFLOW], { cwd: root, env: base, encoding: 'utf8' })
    assert.equal(lint.status, 0, lint.stdout + lint.stderr)
    assert.equal(teaJson(root, ['replay', 'latest', '--execute', '--yes'], 0, { env }).data.match, true)

    const [path, source] = Object.entries(files).at(-1)
    writeFiles(root, { [path]: source.replace('count * each', '1 + count * each') })
    const broken = create()
    assert.equal(broken.status, 1, broken.stderr)
    assert.equal(JSON.parse(broken.stdout).verification[0].failedTests, 1)

    writeFiles(root, { [path]: source })
    // The second set-up found this folder ignored, so it is not that set-up's to remove.
    fs.rmSync(`${root}/target`, { recursive: true, force: true })
    for (const _ of ['second', 'first']) teaJson(root, ['undo'])
    assert.equal(git(root, 'status', '--porcelain'), '')
  })
}

test('a run that is killed resumes without repeating a hook', async () => {
  const root = app({
    [CUSTOM]: '[workflow]\nactivation_steps_prepend = ["One"]\non_complete = "Two"\n',
    'ask.txt': 'Use node:test.',
  })
  const notes = tempFolder()
  const { args } = agent(`
    const run = () => hooks((key) => fs.appendFileSync('${notes}/hooks', key + '\\n'))
    if (request.operation === 'resume') {
      if (request.instructions !== 'Use node:test.') process.exit(1)
      create(); run()
    } else {
      delete request.hooks['framework.on_complete']
      save({ contract: contract() }); run(); until(isSaved); write('${notes}/midway', ''); until(() => false)
    }`)
  const child = spawn(
    process.execPath,
    [executable(), 'framework', '--scope', 'both', '--instructions', 'ask.txt', ...args],
    { cwd: root, env: base, stdio: 'ignore' },
  )
  while (!fs.existsSync(`${notes}/midway`) && child.exitCode === null) await sleep(20)
  child.kill('SIGKILL')
  await once(child, 'close')
  const { status, stderr } = tea(root, ['framework', '--operation', 'resume', ...args])
  assert.equal(status, 0, stderr)
  assert.equal(readText(notes, 'hooks'), 'framework.activation_steps_prepend.0\nframework.on_complete\n')
  assert.deepEqual(
    teaJson(root, ['log']).data.runs.map((run) => run.status),
    ['completed', 'interrupted'],
  )
})
