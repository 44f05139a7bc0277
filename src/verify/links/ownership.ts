import { isPlainNumber } from '../criteria/ids.ts'
import type { TestFile } from '../tests/test-file.ts'
import { type Catalogue, isSameRequirement, matchIn, type Unit } from './catalogue.ts'
import type { FileLists } from './file-lists.ts'
import type { Claim, Handle, Owner } from './model.ts'
import { findStories, storyHandle } from './stories.ts'

/** `settled` has several units only where they define the same requirement. */
export type Ownership = { kind: 'settled'; units: Unit[]; by: Owner } | { kind: 'ambiguous'; units: Unit[] }

/** What some handles name. `stories` counts stories that have no document too, since those own their tests all the same. */
interface Named {
  units: Unit[]
  stories: number
}

/** Settles which story a label belongs to. Being the target of a trace is no part of it. */
export class Owners {
  readonly #catalogue: Catalogue
  readonly #lists: FileLists
  readonly #headers = new Map<TestFile, Handle[]>()
  readonly #names = new Map<string, Named>()
  readonly #areCopies = new Map<string, boolean>()

  constructor(catalogue: Catalogue, lists: FileLists) {
    this.#catalogue = catalogue
    this.#lists = lists
  }

  /** Undefined if no criterion can be meant. */
  settle(claim: Claim, file: TestFile): Ownership | undefined {
    const candidates = this.#catalogue.candidates(claim)
    if (!candidates) return undefined
    const { id, units } = candidates
    if (!isPlainNumber(id) && this.#isDefinedOnce(id, units)) {
      const qualified = id.startsWith('AC-') ? this.#named(claim.qualifiers ?? []) : undefined
      const isElsewhere = qualified?.stories === 1 && !qualified.units.some((unit) => units.includes(unit))
      return isElsewhere ? undefined : { kind: 'settled', units, by: 'unique-id' }
    }
    const ownership = this.#byContext(claim, file, units)
    if (ownership.kind === 'ambiguous' || ownership.by === 'qualified') return ownership
    if (ownership.by === 'file-header' && file.labels.header.isAside) {
      const claimants = this.#lists.claimants(file.path)
      const isUnlisted = claimants.length > 0 && !claimants.some((unit) => ownership.units.includes(unit))
      if (isUnlisted) return { kind: 'ambiguous', units: [...ownership.units, ...claimants] }
    }
    if (!claim.doubts) return ownership
    const doubts = this.#named(claim.doubts)
    const isDoubted =
      doubts.stories > 1 || (doubts.stories === 1 && !doubts.units.some((unit) => ownership.units.includes(unit)))
    return isDoubted ? { kind: 'ambiguous', units: [...new Set([...ownership.units, ...doubts.units])] } : ownership
  }

