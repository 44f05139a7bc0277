import { readDefinitions } from './definitions.ts'
import type { Draft } from './draft.ts'
import { readFileList } from './file-list.ts'
import { epicOfStory, storyIdOfName } from './file-names.ts'
import { isSameId, normaliseId } from './ids.ts'
import { higherPriority } from './labels.ts'
import { type Line, readLines } from './lines.ts'
import type { DocumentNote, RequirementDocument } from './model.ts'
import { numberDrafts, type OwnedDraft } from './numbering.ts'
import { type Part, readOutline } from './outline.ts'
import { findOwners } from './owners.ts'
import { withoutRestatements } from './restatements.ts'
import { type FenceReader, mayBeGherkin, readSection } from './section.ts'
import { sharedWordShare } from './words.ts'

const FRONTMATTER =
  /^\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*["']?[\w-][\w .-]*["']?[ \t]*:)([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?=\n|$)/

/** Reads a Markdown requirements document. `text` has only `\n` line ends. */
export async function readMarkdown(path: string, text: string): Promise<RequirementDocument> {
  const { frontmatter, body } = splitFrontmatter(text)
  const lines = readLines(body, path)
  const readFence: FenceReader = lines.some(mayBeGherkin) ? (await import('./gherkin.ts')).readFence : () => []
  const { parts, scopes } = readOutline(lines)
  const declaredTitle = /^title:[ \t]*(["']?)(.*\S)\1[ \t]*$/m.exec(frontmatter)?.[2]
  const title = scopes.find(({ level }) => level === 1)?.title || declaredTitle || null
  const owners = findOwners(path, title, scopes, parts)
  const notes: DocumentNote[] = []
  const own = ({ scope }: Part, drafts: Draft[]): OwnedDraft[] => {
    const { story, epic, isCitedByNumber } = owners.of(scope)
    return drafts.map((draft) => ({
      ...draft,
      priority: draft.priority ?? scope.priority,
      story: story?.id ?? null,
      epic,
      isCitedByNumber,
    }))
  }
  const sectionsIn = (zone: string) => parts.filter(({ role, scope }) => role === 'criteria' && scope.zone === zone)
  const read = (part: Part) => own(part, readSection(part.lines, readFence))
  const drafts = withoutRestatements(
    sectionsIn('plain').map((part) => ({ level: part.scope.level, drafts: read(part) })),
    notes,
  )
  const served = new Set(drafts.map(ownerKey))
  const isStoryFile = owners.stories.length === 1 && drafts.length > 0
  for (const part of sectionsIn('notes')) {
    const found = read(part)
    if (found.every((draft) => !isStoryFile && !served.has(ownerKey(draft))))
      for (const draft of found) drafts.push(draft)
    else if (found.length > 0) {
      notes.push({
        line: part.scope.line,
        message: 'This list is read as a note, since the criteria have a section of their own.',
      })
    }
  }
  for (const { passedOver: line } of sectionsIn('plain')) {
    if (line)
      notes.push({ line, message: 'This list is not read as criteria, because of the heading or label above it.' })
  }
  const defined = new Definitions(drafts, notes)
  for (const part of parts.filter(({ role, scope }) => role === 'other' && scope.zone === 'plain')) {
    const { story, epic } = owners.of(part.scope)
    const definitions = readDefinitions(part.lines, readFence)
    // A story may give its scenarios with no heading over them.
    const isBare = story && definitions.length === 0 && !served.has(`${story.id} ${epic}`)
    const from = isBare ? part.lines.findIndex(opensScenario) : -1
    const found = from < 0 ? definitions : readSection(part.lines.slice(from), readFence)
    for (const draft of own(part, found)) defined.add(draft, part)
  }
  const files: string[] = []
  for (const part of parts.filter(({ role }) => role === 'files')) {
    const list = owners.of(part.scope).story?.files ?? files
    for (const file of readFileList(part.lines)) list.push(file)
  }
  const criteria = numberDrafts(
    path,
    drafts.sort((a, b) => a.line - b.line),
    notes,
  )
  const covered = new Set(criteria.map(({ story }) => story))
  for (const story of owners.stories) {
    story.files = [...new Set(story.files)]
    if (!covered.has(story.id) && criteria.length > 0)
      notes.push({ line: story.line, message: `Story ${story.id} has no criteria.` })
  }
  const [only, other] = owners.stories
  const named = storyIdOfName(path)
  if (only && !other && named && !isSameId(named, only.id) && epicOfStory(only.id) && isStoryFile) {
    const message = `This file is named for story ${named} but headed Story ${only.id}. Labels in tests follow the heading.`
    notes.push({ line: only.line, message })
  }
  notes.sort((a, b) => a.line - b.line)
  return { path, title, stories: owners.stories, epics: owners.epics, criteria, files: [...new Set(files)], notes }
}

/** The body keeps its line numbers: the frontmatter leaves blank lines behind. */
export function splitFrontmatter(text: string): { frontmatter: string; body: string } {
  const [whole = '', frontmatter = ''] = FRONTMATTER.exec(text) ?? []
  return { frontmatter, body: whole.replace(/[^\n]+/g, '') + text.slice(whole.length) }
}

const opensScenario = (line: Line) => line.kind !== 'heading' && /^Given:?$/i.test(line.plain().bold)
const ownerKey = ({ story, epic }: OwnedDraft) => `${story} ${epic}`

/** Decides whether a labelled line outside the criteria sections defines something, or only speaks of it. */
class Definitions {
  readonly #drafts: OwnedDraft[]
  readonly #notes: DocumentNote[]
  readonly #listed = new Map<string, number>()
  readonly #known = new Map<string, { draft: OwnedDraft; part: Part | undefined }>()

  constructor(drafts: OwnedDraft[], notes: DocumentNote[]) {
    this.#drafts = drafts
    this.#notes = notes
    for (const draft of drafts) {
      const position = (this.#listed.get(ownerKey(draft)) ?? 0) + 1
      this.#listed.set(ownerKey(draft), position)
      this.#known.set(keyOf(draft, draft.id ?? `AC-${draft.ordinal ?? position}`), { draft, part: undefined })
    }
  }

  add(draft: OwnedDraft, part: Part): void {
    if (draft.id === null) {
      // Beside a criteria section, a scenario or a numbered row is an illustration.
      if (!this.#listed.has(ownerKey(draft))) this.#drafts.push(draft)
      return
    }
    const key = keyOf(draft, draft.id)
    // `AC 4-5` and `AC4b` speak of an AC-4 that the criteria section has.
    const whole = this.#known.get(key.replace(/(?<=AC-\d+)-.*$/, ''))
    const earlier = this.#known.get(key) ?? (whole?.part ? undefined : whole)
    if (!earlier) this.#known.set(key, { draft, part })
    else if (earlier.part !== part) {
      const isRestated = sharedWordShare(earlier.draft.text, draft.text) >= 0.5
      if (earlier.draft.text === draft.text)
        earlier.draft.priority = higherPriority(earlier.draft.priority, draft.priority)
      if (earlier.draft.text === draft.text || earlier.part === undefined) return
      if (isRestated || !/requirements?$/i.test(part.scope.title)) {
        this.#notes.push({
          line: draft.line,
          message: `${draft.id} is defined on line ${earlier.draft.line}; this line is read as a mention of it.`,
        })
        return
      }
    }
    this.#drafts.push(draft)
  }
}

function keyOf(draft: OwnedDraft, id: string): string {
  return `${draft.kind === 'requirement' ? '' : ownerKey(draft)} ${normaliseId(id)}`
}
