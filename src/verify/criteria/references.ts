import { indexBy } from '../../maps.ts'
import { normaliseId } from './ids.ts'
import type { Criterion } from './model.ts'

export type Citable = Pick<Criterion, 'id'> & Partial<Pick<Criterion, 'localId' | 'story' | 'aliases'>>

const CITED_ID =
  /(?<![\p{L}\d])(?:AC|FR|NFR|REQ)(?:[ _.-]?#?\d+[a-z]?(?:\.\d+)*|(?:-[A-Z][A-Z\d]*)+(?:-\d+)?)(?![\p{L}\d])/gu
const CITED_STORY =
  /\bStory (\d+[.-]\d+[a-z]?)|(?<![\w.])(\d+\.\d+[a-z]?)(?=[ ·:/-]{1,3}(?:AC|E2E|API|UNIT|INT|COMP|LIVE))/g

/** Returns a function that finds the criteria a name could mean. More than one means that it is ambiguous. */
export function indexCriteria<C extends Citable>(criteria: readonly C[]): (name: string) => C[] {
  const exact = new Map(criteria.map((criterion) => [normaliseId(criterion.id), criterion]))
  const others = indexBy(criteria, ({ id, localId = id, story, aliases = [] }) => {
    return new Set([localId, ...aliases, ...(story ? [`${story} ${localId}`] : [])].map(normaliseId))
  })
  return (name) => {
    const key = normaliseId(name).replace(/^STORY-/, '')
    const found = exact.get(key)
    return found ? [found] : (others.get(key) ?? [])
  }
}

/** The criterion ids in a sentence or a cell, each with the story named last before it, else first after it. */
export function citedIds(text: string): { id: string; story: string | undefined }[] {
  const stories = [...text.matchAll(CITED_STORY)]
  let at = 0
  return Array.from(text.matchAll(CITED_ID), ({ 0: id, index }) => {
    while ((stories[at + 1]?.index ?? index) < index) at++
    return { id, story: stories[at]?.[1] ?? stories[at]?.[2] }
  })
}

export function citedStories(text: string): string[] {
  return Array.from(text.matchAll(CITED_STORY), ([, named, bare]) => named ?? bare ?? '')
}
