import { labelOf } from './draft.ts'
import { headingPriority } from './labels.ts'
import { type Line, makeLine } from './lines.ts'
import type { Priority } from './model.ts'
import {
  criteriaLabelLength,
  isGiven,
  isLaterStep,
  isSecondChoice,
  mentionsCriteria,
  type Owner,
  readOwner,
  roleOf,
  type SectionRole,
} from './vocabulary.ts'

/** The reach of one heading, or of a bold label that serves as one. */
export interface Scope {
  parent: Scope | undefined
  level: number
  title: string
  line: number
  /** The story or epic that this very heading introduces. */
  owner: Owner | undefined
  /** Inherited from the enclosing scopes. */
  zone: 'plain' | 'notes' | 'record'
  priority: Priority | null
}

/** A run of lines with one purpose. */
export interface Part {
  role: 'criteria' | 'files' | 'other'
  scope: Scope
  lines: Line[]
  /** The first list item within a criteria section that was taken for a note or a task. */
  passedOver?: number
}

const STORY_LABEL_LEVEL = 7
const LABEL_LEVEL = 8

/** Cuts a document into criteria sections, File Lists and the rest. */
export function readOutline(lines: Line[]): { parts: Part[]; scopes: Scope[] } {
  const root: Scope = {
    parent: undefined,
    level: 0,
    title: '',
    line: 1,
    owner: undefined,
    zone: 'plain',
    priority: null,
  }
  const scopes = [root]
  let scope = root
  let part: Part = { role: 'other', scope, lines: [] }
  const parts = [part]
  let section: Section | undefined
  for (const [index, line] of lines.entries()) {
    const title = titleOf(line)
    if (section) {
      const verdict = placeInSection(section, line, title, lines[index + 1])
      if (verdict === 'inside') keep(section, line)
      if (verdict === 'aside') section.aside?.lines.push(line)
      if (verdict === 'aside' && line.kind === 'item' && section.opener.kind === 'heading')
        section.part.passedOver ??= line.number
      if (verdict !== 'outside') continue
      section = undefined
      scope = scope.parent ?? root
      part = { role: 'other', scope, lines: [] }
      parts.push(part)
    }
    // Within a File List, labels such as `Modified:` only group the paths.
    const isListed =
      part.role === 'files' &&
      (!title || (title.level > scope.level && !title.owner) || (title.level === LABEL_LEVEL && title.role === 'other'))
    if (title && !isListed) {
      while (scope.parent && scope.level >= title.level) scope = scope.parent
      // A bold `Note:` covers its own line, and the first heading names the document whatever its words.
      const role = title.level === 1 && title.role !== 'criteria' && scopes.length === 1 ? 'other' : title.role
      const zone =
        scope.zone === 'record' || role === 'record'
          ? 'record'
          : role === 'notes' || isSecondChoice(title.text)
            ? 'notes'
            : scope.zone
      const priority = headingPriority(title.text) ?? scope.priority
      scope = {
        parent: scope,
        level: title.level,
        title: title.text,
        line: line.number,
        owner: title.owner,
        zone,
        priority,
      }
      scopes.push(scope)
      part = { role: role === 'criteria' || role === 'files' ? role : 'other', scope, lines: [] }
      parts.push(part)
      if (role === 'criteria') {
        section = { part, opener: line, aside: undefined, isGrouped: false, lastOrdinal: 0 }
        if (title.rest)
          keep(section, { ...makeLine('text', line.number, title.rest), plain: () => ({ text: title.rest, bold: '' }) })
        continue
      }
    }
    part.lines.push(line)
  }
  return { parts, scopes }
}

interface Title {
  text: string
  level: number
  role: SectionRole
  owner: Owner | undefined
  /** What follows a label on its line. */
  rest: string
}

interface Section {
  part: Part
  opener: Line
  /** Set while passing over something else, such as technical notes, after which the criteria may go on. */
  aside: { level: number; isKnown: boolean; lines: Line[] } | undefined
  /** Whether it began with a grouping title, so that later ones are likely to be groups too. */
  isGrouped: boolean
  lastOrdinal: number
}

