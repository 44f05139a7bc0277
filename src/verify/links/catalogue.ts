import { push } from '../../maps.ts'
import { isPlainNumber, normaliseId } from '../criteria/ids.ts'
import type { Criterion, RequirementDocument } from '../criteria/model.ts'
import { remembering } from '../remembering.ts'
import { folderOf, nameOf } from '../tests/test-paths.ts'
import type { Claim, Handle } from './model.ts'
import { documentHandle, storyHandle } from './stories.ts'
import { similarity, wordsOf } from './words.ts'

/** What a test can belong to: a story, or the part of a document that lies in no story. */
export interface Unit {
  path: string
  story: string | null
  title: string
  /** As its File List has them. */
  files: string[]
  criteria: Criterion[]
  byId: Map<string, Criterion[]>
  /** The story file that this part of an epics document was expanded into. Tests follow that file's numbering. */
  original?: Unit
}

export interface Match {
  criteria: Criterion[]
  partial: boolean
}

/** The project's stories and criteria, by each name that a test may use for them. */
export class Catalogue {
  readonly units: Unit[]
  readonly documentCount: number
  /** Whether no two stories share a number such as AC-1, so that a number needs no story. */
  readonly isNumberedOnce: boolean
  readonly #unitOf = new Map<Criterion, Unit>()
  readonly #byHandle = new Map<Handle, Unit[]>()
  readonly #byId = new Map<string, Unit[]>()

  /** A criterion in `traced` takes the place of its counterpart in `documents`, if there is one. */
  constructor(documents: readonly RequirementDocument[], traced: readonly Criterion[]) {
    const units = new Map<string, Unit>()
    const unitAt = (path: string, story: string | null): Unit => {
      const key = `${path}\0${story}`
      const unit = units.get(key) ?? { path, story, title: '', files: [], criteria: [], byId: new Map() }
      units.set(key, unit)
      return unit
    }
    for (const { path, title, stories, files } of documents) {
      for (const story of stories) Object.assign(unitAt(path, story.id), { title: story.title, files: story.files })
      if (stories.length === 0 || files.length > 0) Object.assign(unitAt(path, null), { title: title ?? '', files })
    }
    const seen = new Set<string>()
    for (const criterion of new Set(traced.concat(documents.flatMap((document) => document.criteria)))) {
      const key = `${criterion.source}\0${criterion.localId}\0${criterion.hash}`
      if (seen.has(key)) continue
      seen.add(key)
      const unit = unitAt(criterion.path, criterion.story)
      unit.criteria.push(criterion)
      this.#unitOf.set(criterion, unit)
      const aliases = criterion.aliases.map((alias) => (/^\d/.test(alias) ? `REQ-${alias}` : alias))
      for (const id of new Set([criterion.localId, ...aliases].map(normaliseId))) push(unit.byId, id, criterion)
    }
    markCopies([...units.values()])
    this.units = [...units.values()].filter((unit) => !unit.original)
    for (const unit of this.units) {
      for (const handle of handlesOf(unit)) push(this.#byHandle, handle, unit)
      for (const id of unit.byId.keys()) push(this.#byId, id, unit)
    }
    this.documentCount = new Set(this.units.map((unit) => unit.path)).size
    this.isNumberedOnce = [...this.#byId].every(([id, holders]) => !isPlainNumber(id) || holders.length === 1)
  }

  unitOf(criterion: Criterion): Unit | undefined {
    return this.#unitOf.get(criterion)
  }

  named(handle: Handle): Unit[] {
    return this.#byHandle.get(handle) ?? []
  }

  /** The units that have exactly this id. */
  holding(id: string): Unit[] {
    return this.#byId.get(id) ?? []
  }

  /** The units with a criterion that a claim could mean, and the id that it has there. */
  candidates(claim: Claim): { id: string; units: Unit[] } | undefined {
    const readings = readingsOf(claim)
    const found = readings.length === 1 ? readings : readings.filter(({ id }) => this.#byId.has(id))
    const first = found[0]
    if (!first || !this.#byId.has(first.id)) return undefined
    if (found.length === 1 || !isPlainNumber(found.at(-1)?.id ?? ''))
      return { id: first.id, units: this.holding(first.id) }
    return { id: found.at(-1)?.id ?? first.id, units: [...new Set(found.flatMap(({ id }) => this.holding(id)))] }
  }
}

export function matchIn(unit: Unit, claim: Claim): Match | undefined {
  for (const { id, partial } of readingsOf(claim)) {
    const criteria = unit.byId.get(id)
    // In story 4.2, `AC-4.2` speaks of the story, not of a part of AC-4.
    if (criteria && !(partial && unit.story && `${claim.id}-`.startsWith(`AC-${normaliseId(unit.story)}-`)))
      return { criteria, partial }
  }
  return undefined
}

type IdReading = Readonly<{ id: string; partial: boolean }>

/** The ids that a label may mean, best first. One that begins with `=` means only itself. */
function readingsOf({ id, isOpen }: Claim): readonly IdReading[] {
  return isOpen ? readOpenId(id) : readClosedId(id)
}

const readOpenId = remembering((id) => readId(id, true))
const readClosedId = remembering((id) => readId(id, false))

function readId(id: string, isOpen: boolean): IdReading[] {
  if (id.startsWith('=')) return [{ id: id.slice(1), partial: false }]
  const readings = [{ id, partial: false }]
  const parts = id.split('-')
  const isNumbered = /^(?:AC|N?FR|REQ)-\d/.test(id)
  while (parts.length > 2 && (isOpen || isNumbered)) {
    parts.pop()
    readings.push({ id: parts.join('-'), partial: isNumbered })
  }
  return readings
}

/** Whether two documents that define one FR say the same thing, as a product brief and its epics do. */
export function isSameRequirement(a: Criterion, b: Criterion): boolean {
  return a.hash === b.hash || similarity(wordsOf(a.text), wordsOf(b.text)) >= 0.6
}

export function describeUnit({ story, path }: Unit): string {
  return story && /\d[-.]\d/.test(story) ? story : story ? `${path} ${story}` : path
}

function markCopies(units: Unit[]): void {
  const storiesIn = new Map<string, Unit[]>()
  const byStory = new Map<string, Unit[]>()
  for (const unit of units) {
    if (!unit.story || !/\d[-.]\d/.test(unit.story)) continue
    push(storiesIn, unit.path, unit)
    push(byStory, normaliseId(unit.story), unit)
  }
  for (const twins of byStory.values()) {
    const isStoryFile = (unit: Unit) => storiesIn.get(unit.path)?.length === 1 && !/epic/i.test(nameOf(unit.path))
    const originals = twins.filter((unit) => isStoryFile(unit) && unit.criteria.length > 0)
    if (originals.length === 1) for (const unit of twins) if (!isStoryFile(unit)) unit.original = originals[0]
  }
}

function handlesOf({ path, story, criteria }: Unit): Set<Handle> {
  const name = nameOf(path).replace(/\.\w+$/, '')
  const handles = new Set([
    documentHandle(/^(?:spec|requirements|index|readme)$/i.test(name) ? nameOf(folderOf(path)) : name),
  ])
  const epic = criteria.find((criterion) => criterion.epic)?.epic
  // An identifier cannot hold a dot, so story 4.2 is also `Story42`.
  if (story) handles.add(storyHandle(story)).add(storyHandle(story.replace(/[-.]/g, '')))
  else if (epic) handles.add(`epic:${normaliseId(epic)}`)
  return handles
}
