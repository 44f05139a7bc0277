import { TeaError } from '../../errors.ts'
import { sha256 } from '../../store/link.ts'
import { isWithin } from '../../store/names.ts'
import { readTreeFile } from '../../store/tree.ts'
import { discoverRequirements, selectFromProject } from '../criteria/discover.ts'
import { loadDocument } from '../criteria/document.ts'
import { normaliseId, qualifyId } from '../criteria/ids.ts'
import type { Criterion, Priority, RequirementDocument } from '../criteria/model.ts'
import { selectCriteria } from '../criteria/select.ts'
import { findNfrAssessment, readDesignPriorities } from '../criteria/test-design.ts'
import type { Evidence } from '../judge.ts'
import { linkTests } from '../links/link-tests.ts'
import { judgeLiveResults, type LiveEvidence } from '../live/live-results.ts'
import { type Inventory, takeInventory } from '../tests/inventory.ts'
import { type MappedClaims, readMappingFile } from './mapping-file.ts'
import { levelsOf, type TraceRequest, targetOf } from './request.ts'
import type { Problem, TracedCriterion } from './verdict.ts'
import { reportFolder } from './vocabulary.ts'

export type Frozen = Pick<Evidence, 'objects' | 'input' | 'memo' | 'revision'>

export interface Ranking {
  priority: Priority
  prioritySource: TracedCriterion['prioritySource']
}

/** All that the frozen tree says about a scope, before any agent is asked. */
export interface Survey {
  request: TraceRequest
  /** Empty if none is written down. `noCriteria` then says where they were looked for. */
  criteria: Criterion[]
  noCriteria: TeaError | null
  rankOf(criterion: Criterion): Ranking
  inventory: Inventory
  links: ReturnType<typeof linkTests>['byCriterion']
  /** Changes whenever any test file does. */
  testsHash(): string
  mapped: MappedClaims
  live: LiveEvidence
  /** Reads the live records against other criteria, such as those that an agent proposed. */
  liveFor(criteria: Criterion[]): LiveEvidence
  testDesigns: string[]
  nfr: string | null
  unreadable: string[]
  problems: Problem[]
}

export async function surveyScope(frozen: Frozen, request: TraceRequest, isDirty: boolean): Promise<Survey> {
  const { artifactRoot } = request
  const { criteria, noCriteria, documents, everyCriterion, unreadable } = await findCriteria(frozen, request)
  const target = targetOf(request)
  const design = await readDesignPriorities(frozen, artifactRoot, target, criteria)
  const inventory = await takeInventory({ ...frozen, testDirs: request.testDirs })
  const isStatic = request.collectionMode !== 'runtime_manifest'
  const links = linkTests({ inventory, documents, criteria: isStatic ? criteria : [] }).byCriterion

  const file = request.liveResults
  const bytes = levelsOf(request).includes('live') ? readTreeFile(frozen.objects, frozen.input, file) : undefined
  const liveFor = (criteria: Criterion[]) =>
    judgeLiveResults({ file, bytes, revision: frozen.revision, isDirty, criteria })
  const live = liveFor(criteria)

  const configured = new Map(Object.entries(request.priorities.byId).map(([id, rank]) => [normaliseId(id), rank]))
  const rankOf = ({ id, localId, story, priority }: Criterion): Ranking => {
    if (priority) return { priority, prioritySource: 'document' }
    const designed = design.priorities.get(id)
    if (designed) return { priority: designed.priority, prioritySource: 'test-design' }
    const names = configured.size === 0 ? [] : story ? [qualifyId(story, localId), id, localId, story] : [id, localId]
    const set = names.map((name) => configured.get(normaliseId(name))).find(Boolean) ?? request.priorities.default
    return set ? { priority: set, prioritySource: 'configuration' } : { priority: 'P1', prioritySource: 'assumed' }
  }

  const mapped = await readMappingFile(frozen, { request, criteria, everyCriterion, rankOf, inventory, live })
  const used = new Set(criteria.map(({ path }) => path))
  const problem = (code: string, file: string, message: string, line: number | null = null) => ({
    code,
    message,
    file,
    line,
  })
  let testsHash: string | undefined
  return {
    ...{ request, criteria, noCriteria, rankOf, inventory, links, mapped, live, liveFor },
    testsHash: () => (testsHash ??= hashTests(inventory)),
    testDesigns: design.files,
    nfr: findNfrAssessment(frozen, artifactRoot, target, criteria),
    unreadable: unreadable.map(({ path }) => path),
    problems: [
      ...unreadable.map(({ path, reason }) => problem('UNREADABLE_DOCUMENT', path, reason)),
      ...documents
        .filter(({ path }) => used.has(path))
        .flatMap(({ path, notes }) => notes.map(({ line, message }) => problem('DOCUMENT_NOTE', path, message, line))),
      ...mapped.problems,
      ...criteria.flatMap((criterion) =>
        (links.get(criterion)?.missingTests ?? []).map((name) =>
          problem(
            'NAMED_TEST_MISSING',
            criterion.path,
            `${criterion.id} names the test ${name}, which was not found.`,
            criterion.line,
          ),
        ),
      ),
      ...(isStatic
        ? [
            ...inventory.problems.map(({ file, line, message }) => problem('UNREADABLE_TEST', file, message, line)),
            ...inventory.unparsed.map(({ file, language }) =>
              problem(
                'UNPARSED_LANGUAGE',
                file,
                `Labels in ${language} are not read. An agent or a mapping file can cite its tests.`,
              ),
            ),
            ...inventory.outside.map(({ file }) =>
              problem('TESTS_OUTSIDE', file, 'Its tests lie outside the test folders. Add its folder with --test-dir.'),
            ),
          ]
        : []),
    ],
  }
}

