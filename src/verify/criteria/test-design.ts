import { childPath } from '../../store/names.ts'
import { findEntry, isFileEntry } from '../../store/tree.ts'
import type { FrozenProject } from './document.ts'
import { epicOfStory } from './file-names.ts'
import type { Target } from './identity.ts'
import { isSameId } from './ids.ts'
import type { Criterion, Priority } from './model.ts'
import { indexCriteria } from './references.ts'

export interface DesignPriorities {
  /** The test designs that were read. */
  files: string[]
  /** By criterion id. `source` is `path:line`. */
  priorities: Map<string, { priority: Priority; source: string }>
}

/** Every path at which a test design or an NFR assessment for this target may be. */
export function planningInputPaths(artifactRoot: string, target: Target, epics: string[]): string[] {
  const all = epicsOf(target, epics)
  return [
    ...designPaths(artifactRoot, target, all).flatMap(({ paths }) => paths),
    ...nfrPaths(artifactRoot, target, all),
  ]
}

/** The priorities that the project's test designs give to criteria. Of several for one criterion, the highest holds. */
export async function readDesignPriorities(
  { objects, input, memo }: FrozenProject,
  artifactRoot: string,
  target: Target,
  criteria: Criterion[],
): Promise<DesignPriorities> {
  const result: DesignPriorities = { files: [], priorities: new Map() }
  for (const { epic, paths } of designPaths(artifactRoot, target, epicsOf(target, epicsIn(criteria)))) {
    const path = paths.find((one) => isFileEntry(findEntry(objects, input, one)))
    const link = path && findEntry(objects, input, path)?.link
    if (!path || !link) continue
    result.files.push(path)
    const design = await memo(`test-design ${link.hash}`, async () =>
      (await import('./design-rows.ts')).readDesign(objects.read(link), path),
    )
    const own = criteria.filter(
      (criterion) => epic === null || criterion.epic === null || isSameId(criterion.epic, epic),
    )
    const find = indexCriteria(own)
    const byText = new Map(
      own.flatMap((criterion) =>
        [criterion.title, criterion.text].map((text) => [comparable(text), criterion] as const),
      ),
    )
    for (const { priority, line, ids, text } of design.rows) {
      const cited = ids.flatMap(({ id, story }) => {
        const found = /^AC/.test(id) && story ? find(`${story} ${id}`) : find(id)
        const [only] = found
        if (!only || found.length > 1) return []
        // Every story has an AC-1. A design that speaks of other stories may mean theirs, so it can only raise this one.
        const isDoubtful =
          !story &&
          /^AC\W*\d+$/.test(id) &&
          only.story !== null &&
          design.stories.some((other) => !isSameId(other, only.story ?? ''))
        return isDoubtful && priority !== 'P0' ? [] : [only]
      })
      for (const { id } of ids.length > 0 ? cited : [byText.get(comparable(text)) ?? []].flat()) {
        const known = result.priorities.get(id)
        if (!known || priority < known.priority) result.priorities.set(id, { priority, source: `${path}:${line}` })
      }
    }
  }
  return result
}

/** The NFR assessment that is nearest to the target: its own, its epic's, then the system's. */
export function findNfrAssessment(
  { objects, input }: Pick<FrozenProject, 'objects' | 'input'>,
  artifactRoot: string,
  target: Target,
  criteria: Criterion[],
): string | null {
  const paths = nfrPaths(artifactRoot, target, epicsOf(target, epicsIn(criteria)))
  return paths.find((path) => isFileEntry(findEntry(objects, input, path))) ?? null
}

const comparable = (text: string) => text.toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '')
const epicsIn = (criteria: Criterion[]) => criteria.flatMap(({ epic }) => epic ?? [])

function epicsOf({ runScope, id }: Target, others: string[]): string[] {
  const own = runScope === 'epic' ? id : runScope === 'story' ? epicOfStory(id) : null
  return [...new Set(own ? [own, ...others] : others)].filter((epic) => /^[\w.-]+$/.test(epic))
}

function designPaths(root: string, { runScope }: Target, epics: string[]): { epic: string | null; paths: string[] }[] {
  const places = (...names: string[]) =>
    ['test-design/', ''].flatMap((folder) =>
      [...new Set(names)].map((name) => childPath(root, `${folder}test-design-${name}.md`)),
    )
  const isNarrow = (runScope === 'story' || runScope === 'epic') && epics.length > 0
  return [
    ...epics.map((epic) => ({ epic, paths: places(`epic-${epic}`, `epic-${epic.replaceAll('.', '-')}`) })),
    ...(isNarrow ? [] : ['architecture', 'qa']).map((name) => ({ epic: null, paths: places(name) })),
  ]
}

function nfrPaths(root: string, { runKey, runScope }: Target, epics: string[]): string[] {
  const epic = epics.length === 1 && runScope !== 'system' ? [`epic-${epics[0]}`] : []
  const names = [...new Set([runKey, ...epic, 'system'])].map((key) => `nfr/nfr-assessment-${key}.md`)
  return [...names, 'nfr-assessment.md'].map((name) => childPath(root, name))
}
