import { indexBy } from '../../maps.ts'
import type { Criterion } from '../criteria/model.ts'
import type { Inventory } from '../tests/inventory.ts'
import { coverageOf, type Test } from '../tests/model.ts'
import { nameOf } from '../tests/test-paths.ts'
import type { Unit } from './catalogue.ts'
import type { FileLists } from './file-lists.ts'
import type { CriterionLinks } from './model.ts'
import { Shortlist } from './shortlist.ts'
import { countShared, wordsOf } from './words.ts'

const MAX_SUGGESTIONS = 5
/** A word in more titles or file names than this tells little, and following it would cost criteria times tests. */
const MAX_TITLES_PER_WORD = 40
const MAX_FILES_PER_WORD = 12
const MAX_TESTS_PER_LEAD = 400

/** A reason to look at some tests. */
export interface Lead {
  tests: readonly Test[]
  why: string
  weight: number
}

interface Candidate {
  words: string[]
  /** The words of the criterion for which it was last scored. */
  scoredFor: Set<string> | undefined
}

/** Suggests tests for a criterion that has no link. Nothing that it finds is ever counted. */
export class Suggester {
  readonly #inventory: Inventory
  readonly #lists: FileLists
  readonly #candidates = new Map<Test, Candidate>()
  readonly #leads = new Map<Unit, Lead[]>()
  readonly #shortlists = new Map<readonly string[], Shortlist<Test>>()
  #titles: Map<string, Test[]> | undefined
  #files: Map<string, string[]> | undefined

  constructor(inventory: Inventory, lists: FileLists) {
    this.#inventory = inventory
    this.#lists = lists
  }

  suggest(criterion: Criterion, unit: Unit, known: Lead[], taken: Set<Test>): CriterionLinks['likely'] {
    const words = wordsOf(criterion.text.slice(0, 2000))
    const named = this.#lists.namedIn(criterion.text).map((files) => ({
      tests: this.#shortlistOf(files).for(words, MAX_SUGGESTIONS + taken.size),
      why: 'the criterion names its file',
      weight: 4,
    }))
    /** Best first, and among equals the one that was found first. */
    const best: { test: Test; why: string; score: number }[] = []
    const consider = ({ tests, why, weight }: Lead, leastShared: number) => {
      for (const test of tests) {
        const candidate = this.#candidateOf(test)
        if (candidate.scoredFor === words || taken.has(test) || coverageOf(test.state) === 'never') continue
        let shared = 0
        for (const word of candidate.words) if (words.has(word)) shared++
        if (shared < leastShared) continue
        candidate.scoredFor = words
        const score = weight + shared
        if (score <= (best[MAX_SUGGESTIONS - 1]?.score ?? -1)) continue
        best.splice(best.findLastIndex((each) => each.score >= score) + 1, 0, { test, why, score })
        best.length = Math.min(best.length, MAX_SUGGESTIONS)
      }
    }
    for (const lead of [...known.map(bounded), ...named, ...this.#leadsOf(unit)].sort((a, b) => b.weight - a.weight))
      consider(lead, 0)
    if (best.length < MAX_SUGGESTIONS) {
      this.#titles ??= indexBy(this.#inventory.tests, (test) => this.#candidateOf(test).words)
      const why = 'its title shares words with the criterion'
      for (const word of words) {
        const tests = this.#titles.get(word) ?? []
        if (tests.length <= MAX_TITLES_PER_WORD) consider({ tests, why, weight: 0 }, Math.min(2, words.size))
      }
    }
    return best.map(({ test, why }) => ({ file: test.file, test, why }))
  }

  #leadsOf(unit: Unit): Lead[] {
    const leads = this.#leads.get(unit) ?? [
      ...this.#lists.filesOf(unit).map((file) => this.#fileLead(file, "its file is in the story's File List", 2)),
      ...this.#filesNamedLike(unit).map((file) => this.#fileLead(file, "its file's name is like the story's", 1)),
    ]
    this.#leads.set(unit, leads)
    return leads
  }

  /** The files that have at least half of the words of their name in the story's title or file name. */
  #filesNamedLike(unit: Unit): string[] {
    const words = wordsOf(`${unit.title} ${nameOf(unit.path).replace(/\.\w+$/, '')}`)
    this.#files ??= indexBy(this.#inventory.files.keys(), wordsOfFile)
    const candidates = [...words]
      .map((word) => this.#files?.get(word) ?? [])
      .filter((paths) => paths.length <= MAX_FILES_PER_WORD)
    return [...new Set(candidates.flat())].filter(
      (path) => 2 * countShared(words, wordsOfFile(path)) >= wordsOfFile(path).size,
    )
  }

  #fileLead(file: string, why: string, weight: number): Lead {
    return { tests: this.#testsOf(file), why, weight }
  }

  #testsOf(file: string): Test[] {
    return this.#inventory.files.get(file)?.tests.slice(0, MAX_TESTS_PER_LEAD) ?? []
  }

  #shortlistOf(files: readonly string[]): Shortlist<Test> {
    let shortlist = this.#shortlists.get(files)
    if (!shortlist) {
      const tests = files.flatMap((file) => this.#testsOf(file)).filter(({ state }) => coverageOf(state) !== 'never')
      shortlist = new Shortlist(tests, (test) => this.#candidateOf(test).words)
      this.#shortlists.set(files, shortlist)
    }
    return shortlist
  }

  #candidateOf(test: Test): Candidate {
    let candidate = this.#candidates.get(test)
    if (!candidate) {
      candidate = { words: [...wordsOf(`${test.suites.at(-1) ?? ''} ${test.title}`)], scoredFor: undefined }
      this.#candidates.set(test, candidate)
    }
    return candidate
  }
}

function bounded({ tests, why, weight }: Lead): Lead {
  return { tests: tests.slice(0, MAX_TESTS_PER_LEAD), why, weight }
}

function wordsOfFile(path: string): Set<string> {
  return wordsOf(nameOf(path).replace(/\.\w+$/, ''))
}