async function findCriteria(frozen: Frozen, { scope, targetId, gateType, sourceDir, artifactRoot }: TraceRequest) {
  // Whose label a test carries depends on every document of the project, not only on the target.
  const discovery = await discoverRequirements(frozen, { exclude: [reportFolder(artifactRoot)] })
  let documents: RequirementDocument[] = discovery.documents
  let select: () => Criterion[]
  if (scope.document !== null) {
    const target = await loadDocument(frozen, scope.document)
    documents = [target, ...documents.filter(({ path }) => path !== target.path)]
    select = () => selectCriteria(target, targetId ?? undefined, gateType ?? undefined)
  } else {
    select = () => {
      const all = targetId === null ? discovery.criteria : selectFromProject(discovery, targetId, gateType ?? undefined)
      const below = all.filter(({ path }) => isWithin(path, sourceDir))
      if (all.length > 0) return below.length > 0 ? below : all
      const [unread] = discovery.unreadable
      if (unread) {
        throw new TeaError(
          'UNREADABLE_DOCUMENT',
          `No acceptance criteria were found, and ${unread.path} cannot be read: ${unread.reason}`,
          {
            hint: 'Correct that file, or name another with --target.',
            file: unread.path,
          },
        )
      }
      throw new TeaError('NO_CRITERIA', 'No acceptance criteria were found in the project.', {
        hint: 'Name a story with --target, or choose an agent, which can propose criteria from the source.',
      })
    }
  }
  const found = {
    documents,
    everyCriterion: documents.flatMap(({ criteria }) => criteria),
    unreadable: scope.document === null ? discovery.unreadable : [],
  }
  try {
    return { ...found, criteria: select(), noCriteria: null }
  } catch (error) {
    if (error instanceof TeaError && error.code === 'NO_CRITERIA') return { ...found, criteria: [], noCriteria: error }
    throw error
  }
}

function hashTests(inventory: Inventory): string {
  const paths = [...inventory.files.keys(), ...[...inventory.unparsed, ...inventory.outside].map(({ file }) => file)]
  return sha256(JSON.stringify(paths.sort().map((path) => [path, inventory.hashOf(path)])))
}
