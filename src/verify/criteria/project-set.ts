import { baseName, epicOfStory, slug } from './file-names.ts'
import { isPlainNumber, normaliseId, qualifyId, withOrdinal } from './ids.ts'
import { higherPriority } from './labels.ts'
import type { Criterion, RequirementDocument } from './model.ts'
import { sharedWordShare } from './words.ts'

/** A story, or one requirement, as one document has it. */
interface Copy {
  document: RequirementDocument
  title: string
  criteria: Criterion[]
}

/** Joins documents into one set of criteria: copies are dropped, and ids are qualified until they are unique. */
export function mergeDocuments(found: RequirementDocument[]): RequirementDocument[] {
  const documents = found.map((document) => ({
    ...document,
    criteria: document.criteria.map((criterion) => ({ ...criterion })),
  }))
  const kept = new Map<string, Copy[]>()
  const dropped = new Set<Criterion>()
  for (const document of documents.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    for (const [key, copy] of copiesIn(document)) {
      const known = kept.get(key) ?? []
      const original = known.find((other) => supersedes(other, copy))
      kept.set(key, original ? known : [...known, copy])
      if (!original) continue
      for (const criterion of copy.criteria) dropped.add(criterion)
      const [first] = original.criteria
      if (first?.kind === 'requirement')
        first.priority = higherPriority(first.priority, copy.criteria[0]?.priority ?? null)
    }
  }
  const told = new Set(documents.flatMap(({ criteria }) => criteria.map(({ story }) => normaliseId(story ?? ''))))
  const merged = documents.flatMap((document) => {
    const criteria = document.criteria.filter((criterion) => !dropped.has(criterion))
    const own = new Set(criteria.map(({ story }) => story))
    const stories = document.stories.filter(({ id }) => own.has(id) || !told.has(normaliseId(id)))
    return criteria.length > 0 ? [{ ...document, criteria, stories }] : []
  })
  if (merged.length > 1) qualifyAll(merged)
  return merged
}

const isStoryFile = ({ stories, epics }: RequirementDocument) => stories.length === 1 && epics.length === 0
/** A page such as `performance.md`, which discusses requirements that are defined elsewhere. */
const isAside = ({ path, stories }: RequirementDocument) =>
  stories.length === 0 && !/prd|requirement|spec|epic|srs|feature|release|n?frs?\b/i.test(path)
const isNumberedStory = (story: string | null): story is string => story !== null && epicOfStory(story) !== null

/** Lower ranks win: a story file over an epic's, an epic's over the list of all; and the PRD for requirements. */
function rankOf(document: RequirementDocument): number {
  if (isAside(document)) return 8
  const rank = document.stories.length === 0 ? 0 : isStoryFile(document) ? 1 : document.epics.length <= 1 ? 2 : 3
  return rank + (/(^|\/)_?(archived?|old|backups?)\//i.test(document.path) ? 4 : 0)
}

function copiesIn(document: RequirementDocument): Map<string, Copy> {
  const copies = new Map<string, Copy>()
  // A feature's own spec numbers everything from 1, and repeats no other document.
  if (/(^|\/)specs\/[^/]+\/(spec|requirements)\.md$/i.test(document.path)) return copies
  // Each package of a monorepo may have its own Story 1.1.
  const root =
    /^(.*?)(?:^|\/)(?:docs?|_bmad-output|specs?|stories|planning-artifacts|implementation-artifacts)\//.exec(
      document.path,
    )?.[1] ?? ''
  const titles = new Map(document.stories.map(({ id, title }) => [id, title]))
  for (const criterion of document.criteria) {
    const { kind, story, epic, localId, hash } = criterion
    const name =
      kind === 'requirement'
        ? localId
        : isNumberedStory(story)
          ? `story ${story}`
          : epic && `epic ${epic} ${story} ${hash}`
    if (!name) continue
    const key = `${root} ${normaliseId(name)}`
    const copy = copies.get(key) ?? {
      document,
      title: kind === 'requirement' ? '' : (titles.get(story ?? '') ?? ''),
      criteria: [],
    }
    copy.criteria.push(criterion)
    copies.set(key, copy)
  }
  return copies
}

/** A shared number is not enough, since dropping a different story would hide its gaps. */
function supersedes(original: Copy, copy: Copy): boolean {
  const textOf = ({ criteria }: Copy) => criteria.map(({ text }) => text).join('\n')
  if (textOf(original) === textOf(copy)) return true
  const share = sharedWordShare(textOf(original), textOf(copy))
  if (copy.criteria[0]?.kind === 'requirement')
    return share >= 0.7 || (isAside(copy.document) && !isAside(original.document))
  if (isStoryFile(copy.document)) return false
  const titleShare = original.title && copy.title ? sharedWordShare(original.title, copy.title) : 1
  return isStoryFile(original.document) ? titleShare > 0 || share >= 0.3 : titleShare >= 0.5 && share >= 0.7
}

function qualifyAll(documents: RequirementDocument[]): void {
  const all = documents.flatMap(({ criteria }) => criteria)
  for (const criterion of all) {
    const { id, localId, story, epic, kind, path } = criterion
    const isBare = id === localId || id.startsWith(`${localId}-`)
    if (kind !== 'acceptance' || (isBare && !isPlainNumber(normaliseId(localId)))) continue
    const owner = isNumberedStory(story) ? story : story === null && epic ? `E${epic}` : undefined
    if (!owner || isBare) criterion.id = qualifyId(owner ?? documentName(path), id)
  }
  const counts = new Map<string, number>()
  const count = (id: string) => {
    const key = normaliseId(id)
    const position = (counts.get(key) ?? 0) + 1
    counts.set(key, position)
    return position
  }
  for (const { id } of all) count(id)
  const clashing = counts.size === all.length ? [] : all.filter(({ id }) => (counts.get(normaliseId(id)) ?? 0) > 1)
  for (const criterion of clashing) {
    const id = qualifyId(documentName(criterion.path), criterion.id)
    const position = count(id)
    criterion.id = position > 1 ? withOrdinal(id, position) : id
  }
}

/** The file's name, or its folder's where the file is named for its kind. */
function documentName(path: string): string {
  const isGeneric = /^(spec|requirements|readme|index|story)$/i.test(baseName(path))
  return (isGeneric && slug(path.split('/').at(-2) ?? '')) || slug(baseName(path)) || 'document'
}
