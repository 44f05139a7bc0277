import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import { executable, readText, tea, teaJson, tempFolder, tempRepository, writeFiles } from '../support/project.ts'
import { agent, HONEST, junit, KEY, LABELLED, REPORTS, reportsIn, STORY, story, UNLABELLED } from '../support/trace.ts'

function traced(root, args, status, options) {
  const choice = args.includes('--agent') ? [] : ['--agent', 'builtin']
  const done = tea(root, ['--target', STORY, ...choice, ...args], { bin: 'tea-trace', ...options })
  assert.equal(done.status, status, done.stderr)
  return JSON.parse(done.stdout)
}

test('prints and saves one result, exits by the gate, and diffs, shows and explains it', () => {
  const root = tempRepository(UNLABELLED)
  const summary = join(tempFolder(), 'summary.md')
  const failed = traced(tempFolder(), ['--project-root', root, '--json', 'out/result.json', '--github-summary'], 1, {
    env: { GITHUB_STEP_SUMMARY: summary },
  })
  assert.deepEqual(JSON.parse(readText(root, 'out/result.json')), failed)
  assert.deepEqual(
    [failed.status, failed.run_key, failed.gate_status, failed.coverage],
    ['completed', KEY, 'FAIL', { covered: 0, total: 2, pct: 0 }],
  )
  assert.equal(failed.artifacts.gate, join(root, REPORTS, `gate-decision-${KEY}.json`))
  assert.equal(JSON.parse(readText(failed.evidence, 'run.json')).run, failed.run)
  assert.match(fs.readFileSync(summary, 'utf8'), /GATE DECISION: FAIL[\s\S]*A tenant can be exported/)

  writeFiles(root, LABELLED)
  const capped = traced(root, ['--fail-on', 'concerns'], 1)
  const { data } = teaJson(root, ['diff', failed.run, capped.run])
  assert.deepEqual(
    data.criteria,
    ['AC-1', 'AC-2'].map((id) => ({ id, before: 'NONE', after: 'FULL' })),
  )
  assert.deepEqual(
    data.files.map(({ path }) => path),
    ['tests/a.test.js', 'tests/b.test.js'],
  )
  assert.match(
    tea(root, ['diff', failed.run, capped.run]).stdout,
    /^Gate {2}FAIL → CONCERNS[\s\S]*\+ tests\/a.test.js:4 {2}AC-1 exports a tenant/,
  )
  assert.match(
    tea(root, ['show', 'latest']).stdout,
    /AC-1 +P0 +FULL +A tenant can be exported \(declared; not executed\)/,
  )
  assert.match(tea(root, ['why', 'AC1']).stdout, new RegExp(`Changed +in run ${capped.run.slice(0, 12)}`))
})

test('a run with no gate exits 0, unless one is required', () => {
  const root = tempFolder(UNLABELLED)
  assert.equal(traced(root, ['--collection-mode', 'runtime_manifest'], 0).gate_status, null)
  assert.equal(traced(root, ['--no-gate', '--require-gate'], 1).artifacts.gate, null)
})

test('an earlier result never survives a failed run', () => {
  const root = tempFolder(LABELLED)
  const earlier = JSON.stringify({ schema_version: '0.1.0', status: 'completed', gate_status: 'PASS' })
  const killer = agent(null, {
    script: "fs.copyFileSync('result.json', __dirname + '/seen'); console.log(fs.readFileSync('result.json', 'utf8'))",
  })
  for (const [args, status] of [
    [['--dryrun'], 2],
    [['--agent', 'codex'], 2],
    [['--agent', 'none', '--mapping', 'gone'], 2],
    [['--store', STORY], 2],
    [killer.args, 3],
  ]) {
    writeFiles(root, { 'result.json': earlier })
    const result = traced(root, ['--json', 'result.json', ...args], status)
    assert.deepEqual([result.status, JSON.parse(readText(root, 'result.json'))], ['failed', result])
    if (status === 3) assert.match(readText(result.evidence, 'attempt-1/stdout.txt'), /has not finished/)
  }
})

test("--json never replaces an input, a report or one of the project's files", () => {
  const files = { ...LABELLED, 'package.json': '{}' }
  const root = tempFolder(files)
  for (const path of [STORY, 'tests/new.json', 'package.json', `${REPORTS}/result.json`]) {
    assert.match(traced(root, ['--json', path], 2).reason, /left as it is/)
    assert.equal(fs.existsSync(join(root, path)) ? readText(root, path) : undefined, files[path])
  }
})

test('a trace of another scope can run and publish meanwhile', () => {
  const root = tempRepository({ ...UNLABELLED, 'docs/4-3.md': story(['AC-1: More'], 'Story 4.3: More') })
  const other = [
    executable('tea-trace'),
    '--agent',
    'builtin',
    '--target',
    'docs/4-3.md',
    '--json',
    'other.json',
    '--evidence-dir',
    'runs',
  ]
  const script = `fs.writeFileSync('piped.txt', require('node:child_process').spawnSync(process.execPath, ${JSON.stringify(other)}).stdout)`
  assert.equal(traced(root, agent(HONEST, { script }).args, 0).gate_status, 'PASS')
  assert.equal(Object.keys(reportsIn(root)).length, 6)
})

test('uses the newest results of tea run for the same files', () => {
  const root = tempRepository(LABELLED)
  const record = (status) => {
    const xml = junit([['tests/a.test.js', 'AC-1 exports a tenant', status]])
    return teaJson(root, [
      'run',
      '--junit',
      'junit.xml',
      '--json',
      '--',
      'node',
      '-e',
      `fs.writeFileSync('junit.xml', ${JSON.stringify(xml)})`,
      '--',
    ]).data.run
  }
  traced(root, ['--trust-declared'], 0)
  record('failed')
  assert.match(teaJson(root, ['status', '--check'], 1).data.published[0].reasons[0], /^test failed in run/)
  assert.equal(traced(root, ['--trust-declared'], 1).gate_status, 'FAIL')
  const passing = record('passed')
  const { run } = traced(root, ['--trust-declared', '--json', 'result.json'], 0)
  const [row] = teaJson(root, ['why', 'AC-1', run]).data.criteria
  assert.deepEqual(row.tests[0].result, { status: 'passed', run: passing })
})

test('the built command reads YAML configuration, XML runner settings and Gherkin', () => {
  const root = tempFolder({
    '_bmad/tea/config.yaml': 'test_artifacts: out\n',
    'export.feature': 'Feature: Export\n  @AC-1\n  Scenario: A tenant is exported\n    Then there is a file\n',
    'pom.xml': '<project><modelVersion>4.0.0</modelVersion></project>\n',
    'src/test/java/ExportTest.java':
      'import org.junit.jupiter.api.*;\nclass ExportTest {\n  @Test @DisplayName("AC-1 exports") void exports() { assertEquals(1, run()); }\n}\n',
  })
  const { stdout, stderr } = tea(root, ['trace', '--agent', 'builtin', '--target', 'export.feature'])
  const { coverage, artifacts } = JSON.parse(stdout)
  assert.equal(coverage?.covered, 1, stderr)
  assert.ok(artifacts.matrix.startsWith(join(root, 'out/trace')))
})

test('a path that begins with a hyphen is used when it is joined to its option', () => {
  const root = tempRepository(UNLABELLED)
  const result = traced(root, ['--json=-result.json'], 1)
  assert.deepEqual(JSON.parse(readText(root, '-result.json')), result)
})
