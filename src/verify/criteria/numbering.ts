import { indexBy } from '../../maps.ts'
import { sha256 } from '../../store/link.ts'
import { collapseSpaces } from '../text.ts'
import type { Draft } from './draft.ts'
import { isPlainNumber, normaliseId, qualifyId, withOrdinal } from './ids.ts'
import { higherPriority } from './labels.ts'
import type { Criterion, DocumentNote } from './model.ts'

export interface OwnedDraft extends Draft {
  story: string | null
  epic: string | null
  isCitedByNumber: boolean
}

const MAX_TITLE_LENGTH = 100

/** Gives drafts their ids and hashes. A repeat is merged, and a different text under a used id is kept beside it. */
export function numberDrafts(path: string, drafts: OwnedDraft[], notes: DocumentNote[]): Criterion[] {
  const owners = indexBy(drafts, (draft) => [draft.kind === 'requirement' ? 'requirement' : (ownerName(draft) ?? '')])
  const criteria = [...owners.values()].flatMap((owned) => numberOwned(path, owned)).sort((a, b) => a.line - b.line)
  const written = new Set(drafts.filter(({ id }) => id !== null).map(({ line }) => line))
  if (owners.size - Number(owners.has('requirement')) > 1) qualify(criteria, ({ line }) => written.has(line))
  const seen = new Map<string, { first: Criterion; count: number }>()
  for (const criterion of criteria) {
    const key = normaliseId(criterion.id)
    const earlier = seen.get(key)
    if (!earlier) {
      seen.set(key, { first: criterion, count: 1 })
      continue
    }
    const id = withOrdinal(criterion.id, ++earlier.count)
    notes.push({
      line: criterion.line,
      message: `${criterion.id} is already used on line ${earlier.first.line}, so this criterion is ${id}.`,
    })
    criterion.id = id
  }
  return criteria
}

/** The hash of what a criterion says. Chinese and Japanese wrap between any two characters, so spaces there are void. */
function hashText(text: string): string {
  const words = collapseSpaces(text.normalize('NFC')).trim()
  return sha256(words.replace(/ (?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef]) /g, ''))
}

function ownerName({ story, epic }: Pick<Criterion, 'story' | 'epic'>): string | null {
  return story ?? (epic && `E${epic}`)
}

function numberOwned(path: string, drafts: OwnedDraft[]): Criterion[] {
  const taken = new Set(drafts.flatMap(({ id }) => (id ? normaliseId(id) : [])))
  const ordinals = drafts.flatMap(({ ordinal }) => ordinal ?? [])
  // People cite an item by the number they see, unless numbers repeat, as when each group restarts at 1.
  const usesOrdinals = new Set(ordinals).size === ordinals.length
  const reserved = new Set(
    usesOrdinals ? drafts.flatMap(({ id, ordinal }) => (!id && ordinal ? normaliseId(`AC-${ordinal}`) : [])) : [],
  )
  const known = new Map<string, Criterion>()
  const criteria: Criterion[] = []
  let spare = drafts.length
  for (const draft of drafts) {
    const { kind, story, epic, text, priority, line } = draft
    const hash = hashText(text)
    const repeated = draft.id === null ? undefined : known.get(`${normaliseId(draft.id)} ${hash}`)
    if (repeated) {
      repeated.priority = higherPriority(repeated.priority, priority)
      continue
    }
    const ordinal = usesOrdinals ? draft.ordinal : null
    let localId = draft.id ?? `AC-${ordinal ?? criteria.length + 1}`
    if (draft.id === null) {
      const isFree = (id: string) => !taken.has(normaliseId(id)) && (id === `AC-${ordinal}` || !reserved.has(id))
      while (!isFree(localId)) localId = `AC-${++spare}`
      taken.add(normaliseId(localId))
    }
    const number = localId.slice('AC-'.length)
    const aliases =
      draft.isCitedByNumber && draft.id === null ? [number.includes('.') ? number : `${story}.${number}`] : []
    const title = shorten(draft.title ?? text)
    const criterion = {
      id: localId,
      localId,
      aliases,
      kind,
      story,
      epic,
      title,
      text,
      priority,
      path,
      line,
      source: `${path}:${line}`,
      hash,
    }
    known.set(`${normaliseId(localId)} ${hash}`, criterion)
    criteria.push(criterion)
  }
  return criteria
}

/** In a document of several stories, written ids stay as they are unless two stories share one. */
function qualify(criteria: Criterion[], isWritten: (criterion: Criterion) => boolean): void {
  const firstOwners = new Map<string, string | null>()
  const shared = new Set<string>()
  const acceptance = criteria.filter(({ kind }) => kind === 'acceptance')
  for (const criterion of acceptance.filter(isWritten)) {
    const key = normaliseId(criterion.localId)
    if (!firstOwners.has(key)) firstOwners.set(key, ownerName(criterion))
    else if (firstOwners.get(key) !== ownerName(criterion)) shared.add(key)
  }
  const restarts = [...shared].some(isPlainNumber)
  for (const criterion of acceptance) {
    const owner = ownerName(criterion)
    const key = normaliseId(criterion.localId)
    const needsOwner = !isWritten(criterion) || shared.has(key) || (restarts && isPlainNumber(key))
    if (owner && needsOwner) criterion.id = qualifyId(owner, criterion.localId)
  }
}

function shorten(text: string): string {
  const letters = [
    ...text
      .slice(0, MAX_TITLE_LENGTH * 4)
      .replace(/\s+/g, ' ')
      .trim(),
  ]
  if (letters.length <= MAX_TITLE_LENGTH) return letters.join('')
  return `${letters
    .slice(0, MAX_TITLE_LENGTH - 1)
    .join('')
    .replace(/ \S{0,20}$/, '')}…`
}
