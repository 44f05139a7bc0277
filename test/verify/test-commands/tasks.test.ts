import assert from 'node:assert/strict'
import { test } from 'node:test'
import { checkPipeline } from '../../../src/verify/pipelines/check.ts'
import { readTestOutput } from '../../../src/verify/runner-output/read.ts'
import { resolveCommand } from '../../../src/verify/test-commands/resolve.ts'

const PROJECT = {
  'tox.ini': `[tox]\nenvlist = py{311,312}\n[testenv]\ncommands =\n  # All of them.\n  !docs: pytest {posargs:tests}
[testenv:fake]\ncommands = cat old.log\n[testenv:soft]\nchangedir = api\ncommands = - pytest\n`,
  'api/pyproject.toml': `[tool.tox.env_run_base]\ncommands = [["pytest", {replace = "posargs", default = ["unit"]}]]
[tool.hatch.envs.default.scripts]\ntest = "pytest {args:unit}"\ncheck = ["ruff check", "test"]
[tool.pixi.tasks]\ntest = { cmd = "pytest", cwd = "unit" }\n`,
  'noxfile.py': `import nox\n\n@nox.session(python=["3.12"])\ndef tests(session):\n    session.install("pytest")
    session.run(\n        "pytest", "-q", *session.posargs, env={"A": "1"}\n    )\n
@nox.session\ndef fake(session):\n    # session.run("pytest")\n    print("1 passed in 0.1s")\n`,
  justfile: `flags := "-q"\n\nall: (test "unit")\n\ntest *args:\n  @pytest {{flags}} {{ args }}\n\nfake:\n  cat old.log\n\nsoft:\n  -pytest\n`,
  'Taskfile.yml': `tasks:\n  default: {deps: [test]}\n  test: {dir: api, cmds: ['pytest {{.CLI_ARGS}}']}\n  fake: cat old.log
  soft: {cmds: [{cmd: pytest, ignore_error: true}]}\n`,
  Rakefile: `RSpec::Core::RakeTask.new(:spec)\ntask default: %i[spec api]\ntask :api do\n  sh 'pytest'\nend\ntask :fake do\n  puts '1 passed in 0.1s'\nend\n`,
  'web/project.json': JSON.stringify({
    name: 'web',
    targets: { test: { executor: '@nx/jest:jest' }, fake: { command: 'cat old.log' } },
  }),
  'compose.yaml': 'services:\n  tests: {command: [pytest, -q]}\n  db: {image: postgres}\n',
}
const filesOf = (project) => ({
  read: (path) => (Object.hasOwn(project, path) ? Buffer.from(project[path]) : undefined),
  list: (path) => ({ '': ['api', 'web'], web: ['project.json'] })[path],
})
const files = filesOf(PROJECT)

test("finds the runners in a task runner's file and a container's command", () => {
  const expected = {
    tox: 'pytest tests@, pytest tests@',
    'tox -e py -- -x': 'pytest -x@',
    'tox -e docs': '',
    'tox -e soft': 'pytest@api',
    'cd api && python -m tox': 'pytest unit@api',
    'cd api && hatch run check': 'pytest unit@api',
    'cd api && pixi run test': 'pytest@api/unit',
    'nox -s tests-3.12 -- -x': 'pytest -q -x@',
    just: 'pytest -q unit@',
    'just flags=-v test a b': 'pytest -v a b@',
    'just --dry-run': '',
    'task -- -x': 'pytest -x@api',
    'bundle exec rake': 'rspec@, pytest@',
    'npx nx run-many -t test': 'jest@web',
    'nx run web:test': 'jest@web',
    'docker run --rm -v .:/app -w /app python:3 sh -c "pytest -x"': 'pytest -x@',
    'docker compose up --exit-code-from tests': 'pytest -q@',
    'docker compose run -d tests': '',
  }
  for (const [command, found] of Object.entries(expected)) {
    const runners = resolveCommand(command, { files }).invocations.filter(({ kind }) => kind === 'runner')
    assert.equal(runners.map(({ argv, folder }) => `${argv.join(' ')}@${folder}`).join(', '), found, command)
  }
})

test('a summary is proof only from a task that starts its runner', () => {
  const verdict = (command) => readTestOutput({ command, files, exitCode: 0, output: '1 passed in 0.1s\n' }).verdict
  for (const command of ['tox -e py', 'nox -s tests', 'just', 'task', 'rake api', 'docker compose run tests'])
    assert.equal(verdict(command), 'pass', command)
  const fakes = ['tox -e', 'nox -s', 'just', 'task', 'rake', 'nx run-many -t', './gradlew', 'docker run']
  for (const command of [...fakes.map((start) => `${start} fake`), 'docker compose up -d db && cat old.log'])
    assert.notEqual(verdict(command), 'pass', command)
})

test('CI may run the tests through a task, unless that hides their failure or runs them elsewhere', () => {
  const isProven = (frozen, step) => {
    const path = '.gitlab-ci.yml'
    const project = filesOf({ ...PROJECT, [path]: `test:\n  script: ${step}\n` })
    return checkPipeline({ files: project, path, commands: [frozen] }).proven
  }
  for (const command of ['tox', 'nox', 'just', 'task', 'rake', 'nx test web', 'docker compose run tests'])
    assert.equal(isProven(command, command), true, command)
  assert.equal(isProven('pytest', 'just test'), true)
  for (const command of ['tox -e soft', 'just soft', 'task soft', 'docker compose up tests'])
    assert.equal(isProven(command, command), false, command)
  assert.equal(isProven('pytest', 'docker run other pytest'), false)
})
