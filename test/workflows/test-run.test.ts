import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { describe, test } from 'node:test'
import { recover } from '../../src/run/recovery.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { transact } from '../../src/store/transaction.ts'
import { readTreeFile } from '../../src/store/tree.ts'
import { resultMatcher } from '../../src/verify/junit/match.ts'
import { readRecordedResults } from '../../src/verify/junit/recorded.ts'
import { doctor } from '../../src/workflows/doctor.ts'
import { replay } from '../../src/workflows/replay.ts'
import { runTests } from '../../src/workflows/test-run.ts'
import { findTestRuns } from '../../src/workflows/test-run-results.ts'
import { isAlive, until } from '../support/processes.ts'
import {
  env,
  executable,
  git,
  open,
  readText,
  tea,
  teaJson,
  tempFolder,
  tempRepository,
  writeFiles,
} from '../support/project.ts'

const report = (...cases) =>
  `<testsuite>${cases.map(([name, body = '']) => `<testcase name="${name}">${body}</testcase>`).join('')}</testsuite>`
const shell = (project, script, junit = ['junit.xml']) => runTests(project, { argv: ['sh', '-c', script], junit })
const writing = (project, xml, more = '') => shell(project, `echo '${xml}' > junit.xml; ${more}`)

async function runsFor(project, options = {}) {
  const scratch = new Scratch(project.store.objects)
  return findTestRuns(project, scratch.objects, (await freezeProject(project, scratch, options)).tree, options).map(
    ({ run }) => run,
  )
}

describe('tea run', { concurrency: 2 }, () => {
  test('records a real suite, exits as it did, and can run it again', () => {
    const root = tempRepository({
      'a.test.js': "const {test} = require('node:test'); test('good', () => {}); test('bad', () => { throw 1 })",
    })
    const command = ['node', '--test', '--test-reporter=junit', '--test-reporter-destination=out/junit.xml']
    const { status, stdout } = tea(root, ['run', '--json', '--junit', 'out/junit.xml', '--', ...command])
    const { data } = JSON.parse(stdout)
    assert.deepEqual([status, data.exitCode, data.tests.verdict, data.tests.passed], [1, 1, 'fail', 1])
    assert.deepEqual(
      data.tests.results.map(({ name, status }) => `${name} ${status}`),
      ['good passed', 'bad failed'],
    )
    assert.match(tea(root, ['show', data.run]).stdout, /1 passed, 1 failed\)\n {2}failed .*bad/)
    assert.equal(teaJson(root, ['replay', '--execute', '--yes']).data.executed[0].match, true)
  })

  test('passes stdin and both streams through, masked, and proves nothing by echo', () => {
    const script = 'cat; echo "1 passed $API_TOKEN"; echo warn >&2'
    const result = tea(tempFolder(), ['run', '--', 'sh', '-c', script], {
      input: 'in\n',
      env: { API_TOKEN: 'planted-value' },
    })
    assert.deepEqual([result.status, result.stdout], [0, 'in\n1 passed [masked]\n'])
    assert.match(result.stderr, /^warn\nTests: empty/)
  })

  test('takes no report that the command did not write, and loses none', async () => {
    const old = report(['old'])
    const root = tempFolder({ 'junit.xml': old, 'notes.xml': 'mine', 'kept.xml': old })
    fs.utimesSync(`${root}/kept.xml`, 1, 1)
    const project = await open(root)
    for (const script of ['true', 'touch junit.xml', 'ln -s kept.xml junit.xml', 'cp -p kept.xml junit.xml']) {
      const { verdict, results } = await shell(project, script)
      assert.deepEqual([verdict.verdict, verdict.problems.length, results], ['unknown', 1, []], script)
      if (script === 'true') assert.equal(readText(root, 'junit.xml'), old)
      writeFiles(root, { 'junit.xml': null })
      writeFiles(root, { 'junit.xml': old })
    }
    await assert.rejects(shell(project, 'true', ['notes.xml']), { code: 'NOT_A_REPORT' })
    await assert.rejects(runTests(project, { argv: ['npm test'] }), { code: 'COMMAND_NOT_FOUND' })
    for (const id of await runsFor(project)) assert.deepEqual(readRecordedResults(project.store.objects, id), [])
  })

  test('finds results for the same files less outputs, the newest last, and never imported ones', async () => {
    const root = tempFolder({ 'app.js': '1', '.gitignore': 'live.json', 'live.json': '{}' })
    const project = await open(root)
    const first = await writing(project, report(['a', '<failure/>'], ['b']), 'echo 1 > coverage.txt')
    assert.deepEqual([first.verdict.verdict, (await replay(project.store.objects, first.run)).match], ['fail', true])
    const second = await shell(project, `mkdir -p reports; echo '${report(['a'])}' > reports/TEST-a.xml`, ['reports'])
    assert.deepEqual(await runsFor(project, { declared: ['live.json'] }), [first.run.id, second.run.id])
    const third = await writing(project, report(['a'], ['b']))
    assert.equal(third.verdict.verdict, 'pass')
    assert.deepEqual(await runsFor(project), [second.run.id, third.run.id])
    await transact(project.store, (transaction) =>
      transaction.commit('import', (state) => state.addRun(second.run, 'imported', '')),
    )
    assert.deepEqual(await runsFor(project), [third.run.id])
    writeFiles(root, { 'app.js': '2' })
    assert.deepEqual(await runsFor(project), [])
  })

  test('counts only the failures of a command that changed the frozen files', async () => {
    const project = await open(tempFolder({ 'app.js': '1' }))
    const { run, verdict } = await writing(project, report(['a'], ['b', '<failure/>']), 'echo 2 > app.js')
    assert.deepEqual(verdict.changedInputs, ['app.js'])
    assert.deepEqual(
      readRecordedResults(project.store.objects, run.id).map(({ name }) => name),
      ['b'],
    )
  })

  for (const signal of ['SIGINT', 'SIGKILL']) {
    test(`after ${signal} no descendant is left, and the run is interrupted with its output so far`, async () => {
      const root = tempFolder()
      const script = `const c = require('child_process').spawn('sleep', ['120'], {detached: true, stdio: 'ignore'}); console.log(process.pid, c.pid)`
      const cli = spawn(process.execPath, [executable(), 'run', '--', 'node', '-e', script], { cwd: root, env })
      const line = String((await once(cli.stdout, 'data'))[0])
      cli.kill(signal)
      assert.deepEqual(await once(cli, 'exit'), signal === 'SIGINT' ? [130, null] : [null, signal])
      await until('its descendants end', () => !line.trim().split(' ').some(isAlive))
      const project = await open(root)
      await recover(project)
      const run = await resolveRev(project, 'latest')
      assert.deepEqual(
        [run.status, readTreeFile(project.store.objects, run.attempts[0], 'stdout.txt').toString()],
        ['interrupted', line],
      )
    })
  }
})

