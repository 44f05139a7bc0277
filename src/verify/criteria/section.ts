import { type Draft, draftOf, labelOf, titleNumber } from './draft.ts'
import { normaliseId } from './ids.ts'
import { headingPriority } from './labels.ts'
import { type Line, makeLine } from './lines.ts'
import type { Priority } from './model.ts'
import { draftOfRow, isCriteriaTable } from './tables.ts'
import { isGiven, isLaterStep } from './vocabulary.ts'

/** Gives the scenarios in a fence. */
export type FenceReader = (text: string, line: number) => Draft[]

/**
 * `heading` and `label` criteria own all that follows, up to the next of their kind. An `item` owns what is nested in
 * it, a `given` its later steps, and `prose` counts only where its group has nothing else.
 */
type Form = 'heading' | 'label' | 'item' | 'given' | 'prose'

interface Open {
  form: Form
  first: Line
  body: Line[]
  /** The start of the ids of its parts: `AC-1-` for `AC1.2` or `AC1b`. */
  partPrefix: string | null
}

/** What stands between two grouping headings or labels. */
interface Group {
  title: Line | undefined
  /** That of the heading that begins it, else 0. */
  level: number
  priority: Priority | null
  found: (Open | Draft)[]
}

const SCENARIO =
  /^(scenario|sc[ée]nario|cen[áa]rio|escenario|szenario|criterion|场景|場景|シナリオ|시나리오|сценарий)( outline)? ?[\dA-Z.]{0,5} ?([:：]|[-–—] |$)/iu
const PLACEHOLDER =
  /^[([_ ]*(tb[dac]|todo|n\/a|none|to be (defined|determined|written|added)\b.*|see\b.*(\.md|\bepic|\babove|\bbelow|\bPRD\b).*|\{\{.*\}\}|\.\.\.|…|)[)\]_ .]*$/i

/** Splits the lines of one criteria section into criteria. */
export function readSection(lines: Line[], readFence: FenceReader): Draft[] {
  const expanded = lines.filter((line) => line.kind === 'item' || line.kind === 'rule' || line.plain().text !== '')
  let group: Group = { title: undefined, level: 0, priority: null, found: [] }
  const groups = [group]
  const headings: { level: number; priority: Priority | null }[] = []
  let open: Open | undefined
  for (const [index, line] of expanded.entries()) {
    const next = expanded[index + 1]
    if (line.kind === 'rule') {
      if (open?.form !== 'heading') open = undefined
      continue
    }
    if (open && belongs(open, line, next)) {
      open.body.push(line)
      continue
    }
    if (line.kind === 'heading') while ((headings.at(-1)?.level ?? 0) >= line.level) headings.pop()
    const form = formOf(line, next)
    const isTitle = form === undefined && line.kind !== 'row' && line.kind !== 'code'
    if (isTitle || line.kind === 'heading') {
      const priority = (isTitle ? headingPriority(line.plain().text) : null) ?? headings.at(-1)?.priority ?? null
      if (isTitle && line.kind === 'heading') headings.push({ level: line.level, priority })
      group = { title: isTitle ? line : undefined, level: line.level, priority, found: [] }
      groups.push(group)
    }
    const id = labelOf(line)?.id
    open = form && { form, first: line, body: [], partPrefix: id ? `${normaliseId(id)}-` : null }
    if (open) group.found.push(open)
    else if (line.kind === 'row') group.found.push(...[draftOfRow(line, true) ?? []].flat())
    else if (line.kind === 'code') for (const draft of readCode(line, readFence)) group.found.push(draft)
  }
  const hasCriteria = groups.some(({ found }) => found.some((one) => !isProse(one)))
  const drafts = groups.flatMap((one, at) => finishGroup(one, hasCriteria, groups[at + 1]))
  return drafts.every(({ text, id }) => id === null && PLACEHOLDER.test(text)) ? [] : drafts
}

