import { collapseSpaces } from '../text.ts'
import { findIds, findIdsInName, type IdList, type WrittenId } from './ids.ts'
import type { Handle } from './model.ts'
import { type Stance, stanceOf } from './stance.ts'
import { findStories, type StoryMention } from './stories.ts'

export interface Label extends WrittenId {
  stance: Stance
  qualifiers: Handle[]
}

/** What a title, a tag or a comment says about criteria and stories. */
export interface Reading {
  labels: Label[]
  /** The stories that it names as its subject: at the start of a sentence, in brackets, or with an id. */
  stories: Handle[]
  /** The stories that it names in the course of a sentence. */
  asides: Handle[]
}

const MAY_HOLD_LABELS = /\d|[A-Z]-[A-Z]|@ac-|Feature: |specs\/|\.md|\.feature/
const IS_IDENTIFIER = /^[\p{L}_][\p{L}\d_]*$/u
/** How far around an id its clause is read, so that one very long line costs no more than many short ones. */
const CLAUSE_REACH = 300

export function emptyReading(): Reading {
  return { labels: [], stories: [], asides: [] }
}

/** Reads a title, a tag or a function's name. */
export function readTitle(title: string, into = emptyReading()): Reading {
  if (title === '') return into
  if (!IS_IDENTIFIER.test(title)) {
    if (MAY_HOLD_LABELS.test(title)) readSentence(plain(title), true, into)
    return into
  }
  if (!/\d|ac_|fr_|req_/i.test(title)) return into
  const qualifiers = findStories(title).flatMap((each) => each.handles)
  // `test_4_2_ac1` has the story's numbers and not the word.
  const numbers = /(?:^|test)_?(\d+)_(\d+)_ac/i.exec(title)
  if (numbers) qualifiers.push(`story:${Number(numbers[1])}-${Number(numbers[2])}`)
  into.stories.push(...qualifiers)
  for (const id of findIdsInName(title)) into.labels.push(labelOf(id, 'claims', qualifiers))
  return into
}

/** Reads the lines of a comment or a docstring, without their comment marks. */
export function readProse(lines: string[], into = emptyReading()): Reading {
  if (!lines.some((line) => MAY_HOLD_LABELS.test(line))) return into
  let heading: Stance = 'claims'
  for (const item of itemsOf(lines.map(plain))) {
    const from = into.labels.length
    for (const sentence of item.split(/(?<=[.!?。])(?<!\b(?:e\.g|i\.e|cf|vs|Req|\d)\.|\.\.) +/)) {
      const count = into.labels.length
      readSentence(sentence, false, into)
      // "AC-4. Not asserted here." speaks of the ids before it.
      const isAfterthought =
        into.labels.length === count && /^(?:not|it|this is|that|out of|covered|tested)\b/i.test(sentence)
      if (isAfterthought) overrule(into.labels.slice(from), stanceOf('it', sentence, false))
    }
    overrule(into.labels.slice(from), heading)
    // "Not covered here:" speaks for the list under it.
    if (item === '') heading = 'claims'
    else if (into.labels.length === from && item.endsWith(':')) heading = stanceOf(item, '', false)
  }
  return into
}

function labelOf({ id, label, isOpen, isHint }: WrittenId, stance: Stance, qualifiers: Handle[]): Label {
  return { id, label, isOpen, isHint, stance, qualifiers }
}

/** Text pasted from a document has no-break spaces and hyphens, and curly apostrophes. */
function plain(text: string): string {
  return collapseSpaces(text)
    .replace(/[\u2010\u2011]/g, '-')
    .replaceAll('’', "'")
}

function overrule(labels: Label[], stance: Stance): void {
  if (stance !== 'claims') for (const label of labels) label.stance = stance
}

