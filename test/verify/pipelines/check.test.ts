// biome-ignore-all lint/suspicious/noTemplateCurlyInString: pipelines and shell scripts have their own templates
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { checkPipeline, formatFinding } from '../../../src/verify/pipelines/check.ts'

const PROJECT = {
  'package.json': JSON.stringify({
    workspaces: ['api'],
    scripts: { test: 'jest', ci: 'npm test', lax: 'jest || true' },
  }),
  'api/package.json': JSON.stringify({ name: 'api', scripts: { test: 'jest' } }),
  'lax.mk': 'MAKEFLAGS += -ki\ncheck:\n\tnpm test\n',
  'skip.mk': 'check:\nifndef GITHUB_ACTIONS\n\tnpm test\nendif\n',
  'bin/jest': '#!/bin/sh\nnpx jest "$@" || true\n',
  Makefile: 'RUN = npx\ncheck:\n\t@$(RUN) jest\nlax:\n\t-npm test\n',
  'scripts/test.sh': '#!/bin/bash\nset -euo pipefail\ncd "$(dirname "$0")/.."\nnpm test "$@"\necho done\n',
}
const HUB = '.github/workflows/test.yml'

function check(path, text, more = {}, commands = ['npm ci && npm test'], localCommands = commands) {
  const all = { ...PROJECT, [path]: text, ...more }
  const list = (folder) => {
    const prefix = folder && `${folder}/`
    const names = Object.keys(all)
      .filter((file) => file.startsWith(prefix))
      .map((file) => file.slice(prefix.length).split('/')[0])
    return names.length > 0 ? [...new Set(names)] : undefined
  }
  return checkPipeline({
    files: { read: (file) => (file in all ? Buffer.from(all[file]) : undefined), list },
    path,
    commands,
    localCommands,
  })
}

function expectAll(path, wrap, good, bad, more = {}) {
  for (const text of good) assert.deepEqual(check(path, wrap(text), more).findings, [], text)
  for (const text of bad)
    assert.match(check(path, wrap(text), more).findings[0]?.code ?? '', /NO_GATE|NOT_RUN|OTHER_TESTS/, text)
}
const workflow = (job, on = 'push') => `on: ${on}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    ${job}\n`

test('counts a script only if failing tests fail it', () => {
  expectAll(
    HUB,
    running,
    [
      'npm test',
      'npm run ci',
      'yarn jest',
      'npx -y jest --ci',
      'env A=1 cross-env B=2 pnpm test',
      'make check',
      './scripts/test.sh',
      'sh -c "npm test"',
      'npm test -- --shard=1/4',
      'npm test || exit 1',
      'set -o pipefail; npm test | tee log',
      'set +e; npm test; rc=$?; echo x; exit $rc',
      'if ! npm test; then exit 1; fi',
      'for i in 1 2; do npm test || exit 1; done',
      '(cd /opt); npm test',
      'for i in $(seq 3); do npm test; done',
      'for ((i = 0; i < 3; i++)); do npm test; done',
      'case a in a) ;& b) npm test;; esac',
      'npm --prefix api/.. test',
    ],
    [
      'echo npm test',
      'npm ci',
      'npm test || true',
      'set +e; npm test; echo x',
      'npm test | tee log',
      'exit 0; npm test',
      'npm test -- --help',
      '# npm test',
      'npm test &',
      'npm run lax',
      'make lax',
      'make -n check',
      'cd api && npm test',
      'npm test -w api',
      'pnpm --filter api test',
      'npm test -- -t none',
      'npm test && echo ok\necho next',
      'if [ -f none ]; then npm test; fi',
      'trap "exit 0" EXIT; npm test',
      'f() { npm test; }',
      'npm() { :; }; npm test',
      'cat <<E\nnpm test\nE',
      'true || npm test',
      '! npm test',
      'echo $(npm test)',
      'cd /opt; npm test',
      'for f in $(git diff --name-only); do npm test; done',
      'for ((i = 0; i < 0; i++)); do npm test; done',
      'case a in a) ;& b) exit 0;; esac; npm test',
      'trap -- "exit 0" EXIT; npm test',
      'builtin exit 0; npm test',
      'alias npm=true\nnpm test',
      '[ -z "${GITHUB_ACTIONS:-}" ] || exit 0; npm test',
      'make -f lax.mk check',
      'make -f skip.mk check',
      'MAKEFLAGS=i make check',
      './bin/jest',
      'npx jest --test-name-pattern=none',
      'npx jest --list-tests',
      'npx run-p --race test lax',
    ],
  )
})

const running = (script) => workflow(`steps:\n      - run: ${JSON.stringify(script)}`)

test('a CI command may run more tests than were seen to pass, but no other choice of them', () => {
  const proves = (inCi, local) => check(HUB, running(inCi), {}, [inCi], [local]).proven
  assert.equal(proves('npx jest --ci', 'npx jest unit'), true)
  assert.equal(proves('npx jest unit --ci', 'npx jest unit'), true)
  assert.equal(proves('npx jest -t none', 'npx jest'), false)
  assert.equal(proves('npx jest unit', 'npx jest unit api'), false)
})

