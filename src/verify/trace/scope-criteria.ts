import { TeaError } from '../../errors.ts'
import { isWithin } from '../../store/names.ts'
import { type Discovery, discoverRequirements, selectFromProject } from '../criteria/discover.ts'
import { type FrozenProject, loadDocument } from '../criteria/document.ts'
import { isSameId, normaliseId } from '../criteria/ids.ts'
import type { Criterion, RequirementDocument } from '../criteria/model.ts'
import { type DocumentPart, findPart, matchPart, selectCriteria } from '../criteria/select.ts'
import type { TraceRequest } from './request.ts'
import { reportFolder } from './vocabulary.ts'

export interface ScopeCriteria {
  /** Empty if none is written down. `noCriteria` then says where they were looked for. */
  criteria: Criterion[]
  noCriteria: TeaError | null
  /** Whose label a test carries depends on every document of the project, not only on the target. */
  documents: RequirementDocument[]
  /** What belongs to the scope and could not be counted. */
  unreadable: Discovery['unreadable']
  emptyStories: { id: string; path: string }[]
}

export async function findScopeCriteria(frozen: FrozenProject, request: TraceRequest): Promise<ScopeCriteria> {
  const discovery = await discoverRequirements(frozen, { exclude: [reportFolder(request.artifactRoot)] })
  const target = request.scope.document === null ? undefined : await loadDocument(frozen, request.scope.document)
  const documents = target
    ? [target, ...discovery.documents.filter(({ path }) => path !== target.path)]
    : discovery.documents
  const found = { documents, unreadable: target ? [] : discovery.unreadable }
  const [targetId, gateType] = [request.targetId ?? undefined, request.gateType ?? undefined]
  try {
    if (target) {
      const criteria = selectCriteria(target, targetId, gateType)
      const emptyStories = findEmptyStories([target], criteria, findPart(target, targetId, gateType))
      return { ...found, criteria, noCriteria: null, emptyStories }
    }
    if (discovery.criteria.length === 0) throw nothingFound(discovery)
    const all = selectFromProject(discovery, targetId, gateType)
    const folder = all.some(({ path }) => isWithin(path, request.sourceDir)) ? request.sourceDir : ''
    const isBelow = ({ path }: { path: string }) => isWithin(path, folder)
    const isNarrowed = targetId !== undefined && gateType !== 'release' && gateType !== 'hotfix'
    const part = isNarrowed ? matchPart(documents, targetId, gateType) : undefined
    const criteria = all.filter(isBelow)
    return {
      ...found,
      criteria,
      noCriteria: null,
      emptyStories: findEmptyStories(documents.filter(isBelow), criteria, part),
    }
  } catch (error) {
    if (!(error instanceof TeaError && error.code === 'NO_CRITERIA')) throw error
    return { ...found, criteria: [], noCriteria: error, emptyStories: [] }
  }
}

function nothingFound({ unreadable: [unread] }: Discovery): TeaError {
  if (!unread) {
    return new TeaError('NO_CRITERIA', 'No acceptance criteria were found in the project.', {
      hint: 'Name a story with --target, or choose an agent, which can propose criteria from the source.',
    })
  }
  return new TeaError(
    'UNREADABLE_DOCUMENT',
    `No acceptance criteria were found, and ${unread.path} cannot be read: ${unread.reason}`,
    {
      hint: 'Correct that file, or name another with --target.',
      file: unread.path,
    },
  )
}

function findEmptyStories(
  documents: RequirementDocument[],
  criteria: Criterion[],
  part: DocumentPart | undefined,
): ScopeCriteria['emptyStories'] {
  // `4.2` is one story wherever it is written, but every feature has its own `US1`.
  const keyOf = (path: string, story: string) => `${/\d[.-]\d/.test(story) ? '' : path} ${normaliseId(story)}`
  const traced = new Set(criteria.flatMap(({ path, story }) => (story === null ? [] : [keyOf(path, story)])))
  return documents.flatMap(({ path, stories, criteria: own }) => {
    // A document may state its criteria once for all its stories.
    const isShared = own.length > 0 && own.every(({ story }) => story === null)
    return (isShared ? [] : stories)
      .filter(({ id, epic }) => !part || isSameId((part.kind === 'epic' ? epic : id) ?? '', part.id))
      .filter(({ id }) => !traced.has(keyOf(path, id)))
      .map(({ id }) => ({ id, path }))
  })
}
