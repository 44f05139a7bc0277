import { TeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { publishedRuns } from '../store/publication.ts'
import { resolveRev } from '../store/revs.ts'
import { closestOf } from '../suggest.ts'
import { rowsOf, statusOf } from '../verify/trace/compare.ts'
import { readTraceVerdict } from '../verify/trace/verdict.ts'
import { describeBasis, describePriority, describeTest, placeOf } from '../verify/trace/wording.ts'
import { type Explanation, explainCriterion } from '../workflows/trace/history.ts'
import { findStaleness } from '../workflows/trace/staleness.ts'
import { storeCommand } from './store-command.ts'
import { bold, cyan, dim, formatTime, indent, oneLine, verdictWord, yellow } from './text.ts'
import { changeText, knownBy } from './trace-text.ts'

const MAX_SHOWN = 10

export default storeCommand({
  usage: '<criterion> [rev]',
  about: ['It reads the published traces, or the one that REV names. Put the story first to pick one of several AC-1.'],
  options: {},
  examples: ['why AC-3', 'why 4.2-AC-3', 'why FR-12 published/trace/epic-4'],
  async run({ positionals: [id = '', rev], openProject }) {
    const project = await openProject()
    const runs = rev === undefined ? publishedRuns(project) : [await resolveRev(project, rev)]
    const found = explainCriterion(project, id, runs)
    if (found.length === 0) throw unknownCriterion(project, id, runs)
    const verdicts = new Map(found.map(({ run, verdict }) => [run, verdict]))
    const holding = [...verdicts.keys()]
    const reasons = rev === undefined ? await findStaleness(project, holding, verdicts) : []
    const staleOf = (run: Run) => reasons[holding.indexOf(run)] ?? []
    const more =
      found.length > MAX_SHOWN ? [`and ${found.length - MAX_SHOWN} more. Put the story first, as in 4.2-${id}`] : []
    return {
      data: {
        criteria: found.map(({ run, criterion, since }) => ({
          ...{ scope: run.key, run: run.id, stale: staleOf(run), ...criterion },
          lastChanged: { run: since.run.id, time: since.run.time, change: since.change },
        })),
      },
      text: () => [...found.slice(0, MAX_SHOWN).map((each) => explain(each, staleOf(each.run))), ...more].join('\n\n'),
    }
  },
})

function explain({ run, criterion: row, since }: Explanation, stale: string[]): string {
  const field = (name: string, text: string | null | false | undefined) =>
    text ? [`${dim(name.padEnd(9))} ${oneLine(text)}`] : []
  const when = `run ${cyan(shortId(since.run.id))} at ${formatTime(since.run.time)}`
  const coverage =
    'coverage' in row
      ? [
          ...field('Known by', knownBy(row) || describeBasis(row)),
          ...field('Rationale', row.rationale),
          ...row.tests.flatMap((test) => field('Test', `${placeOf(test)}  ${test.title} ${dim(describeTest(test))}`)),
          ...field('Live', row.live.join(', ')),
          ...row.suggestions.flatMap((each) =>
            field('Likely', `${placeOf(each)}  ${each.title ?? ''} ${dim(`(${each.reason})`)}`),
          ),
          ...field('Next', row.nextStep),
        ]
      : field('Reason', row.reason)
  const lines = [
    oneLine(row.text.replace(/\s+/g, ' ')),
    ...field('Source', row.source ? placeOf(row.source) : 'inferred by an agent'),
    ...field('Priority', describePriority(row)),
    ...coverage,
    ...field('Changed', since.change ? `in ${when}` : `not since it was first traced, in ${when}`),
    ...(since.change ? [indent(changeText(since.change), 10)] : []),
    ...field('Stale', stale.length > 0 && yellow(stale.slice(0, 3).join('; '))),
  ]
  return `${bold(oneLine(row.id))}  ${verdictWord(statusOf(row))}  in ${oneLine(run.key)}, run ${cyan(shortId(run.id))}\n${indent(lines.join('\n'))}`
}

function unknownCriterion(project: Project, id: string, runs: Run[]): TeaError {
  const verdicts = runs.flatMap((run) => readTraceVerdict(project.store.objects, run) ?? [])
  if (verdicts.length === 0) {
    return new TeaError('NOT_TRACED', 'There is no completed trace to read.', {
      hint: 'Run `tea trace --agent builtin` first.',
    })
  }
  const guess = closestOf(
    id,
    verdicts.flatMap(rowsOf).map((row) => row.id),
  )
  return new TeaError('UNKNOWN_CRITERION', `No traced criterion is called ${JSON.stringify(id)}.`, {
    hint: guess ? `Did you mean ${guess}?` : '`tea criteria FILE` lists the ids of a document.',
  })
}
