import assert from 'node:assert/strict'
import { test } from 'node:test'
import { loansProject, STORY } from '../support/loans.ts'
import { tea, writeFiles } from '../support/project.ts'

const LIVE = '_bmad-output/test-artifacts/live-verification-results.json'
const WAIVERS = '_bmad-output/test-artifacts/gate-waivers.md'
const fromPowerShell = (text) => Buffer.from(`\ufeff${text}\r\n`, 'utf16le')
const live = (status) =>
  JSON.stringify({ schema_version: '0.1.0', results: [{ id: 'L1', requirement_id: 'AC-1', status }] })

function gateOf(root, files) {
  writeFiles(root, files)
  const result = JSON.parse(tea(root, ['trace', '--agent', 'builtin', '--target', STORY, '--trust-declared']).stdout)
  return `${result.gate_status}: ${result.gate_reasons.map(({ message }) => message).join(' ')}`
}

test('live results and waivers in UTF-16 are named as such, and leave no PASS', () => {
  const root = loansProject()
  const files = { [LIVE]: fromPowerShell(live('fail')), [WAIVERS]: fromPowerShell('## W-1: Late') }
  assert.match(gateOf(root, files), /^CONCERNS: .*live-verification-results.json is not UTF-8/)
  assert.match(tea(root, ['show']).stdout, /gate-waivers.md is not UTF-8/)
})

test('a story in UTF-16 leaves no PASS for the project, and its note names it once', () => {
  const root = loansProject()
  writeFiles(root, { 'docs/stories/1.2.story.md': fromPowerShell('## Acceptance Criteria\r\n\r\n1. It renews.') })
  assert.equal(
    JSON.parse(tea(root, ['trace', '--agent', 'builtin', '--trust-declared']).stdout).gate_status,
    'CONCERNS',
  )
  assert.match(tea(root, ['show']).stdout, /^ {2}docs\/stories\/1.2.story.md is not UTF-8/m)
})

test('a live status that might mean failure leaves no PASS', () => {
  const root = loansProject()
  for (const status of [undefined, 'not ok', '❌'])
    assert.match(gateOf(root, { [LIVE]: live(status) }), /^CONCERNS: .*the status of L1 is not pass, fail/)
  assert.match(gateOf(root, { [LIVE]: live('Passed') }), /^PASS/)
})
