import { type Label, mayHaveLabel, readLabel, takePriority } from './labels.ts'
import type { Line } from './lines.ts'
import type { Criterion, Priority } from './model.ts'
import { isGiven, isLaterStep } from './vocabulary.ts'

/** A criterion as found, before it has an owner and a unique id. */
export interface Draft {
  line: number
  id: string | null
  /** Its number in a list. */
  ordinal: string | null
  kind: Criterion['kind']
  /** Null if the first words of `text` must serve. */
  title: string | null
  text: string
  priority: Priority | null
}

const BOLD_NUMBER = /^(\d{1,3}(?:\.\d{1,3})*)[.):]? +/

/** The id that a line gives itself. A wrapped line that happens to begin with an id has none. */
export function labelOf(line: Line | undefined): Label | undefined {
  if (!line || !['heading', 'item', 'text'].includes(line.kind)) return undefined
  if (!mayHaveLabel(line.source) && !(line.kind !== 'item' && /\(AC[^()]{1,12}\)[*:]*$/.test(line.source)))
    return undefined
  const { text, bold } = line.plain()
  const isTitle = line.kind === 'heading' || (line.kind === 'text' && bold === text)
  const closing = isTitle ? /\(AC:? ?#?-?(\d+)\):?$/.exec(text) : null
  const label = readLabel(line.kind === 'heading' || bold ? text.replace(BOLD_NUMBER, '') : text)
  if (!label && closing) {
    return { id: `AC-${closing[1]}`, kind: 'acceptance', rest: text.slice(0, closing.index).trim(), isSetOff: true }
  }
  if (!label) return undefined
  if (line.kind === 'heading' || (bold && (line.opens || !/^\p{Ll}/u.test(label.rest))))
    return { ...label, isSetOff: true }
  if (label.isSetOff && (line.opens || label.rest !== '' || text.endsWith(':'))) return label
  const isBullet = line.kind === 'item' && line.ordinal === null
  return isBullet || /^[\p{Lu}\p{Lo}]/u.test(label.rest) ? label : undefined
}

/** The number of a heading or a bold title, as in `### 2. Refunds`. */
export function titleNumber(line: Line): string | null {
  const { text, bold } = line.plain()
  return line.kind === 'heading' || (line.kind === 'text' && bold) ? (BOLD_NUMBER.exec(text)?.[1] ?? null) : null
}

/** Makes a draft of a first line and all that belongs to it. */
export function draftOf(first: Line, body: Line[]): Draft {
  const label = labelOf(first)
  const number = titleNumber(first)
  const { text: whole, bold } = first.plain()
  // The mark may close the first paragraph, wherever that wraps.
  const wrapped = body.findIndex((line) => !isWrapped(line))
  const rest = wrapped < 0 ? [] : body.slice(wrapped)
  const head = takePriority(label?.rest ?? (number ? whole.replace(BOLD_NUMBER, '') : whole), bold)
  const tail = body.slice(0, body.length - rest.length).map((line) => line.plain().text)
  const opening = [head.text, ...tail].join(' ').trim()
  const lead = head.priority ? { text: opening, priority: head.priority } : takePriority(opening)
  let priority = lead.priority
  const lines = [lead.text]
  for (const [index, line] of rest.entries()) {
    let text = render(line, first.depth)
    const mayBeMarked =
      line.kind !== 'code' && (/^[ -]*Priority\b/i.test(text) || (index === rest.length - 1 && line.kind === 'text'))
    if (!priority && mayBeMarked) ({ text, priority } = takePriority(text))
    if (isWrapped(line)) lines.push(`${lines.pop()} ${text}`)
    else lines.push(text)
  }
  const boldTitle = takePriority(label ? (readLabel(bold)?.rest ?? '') : bold.replace(BOLD_NUMBER, '')).text
  const isTitle = boldTitle.includes(' ') && !isGiven(boldTitle) && !isLaterStep(boldTitle)
  return {
    line: first.number,
    id: label?.id ?? null,
    ordinal: first.ordinal ?? number,
    kind: label?.kind ?? 'acceptance',
    title: (first.kind === 'heading' ? head.text : isTitle ? boldTitle.replace(/[:：.]$/, '') : '') || null,
    text: lines.filter((text) => text.trim() !== '').join('\n'),
    priority,
  }
}

function isWrapped(line: Line): boolean {
  if (line.kind !== 'text' || line.opens) return false
  const { text, bold } = line.plain()
  const isStep = (bold !== '' || /^\p{Lu}/u.test(text)) && (isGiven(text) || isLaterStep(text))
  return !isStep && !/^Priority ?:/i.test(text)
}

function render(line: Line, depth: number): string {
  if (line.kind === 'row') {
    const { header, row } = line.cells()
    return (line.opens ? [header, row] : [row]).map((cells) => cells.join(' | ')).join('\n')
  }
  const { text } = line.plain()
  if (line.kind !== 'item') return text
  return `${'  '.repeat(Math.max(0, line.depth - depth - 1))}${line.ordinal ? `${line.ordinal}.` : '-'} ${text}`
}
