import { PRIORITIES, type Priority } from '../criteria/model.ts'
import { bucketOf, decideGate, describeGateCriteria } from '../trace/gate.ts'
import type { Coverage } from '../trace/vocabulary.ts'
import { demandEqual, rejection } from './rejection.ts'
import { type GateFile, LEVELS, type Summary } from './shapes.ts'

/** Rejects a summary whose figures are not those of the matrix. */
export function checkCounts(summary: Summary, rows: { priority: Priority; coverage: Coverage }[]): void {
  const { inventory, priority_breakdown: buckets, by_level: levels } = summary.coverage
  const shares = [
    ['inventory', inventory, rows] as const,
    ...PRIORITIES.map(
      (rank) =>
        [`priority_breakdown.${rank}`, buckets[rank], rows.filter(({ priority }) => priority === rank)] as const,
    ),
  ]
  for (const [name, share, own] of shares) {
    const covered = own.filter(({ coverage }) => coverage === 'FULL').length
    demandEqual(`The summary's coverage.${name}.total`, share.total, own.length)
    demandEqual(`The summary's coverage.${name}.covered`, share.covered, covered)
    // Dividing first, in floating point, rounds 23 of 40 to 57. Both that and the exact 58 are in use.
    if (share.pct !== Math.round((covered * 100) / own.length))
      demandEqual(`The summary's coverage.${name}.pct`, share.pct, bucketOf(own.length, covered).pct)
  }
  demandEqual(
    "The summary's tests.cases",
    summary.tests.cases,
    LEVELS.reduce((sum, level) => sum + levels[level].tests, 0),
  )
  const open = (rank: Priority) => buckets[rank].total - buckets[rank].covered
  demandEqual("The summary's risk_summary.critical_open", summary.risk_summary.critical_open, open('P0'))
  for (const [name, rank] of [
    ['high_open', 'P1'],
    ['medium_open', 'P2'],
    ['low_open', 'P3'],
  ] as const) {
    if (summary.risk_summary[name] > open(rank))
      throw rejection(`The summary's risk_summary.${name} exceeds the ${open(rank)} open ${rank} criteria.`)
  }
}

/** Rejects gate fields that do not follow from the counts, or that differ between the summary and the gate file. */
export function checkGateFields(summary: Summary, gate: GateFile | undefined): void {
  const hasGate = summary.gate_status !== undefined
  demandEqual("The summary's gate_basis", summary.gate_basis, hasGate ? 'priority_thresholds' : 'none')
  if (!hasGate) {
    if (gate || summary.gate_criteria)
      throw rejection('The summary has no gate_status, yet there is a gate file or gate_criteria.')
    return
  }
  if (!gate) throw rejection('The gate file is missing.')
  const { inventory, priority_breakdown: buckets } = summary.coverage
  const counts = { overall: inventory, priorities: buckets }
  const criteria = describeGateCriteria(counts, decideGate(counts))
  for (const [name, value] of Object.entries(criteria))
    demandEqual(`The summary's gate_criteria.${name}`, summary.gate_criteria?.[name], value)
  const { snapshot_at, collection_status, gate_basis, gate_status, risk_summary } = summary
  const repeated = {
    ...{ p0_status: criteria.p0_status, p1_status: criteria.p1_status, overall_status: criteria.overall_status },
    evaluated_at: snapshot_at,
    collection_status,
    gate_basis,
    gate_status,
    critical_open: risk_summary.critical_open,
  }
  for (const [name, value] of Object.entries(repeated)) demandEqual(`The gate file's ${name}`, gate[name], value)
}
