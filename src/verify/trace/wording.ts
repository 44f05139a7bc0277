import { shortId } from '../../store/link.ts'
import { collapseSpaces } from '../text.ts'
import type { Bucket, TracedCriterion, TracedTest, TraceVerdict } from './verdict.ts'

// The words that reports and terminal views share. All of it is plain text, which each escapes in its own way.

export function describeBucket({ covered, total, pct }: Bucket, name: string): string {
  return total === 0 ? `no ${name} criteria` : `${covered} of ${total} (${pct}%)`
}

/** How a criterion's coverage is known, such as `judged by claude in run 1a2b3c4d5e6f`. */
export function describeBasis({ basis, judgedBy }: TracedCriterion): string {
  if (basis !== 'judged' || !judgedBy) {
    return { declared: 'declared', judged: 'judged', mapped: 'mapping file', live: 'live record', none: 'not linked' }[
      basis
    ]
  }
  return `judged by ${judgedBy.agent} in ${judgedBy.run ? `run ${shortId(judgedBy.run)}` : 'this run'}`
}

export function describeExecution({ execution, tests }: TracedCriterion): string {
  if (tests.length === 0) return ''
  const words = {
    passed: 'executed, passed',
    failed: 'executed, failed',
    partly: 'partly executed',
    'not-executed': 'not executed',
  }
  return words[execution]
}

export function describePriority({
  priority,
  prioritySource,
}: Pick<TracedCriterion, 'priority' | 'prioritySource'>): string {
  const words = {
    document: 'from the document',
    'test-design': 'from the test design',
    configuration: 'from configuration',
    assumed: 'assumed',
    raised: 'raised from an assumed P1',
  }
  return `${priority}, ${words[prioritySource]}`
}

export function placeOf({ file, line }: { file: string; line: number | null }): string {
  return line === null ? file : `${file}:${line}`
}

export function describeTest({ level, result, checked, note }: TracedTest): string {
  let facts = level === 'other' ? 'level unknown' : level
  if (result?.status === 'passed') facts += result.run ? `, passed in run ${shortId(result.run)}` : ', passed'
  if (checked === 'text') facts += ', checked against the text only'
  return note ? `(${facts}) Not counted: ${note}` : `(${facts})`
}

export function describeNoGate({ collection: { mode, status } }: TraceVerdict): string {
  if (status !== 'COLLECTED') return `No gate was evaluated, because the collection status is ${status}.`
  return `No gate was evaluated, because of ${mode === 'inventory_only' ? 'the mode inventory_only' : '--no-gate'}.`
}

export function titleOf({ scope }: Pick<TraceVerdict, 'scope'>): string {
  return scope.label || 'The whole project'
}

/** The criteria that are not covered, most urgent first. */
export function gapsOf({ criteria }: TraceVerdict): TracedCriterion[] {
  return criteria
    .filter(({ coverage }) => coverage !== 'FULL')
    .sort((a, b) => Number(a.priority[1]) - Number(b.priority[1]))
}

export function statusWord({ basis, coverage }: TracedCriterion): string {
  return basis === 'none' ? 'not linked' : coverage
}

/** The start of a text, on one line. */
export function clip(text: string, length: number): string {
  const line = collapseSpaces(text)
  return line.length > length ? `${line.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…` : line
}
