import { normaliseId } from '../criteria/ids.ts'
import { matchesOf } from '../text.ts'
import type { Handle } from './model.ts'

export interface StoryMention {
  start: number
  end: number
  handles: Handle[]
  /** Spoken of as another story: `unlike Story 3.1`. */
  isPassing: boolean
  /** Names a story only where it stands directly before an id: the `4.2` of `4.2 AC-1`. */
  needsId: boolean
}

const STORY_ID = String.raw`[A-Z]?\d{1,3}(?:[-._]\d{1,3}){0,2}(?:[a-z](?![a-z]))?(?!\d)`
const STORY = new RegExp(
  [
    String.raw`(?<![A-Za-z])(?:[Uu]ser[ _-][Ss]tory[ _#-]*|US-?)(?<user>\d{1,3})(?![\d.]\d)`,
    String.raw`(?:[Ee]pic (?<ofEpic>\d+),? )?(?:(?<![A-Za-z])story|(?<![A-Z])Story|STORY)[ _:#=-]{0,3}(?<story>${STORY_ID})(?<more>(?:(?:, | ?[/+&] ?| and )\d+\.\d+[a-z]?\b)*)`,
    String.raw`\b[Ss]tories:? (?<several>\d[\d.-]*(?:(?:,? and |, | to | ?[/+&–] ?)\d[\d.-]*)*)`,
    String.raw`(?<![\w.])(?<testId>\d+[-.]\d+[a-z]?)-(?:UNIT|INT|API|E2E|COMP|COMPONENT|SYS|PERF|SEC)-\d+`,
    String.raw`^[[(@]?(?<leading>\d+\.\d+[a-z]?)(?:[\]):]| [-–—] |$)`,
    String.raw`(?<![\w.])[Ss]?(?<bare>\d+[-.]\d+[a-z]?)(?=[-_/:.\]) ]{1,3}[Aa][Cc][-_ :#]{0,2}[\dA-Z])`,
    String.raw`\b[Ee]pic[ _-](?<epic>\d+)(?=[-_/:, ]{1,2}AC)`,
    String.raw`\bFeature: (?<feature>[\w-]+)|\bspecs/(?<folder>[\w-]+)/|(?<![\w.-])(?<file>[\w.-]{1,200})\.(?:md|feature)\b`,
  ].join('|'),
  'g',
)
const PASSING =
  /\b(?:before|after|since|(?:un)?like|until|than|post|pre|cf\.?|not|see also|as in|same as|similar to|mirrors|reuses|(?:reused?|copied|adapted|taken|borrowed) from|depends on|builds on|deferred to|moved to|(?:refactored|updated|changed) (?:for|in|by))[ -](?:the )?$/i

/** The stories and requirement documents that a text names. */
export function findStories(text: string): StoryMention[] {
  if (!/\d|Feature: |specs\/|\.md|\.feature/.test(text)) return []
  return matchesOf(STORY, text).map((match) => {
    const { user, ofEpic, story, more, several, testId, leading, bare, epic, feature, folder, file } =
      match.groups ?? {}
    const first = ofEpic && story && /^\d+$/.test(story) ? `${ofEpic}.${story}` : story
    const others = (more ?? several ?? '').match(/\d+\.\d+[a-z]?\b|\d+(?:-\d+)?/g) ?? []
    const ids = [user && `US${user}`, first, ...others, testId, leading, bare].filter((id) => id !== undefined)
    const document = feature ?? folder ?? file
    return {
      start: match.index,
      end: match.index + match[0].length,
      handles: document ? [documentHandle(document)] : epic ? [`epic:${Number(epic)}`] : ids.map(storyHandle),
      isPassing: PASSING.test(text.slice(Math.max(0, match.index - 24), match.index)),
      needsId: bare !== undefined || epic !== undefined,
    }
  })
}

export function storyHandle(id: string): Handle {
  return `story:${normaliseId(id)}`
}

export function documentHandle(name: string): Handle {
  return `doc:${name.toLowerCase()}`
}
