import { push } from '../../maps.ts'
import type { Criterion, RequirementDocument } from '../criteria/model.ts'
import type { Inventory } from '../tests/inventory.ts'
import { coverageOf, type Test } from '../tests/model.ts'
import type { TestFile } from '../tests/test-file.ts'
import { Catalogue, describeUnit, isSameRequirement, matchIn, type Unit } from './catalogue.ts'
import { FileLists } from './file-lists.ts'
import { type Lead, Suggester } from './likely.ts'
import type { Claim, CriterionLinks, Labelling, Links, TestLink } from './model.ts'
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

/** Records one thing that a labelling says, such as a link, for a test that has it. */
type Filing = (test: Test) => void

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
    const { header, labellings, ofTests } = file.labels
    for (const claim of header.claims) {
      const lead = { tests: file.tests, why: `its file's header lists ${claim.label}`, weight: 5 }
      for (const criterion of this.#hinted(claim, file)) push(this.#hints, criterion, lead)
    }
    const filings = labellings.map((labelling) => this.#filingsOf(labelling, file))
    file.tests.forEach((test, index) => {
      const own = filings[ofTests[index] as number] ?? []
      for (let at = 0; at < own.length; at++) own[at]?.(test)
    })
  }

  resultFor(criterion: Criterion, suggests: boolean): CriterionLinks {
    const result: CriterionLinks = { links: [], ambiguous: [], likely: [], missingTests: [] }
    const own = this.#catalogue.unitOf(criterion)
    if (!own) return result
    const unit = own.original ?? own
    const { source, isSure } = own.original ? counterpartOf(criterion, own, unit) : { source: criterion, isSure: true }
    const links = new Map<Test, TestLink>()
    const declared = source && this.#links.get(source)
    declared?.forEach((link) => {
      if (!isSure) result.ambiguous.push({ test: link.test, label: link.label, candidates: [unit.path, own.path] })
      else if (links.get(link.test)?.partial !== false) links.set(link.test, link)
    })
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

    const doubts = ((source && this.#doubts.get(source)) ?? []).toSorted((a, b) => a.units.length - b.units.length)
    const listed = new Set<Test>()
    for (const { label, tests, units } of doubts) {
      const room = MAX_AMBIGUOUS_PER_CRITERION - result.ambiguous.length
      if (room <= 0) break
      const candidates = candidatesOf(units, unit)
      for (const test of tests.slice(0, room)) {
        if (!links.has(test) && !listed.has(test)) result.ambiguous.push({ test, label, candidates })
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

  #filingsOf({ claims, stories }: Labelling, file: TestFile): Filing[] {
    const filings: Filing[] = []
    for (const handle of stories.length > 0 ? stories : this.#owners.headerOf(file)) {
      const units = this.#catalogue.named(handle)
      const unit = units.length === 1 && units[0]
      if (unit) filings.push((test) => push(this.#storyTests, unit, test))
    }
    for (const claim of claims) {
      if (claim.isHint) {
        const why = `it is under ${claim.label}, in a list or a range`
        for (const criterion of this.#hinted(claim, file))
          filings.push((test) => push(this.#hints, criterion, { tests: [test], why, weight: 5 }))
      } else this.#link(claim, file, filings)
    }
    return filings
  }

  #link(claim: Claim, file: TestFile, filings: Filing[]): void {
    const { via, label } = claim
    const ownership = this.#owners.settle(claim, file)
    if (ownership?.kind === 'ambiguous') {
      // A list of candidates that is made for one label keeps its tests apart, and so in the order of the source.
      filings.push((test) => this.#doubt(claim, this.#owners.settle(claim, file)?.units ?? []).tests.push(test))
    }
    if (ownership?.kind !== 'settled') return
    ownership.units.forEach((unit) => {
      const match = matchIn(unit, claim)
      match?.criteria.forEach((criterion) => {
        filings.push(
          // Scenarios may share one tag, and a document may use an id twice. The label does not say which is meant.
          match.criteria.length > 1
            ? (test) => push(this.#doubts, criterion, { label, tests: [test], units: [unit] })
            : (test) => push(this.#links, criterion, { test, via, owner: ownership.by, label, partial: match.partial }),
        )
      })
    })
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

  #hinted(claim: Claim, file: TestFile): Criterion[] {
    const { units = [] } = this.#owners.settle(claim, file) ?? {}
    return units.length > MAX_CANDIDATES ? [] : units.flatMap((unit) => matchIn(unit, claim)?.criteria ?? [])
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
