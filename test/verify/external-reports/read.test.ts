import assert from 'node:assert/strict'
import { test } from 'node:test'
import { findDisagreements } from '../../../src/verify/external-reports/compare.ts'
import { readExternalReports } from '../../../src/verify/external-reports/read.ts'
import { judgeLiveResults } from '../../../src/verify/live/live-results.ts'

const target = { type: 'epic', id: '4', runScope: 'epic', runKey: 'epic-4' }
const criteria = [{ id: 'AC-1', text: 'Exports\n- as CSV', priority: 'P0', source: 'e.md:3' }]
const all = (keys: string, value: unknown) => Object.fromEntries(keys.split(' ').map((key) => [key, value]))
const one = { covered: 1, total: 1, pct: 100 }
const met = all('p0_status p1_status overall_status', 'MET')
const shared = { target, collection_status: 'COLLECTED', gate_basis: 'priority_thresholds', gate_status: 'PASS' }
const REPORTS = {
  matrix: `---
runScope: epic
runKey: epic-4
workflowStatus: completed
lastStep: step-05-gate-decision
stepsCompleted: [step-01-load-context, step-02-discover-tests, step-03-map-criteria, step-04-analyze-gaps, step-05-gate-decision]
oracleLedger: [{id: AC-1, requirement: "Exports - as CSV", priority: P0, source: "e.md:3"}]
---
#### AC-1: Exports - as CSV (P0)
- **Coverage:** FULL ✅
- **Tests:**
  - \`4-API-001\` - \`tests/a b.spec.ts:12\`
- **Considered and rejected:** \`tests/c.spec.ts:3\`

### GATE DECISION: ✅ PASS
#### W-1: A waiver

| ID | Priority | Coverage |
|-|-|-|
| AC-1 | P0 | FULL |
`,
  summary: JSON.stringify({
    ...shared,
    ...all('repo evaluator source_sha', ''),
    ...all('blockers rejected_evidence recommendations', []),
    schema_version: '0.3.0',
    snapshot_at: '2027-01-02T00:00:00Z',
    collection_mode: 'contract_static',
    inventory_basis: 'acceptance_criteria',
    decision_mode: 'deterministic',
    confidence: 'high',
    oracle: { resolution_mode: 'formal_requirements', confidence: 'high', sources: [], synthetic: false },
    coverage: {
      inventory: one,
      priority_breakdown: { P0: one, ...all('P1 P2 P3', { covered: 0, total: 0, pct: 100 }) },
      by_level: {
        ...all('e2e component unit live other', { tests: 0, criteria_covered: 0 }),
        api: { tests: 1, criteria_covered: 1 },
      },
    },
    tests: { files: 1, cases: 1, ...all('skipped_cases fixme_cases pending_cases', 0) },
    risk_summary: all('critical_open high_open medium_open low_open', 0),
    live_evidence: { present: false, requirements_live_only: 0 },
    links: { trace_report_path: '/p/attempt-1/m.md' },
    gate_criteria: {
      ...met,
      ...all('p0_coverage_required p0_coverage_actual p1_coverage_actual overall_coverage_actual', '100%'),
      ...all('p1_coverage_minimum overall_coverage_minimum', '80%'),
      p1_coverage_target: '90%',
    },
  }),
  gate: JSON.stringify({
    ...shared,
    ...met,
    schema_version: '0.1.0',
    evaluated_at: '2027-01-02T00:00:00Z',
    rationale: 'Met',
    critical_open: 0,
  }),
}

function read(changes = {}, frozen = criteria) {
  const reports = Object.entries({ ...REPORTS, ...changes }).map(([name, text]) => [name, Buffer.from(text)])
  return readExternalReports(Object.fromEntries(reports), {
    target,
    criteria: frozen,
    collectionMode: 'contract_static',
    matrixPath: 'attempt-1/m.md',
  })
}

test('reads honest reports as a mapping, without the evidence that they reject', async () => {
  const { mapping, claims } = await read()
  assert.deepEqual(mapping.criteria[0]?.tests, [{ file: 'tests/a b.spec.ts', title: '', line: 12, level: 'api' }])
  const live = judgeLiveResults({ file: '', bytes: undefined, revision: null, isDirty: false, criteria })
  const derived = { collectionStatus: 'COLLECTED', gate: 'PASS', live, requirementsLiveOnly: 0, isSynthetic: false }
  assert.deepEqual(findDisagreements(claims, derived), [])
  assert.equal(
    findDisagreements(claims, { ...derived, gate: 'FAIL', requirementsLiveOnly: 1, isSynthetic: true }).length,
    3,
  )
})

test('rejects reports that drop a criterion', async () => {
  await assert.rejects(read({}, [...criteria, { ...criteria[0], id: 'AC-2' }]), { message: /drops AC-2/ })
})

for (const [name, from, to, message] of [
  ['matrix', '{id: AC-1', '{id: AC-9', /adds AC-9/],
  ['matrix', '"Exports - as CSV"', 'Exports', /ledger rewords/],
  ['matrix', 'AC-1: Exports', 'AC-1: Imports', /matrix rewords/],
  ['matrix', 'priority: P0', 'priority: P2', /from P0 to P2/],
  ['matrix', 'runKey: epic-4', 'runKey: epic-5', /runKey/],
  ['matrix', '| FULL |', '| NONE |', /table/],
  ['matrix', '✅ PASS', '❌ FAIL', /decision in the matrix's text/],
  ['summary', '"covered":1', '"covered":0', /inventory.covered/],
  ['summary', 'attempt-1', 'attempt-0', /trace_report_path/],
  ['gate', '"PASS"', '"FAIL"', /gate file's gate_status/],
  ['gate', '{', '', /not valid JSON/],
]) {
  test(`rejects a ${name} with ${message.source}`, async () => {
    await assert.rejects(read({ [name]: REPORTS[name].replace(from, to) }), { code: 'REPORT_REJECTED', message })
  })
}