test('doctor writes nothing, and fails only for what would stop a run', async () => {
  const root = tempFolder()
  const checks = await doctor(await open(root))
  assert.deepEqual(
    checks.filter(({ status }) => status !== 'ok'),
    [],
  )
  assert.deepEqual(fs.readdirSync(root), [])
  writeFiles(root, { '_bmad/config.toml': '[core\n' })
  const { diagnostics } = teaJson(root, ['doctor', '--agent', 'claude'], 1)
  assert.deepEqual(
    diagnostics.map(({ code }) => code),
    ['CHECK_CONFIGURATION', 'CHECK_CLAUDE'],
  )
})

test('the help of tea run shows where the command goes', () => {
  assert.match(tea(tempFolder(), ['run', '--help']).stdout, /tea run \[options\] \[--\] <command...>/)
})

test("doctor warns when npx would run another package's tavo", async () => {
  const checks = await doctor(await open(tempFolder({ 'node_modules/.bin/tavo': '#!/bin/sh\n' })))
  const { status, owner } = checks.find(({ name }) => name === 'tavo')
  assert.deepEqual([status, owner], ['warning', 'other'])
})

test('a real test that fails after its subtests pass is recorded as failed, with no absolute root', async () => {
  const root = tempFolder({
    'a.test.js': "require('node:test')('parent', async (t) => { await t.test('child', () => {}); throw 1 })",
  })
  const project = await open(root)
  const argv = ['node', '--test', '--test-reporter=junit', '--test-reporter-destination=junit.xml']
  const { run, results, verdict } = await runTests(project, { argv, junit: ['junit.xml'] })
  const parent = { file: 'a.test.js', suites: [], title: 'parent' }
  assert.deepEqual([verdict.failed, resultMatcher([results], [parent])(parent)?.status], [1, 'failed'])
  assert.ok(!String(readTreeFile(project.store.objects, run.context, 'facts.json')).includes(root))
  const absolute = await writing(project, `<testsuite><testcase name="a" file="${root}/a.test.js"/></testsuite>`)
  assert.equal(absolute.results[0].file, 'a.test.js')
})

test('the index of a tree’s test runs survives the folder becoming a repository', async () => {
  const root = tempFolder({ 'a.js': '' })
  const local = await open(root)
  const { run } = await writing(local, report(['bad', '<failure/>']), 'exit 1')
  const index = `:results/${run.input.hash}`
  const before = local.store.state.refs.get(index)
  assert.ok(before)
  git(root, 'init', '-q', '--template=')
  assert.deepEqual((await open(root)).store.state.refs.get(index), before)
})
