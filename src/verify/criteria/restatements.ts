import type { DocumentNote } from './model.ts'
import type { OwnedDraft } from './numbering.ts'
import { wordsOf } from './words.ts'

interface Section {
  /** Of its heading. */
  level: number
  drafts: OwnedDraft[]
}

const MIN_SHARE = 0.7

/**
 * Leaves out the items of a story's later, deeper criteria section that only sum up its first. Dropping a criterion
 * hides a gap, so shared words are not enough: the item must also open with the title of the one that it restates.
 */
export function withoutRestatements(sections: Section[], notes: DocumentNote[]): OwnedDraft[] {
  const firsts = new Map<string | null, { level: number; titles: Map<string, OwnedDraft>; words: Set<string> }>()
  return sections.flatMap(({ level, drafts }) => {
    const story = drafts[0]?.story
    if (story === undefined) return []
    const first = firsts.get(story)
    if (!first) {
      const titles = new Map(drafts.flatMap((draft) => openingsOf(draft.text).map((title) => [title, draft] as const)))
      firsts.set(story, { level, titles, words: new Set(drafts.flatMap(({ text }) => wordsOf(text))) })
    }
    if (!first || story === null || level <= first.level) return drafts
    return drafts.filter(({ id, text, line, priority }) => {
      const original = id === null && priority === null ? first.titles.get(openingsOf(text).at(-1) ?? '') : undefined
      const words = wordsOf(text)
      if (!original || words.filter((word) => first.words.has(word)).length < words.length * MIN_SHARE) return true
      notes.push({ line, message: `This item restates the criterion on line ${original.line}, and is read as a note.` })
      return false
    })
  })
}

/** The first word of the title before a colon, its first two words, and so on. */
function openingsOf(text: string): string[] {
  const words = wordsOf(/^([^:\n]{1,80}):/.exec(text)?.[1] ?? '')
  return /^(given|when|then|scenario)$/.test(words[0] ?? '')
    ? []
    : words.map((_, end) => words.slice(0, end + 1).join(' '))
}
