import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { publishedRuns } from '../../../src/store/publication.ts'
import { readTreeFile } from '../../../src/store/tree.ts'
import { replay } from '../../../src/workflows/replay.ts'
import { runTests } from '../../../src/workflows/test-run.ts'
import { findStaleness } from '../../../src/workflows/trace/staleness.ts'
import { trace } from '../../../src/workflows/trace/trace.ts'
import { tempFolder, writeFiles } from '../../support/project.ts'
import { coverageOf, gateOf, junit, LABELLED, testFile, traceIn, withProject } from '../../support/trace.ts'
import { purge } from '../../support/upkeep.ts'

const PASS = ['PASS', 'thresholds-met']
const TRUSTING = { agent: 'builtin', trustDeclared: true }
const HELD = ['CONCERNS', 'unexplained-failure']
const A = ['tests/a.test.js', 'AC-1 exports a tenant', 'passed']
const B = ['tests/b.test.js', 'AC-2 leaves others out', 'passed']
const OTHER = ['tests/c.test.js', 'is about something else', 'failed']
const printing = (word) => `echo "Test Suites: 1 ${word}, 1 total"; echo "Tests:       2 ${word}, 2 total"`
const JEST_PASS = printing('passed')

/** `run(name, script)` records a program called `name` that lies outside the project, so its words never change. */
function setUp(files = {}) {
  const root = tempFolder({ ...LABELLED, 'tests/c.test.js': testFile(OTHER[1]), ...files })
  const tools = tempFolder()
  const record = (options) =>
    withProject(root, async (project) => {
      const recorded = await runTests(project, options)
      assert.equal((await replay(project.store.objects, recorded.run)).match, true)
      return recorded
    })
  const run = (command, script, { cases, ...options } = {}) => {
    const [name, ...args] = command.split(' ')
    const report = cases ? `echo '${junit(cases)}' > junit.xml\n` : ''
    fs.writeFileSync(join(tools, name), `#!/bin/sh\n${report}${script}\n`, { mode: 0o755 })
    return record({ argv: [join(tools, name), ...args], ...(cases && { junit: ['junit.xml'] }), ...options })
  }
  const gate = async (options) => gateOf(await traceIn(root, { trustDeclared: true, ...options }))
  const stale = async () =>
    (await withProject(root, (project) => findStaleness(project, publishedRuns(project)))).flat()
  return { root, record, run, gate, stale }
}

