import fs from 'node:fs'
import { join } from 'node:path'
import { repositoryRoot, tea, tempRepository } from './project.ts'

export const STORY = 'docs/stories/1.1.story.md'

/** A repository holding the example project. With `isComplete`, every criterion has a test. */
export function loansProject(isComplete = true) {
  const root = tempRepository()
  fs.cpSync(join(repositoryRoot, 'examples/library-loans'), root, { recursive: true })
  if (isComplete)
    fs.copyFileSync(join(repositoryRoot, 'examples/loan-limit.test.js.txt'), join(root, 'tests/loan-limit.test.js'))
  return root
}

/** Traces the example's story, and returns the result. */
export function traceLoans(root, args = ['--agent', 'builtin', '--trust-declared']) {
  const { stdout, stderr } = tea(root, ['trace', '--target', STORY, ...args])
  const result = JSON.parse(stdout)
  if (result.status !== 'completed') throw new Error(stderr)
  return result
}

/** The options of a trace whose agent finds every criterion proved by one test. */
export function agreeingAgent() {
  const script = `const fs = require('fs'), { criteria, outputs } = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
    const tests = [{ file: 'tests/loans.test.js', title: 'AC3: is due after 21 days' }]
    fs.writeFileSync(outputs.mapping, JSON.stringify({ schemaVersion: 1, criteria: criteria.map(({ id }) => ({ id, coverage: 'FULL', rationale: 'Shown.', tests })) }))`
  return ['--agent', 'custom', '--agent-cmd', process.execPath, '--agent-arg', '-e', '--agent-arg', script]
}