function titleOf(line: Line): Title | undefined {
  if (line.kind === 'heading') {
    const { text } = line.plain()
    const owner = readOwner(text)
    const role = labelOf(line) || (owner && !/^acceptance criteria$/i.test(owner.title)) ? 'other' : roleOf(text)
    return { text, level: line.level, role, owner, rest: '' }
  }
  const isText = line.kind === 'text' && line.depth === 0
  const isNamed =
    (line.kind === 'text' || line.kind === 'item') &&
    (mentionsCriteria(line.source) || /^\*\*(Acceptance|ACs?):?\*\*/.test(line.source))
  if (!isNamed && !(isText && /^.{0,3}(\*\*|__)/u.test(line.source))) return undefined
  const { text, bold } = line.plain()
  const length = bold ? text.indexOf(bold) + bold.length : criteriaLabelLength(text)
  if (length === 0 || isGiven(text) || isLaterStep(text) || labelOf(line)) return undefined
  const name = text.slice(0, length)
  const after = text.slice(length).replace(/^ ?[(（][^()]*[)）](?=[:：]|$)/, '')
  const rest = after.replace(/^ ?[:：]? ?/, '')
  if (rest !== '' && !/[:：]$/.test(name) && !/^ ?[:：]/.test(after)) return undefined
  const owner = isText && rest === '' ? readOwner(name) : undefined
  let role = owner ? 'other' : roleOf(name)
  if (!isText && role !== 'criteria') return undefined
  // `Acceptance criteria: 8 of 8 met` and `AC: 1, 2` report on criteria that stand elsewhere.
  if (role === 'criteria' && /^(all \d|\d+( of |\/)\d|[#\d][#\d, –-]*$|AC[-# ]*\d+($|,)|[✅✓✔])/iu.test(rest))
    role = 'record'
  if (role !== 'criteria' && role !== 'files' && rest !== '') role = role === 'other' ? role : 'other'
  return { text: name, level: owner ? STORY_LABEL_LEVEL : LABEL_LEVEL, role, owner, rest }
}

function keep(section: Section, line: Line): void {
  const { aside, part, opener } = section
  // What stood between two criteria under a label of unknown meaning is a detail of the first.
  if (aside && !aside.isKnown)
    for (const held of aside.lines)
      part.lines.push(held.kind === 'text' && held === aside.lines.at(-1) ? held : { ...held, depth: held.depth + 2 })
  section.aside = undefined
  if (line.kind === 'item' && line.depth === 1 && line.ordinal) section.lastOrdinal = Number.parseInt(line.ordinal, 10)
  part.lines.push(opener.kind === 'item' ? { ...line, depth: line.depth - opener.depth } : line)
}

function placeInSection(
  section: Section,
  line: Line,
  title: Title | undefined,
  next: Line | undefined,
): 'inside' | 'aside' | 'outside' {
  const { part, opener, aside } = section
  const isHeaded = opener.kind === 'heading'
  if (opener.kind === 'item')
    return line.depth > opener.depth || (line.depth === opener.depth && line.kind !== 'item') ? 'inside' : 'outside'
  if (title?.owner && (line.kind === 'heading' || !isHeaded)) return 'outside'
  const isEmpty = part.lines.every(({ kind }) => kind === 'rule')
  if (line.kind === 'heading' && title) {
    const isBelow = line.level > (isHeaded ? opener.level : (part.scope.parent?.level ?? 0))
    const isLabelled = labelOf(line)?.kind === 'acceptance'
    if (!isHeaded && isEmpty && isBelow && title.role === 'other') section.isGrouped = true
    if (isLabelled && line.level >= opener.level) return 'inside'
    if (!isBelow || !(isHeaded || section.isGrouped) || title.role === 'files') return 'outside'
    if (aside?.isKnown && line.level > aside.level) return 'aside'
    if (title.role === 'other' || title.role === 'criteria' || (isEmpty && title.role === 'notes')) return 'inside'
    section.aside = { level: line.level, isKnown: true, lines: [] }
    return 'aside'
  }
  if (title?.role === 'files' || (title?.role === 'criteria' && !isHeaded && line.depth === 0)) return 'outside'
  const resumes = (one: Line | undefined) => {
    if (!one || one.depth > (one.kind === 'item' ? 1 : 0) || (one.kind !== 'item' && one.kind !== 'text')) return false
    if (section.lastOrdinal > 0 && Number(one.ordinal) === section.lastOrdinal + 1) return true
    if (one.kind === 'item' && section.aside?.isKnown) return false
    return isGiven(one.plain().text) || labelOf(one)?.kind === 'acceptance'
  }
  if (aside && aside.level < LABEL_LEVEL) return resumes(line) ? 'inside' : 'aside'
  if (title && line.depth === 0 && title.role !== 'criteria') {
    if (title.role !== 'other') section.aside = { level: LABEL_LEVEL, isKnown: true, lines: [] }
    else if (isHeaded || isEmpty) {
      section.isGrouped ||= isEmpty && title.rest === ''
      return 'inside'
    } else if (title.rest === '' && (resumes(next) || (section.isGrouped && !STORY_FIELD.test(title.text))))
      return 'inside'
    else if (!aside?.isKnown)
      section.aside = { level: LABEL_LEVEL, isKnown: STORY_FIELD.test(title.text), lines: aside?.lines ?? [] }
    return 'aside'
  }
  return !aside || resumes(line) ? 'inside' : 'aside'
}

/** Labels that follow the criteria in a story of an epic. */
const STORY_FIELD =
  /^(technical|implementation|dependenc|depends|prereq|estimat|effort|story points|size|priority|status|files?\b|frs?\b|requirements? (covered|fulfilled)|deliverables?|scope|independent test|why this|notes?\b)/i
