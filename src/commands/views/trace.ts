import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import { compareCriteria, rowsOf } from '../../verify/trace/compare.ts'
import { retraceCommand } from '../../verify/trace/next-commands.ts'
import { readTraceRequest } from '../../verify/trace/request.ts'
import { readTraceFailure, readTraceVerdict, type TraceVerdict } from '../../verify/trace/verdict.ts'
import { describeBucket } from '../../verify/trace/wording.ts'
import type { RunView } from '../run-view.ts'
import { bold, cyan, flowing, indent, oneLine, verdictWord } from '../text.ts'
import { changeText, gateWord, verdictText } from '../trace-text.ts'

export default {
  show({ store }, run) {
    const verdict = readTraceVerdict(store.objects, run)
    if (verdict) return verdictText(verdict)
    const failure = readTraceFailure(store.objects, run)
    if (!failure) return `Only a prompt was made: tea cat ${shortId(run.id)}:attempt-1/prompt.txt`
    const messages = failure.findings?.map(({ message }) => message) ?? [failure.reason]
    return `${bold('Rejected')}\n${indent(messages.map(oneLine).join('\n'))}`
  },

  compare({ store }, before, after) {
    const from = readTraceVerdict(store.objects, before)
    const isSame = from && after.status === 'completed' && before.verdict?.hash === after.verdict?.hash
    const to = isSame ? from : readTraceVerdict(store.objects, after)
    const word = (run: Run, verdict?: TraceVerdict) => (verdict ? gateWord(verdict) : verdictWord(run.status))
    const head = `${bold('Gate')}  ${word(before, from)} → ${word(after, to)}  (${cyan(shortId(before.id))} → ${cyan(shortId(after.id))})`
    const gate = { before: from?.gate?.status ?? null, after: to?.gate?.status ?? null }
    if (!from || !to) return { data: { gate, criteria: [] }, text: head }
    const changes = compareCriteria(rowsOf(from), rowsOf(to))
    const [was, now] = [from, to].map(({ coverage }) => describeBucket(coverage.overall, 'counted'))
    const reasons = to.gate?.reasons.map(({ message }) => flowing(oneLine(message))) ?? []
    return {
      data: {
        gate,
        coverage: { before: from.coverage.overall, after: to.coverage.overall },
        criteria: changes
          .filter((change) => change.before !== change.after)
          .map(({ id, before, after }) => ({ id, before, after })),
        criterionChanges: changes,
      },
      text: [
        [head, indent([`Covered: ${was} → ${now}`, ...reasons].join('\n'))].join('\n'),
        changes.map(changeText).join('\n') || 'No criterion changed.',
      ].join('\n\n'),
    }
  },

  rerun: ({ store }, run, projectRoot) => retraceCommand(readTraceRequest(store.objects, run.request), projectRoot),

  staleness: async (project, runs) => (await import('../../workflows/trace/staleness.ts')).findStaleness(project, runs),
} satisfies RunView
