import assert from 'node:assert/strict'
import { test } from 'node:test'
import { judgeLiveResults } from '../../../src/verify/live/live-results.ts'

const revision = 'abcdef1234'.repeat(4)
const criteria = [{ id: 'AC-1', story: '4.2' }]
const pass = { id: 'a', requirement_id: 'AC1', status: 'PASS' }
const fail = { ...pass, id: 'b', status: 'fail' }
const old = { source_sha: '1234567' }
const judge = (text: string, more = {}) =>
  judgeLiveResults({ file: 'live.json', bytes: Buffer.from(text), revision, isDirty: false, criteria, ...more })

const CASES: [string, unknown[], string, object?][] = [
  ['a current pass', [pass], 'counted; fresh; false'],
  ['an old pass', [{ ...pass, ...old }], 'stale; stale; false'],
  ['a pass beside a current failure', [pass, fail], 'contradicted,fail; fresh; true'],
  ['a failure that repeats an id', [pass, { ...fail, id: 'a' }], 'contradicted,fail; fresh; true'],
  ['a malformed failure', [pass, { ...fail, source_sha: 'main' }], 'contradicted,invalid; fresh; true'],
  ['a pass after an old failure', [{ ...fail, ...old }, pass], 'fail,counted; mixed; false'],
  ['only old failures', [{ ...fail, ...old }], 'fail; stale; false'],
  ['no records', [], '; unverifiable; false'],
  ["a failure of another story's criterion", [{ ...fail, requirement_id: 'AC-9' }], 'fail; fresh; true'],
  ["another story's pass", [{ ...pass, id: '4.3-LIVE-001' }], 'unmatched; fresh; false'],
  [
    'records that prove nothing',
    [null, { ...pass, status: 'blocked' }, pass, { ...fail, status: 'skipped' }],
    'invalid,blocked,invalid,skipped; fresh; false',
  ],
  ['uncommitted changes', [pass], 'unverifiable; unverifiable; false', { isDirty: true }],
  ['a project with no revision', [pass, fail], 'unverifiable,fail; unverifiable; true', { revision: null }],
]
for (const [name, results, expected, more] of CASES) {
  test(`classifies ${name}`, () => {
    const live = judge(`\ufeff${JSON.stringify({ schema_version: '0.1.0', source_sha: 'ABCDEF1', results })}`, more)
    assert.equal(`${live.records.map(({ disposition }) => disposition)}; ${live.freshness}; ${live.capsGate}`, expected)
  })
}

test('an unreadable file leaves no PASS standing', () => {
  for (const text of ['', '{', '[]', '{"schema_version":"1.0.0","results":[]}', '{"schema_version":"0.1.0"}']) {
    const { freshness, capsGate, blockers } = judge(text)
    assert.deepEqual([freshness, capsGate, blockers[0]?.id], ['unreadable', true, 'live-results-unreadable'])
  }
})
