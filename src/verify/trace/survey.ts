import { sha256 } from '../../store/link.ts'
import { readTreeFile } from '../../store/tree.ts'
import { normaliseId, qualifyId } from '../criteria/ids.ts'
import type { Criterion, Priority } from '../criteria/model.ts'
import { findNfrAssessment, readDesignPriorities } from '../criteria/test-design.ts'
import type { Evidence } from '../judge.ts'
import { linkTests } from '../links/link-tests.ts'
import { judgeLiveResults, type LiveEvidence } from '../live/live-results.ts'
import { type Inventory, takeInventory } from '../tests/inventory.ts'
import { type MappedClaims, readMappingFile } from './mapping-file.ts'
import { levelsOf, type TraceRequest, targetOf } from './request.ts'
import { findScopeCriteria, type ScopeCriteria } from './scope-criteria.ts'
import type { Problem, TracedCriterion } from './verdict.ts'

export type Frozen = Pick<Evidence, 'objects' | 'input' | 'memo' | 'revision'>

export interface Ranking {
  priority: Priority
  prioritySource: TracedCriterion['prioritySource']
}

/** All that the frozen tree says about a scope, before any agent is asked. */
export interface Survey extends ScopeCriteria {
  request: TraceRequest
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
  problems: Problem[]
}

export async function surveyScope(frozen: Frozen, request: TraceRequest, isDirty: boolean): Promise<Survey> {
  const { artifactRoot } = request
  const scoped = await findScopeCriteria(frozen, request)
  const { criteria, documents, unreadable } = scoped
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

  const mapped = await readMappingFile(frozen, { request, criteria, documents, rankOf, inventory, live })
  const used = new Set(criteria.map(({ path }) => path))
  const problem = (code: string, file: string, message: string, line: number | null = null) => ({
    code,
    message,
    file,
    line,
  })
  let testsHash: string | undefined
  return {
    ...scoped,
    ...{ request, rankOf, inventory, links, mapped, live, liveFor },
    testsHash: () => (testsHash ??= hashTests(inventory)),
    testDesigns: design.files,
    nfr: findNfrAssessment(frozen, artifactRoot, target, criteria),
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

function hashTests(inventory: Inventory): string {
  const paths = [...inventory.files.keys(), ...[...inventory.unparsed, ...inventory.outside].map(({ file }) => file)]
  return sha256(JSON.stringify(paths.sort().map((path) => [path, inventory.hashOf(path)])))
}