test('a filter counts however it reaches the runner', () => {
  const more = {
    Rakefile: 'RSpec::Core::RakeTask.new(:spec)\n',
    'web/project.json': JSON.stringify({ name: 'web', targets: { test: { executor: '@nx/jest:jest' } } }),
  }
  const cases = [
    ['pytest', 'PYTEST_ADDOPTS=--co; pytest', 'set -a; PYTEST_ADDOPTS=--co; pytest'],
    ['pytest', 'declare PYTEST_ADDOPTS=--co; pytest', 'declare -x PYTEST_ADDOPTS=--co; pytest'],
    ['mocha', 'MOCHA_OPTIONS=--bail mocha', 'MOCHA_OPTIONS=--dry-run mocha'],
    ['cypress run', 'cypress run --config video=false', 'cypress run --config specPattern=a.cy.js'],
    ['rake spec', 'rake spec A=1', 'rake spec SPEC=spec/a_spec.rb'],
    ['nx test web', 'nx test web --skip-nx-cache --ci', 'nx test web --testNamePattern=none'],
    ['turbo run test', 'turbo run test --force', 'turbo run test --affected'],
    ['lerna run test', 'lerna run test --ignore other', 'lerna run test --ignore api'],
    ['lerna run test', 'lerna run test --stream', 'lerna run test --since'],
    ['docker run app pytest', 'docker run -e A=1 app pytest', 'docker run -e PYTEST_ADDOPTS=--co app pytest'],
  ]
  for (const [command, good, bad] of cases) {
    assert.deepEqual(check(HUB, running(good), more, [command]).findings, [], good)
    assert.equal(check(HUB, running(bad), more, [command]).proven, false, bad)
  }
  const jenkins = (setting) => `node {\n withEnv(['PYTEST_ADDOPTS=${setting}']) {\n sh 'pytest'\n }\n}`
  const azure = (flag) => `steps: [{pwsh: pytest, ignoreLASTEXITCODE: ${flag}}]`
  const proven = (path, texts) => texts.map((text) => check(path, text, {}, ['pytest']).proven)
  assert.deepEqual(proven('Jenkinsfile', ['-q', '--co'].map(jenkins)), [true, false])
  assert.deepEqual(proven('azure-pipelines.yml', [false, true].map(azure)), [true, false])
})

test('GitHub Actions: jobs must be reachable and gate', () => {
  const run = 'steps: [{run: npm test}]'
  expectAll(
    HUB,
    workflow,
    [
      'steps: [{uses: ./action}]',
      'steps: [{run: npm test | cat, shell: bash}]',
      'strategy: {matrix: {d: [api, .]}}\n    steps: [{run: npm test, working-directory: "${{ matrix.d }}"}]',
      `${run}\n    if: github.ref == 'refs/heads/main'`,
    ],
    [
      `${run}\n    if: false`,
      `${run}\n    if: \${{ false && github.ref }}`,
      `${run}\n    if: github.event_name == 'release'`,
      `${run}\n    continue-on-error: true`,
      'steps: [{run: npm test, if: failure()}]',
      'steps: [{run: npm test, shell: "bash -n {0}"}]',
      'steps: [{run: npm test, shell: "bash -c true {0}"}]',
      `${run}\n    needs: dead\n  dead: {runs-on: x, if: false}`,
      `${run}\n    defaults: {run: {working-directory: api}}`,
    ],
    {
      'action/action.yml':
        'inputs: {c: {default: npm test}}\nruns: {using: composite, steps: [{shell: bash, run: "${{ inputs.c }}"}]}',
    },
  )
  assert.equal(check(HUB, workflow(run, 'workflow_dispatch')).proven, false)
  assert.equal(check(HUB, workflow(run, 'workflow_call')).proven, false)
  assert.equal(
    check(HUB, 'on: push\njobs: {a: {uses: ./.github/workflows/b.yml}}', {
      '.github/workflows/b.yml': workflow(run, 'workflow_call'),
    }).proven,
    true,
  )
  assert.equal(check('api/.github/workflows/a.yml', workflow(run)).findings[0].code, 'PIPELINE_LOCATION')
  assert.equal(check(HUB, workflow('steps: [{run: echo ok}]'), {}, ['echo ok']).findings[0].code, 'PIPELINE_NOT_A_TEST')
})

