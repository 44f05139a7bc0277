import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { evidenceEnvironment, readTestOutput, readTestTranscript } from '../../../src/verify/runner-output/library.ts'

// Expected values are model-labelled. A case marked `reconstructed` is model-written in the runner's published layout.
const folder = new URL('../../fixtures/runner-output/', import.meta.url)
const cases = readdirSync(folder).flatMap((file) =>
  readFileSync(new URL(file, folder), 'utf8')
    .trim()
    .split('\n')
    .map((line) => ({ ...JSON.parse(line), file })),
)
const decidable = cases.filter(({ note }) => !note.startsWith('UNDECIDABLE'))
/** Counts of tests that the output never mentions. */
const unprinted = (each, key) =>
  (key === 'skipped' && each.name.endsWith('skipped-describe')) ||
  (key === 'cancelled' &&
    ['dotnet.jsonl host-crash', 'phpunit.jsonl exit-zero-midway'].includes(`${each.file} ${each.name}`))

test('gives the right verdict and counts, with LF or CRLF', () => {
  for (const each of decidable) {
    for (const output of [each.output, each.output.replaceAll('\n', '\r\n')]) {
      for (const [key, value] of Object.entries(readTestOutput({ ...each, output }))) {
        if (each[key] !== null && !unprinted(each, key))
          assert.equal(value, each[key], `${each.file} ${each.name} ${key}`)
      }
    }
  }
})

test('never passes a run that did not pass, even behind a script with its exit code lost or its lines prefixed', () => {
  for (const each of cases.filter(({ verdict, name }) => verdict !== 'pass' && !/echo-only|fail-on-flaky/.test(name))) {
    for (const output of [each.output, each.output.replace(/^/gm, 'web:test: ')]) {
      assert.notEqual(
        readTestOutput({ command: 'make test', output, exitCode: 0 }).verdict,
        'pass',
        `${each.file} ${each.name}`,
      )
    }
  }
})

test('reads a transcript split at any byte', async () => {
  for (const each of cases.filter(({ name }) => name.includes('colour'))) {
    const {
      runners: _,
      reason: __,
      ...result
    } = await readTestTranscript({
      ...each,
      streams: [[...Buffer.from(each.output)].map((byte) => Uint8Array.of(byte))],
    })
    assert.deepEqual(result, readTestOutput(each))
  }
})

test('takes no summary from a program that is not the runner', () => {
  for (const command of [
    'pytest --version; echo 1 passed in 0.1s',
    'pytest -q; echo 1 passed in 0.1s',
    'node fake.js',
    'cat old.log',
    'pytest -q && npx jest',
  ]) {
    assert.notEqual(readTestOutput({ command, output: '1 passed in 0.1s\n', exitCode: 0 }).verdict, 'pass', command)
  }
})

test('gets evidence from the real Node runner under a reporter that prints no summary', (t) => {
  const cwd = mkdtempSync(join(tmpdir(), 'tea-'))
  t.after(() => rmSync(cwd, { recursive: true }))
  const command = `'${process.execPath}' --test --test-reporter=dot`
  for (const [source, verdict] of [
    ['', 'empty'],
    ["require('node:test')('adds', () => {})", 'pass'],
  ]) {
    writeFileSync(join(cwd, 'a.test.js'), source)
    const { stdout, stderr, status } = spawnSync(command, {
      cwd,
      shell: true,
      encoding: 'utf8',
      env: evidenceEnvironment(command, {}),
    })
    assert.equal(readTestOutput({ command, output: stdout + stderr, exitCode: status }).verdict, verdict)
  }
})

test('counts a unittest pass beside skipped subtests', () => {
  const output =
    "test_a (t.T.test_a) ... ok\n  test_b (t.T.test_b) (i=0) ... skipped 'x'\n  test_b (t.T.test_b) (i=1) ... skipped 'x'\nRan 2 tests in 0.001s\n\nOK (skipped=2)\n"
  assert.equal(readTestOutput({ command: 'python -m unittest -v', output, exitCode: 0 }).passed, 1)
})

test('a summary that a later program prints does not stand in for a run of no tests', () => {
  const verdictOf = (command, output) => readTestOutput({ command, output, exitCode: 0 }).verdict
  const [skipped, passed] = ['1 skipped in 0.1s\n', '2 passed in 0.1s\n']
  assert.equal(verdictOf('pytest -q; cat old.log', skipped + passed), 'unknown')
  assert.equal(verdictOf('pytest -q; cat notes.txt', passed), 'pass')
  assert.equal(verdictOf('pytest -q', skipped + passed), 'pass')
})