/** The criteria in a fence that stands alone: Gherkin, or bare steps that Gherkin's parser would refuse. */
export function readCode(line: Line, readFence: FenceReader): Draft[] {
  if (!mayBeGherkin(line)) return []
  const scenarios = readFence(line.source, line.number)
  if (scenarios.length > 0) return scenarios
  const steps = line.source.split('\n').flatMap((source, at) => {
    const text = source.trim()
    const plain = () => ({ text, bold: '' })
    return /^(#|@|Feature:|$)/.test(text) ? [] : [{ ...makeLine('text', line.number + 1 + at, text), plain }]
  })
  return readSection(steps, readFence)
}

export function mayBeGherkin({ kind, language, source }: Line): boolean {
  if (kind !== 'code' || language === null) return false
  if (['gherkin', 'feature', 'cucumber'].includes(language)) return true
  const first = source.trimStart().slice(0, 80)
  return (
    ['', 'text', 'txt'].includes(language) &&
    (isGiven(first) || /^(Feature|Scenario[^\n:]*):|^# ?language:/.test(first))
  )
}

/** What a line starts. Undefined for a grouping title, a row or a fence. */
function formOf(line: Line, next: Line | undefined): Form | undefined {
  if (line.kind === 'row' || line.kind === 'code') return undefined
  const { text } = line.plain()
  const isNamed = labelOf(line) || SCENARIO.test(text) || (titleNumber(line) && !labelOf(next))
  if (line.kind === 'heading') return isNamed ? 'heading' : undefined
  if (line.kind === 'item') {
    const holdsLabels =
      !labelOf(line) && next?.kind === 'item' && next.depth > line.depth && labelOf(next)?.kind === 'acceptance'
    return holdsLabels && isBoldTitle(line) ? undefined : 'item'
  }
  if (isNamed) return 'label'
  if (isGiven(text) || (/^(when|if|while|where)\b/i.test(text) && (line.plain().bold !== '' || /^[A-Z]{2}/.test(text))))
    return 'given'
  if (/\bSHALL\b/.test(text)) return 'given'
  return isBoldTitle(line) ? undefined : 'prose'
}

function belongs(open: Open, line: Line, next: Line | undefined): boolean {
  const { form, first } = open
  if (line.kind === 'heading') return form === 'heading' && line.level > first.level && !startsOther(open, line)
  const isNested =
    first.kind === 'item' &&
    (line.kind === 'item'
      ? line.depth > first.depth || line.indent >= first.indent + 2
      : line.depth >= first.depth || line.indent >= first.indent + 2)
  if (isNested) {
    // Checkboxes and ids typed one to a line are criteria of their own even where Markdown joins them to an item.
    const isSibling = open.partPrefix !== null && line.kind === 'text' && line.indent <= first.indent
    return !(isSibling && startsOther(open, line))
  }
  if (startsOther(open, line) && line.depth <= 1) return false
  if (form === 'heading') return true
  const last = open.body.at(-1) ?? first
  const isAnnounced = /[:：]$/.test(last.plain().text)
  if (line.kind === 'row') return form !== 'prose' && (last.kind === 'row' ? !line.opens : !isCriteriaTable(line))
  if (line.kind === 'code')
    return form === 'label' || (form !== 'prose' && (isAnnounced || isBoldTitle(last) || !mayBeGherkin(line)))
  const { text } = line.plain()
  if (line.depth > (line.kind === 'item' ? 1 : 0) && first.kind !== 'item') return true
  if (line.kind === 'item') return itemBelongs(open, line, last, isAnnounced)
  if (SCENARIO.test(text)) return open.partPrefix !== null
  if (titleNumber(line) && line.opens) return open.partPrefix !== null
  if (form === 'label') return !(isBoldTitle(line) && line.opens && (labelOf(next) || (next?.ordinal ?? '1') !== '1'))
  if (isGiven(text) && (line.opens || line.plain().bold !== '' || /^[^\p{Ll}]/u.test(text))) {
    return (
      form === 'item' && !isGiven(first.plain().text) && (!line.opens || isBoldTitle(first) || open.partPrefix !== null)
    )
  }
  if (form !== 'item' && /\bSHALL\b/.test(text) && /\bSHALL\b/.test(last.plain().text) && !/^AND\b/.test(text))
    return false
  if (form === 'prose') return !line.opens && line.plain().bold === ''
  if (isLaterStep(text) && (line.plain().bold !== '' || form === 'given')) return true
  // A remark between two numbered items is about the first.
  const isBetween =
    first.ordinal !== null && Number(next?.ordinal) === Number(first.ordinal) + 1 && !/[:：]$/.test(text)
  return !isBoldTitle(line) && (!line.opens || isBetween || (form === 'given' && !line.isQuoted && isAnnounced))
}

/** Whether a top-level item continues the open criterion. */
function itemBelongs({ form, first, body }: Open, line: Line, last: Line, isAnnounced: boolean): boolean {
  if (form === 'label' || form === 'prose') return form === 'label'
  const { text } = line.plain()
  const opening = first.plain().text
  const isAdjacent = line.number === last.number + 1
  const continuesList = last !== first && last.depth > 0 && body.findLast(({ kind }) => kind === 'item') !== undefined
  if (form === 'given') return !isGiven(text) && (line.ordinal === null || isAnnounced || isAdjacent || continuesList)
  if (line.ordinal !== null) return false
  if (first.ordinal !== null)
    return isAnnounced || isAdjacent || isBoldTitle(first) || (continuesList && last.indent <= first.indent)
  // Each keyword is a bullet of its own. A bullet that holds a whole scenario is only continued by `And`.
  const isWhole = /\bthen\b/i.test(opening) && /^when\b/i.test(text)
  return isLaterStep(text) && !isWhole && (isGiven(opening) || (/^when\b/i.test(opening) && !/^when\b/i.test(text)))
}

/** Whether a line has an id of its own, rather than that of a part of the open criterion or of a requirement it cites. */
function startsOther({ partPrefix, form }: Open, line: Line): boolean {
  const label = labelOf(line)
  if (!label) return false
  const isHolder = form === 'heading' || form === 'label'
  if (isHolder && (!label.isSetOff || (label.kind === 'requirement' && line.kind === 'item'))) return false
  if (partPrefix === null || !isHolder) return true
  const id = `${normaliseId(label.id)}-`
  return (
    !id.startsWith(partPrefix) || (id === partPrefix && form === 'label') || (form === 'label' && line.kind === 'text')
  )
}

function isBoldTitle(line: Line): boolean {
  const { text, bold } = line.plain()
  if (bold === '' || (line.kind === 'text' && !bold.includes(' ') && (isGiven(text) || isLaterStep(text)))) return false
  return /^ ?(\([^()]*\))?[:：]?$/.test(text.slice(text.indexOf(bold) + bold.length))
}

const isProse = (found: Open | Draft) => 'form' in found && found.form === 'prose'

function finishGroup({ title, priority, found }: Group, hasCriteria: boolean, next: Group | undefined): Draft[] {
  const proper = found.filter((one) => !isProse(one))
  const [only] = proper
  const toDraft = (one: Open | Draft) => ('form' in one ? draftOf(one.first, one.body) : one)
  let drafts: Draft[]
  const isScenario =
    proper.length === 1 && only && 'form' in only && isGiven(only.first.plain().text) && only.first.ordinal === null
  const isParent = title?.kind === 'heading' && next !== undefined && (next.level === 0 || next.level > title.level)
  if (title && (isScenario || (proper.length === 0 && !isParent && (found.length > 0 || !hasCriteria)))) {
    // A title over one scenario, or over prose alone, is that criterion's title.
    const lines = found.flatMap((one) => ('form' in one ? [{ ...one.first, opens: true }, ...one.body] : []))
    drafts = [draftOf(title, lines)]
  } else {
    const isTitled = (one: Open | Draft) => 'form' in one && one.first.plain().bold !== '' && !one.first.isQuoted
    const isStatement = (one: Open | Draft) =>
      'form' in one && !/[:：]$/.test((one.body.at(-1) ?? one.first).plain().text)
    const prose = found.some(isTitled) ? found.filter(isTitled) : found.filter(isStatement)
    drafts = (hasCriteria ? proper : prose).map(toDraft)
  }
  return drafts.map((draft) => ({ ...draft, priority: draft.priority ?? priority }))
}
