import { TeaError } from '../../errors.ts'
import { isSameId } from './ids.ts'
import type { Criterion, RequirementDocument } from './model.ts'

const MAX_LISTED_IDS = 60

/** The criteria that a trace of this document freezes: all, or those of the story or epic that `targetId` names. */
export function selectCriteria(document: RequirementDocument, targetId?: string, gateType?: string): Criterion[] {
  const part = findPart(document, targetId, gateType)
  const criteria = part ? document.criteria.filter((criterion) => isIn(criterion, part)) : document.criteria
  if (criteria.length > 0) return criteria
  throw noCriteria(
    part ? `${part.kind === 'story' ? 'Story' : 'Epic'} ${part.id} in ${document.path}` : document.path,
    document.path,
  )
}

/** One story or epic. */
export interface DocumentPart {
  kind: 'story' | 'epic'
  id: string
}

/**
 * The part of a document that `targetId` narrows it to. Undefined if the id only names the whole: the document is that
 * one story or epic, or the gate is a release or hotfix.
 */
export function findPart(
  document: RequirementDocument,
  targetId?: string,
  gateType?: string,
): DocumentPart | undefined {
  if (targetId === undefined || gateType === 'release' || gateType === 'hotfix') return undefined
  const { stories, epics } = document
  if (
    stories.length <= 1 &&
    epics.length <= 1 &&
    !(epics.length === 1 && stories.some(({ id }) => isSameId(id, targetId)))
  )
    return undefined
  const part = matchPart([document], targetId, gateType)
  const isWhole = part?.kind === 'epic' && epics.length === 1 && epics.some(({ id }) => isSameId(id, part.id))
  if (part) return isWhole && document.criteria.every((criterion) => isIn(criterion, part)) ? undefined : part
  // An epic that has no number of its own takes the one it is given.
  if (gateType === 'epic' && epics.length === 0 && stories.every(({ epic }) => epic === null)) return undefined
  throw unknownTarget([document], targetId, document.path)
}

export function matchPart(
  documents: RequirementDocument[],
  targetId: string,
  gateType?: string,
): DocumentPart | undefined {
  const [, word, bare = targetId] = /^(story|epic)[-_ ]?(.+)$/i.exec(targetId.trim()) ?? []
  const wanted = word?.toLowerCase() ?? gateType
  const { stories, epics } = idsOf(documents)
  const story = stories.find((id) => isSameId(id, bare)) ?? stories.find((id) => isSameId(id, `US${bare}`))
  const epic = epics.find((id) => isSameId(id, bare))
  if (story !== undefined && wanted !== 'epic') return { kind: 'story', id: story }
  return epic !== undefined && wanted !== 'story' ? { kind: 'epic', id: epic } : undefined
}

export function isIn(criterion: Criterion, { kind, id }: DocumentPart): boolean {
  const owner = criterion[kind]
  return owner !== null && isSameId(owner, id)
}

export function unknownTarget(documents: RequirementDocument[], targetId: string, where: string): TeaError {
  const list = (noun: string, ids: string[]) => {
    const more = ids.length > MAX_LISTED_IDS ? ` and ${ids.length - MAX_LISTED_IDS} more` : ''
    return ids.length > 0 ? ` ${noun}: ${ids.slice(0, MAX_LISTED_IDS).join(', ')}${more}` : ''
  }
  const { stories, epics } = idsOf(documents)
  const known = [list('Stories', stories), list('Epics', epics)].filter(Boolean).join(';')
  return new TeaError(
    'UNKNOWN_TARGET_ID',
    `--target-id ${targetId} matches no story or epic of that kind in ${where}.${known}`,
    {
      hint: 'Use one of those ids, with the matching --gate-type or none, or leave --target-id out to take them all.',
    },
  )
}

export function noCriteria(where: string, file?: string): TeaError {
  return new TeaError('NO_CRITERIA', `${where} has no acceptance criteria.`, {
    hint: 'List them under a heading such as "Acceptance Criteria", or label them as "AC-1: …" or "FR-1: …".',
    file,
  })
}

function idsOf(documents: RequirementDocument[]): { stories: string[]; epics: string[] } {
  const stories = documents.flatMap((document) => document.stories)
  const epics = [
    ...documents.flatMap((document) => document.epics.map(({ id }) => id)),
    ...stories.flatMap(({ epic }) => epic ?? []),
  ]
  return { stories: [...new Set(stories.map(({ id }) => id))], epics: [...new Set(epics)] }
}