export const BULLET = /^(?:[-*+•✓✔✅✗✘❌☐]|\d+[.)]\s|\[[ xX]\])/
const OPENS_WITH_LABEL =
  /^(?:\*\*)?(?:(?:AC|N?FR|REQ)[-_ #]*[\dA-Z][\w.-]*\s*(?:[:—–(]|-\s)|[A-Z][\w ]{0,24}:|@|Story \d)/

/** Joins wrapped lines. A blank line, a bullet or a label starts a new item. */
function itemsOf(lines: string[]): string[] {
  const items: string[] = []
  for (const line of lines) {
    const last = items.at(-1)
    const isNew = !last || line === '' || BULLET.test(line) || OPENS_WITH_LABEL.test(line) || last.endsWith(':')
    if (isNew) items.push(line)
    else items[items.length - 1] = `${last} ${line}`
  }
  return items
}

function readSentence(sentence: string, isTitle: boolean, into: Reading): void {
  const mentions = findStories(sentence)
  const lists = findIds(sentence)
  const named = mentions.filter((each) => !each.isPassing && !each.needsId)
  const subjects = named.filter((mention) => isTitle || isSubject(sentence, mention))
  const inSentence = subjects.length === 0 ? [] : [...new Set(subjects.flatMap((each) => each.handles))]
  into.stories.push(...inSentence)
  for (const { handles } of named) into.asides.push(...handles.filter((handle) => !inSentence.includes(handle)))
  let next = 0
  for (const [index, list] of lists.entries()) {
    while ((mentions[next]?.start ?? Number.POSITIVE_INFINITY) < list.start) next++
    const [prefix, suffix] = adjacentStories(sentence, list, mentions[next - 1], mentions[next])
    const own = suffix ?? prefix
    if (own && !own.isPassing) into.stories.push(...own.handles)
    const span = {
      start: Math.min(prefix?.start ?? list.start, list.start),
      end: suffix && !sentence.includes('(', list.end) ? suffix.end : list.end,
    }
    const stance = stanceOf(...clauseAround(sentence, span, lists[index - 1], lists[index + 1]), isTitle)
    const qualifiers = own?.handles ?? inSentence.slice(0, 8)
    for (const id of list.ids)
      into.labels.push(labelOf(id, own?.isPassing && stance === 'claims' ? 'mentions' : stance, qualifiers))
  }
}

/** "Story 4.2: …", "Refunds (Story 4.2)" and "Tests for Story 4.2", but not "the rule that Story 4.2 added". */
function isSubject(sentence: string, { start, end }: StoryMention): boolean {
  const before = sentence.slice(Math.max(0, start - 40), start)
  if (/[([]$/.test(before)) return /^(?:$|[)\],:;]| [-–—])/.test(sentence.slice(end, end + 2))
  return /^\W*$|[-–—:|] $|\b(?:covers|tests?|verif(?:y|ies)|validates|exercises|for|criteria (?:of|from|in)) $/i.test(
    before,
  )
}

/** The story directly before a list, as in `Story 4.2 AC-1`, and directly after it, as in `AC-1 of Story 4.2`. */
function adjacentStories(sentence: string, list: IdList, before?: StoryMention, after?: StoryMention) {
  const isPrefix = before && /^(?:'s)?[-_/:.,—–\]( ]{0,4}$/.test(sentence.slice(before.end, list.start))
  const isSuffix =
    after && !after.needsId && /^(?: (?:of|in|from|for) | ?[([])$/.test(sentence.slice(list.end, after.start))
  return [isPrefix ? before : undefined, isSuffix ? after : undefined]
}

const CLAUSE_BREAK = /;|,? \b(?:but|while|whereas|however)\b|, (?=not )/g

/** The words before and after a list, up to a break that has another list beyond it. */
function clauseAround(
  sentence: string,
  span: { start: number; end: number },
  previous?: IdList,
  next?: IdList,
): [string, string] {
  let before = sentence.slice(Math.max(0, span.start - CLAUSE_REACH), span.start)
  let after = sentence.slice(span.end, span.end + CLAUSE_REACH)
  if (previous && previous.end <= span.start) {
    const between = sentence.slice(Math.max(previous.end, span.start - CLAUSE_REACH), span.start)
    const parts = between.split(CLAUSE_BREAK)
    const opened = /\(([^()]*)$/.exec(between)?.[1]
    before = parts.length > 1 ? (parts.at(-1) ?? '') : (opened ?? before)
  }
  if (next && next.start >= span.end) {
    const between = sentence.slice(span.end, Math.min(next.start, span.end + CLAUSE_REACH))
    const parts = between.split(CLAUSE_BREAK)
    const opened = /^(.*)\([^()]*$/.exec(between)?.[1]
    after = parts.length > 1 ? (parts[0] ?? '') : (opened ?? after)
  }
  return [before, after]
}
