import { PRIORITIES } from '../verify/criteria/model.ts'
import type { CriterionChange } from '../verify/trace/compare.ts'
import type { TracedCriterion, TraceVerdict } from '../verify/trace/verdict.ts'
import {
  clip,
  describeBasis,
  describeBucket,
  describeExecution,
  describeNoGate,
  gapsOf,
  placeOf,
  statusWord,
  titleOf,
} from '../verify/trace/wording.ts'
import { bold, dim, flowing, green, indent, oneLine, plural, red, verdictWord } from './text.ts'
import { table } from './text-table.ts'

const MAX_ROWS = 25
const MAX_NOTES = 5
const TEXT_WIDTH = 100

/** A verdict for a person at a terminal: the gate, the counts, the criteria and what to do next. */
export function verdictText(verdict: TraceVerdict): string {
  const { gate, coverage, criteria, stories, judgements } = verdict
  const reasons = gate ? gate.reasons.map(({ message }) => oneLine(message)) : [describeNoGate(verdict)]
  const assumed = coverage.assumedPriorities > 0 ? dim(`${coverage.assumedPriorities} assumed`) : ''
  const buckets = PRIORITIES.map((name) => [
    name,
    describeBucket(coverage.priorities[name], name),
    name === 'P1' ? assumed : '',
  ])
  // In a large scope, the table by story stands for the criteria that are merely not linked.
  const gaps = gapsOf(verdict).filter(({ basis }) => stories.length === 1 || basis !== 'none')
  const shown = criteria.length > MAX_ROWS ? gaps : criteria
  const storyRows = stories.map((row) => [
    row.story ?? '',
    describeBucket(row, ''),
    row.notLinked > 0 ? `${row.notLinked} not linked` : '',
    dim(row.document ?? ''),
  ])
  return [
    `${bold(gateWord(verdict))}  ${oneLine(titleOf(verdict))}\n${indent(reasons.map(flowing).join('\n'))}`,
    indent(table([...buckets, ['All', describeBucket(coverage.overall, 'counted')]])),
    stories.length > 1 && some(storyRows, 'story', 'stories'),
    some(
      shown.map((row) => [
        row.id,
        row.priority,
        verdictWord(statusWord(row)),
        flowing([clip(row.text, TEXT_WIDTH), knownBy(row) && dim(`(${knownBy(row)})`)].join(' ').trimEnd()),
      ]),
      'gap',
    ),
    verdict.setApart.length > 0 &&
      `${plural(verdict.setApart.length, 'criterion is', 'criteria are')} set apart by the mapping file.`,
    judgements.carried > 0 &&
      `${plural(judgements.carried, 'judgement')} carried forward; the agent was asked about ${judgements.asked}.`,
    notes(verdict),
    nextSteps(verdict),
  ]
    .filter(Boolean)
    .join('\n\n')
}

export function gateWord({ gate }: TraceVerdict): string {
  return verdictWord(gate?.status ?? 'no gate')
}

export function knownBy(row: TracedCriterion): string {
  return row.basis === 'none' ? '' : [describeBasis(row), describeExecution(row)].filter(Boolean).join('; ')
}

export function changeText({ id, before, after, text, isReworded, priority, gained, lost }: CriterionChange): string {
  const move =
    before === after
      ? verdictWord(after ?? '')
      : `${verdictWord(before ?? 'absent')} → ${verdictWord(after ?? 'absent')}`
  const details = [
    ...(isReworded ? ['reworded'] : []),
    ...(priority ? [`priority ${priority.before} → ${priority.after}`] : []),
    ...gained.map((test) => green(oneLine(`+ ${placeOf(test)}  ${test.title}`))),
    ...lost.map((test) => red(oneLine(`- ${placeOf(test)}  ${test.title}`))),
  ]
  return [
    `${bold(oneLine(id))}  ${move}  ${flowing(clip(text, TEXT_WIDTH))}`,
    ...details.map((line) => indent(line)),
  ].join('\n')
}

function some(rows: string[][], noun: string, nouns = `${noun}s`): string {
  const more =
    rows.length > MAX_ROWS
      ? `\n${dim(`The matrix has ${plural(rows.length - MAX_ROWS, `more ${noun}`, `more ${nouns}`)}.`)}`
      : ''
  return indent(table(rows.slice(0, MAX_ROWS)) + more)
}

function notes({ problems, ambiguous, live, waivers }: TraceVerdict): string {
  const unusable = live?.records.filter(({ disposition }) => disposition !== 'counted').length ?? 0
  const lines = [
    ...(ambiguous.length > 0
      ? [`${plural(ambiguous.length, 'label')} could belong to several stories, and did not count.`]
      : []),
    ...(live
      ? [
          live.readError ??
            `${live.file} is ${live.freshness}; ${unusable} of ${plural(live.records.length, 'record')} did not count.`,
        ]
      : []),
    ...(waivers
      ? [
          waivers.readError ??
            `${waivers.entries.filter(({ valid }) => valid).length} of ${plural(waivers.entries.length, 'waiver')} valid. None changes the gate.`,
        ]
      : []),
    ...problems
      .slice(0, MAX_NOTES)
      .map(({ file, line, message }) =>
        file && !message.startsWith(`${file} `) ? `${placeOf({ file, line })}: ${message}` : message,
      ),
    ...(problems.length > MAX_NOTES ? [`The matrix has ${plural(problems.length - MAX_NOTES, 'more note')}.`] : []),
  ]
  return lines.length > 0 ? `${bold('Notes')}\n${indent(lines.map(oneLine).map(flowing).join('\n'))}` : ''
}

function nextSteps(verdict: TraceVerdict): string {
  const { commands, collection, gate } = verdict
  const gaps = gapsOf(verdict)
  const unlinked = collection.mode === 'runtime_manifest' ? [] : gaps.filter(({ basis }) => basis === 'none')
  const others =
    gaps.length === unlinked.length ? [] : gaps.filter(({ basis }) => basis !== 'none' || unlinked.length === 0)
  const isCapped = gate?.reasons.some(({ code }) => code === 'declared-links')
  const lines = [
    ...others.slice(0, MAX_NOTES).map(({ id, nextStep }) => flowing(`${id}: ${nextStep}`)),
    ...(unlinked.length > 0
      ? [`${plural(unlinked.length, 'criterion is', 'criteria are')} not linked, which is not the same as not tested.`]
      : []),
    ...(unlinked.length > 0 || isCapped
      ? [`Have an agent read the tests:  ${commands.judge}`, `Or draft a mapping file:       ${commands.draft}`]
      : []),
  ]
  return lines.length > 0 ? `${bold('Next')}\n${indent(lines.map(oneLine).join('\n'))}` : ''
}
