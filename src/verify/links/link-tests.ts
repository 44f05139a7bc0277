import { push } from '../../maps.ts'
import type { Criterion, RequirementDocument } from '../criteria/model.ts'
import type { Inventory } from '../tests/inventory.ts'
import { coverageOf, type Test } from '../tests/model.ts'
import type { TestFile } from '../tests/test-file.ts'
import { Catalogue, describeUnit, isSameRequirement, matchIn, type Unit } from './catalogue.ts'
import { FileLists } from './file-lists.ts'
import { type Lead, Suggester } from './likely.ts'
import type { Claim, CriterionLinks, Links, TestLink } from './model.ts'
import { TestNames } from './named-tests.ts'
import { Owners } from './ownership.ts'

export interface LinkRequest {
  inventory: Inventory
  /** Every requirement document of the project, since any of them may own a test. */
  documents: readonly RequirementDocument[]
  /** The criteria being traced. */
  criteria: readonly Criterion[]
  /** False leaves `likely` empty, which saves most of the time in a project with few labels. */
  suggests?: boolean
}

/** A bare `AC-1` may fit hundreds of stories, so what is reported of such labels is bounded. */
const MAX_AMBIGUOUS_PER_CRITERION = 20
const MAX_CANDIDATES = 8

/** Links tests to criteria by what they declare. What the rules cannot settle is reported, and is not a link. */
export function linkTests({ inventory, documents, criteria, suggests = true }: LinkRequest): Links {
  const linker = new Linker(inventory, new Catalogue(documents, criteria))
  if (criteria.length > 0) for (const file of inventory.files.values()) linker.read(file)
  return { byCriterion: new Map(criteria.map((criterion) => [criterion, linker.resultFor(criterion, suggests)])) }
}

/** Tests whose label could belong to any of the same stories. */
interface Doubt {
  label: string
  tests: Test[]
  units: Unit[]
}

class Linker {
  readonly #catalogue: Catalogue
  readonly #lists: FileLists
  readonly #owners: Owners
  readonly #names: TestNames
  readonly #suggester: Suggester
  readonly #links = new Map<Criterion, TestLink[]>()
  /** By the list of candidates, which the catalogue shares between labels, so that each list is walked once. */
  readonly #doubtsByUnits = new Map<Unit[], Map<string, Doubt>>()
  readonly #doubts = new Map<Criterion, Doubt[]>()
  readonly #hints = new Map<Criterion, Lead[]>()
  readonly #storyTests = new Map<Unit, Test[]>()

  constructor(inventory: Inventory, catalogue: Catalogue) {
    this.#catalogue = catalogue
    this.#lists = new FileLists(catalogue.units, inventory.files.keys(), (path) => inventory.hashOf(path) !== undefined)
    this.#owners = new Owners(catalogue, this.#lists)
    this.#names = new TestNames(inventory.tests)
    this.#suggester = new Suggester(inventory, this.#lists)
  }

