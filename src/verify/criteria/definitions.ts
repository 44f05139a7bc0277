import { type Draft, draftOf, labelOf } from './draft.ts'
import { readLabel } from './labels.ts'
import type { Line } from './lines.ts'
import { type FenceReader, mayBeGherkin, readCode } from './section.ts'
import { draftOfRow } from './tables.ts'
import { isGiven, isLaterStep } from './vocabulary.ts'

/** What a coverage map or a reference says after an id. */
const POINTER =
  /^(?:[→>✅✓✔-] ?)*(?:(?:epics?|stor(?:y|ies)|[ée]pic[ao]) ?[\d(]|E\d+\b|covered\b|see\b|done\b|\S+\.md\b)/iu

/** The labelled lines, rows and scenarios that stand outside any criteria section. */
export function readDefinitions(lines: Line[], readFence: FenceReader): Draft[] {
  const drafts: Draft[] = []
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as Line
    if (line.kind === 'row') drafts.push(...[draftOfRow(line, false) ?? []].flat())
    else if (line.language && mayBeGherkin(line)) for (const draft of readCode(line, readFence)) drafts.push(draft)
    else if (isDefinition(line)) {
      const from = at + 1
      while (continues(line, lines[at] as Line, lines[at + 1])) at++
      drafts.push(draftOf(line, lines.slice(from, at + 1)))
    }
  }
  return drafts.filter(({ text }) => /[\p{L}\p{N}]/u.test(text) && !POINTER.test(text))
}

function isDefinition(line: Line): boolean {
  // Here an id must come first: `Testing (AC 3)` only cites one.
  const label = labelOf(line) && readLabel(line.plain().text.replace(/^[\d.]+ /, ''))
  if (!label || /[✅✓✔]$/.test(label.rest)) return false
  const isBoldId = line.plain().bold.replace(/\W/g, '') === label.id.replace(/\W/g, '')
  return label.isSetOff || isBoldId || (line.opens && /^(\([^()]*\) )?[\p{Lu}\p{Lo}]/u.test(label.rest))
}

function continues(first: Line, last: Line, line: Line | undefined): boolean {
  if (!line || line.kind === 'heading' || line.kind === 'rule' || isDefinition(line)) return false
  if (first.kind === 'heading') return line.kind !== 'row' || !draftOfRow(line, false)
  if (first.kind === 'item') return line.kind === 'item' ? line.depth > first.depth : line.depth >= first.depth
  if (line.depth > first.depth)
    return last.depth > first.depth || line.number === last.number + 1 || /[:：*]$/.test(last.source)
  if (line.kind !== 'text') return /[:：]$/.test(last.plain().text) && line.kind === 'code'
  const { text, bold } = line.plain()
  return (
    (!line.opens && bold !== text) ||
    isGiven(text) ||
    (bold !== '' && isLaterStep(text)) ||
    (last === first && first.plain().bold === first.plain().text && bold === '')
  )
}