  /** The stories that a file's header, name or folders name. */
  headerOf(file: TestFile): Handle[] {
    let handles = this.#headers.get(file)
    if (!handles) {
      handles = [...file.labels.header.stories, ...file.path.split('/').flatMap((name) => this.#handlesInName(name))]
      this.#headers.set(file, handles)
    }
    return handles
  }

  #byContext(claim: Claim, file: TestFile, holders: Unit[]): Ownership {
    const { qualifiers, scopes = [], fallback } = claim
    // Several documents may have a `US1` or a story 1.1. A later step can still choose among them.
    let open: Unit[] | undefined
    let isSplit = false
    // From the label outward: its qualifiers, each scope, the file's header, and last the test's own stories.
    for (let step = -1; step <= scopes.length + 1; step++) {
      const by = step < 0 ? 'qualified' : step === scopes.length ? 'file-header' : 'suite-or-banner'
      const handles = step < 0 ? qualifiers : by === 'file-header' ? this.headerOf(file) : (scopes[step] ?? fallback)
      if (!handles?.length) continue
      const named = this.#named(handles)
      if (named.stories === 0 && named.units.length === 0) continue
      // "Built across Stories 9.1-9.8" leaves the choice to the File Lists, even of a story that it does not name.
      if (
        named.stories > 1 &&
        by === 'file-header' &&
        file.labels.header.isAside &&
        this.#lists.soleClaimant(file.path)
      )
        continue
      const within = open ? named.units.filter((unit) => open?.includes(unit)) : named.units
      if (open && within.length === 0 && named.stories === 0) continue
      if (named.stories > 1 && by !== 'file-header') return { kind: 'ambiguous', units: within }
      isSplit ||= named.stories > 1
      const fitting = named.stories > 1 || within.length === 1 ? within : within.filter((unit) => matchIn(unit, claim))
      if (named.stories === 0 && fitting.length === 0) continue
      if (named.stories <= 1 && fitting.length <= 1) return { kind: 'settled', units: fitting, by }
      open = fitting
    }
    const claimant = this.#lists.soleClaimant(file.path)
    if (claimant && (!open || open.includes(claimant))) return { kind: 'settled', units: [claimant], by: 'file-list' }
    const claimants = this.#lists.claimants(file.path)
    if (!isSplit && !open && claimants.length === 0 && holders.length === 1) {
      if (this.#catalogue.documentCount === 1) return { kind: 'settled', units: holders, by: 'only-document' }
      if (this.#catalogue.isNumberedOnce) return { kind: 'settled', units: holders, by: 'unique-id' }
    }
    return { kind: 'ambiguous', units: open ?? (claimants.length > 0 ? claimants : holders) }
  }

  #named(handles: Handle[]): Named {
    const key = handles.length === 1 ? (handles[0] as Handle) : handles.join(' ')
    let named = this.#names.get(key)
    if (!named) {
      named = this.#lookUp(handles)
      this.#names.set(key, named)
    }
    return named
  }

  #lookUp(handles: Handle[]): Named {
    const stories = new Set(handles.filter((handle) => !handle.startsWith('doc:')))
    const units = [...stories].flatMap((handle) => this.#catalogue.named(handle))
    const documents = [...new Set(handles)]
      .filter((handle) => !stories.has(handle))
      .map((handle) => this.#catalogue.named(handle))
    const inDocuments = new Set(documents.flat())
    const both = units.filter((unit) => inDocuments.has(unit))
    const otherStories = documents.filter((each) => each.length === 1 && !units.includes(each[0] as Unit)).flat()
    if (stories.size === 0) return { units: [...inDocuments], stories: new Set(otherStories).size }
    return {
      units: [...(both.length > 0 && stories.size === 1 ? both : units), ...otherStories],
      stories: stories.size + otherStories.length,
    }
  }

  #isDefinedOnce(id: string, units: Unit[]): boolean {
    if (units.length === 1) return true
    if (id.startsWith('AC-')) return false
    const [first, ...others] = this.#areCopies.has(id) ? [] : units.flatMap((unit) => unit.byId.get(id) ?? [])
    if (first)
      this.#areCopies.set(
        id,
        others.every((other) => isSameRequirement(first, other)),
      )
    return this.#areCopies.get(id) ?? false
  }

  /** `story-4.2.test.ts`, `4-2-cancel.test.ts` and `001-albums/` name a story or a document. `2024-01.test.ts` does not. */
  #handlesInName(name: string): Handle[] {
    const spelled = findStories(name).filter((mention) => /^(?:story|us)/i.test(name.slice(mention.start)))
    if (spelled.length > 0) return spelled.flatMap((mention) => mention.handles)
    const numbers = /^(?:test[-_]?)?s?(\d+[-._]\d+[a-z]?)(?![a-z\d]|[-._]\d)/i.exec(name)?.[1]
    const handles = [...(numbers ? [storyHandle(numbers)] : []), ...(/^\d{3}-/.test(name) ? [`doc:${name}`] : [])]
    return handles.filter((handle) => this.#catalogue.named(handle).length > 0 || /^story:\d\d?-\d\d?$/.test(handle))
  }
}
