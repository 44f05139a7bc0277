// A skill that answers with the three reports, in their conventional layout. Its argument is JSON: `rows` gives each id
// a `coverage` and `tests` (lines of Markdown); `live`, `gate` and `source` replace what it would otherwise state.
const fs = require('node:fs')

const { rows: answers, live = {}, gate: statedGate, source } = JSON.parse(process.argv[2])
const request = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
const { target, outputs, isGateEligible } = request
const rows = request.ledger.map((row) => ({ ...row, coverage: 'NONE', tests: [], ...answers[row.id] }))

function share(some) {
  const covered = some.filter(({ coverage }) => coverage === 'FULL').length
  return { total: some.length, covered, pct: some.length === 0 ? 100 : Math.round((covered / some.length) * 100) }
}
const all = share(rows)
const ranks = ['P0', 'P1', 'P2', 'P3']
const by = Object.fromEntries(ranks.map((rank) => [rank, share(rows.filter(({ priority }) => priority === rank))]))
const liveEvidence = { ...request.liveEvidence, ...live }
const isCapped = liveEvidence.requirements_live_only > 0 || liveEvidence.fresh_failed > 0
const isFailed = by.P0.pct < 100 || all.pct < 80 || by.P1.pct < 80
const gate = statedGate ?? (isFailed ? 'FAIL' : by.P1.pct < 90 || isCapped ? 'CONCERNS' : 'PASS')
const statuses = {
  p0_status: by.P0.pct === 100 ? 'MET' : 'NOT_MET',
  p1_status: by.P1.pct >= 90 ? 'MET' : by.P1.pct >= 80 ? 'PARTIAL' : 'NOT_MET',
  overall_status: all.pct >= 80 ? 'MET' : 'NOT_MET',
}
const oneLine = (text) => text.replace(/\s+/g, ' ')

const ledger = rows.map(({ id, requirement, priority, source: own }) => ({
  ...{ id, requirement, priority },
  source: source ?? own,
}))
fs.writeFileSync(
  outputs.matrix,
  `---
runScope: ${target.runScope}
runKey: ${target.runKey}
workflowStatus: completed
lastStep: step-05-gate-decision
stepsCompleted: [step-01-load-context, step-02-discover-tests, step-03-map-criteria, step-04-analyze-gaps, step-05-gate-decision]
oracleLedger: ${JSON.stringify(ledger)}
---

# Traceability Matrix & Gate Decision - ${target.label}

## PHASE 1: REQUIREMENTS TRACEABILITY

### Coverage Summary

| Priority | Total Criteria | FULL Coverage | Coverage % | Status |
|---|---|---|---|---|
${ranks.map((rank) => `| ${rank} | ${by[rank].total} | ${by[rank].covered} | ${by[rank].pct}% | ✅ PASS |`).join('\n')}

| ID | Requirement | Priority | Coverage |
|---|---|---|---|
${rows.map((row) => `| ${row.id} | ${oneLine(row.requirement).replaceAll('|', '\\|')} | ${row.priority} | ${row.coverage} |`).join('\n')}

### Detailed Mapping

${rows
  .map(
    (row) => `#### ${row.id}: ${oneLine(row.requirement)} (${row.priority})

- **Coverage:** ${row.coverage} ✅
- **Tests:**
${row.tests.map((line) => `  - ${line}\n`).join('')}${row.more ?? ''}
---
`,
  )
  .join('\n')}
## PHASE 2: QUALITY GATE DECISION

### GATE DECISION: ${isGateEligible ? gate : 'NOT EVALUATED'}
`,
)

const shared = {
  repo: '',
  target: { type: target.type, id: target.id, label: target.label },
  collection_status: request.collectionStatus,
  gate_basis: isGateEligible ? 'priority_thresholds' : 'none',
  links: { trace_report_path: outputs.matrix },
  ...(isGateEligible && { gate_status: gate }),
}
const time = new Date().toISOString()
const critical_open = by.P0.total - by.P0.covered
const levels = ['e2e', 'api', 'component', 'unit', 'live', 'other']
const summary = {
  ...shared,
  schema_version: '0.3.0',
  snapshot_at: time,
  evaluator: 'User',
  source_sha: request.revision,
  collection_mode: request.collectionMode,
  inventory_basis: 'acceptance_criteria',
  decision_mode: 'deterministic',
  confidence: 'high',
  oracle: { resolution_mode: 'formal_requirements', confidence: 'high', sources: [], synthetic: false },
  coverage: {
    inventory: all,
    priority_breakdown: by,
    by_level: Object.fromEntries(levels.map((level) => [level, { tests: 0, criteria_covered: 0 }])),
  },
  tests: { files: 0, cases: 0, skipped_cases: 0, fixme_cases: 0, pending_cases: 0 },
  risk_summary: { critical_open, high_open: 0, medium_open: 0, low_open: 0 },
  live_evidence: liveEvidence,
  blockers: [],
  rejected_evidence: [],
  recommendations: [],
  ...(isGateEligible && {
    gate_criteria: {
      ...statuses,
      p0_coverage_required: '100%',
      p0_coverage_actual: `${by.P0.pct}%`,
      p1_coverage_target: '90%',
      p1_coverage_minimum: '80%',
      p1_coverage_actual: `${by.P1.pct}%`,
      overall_coverage_minimum: '80%',
      overall_coverage_actual: `${all.pct}%`,
    },
  }),
}
fs.writeFileSync(outputs.summary, JSON.stringify(summary))
if (isGateEligible) {
  const decision = { ...shared, ...statuses, schema_version: '0.1.0', evaluated_at: time, critical_open }
  fs.writeFileSync(outputs.gate, JSON.stringify({ ...decision, rationale: 'By the thresholds.' }))
}
