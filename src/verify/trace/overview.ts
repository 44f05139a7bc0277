import { PRIORITIES } from '../criteria/model.ts'
import { THRESHOLDS } from './gate.ts'
import { code, markdownTable, plain } from './markdown.ts'
import type { TraceVerdict } from './verdict.ts'
import { describeBucket, describeNoGate } from './wording.ts'

// The Markdown that leads the matrix, and that a CI job summary repeats.

export function gateSection(verdict: TraceVerdict): string {
  const { gate } = verdict
  if (!gate) return `## No gate\n\n${describeNoGate(verdict)}`
  const trusted = verdict.trustDeclared ? ['Labels in tests were trusted as they stand.'] : []
  const lines = [...gate.reasons.map(({ message }) => message), ...trusted].map((line) => `- ${plain(line)}`)
  return `## GATE DECISION: ${gate.status}\n\n${lines.join('\n')}`
}

export function coverageSection({ coverage, gate }: TraceVerdict): string {
  const needs = {
    P0: [`${THRESHOLDS.p0}%`, gate?.p0],
    P1: [`${THRESHOLDS.p1Target}% (at least ${THRESHOLDS.p1Minimum}%)`, gate?.p1],
    P2: [],
    P3: [],
  }
  const rows = PRIORITIES.map((priority) => {
    const bucket = coverage.priorities[priority]
    const [need = '', status = ''] = bucket.total === 0 ? [] : needs[priority]
    return [priority, describeBucket(bucket, priority), need, status]
  })
  const { overall, assumedPriorities } = coverage
  const total = ['All', describeBucket(overall, 'counted'), `${THRESHOLDS.overall}%`, gate?.overall ?? '']
  const assumed = `${assumedPriorities} of ${overall.total} priorities were assumed to be P1, because no document, test design or configuration gives one.`
  return [
    '## Coverage Summary',
    markdownTable(['Priority', 'Fully covered', 'Needed', 'Status'], [...rows, total]),
    ...(assumedPriorities > 0 ? [assumed] : []),
  ].join('\n\n')
}

export function storySection({ stories }: TraceVerdict): string | false {
  const rows = stories.map((row) => [
    plain(row.story ?? ''),
    code(row.document ?? ''),
    describeBucket(row, ''),
    row.notLinked,
  ])
  return (
    stories.length > 1 && `## By Story\n\n${markdownTable(['Story', 'Document', 'Fully covered', 'Not linked'], rows)}`
  )
}

export function notLinkedSection({ criteria, commands, collection }: TraceVerdict): string | false {
  const count = criteria.filter(({ basis }) => basis === 'none').length
  if (count === 0 || collection.mode === 'runtime_manifest') return false
  return [
    '## Criteria That Are Not Linked',
    `No test carries the id of ${count} of the ${criteria.length} criteria. That does not show that tests are missing. There are two ways forward:`,
    [
      `- Have an agent read the tests (or use ${code('--agent codex')}): ${code(commands.judge)}`,
      `- Draft a mapping file, confirm its entries, and pass it with ${code('--mapping')}: ${code(commands.draft)}`,
    ].join('\n'),
  ].join('\n\n')
}