describe('a failure that no test accounts for', { concurrency: 2 }, () => {
  const failures = {
    'an exit code with no report': ['exit 1'],
    'a failure that is printed and swallowed': [printing('failed')],
    'a crash after a clean report': ['exit 1', { cases: [A, B] }],
    'a timeout': ['sleep 30', { timeoutMs: 50 }],
    'a report that was never written': ['true', { junit: ['junit.xml'] }],
    'a report that was cut short': ["echo '<testsuite><testcase' > junit.xml", { junit: ['junit.xml'] }],
    "a signal beside another test's failure": ['kill -9 $$', { cases: [A, B, OTHER] }],
    "a crash beside another test's failure": ['exit 139', { cases: [A, B, OTHER] }],
    'more failures than the report lists': [`${printing('failed')}; exit 1`, { cases: [OTHER] }],
    'a hook in a cited file': ['exit 1', { cases: [A, B, [A[0], 'after all hook', 'failed']] }],
    'a compiled copy of a cited file': ['exit 1', { cases: [['dist/a.test.js', A[1], 'failed']] }],
  }
  for (const [name, [script, options]] of Object.entries(failures)) {
    test(`holds the gate until the same command passes: ${name}`, async () => {
      const { run, gate } = setUp()
      await run('jest', script, options)
      assert.deepEqual(await gate(), HELD)
      await run('jest', JEST_PASS)
      assert.deepEqual(await gate(), PASS)
    })
  }

  test("holds it after a real suite's hook fails, and leaves the coverage as it is", async () => {
    const hook =
      "import { after, describe } from 'node:test'\ndescribe('s', () => { after(() => { throw 1 }); test('x', () => {}) })\n"
    const { root, record } = setUp({ 'package.json': '{"type": "module"}', 'tests/c.test.js': testFile() + hook })
    const argv = ['node', '--test', '--test-reporter=junit', '--test-reporter-destination=junit.xml']
    const { run } = await record({ argv, junit: ['junit.xml'] })
    const result = await traceIn(root, { trustDeclared: true })
    assert.deepEqual([gateOf(result), coverageOf(result)], [HELD, ['FULL', 'FULL']])
    assert.ok(result.verdict.gate.reasons[0].message.includes(run.id.slice(0, 12)))
  })

  test("is not one if it is another test's, or lies in a file of other tests", async () => {
    const { run, gate } = setUp()
    await run('jest', 'exit 1', { cases: [A, OTHER, [OTHER[0], 'after all hook', 'failed']] })
    assert.deepEqual(await gate(), PASS)
  })

  test('outlasts other commands, other shards, skips, edits by the command and a copy of its report', async () => {
    const { root, run, gate } = setUp()
    await run('jest e2e', 'exit 1', { cases: [A, B] })
    await run('jest unit', JEST_PASS)
    await run('jest e2e', JEST_PASS, { cases: [B] })
    await run('jest e2e', printing('skipped'))
    await run('jest e2e', `echo >> src/export.js; ${JEST_PASS}`)
    writeFiles(root, { ...LABELLED, 'copy.xml': junit([A, B]) })
    assert.deepEqual(await gate({ junit: ['copy.xml'] }), HELD)
    writeFiles(root, { 'copy.xml': null })
    await run('jest unit', JEST_PASS, { cases: [A] })
    assert.deepEqual(await gate(), PASS, 'each cited test has passed since')
  })

  test('is found behind any number of later runs, and with the output of either command redirected', async () => {
    const { root, run, gate } = setUp()
    await run('jest', 'exit 1')
    for (let count = 0; count < 25; count++) await withProject(root, (project) => runTests(project, { argv: ['true'] }))
    assert.deepEqual(await gate(), HELD)
    writeFiles(root, { 'test.log': '' })
    const { verdict } = await run('jest', 'echo output > test.log; exit 1')
    writeFiles(root, { 'test.log': 'output, and the summary', 'result.json': '' })
    assert.deepEqual([verdict.changedInputs, await gate()], [[], HELD])
  })

  test('gives way to any passing test run if it was no test run itself', async () => {
    const { run, gate } = setUp()
    await run('lint', 'exit 1')
    assert.deepEqual(await gate(), HELD)
    await run('jest', JEST_PASS)
    assert.deepEqual(await gate(), PASS)
  })

  test('holds the gate from a JUnit file too, until a later one has it pass', async () => {
    const hook = (status) => junit([['tests/setup.js', 'global teardown', status]])
    const { root, gate } = setUp({ 'old.xml': hook('failed'), 'new.xml': hook('passed') })
    fs.utimesSync(join(root, 'old.xml'), 1, 1)
    assert.deepEqual(await gate({ junit: ['old.xml'] }), HELD)
    assert.deepEqual(await gate({ junit: ['old.xml', 'new.xml'] }), PASS)
  })

  test('outlasts a purge of its command, and goes with a purge of its results', async () => {
    const { root, run, gate } = setUp()
    const { run: failed } = await run('jest', 'exit 1', { cases: [A] })
    const destroy = (read) => withProject(root, (project) => purge(project, read(project.store.objects)))
    const gateAlone = () => withProject(root, async (project) => gateOf(await trace(project, TRUSTING)))
    await destroy((objects) => objects.read(failed.request))
    assert.deepEqual(await gateAlone(), HELD)
    await destroy((objects) => readTreeFile(objects, failed.output, 'results.json'))
    assert.deepEqual(await gate(), PASS)
  })

  test('makes a published PASS stale, and the verdict that it held back once it is gone', async () => {
    const { root, run, gate, stale } = setUp()
    await gate()
    await run('jest', 'exit 1')
    assert.match((await stale()).join(), /^Test run \w+ failed on these files/)
    await gate()
    assert.deepEqual(await stale(), [])
    writeFiles(root, { 'src/export.js': '' })
    assert.match((await stale()).join(), /no longer the newest/)
    writeFiles(root, LABELLED)
    await run('jest', JEST_PASS)
    assert.match((await stale()).join(), /no longer the newest/)
  })
})
