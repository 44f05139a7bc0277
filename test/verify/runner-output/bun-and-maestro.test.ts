import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readTestOutput } from '../../../src/verify/runner-output/read.ts'

const CASES = [
  ['bun test', 0, ' 2 pass\n 1 skip\n 0 fail\n 4 expect() calls\nRan 3 tests across 1 file. [9.00ms]\n', 'pass'],
  ['bun test || true', 0, ' 2 pass\n 1 fail\nRan 3 tests across 2 files. [9.00ms]\n', 'fail'],
  ['bun test', 0, ' 0 pass\n 1 skip\n 0 fail\nRan 1 test across 1 file. [9.00ms]\n', 'skipped-only'],
  ['bun test', 0, ' 0 pass\n 0 fail\nRan 0 tests across 1 file. [9.00ms]\n', 'empty'],
  ['bun test', 0, ' 2 pass\n', 'unknown'],
  ['maestro test flows', 0, '[Passed] open (4s)\n[Passed] pay (9s)\n\n2/2 Flows Passed in 13s\n', 'pass'],
  ['maestro test flows || true', 0, '[Passed] open (4s)\n[Failed] pay (9s)\n\n1/2 Flow Failed\n', 'fail'],
  ['maestro test flows', 0, '[Passed] open (4s)\n', 'unknown'],
]

test("Bun's and Maestro's summaries are read", () => {
  for (const [command, exitCode, output, verdict] of CASES) {
    assert.equal(readTestOutput({ command, exitCode, output }).verdict, verdict, `${command}\n${output}`)
  }
})
