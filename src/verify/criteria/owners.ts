import { epicIdOfName, epicOfStory, storyIdOfName } from './file-names.ts'
import { normaliseId } from './ids.ts'
import { takePriority } from './labels.ts'
import type { Epic, Story } from './model.ts'
import type { Part, Scope } from './outline.ts'

export interface Ownership {
  story: Story | undefined
  epic: string | null
  isCitedByNumber: boolean
}

export interface Owners {
  stories: Story[]
  epics: Epic[]
  of(scope: Scope): Ownership
}

/** Works out a document's stories and epics, from its headings and else from its name. */
export function findOwners(path: string, title: string | null, scopes: Scope[], parts: Part[]): Owners {
  const stories = new Map<string, Story>()
  const epics = new Map<string, Epic>()
  const addStory = (written: string, storyTitle: string, line: number, epic: string | null) => {
    // `Story 1` may come again in each epic.
    const isAgain = epic !== null && !epicOfStory(written) && (stories.get(normaliseId(written))?.epic ?? epic) !== epic
    const id = isAgain ? `${epic}.${written}` : written
    const story = stories.get(normaliseId(id)) ?? {
      id,
      title: takePriority(storyTitle).text,
      epic: epicFor(id, epic),
      line,
      files: [],
    }
    stories.set(normaliseId(id), story)
    return story
  }
  const addEpic = (id: string, epicTitle: string, line: number) => {
    if (!epics.has(normaliseId(id))) epics.set(normaliseId(id), { id, title: epicTitle, line })
    return id
  }
  const sections = parts
    .filter(({ role, scope }) => role === 'criteria' && scope.zone === 'plain')
    .map(({ scope }) => scope)
  const holders = new Set<Scope>()
  for (const section of sections) for (let at: Scope | undefined = section; at; at = at.parent) holders.add(at)
  const top = scopes.find(({ level }) => level === 1)
  const hasStories = scopes.some((scope) => scope.owner?.kind === 'story' && (scope === top || holders.has(scope)))
  const namedEpic = top?.owner ? undefined : epicIdOfName(path)
  const namedStory =
    hasStories || top?.owner
      ? undefined
      : (storyIdOfName(path) ?? /^(\d{1,3}\.\d{1,3}[a-z]?)[:. ]/.exec(title ?? '')?.[1])
  const whole: Ownership = {
    story: namedStory ? addStory(namedStory, title ?? '', 1, null) : undefined,
    epic: namedEpic ? addEpic(namedEpic, title ?? '', 1) : null,
    isCitedByNumber: false,
  }
  // Headings of unknown wording are stories too, if each has a criteria section of its own.
  const parents = new Set(
    hasStories || namedStory ? [] : sections.map(headingAbove).filter((scope) => scope.level > 1 && !scope.owner),
  )
  const unnamed = parents.size > 1 ? parents : new Set<Scope>()
  const ownerships = new Map<Scope, Ownership>()
  for (const scope of scopes) {
    const { owner, line } = scope
    let ownership = (scope.parent && ownerships.get(scope.parent)) ?? whole
    // Inside a story, a heading that names another one only discusses it.
    const counts = scope.zone === 'plain' && (holders.has(scope) || (!ownership.story && scope.level <= 6))
    if (owner?.kind === 'epic' && counts && !ownership.story)
      ownership = { ...whole, epic: addEpic(owner.id, owner.title, line) }
    else if (
      owner?.kind === 'story' &&
      counts &&
      !(ownership.story && owner.isCitedByNumber && epicOfStory(ownership.story.id))
    ) {
      ownership = {
        story: addStory(owner.id, owner.title, line, ownership.epic),
        epic: ownership.epic,
        isCitedByNumber: owner.isCitedByNumber,
      }
    } else if (unnamed.has(scope)) {
      const id = /^[^\p{L}\d]*((?:[A-Z]{1,8}[-.]?)?\d+(?:[.-]\d+)*)\b/u.exec(scope.title)?.[1]
      const isUsable = id !== undefined && !stories.has(normaliseId(id))
      ownership = {
        ...ownership,
        story: addStory(isUsable ? id : `S${stories.size + 1}`, scope.title, line, ownership.epic),
      }
    }
    ownerships.set(scope, ownership)
  }
  return {
    stories: [...stories.values()],
    epics: [...epics.values()],
    of(scope) {
      const ownership = ownerships.get(scope) ?? whole
      // A story file's sections are its story's even where they have the same level as its title.
      const story =
        ownership.story ?? (stories.size === 1 && top?.owner?.kind === 'story' ? [...stories.values()][0] : undefined)
      return { ...ownership, story, epic: story ? story.epic : ownership.epic }
    },
  }
}

/** The enclosing epic, unless the story's own number says otherwise. */
function epicFor(story: string, enclosing: string | null): string | null {
  const isInside = enclosing !== null && `${normaliseId(story)}-`.startsWith(`${normaliseId(enclosing)}-`)
  return isInside ? enclosing : (epicOfStory(story) ?? enclosing)
}

function headingAbove(scope: Scope): Scope {
  return scope.parent ?? scope
}