  read(file: TestFile): void {
    for (const claim of file.header.claims)
      this.#hint(claim, file, { tests: file.tests, why: `its file's header lists ${claim.label}`, weight: 5 })
    const header = this.#owners.headerOf(file)
    let index = 0
    for (const test of file.tests) {
      const { claims = [], stories = [] } = file.labels[index++] ?? {}
      for (const handle of stories.length > 0 ? stories : header) {
        const units = this.#catalogue.named(handle)
        if (units.length === 1 && units[0]) push(this.#storyTests, units[0], test)
      }
      for (const claim of claims) {
        if (claim.isHint)
          this.#hint(claim, file, { tests: [test], why: `it is under ${claim.label}, in a list or a range`, weight: 5 })
        else this.#link(claim, file, test)
      }
    }
  }

  resultFor(criterion: Criterion, suggests: boolean): CriterionLinks {
    const result: CriterionLinks = { links: [], ambiguous: [], likely: [], missingTests: [] }
    const own = this.#catalogue.unitOf(criterion)
    if (!own) return result
    const unit = own.original ?? own
    const { source, isSure } = own.original ? counterpartOf(criterion, own, unit) : { source: criterion, isSure: true }
    const links = new Map<Test, TestLink>()
    for (const link of (source && this.#links.get(source)) ?? []) {
      if (!isSure) result.ambiguous.push({ test: link.test, label: link.label, candidates: [unit.path, own.path] })
      else if (links.get(link.test)?.partial !== false) links.set(link.test, link)
    }
    const preferredFiles = () => [this.#lists.namedIn(criterion.text).flat(), this.#lists.filesOf(unit)]
    for (const { name, tests } of this.#names.in(criterion, preferredFiles)) {
      const [test] = tests
      const candidates = tests.slice(0, MAX_CANDIDATES).map((each) => `${each.file}:${each.line}`)
      if (!test) result.missingTests.push(name)
      else if (tests.length === 1)
        links.set(test, { test, via: 'criterion-text', owner: 'criterion-text', label: name, partial: false })
      else
        result.ambiguous.push(
          ...tests.slice(0, MAX_CANDIDATES).map((each) => ({ test: each, label: name, candidates })),
        )
    }
    result.links = [...links.values()]

    const listed = new Set(links.keys())
    const doubts = ((source && this.#doubts.get(source)) ?? []).toSorted((a, b) => a.units.length - b.units.length)
    for (const { label, tests, units } of doubts) {
      const room = MAX_AMBIGUOUS_PER_CRITERION - result.ambiguous.length
      if (room <= 0) break
      const candidates = candidatesOf(units, unit)
      for (const test of tests.slice(0, room)) {
        if (!listed.has(test)) result.ambiguous.push({ test, label, candidates })
        listed.add(test)
      }
    }
    if (suggests && !result.links.some((link) => !link.partial && coverageOf(link.test.state) !== 'never')) {
      const named = { tests: this.#storyTests.get(unit) ?? [], why: 'it names the story', weight: 3 }
      const leads = [...((source && this.#hints.get(source)) ?? []), named]
      result.likely = this.#suggester.suggest(criterion, unit, leads, new Set(links.keys()))
    }
    return result
  }

  #link(claim: Claim, file: TestFile, test: Test): void {
    const ownership = this.#owners.settle(claim, file)
    if (ownership?.kind === 'ambiguous') this.#doubt(claim, ownership.units).tests.push(test)
    if (ownership?.kind !== 'settled') return
    for (const unit of ownership.units) {
      const { criteria = [], partial = false } = matchIn(unit, claim) ?? {}
      // Scenarios may share one tag, and a document may use an id twice. The label does not say which is meant.
      for (const criterion of criteria) {
        if (criteria.length > 1) push(this.#doubts, criterion, { label: claim.label, tests: [test], units: [unit] })
        else push(this.#links, criterion, { test, via: claim.via, owner: ownership.by, label: claim.label, partial })
      }
    }
  }

  #doubt(claim: Claim, units: Unit[]): Doubt {
    const byLabel = this.#doubtsByUnits.get(units) ?? new Map<string, Doubt>()
    this.#doubtsByUnits.set(units, byLabel)
    const known = byLabel.get(claim.label)
    if (known) return known
    const doubt: Doubt = { label: claim.label, tests: [], units }
    byLabel.set(claim.label, doubt)
    for (const unit of units)
      for (const criterion of matchIn(unit, claim)?.criteria ?? []) push(this.#doubts, criterion, doubt)
    return doubt
  }

  #hint(claim: Claim, file: TestFile, lead: Lead): void {
    const { units = [] } = this.#owners.settle(claim, file) ?? {}
    if (units.length > MAX_CANDIDATES) return
    for (const unit of units)
      for (const criterion of matchIn(unit, claim)?.criteria ?? []) push(this.#hints, criterion, lead)
  }
}

/** The criterion of a story file that one in the epics document stands for. A story file often renumbers them. */
function counterpartOf(
  criterion: Criterion,
  copy: Unit,
  original: Unit,
): { source: Criterion | undefined; isSure: boolean } {
  const same = original.criteria.find((each) => each.hash === criterion.hash)
  if (same) return { source: same, isSure: true }
  const source = original.criteria[copy.criteria.toSorted((a, b) => a.line - b.line).indexOf(criterion)]
  return { source, isSure: source !== undefined && isSameRequirement(source, criterion) }
}

function candidatesOf(units: Unit[], own: Unit): string[] {
  if (units.length === 1) return [describeUnit(own), 'another story or criterion']
  const shown = [...new Set([own, ...units.slice(0, MAX_CANDIDATES)])].slice(0, MAX_CANDIDATES)
  const names = shown.map(describeUnit)
  const described = shown.map((unit, at) =>
    names.indexOf(names[at] ?? '') === names.lastIndexOf(names[at] ?? '') ? describeUnit(unit) : unit.path,
  )
  return units.length > shown.length ? [...described, `${units.length - shown.length} more`] : described
}