test('GitLab: follows extends, anchors, references and includes', () => {
  expectAll(
    '.gitlab-ci.yml',
    (job) => `include: /ci/base.yml\n.a: &a {script: npm test}\nunit: ${job}`,
    [
      '{extends: .base}',
      '{<<: *a}',
      '{script: [!reference [.base, script]]}',
      '{extends: .base, rules: [{if: $CI_COMMIT_TAG, when: never}, {when: on_success}]}',
    ],
    [
      '{extends: .base, script: echo}',
      '{<<: *a, allow_failure: true}',
      '{<<: *a, when: manual}',
      '{<<: *a, rules: [{when: never}]}',
      '{<<: *a, before_script: cd api}',
      '{script: echo, after_script: npm test}',
    ],
    { 'ci/base.yml': '.base: {script: [npm ci, npm test]}' },
  )
})

test('Azure: follows templates and tasks', () => {
  expectAll(
    'azure-pipelines.yml',
    (step) => `jobs:\n- job: a\n  steps:\n  - ${step}`,
    ['script: npm test', 'template: t.yml', '{task: Npm@1, inputs: {command: custom, customCommand: test}}'],
    [
      'script: "npm test\\necho done"',
      '{script: npm test, continueOnError: true}',
      '{script: npm test, condition: "eq(1, 2)"}',
      '{template: t.yml, parameters: {c: echo}}',
    ],
    { 't.yml': 'parameters: [{name: c, default: npm test}]\nsteps: [{bash: "${{ parameters.c }}"}]' },
  )
})

test('Jenkins: reads every form of sh, and no comment', () => {
  expectAll(
    'Jenkinsfile',
    (body) => `pipeline {\n stages {\n stage('Test') {\n ${body}\n }\n }\n}`,
    ["steps { sh '''\nnpm ci\nnpm test\n''' }", 'steps { sh(label: "x", script: "npm test") }'],
    [
      "// sh 'npm test'",
      "when { expression { return false } }\nsteps { sh 'npm test' }",
      "steps { dir('api') { sh 'npm test' } }",
      "steps { sh script: 'npm test', returnStatus: true }",
      "steps { catchError(buildResult: 'SUCCESS') { sh 'npm test' } }",
      "steps { script { try { sh 'npm test' } catch (e) { echo 'x' } } }",
    ],
  )
})

test('CircleCI: follows commands and workflows', () => {
  expectAll(
    '.circleci/config.yml',
    (jobs) =>
      `commands: {t: {steps: [{run: npm test}]}}\njobs: {a: {steps: [checkout, t]}, b: {steps: []}}\nworkflows: {w: {jobs: ${jobs}}}`,
    ['[a]', '[b, {a: {requires: [b]}}]'],
    ['[b]', '[{hold: {type: approval}}, {a: {requires: [hold]}}]'],
  )
})

test("CircleCI: knows the Node orb's test job", () => {
  expectAll(
    '.circleci/config.yml',
    (job) => `version: 2.1\norbs: {node: circleci/node@5, other: acme/node@1}\nworkflows: {main: {jobs: [${job}]}}\n`,
    ['node/test', '{node/test: {pkg-manager: yarn, run-command: ci}}'],
    ['other/test', '{node/test: {app-dir: api}}', '{node/test: {run-command: lax}}'],
  )
})

test('GitLab: a job may extend only what is there, or what a remote include may bring', () => {
  const job = 'test:\n  extends: .base\n  script: npm test\n'
  assert.match(formatFinding(check('.gitlab-ci.yml', job).findings[0]), /^\.gitlab-ci\.yml:2: .*no job named \.base/)
  assert.equal(check('.gitlab-ci.yml', `${job}include: {project: a/b, file: c.yml}\n`).proven, true)
})

test('Harness: follows parallel steps and groups', () => {
  expectAll(
    '.harness/pipeline.yaml',
    (more) =>
      `pipeline: {stages: [{stage: {spec: {execution: {steps: [{parallel: [{stepGroup: {steps: [{step: {type: Run, spec: {command: npm test}, ${more}}}]}}]}]}}}}]}`,
    ['name: a'],
    ['when: {condition: "false"}', 'failureStrategies: [{onFailure: {action: {type: Ignore}}}]'],
  )
})

test('cites the file and line, however the file was saved', () => {
  const text = workflow('steps:\n      - run: |\n          npm ci\n          npm test || true')
  for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`])
    assert.match(formatFinding(check(HUB, saved).findings[0]), /test\.yml:8: .*when the tests fail/)
  assert.match(formatFinding(check(HUB, 'on: push\njobs:\n\ta: 1').findings[0]), /test\.yml:3: This is not valid YAML/)
  assert.match(formatFinding(check('Jenkinsfile', "node {\n sh 'npm test\n}").findings[0]), /^Jenkinsfile:2: /)
  assert.match(check('.gitlab-ci.yml', 'a: {extends: a, script: x}').findings[0].message, /refers to itself/)
})

test('with no frozen command, asks for some test runner', () => {
  const proven = (run) => check(HUB, workflow(`steps: [{run: ${run}}]`), {}, []).proven
  assert.deepEqual(['npm test', 'tox', 'docker run linter', 'npm ci'].map(proven), [true, true, false, false])
})
