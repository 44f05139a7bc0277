import { push } from '../../maps.ts'
import type { Criterion } from '../criteria/model.ts'
import type { Test } from '../tests/model.ts'
import { matchesOf } from '../text.ts'

export interface NamedTest {
  name: string
  /** None if there is no such test, and several if the name does not settle which. */
  tests: Test[]
}

const FUNCTION_NAME =
  /(?<![\w/.-])(?:(\w+)(?:::|\.))?(Test[A-Z_]\w*(?:\/\w+)?|test_\w+|test[A-Z]\w*|[A-Z][A-Za-z\d]*(?:_[A-Z][a-z][A-Za-z\d]*)+)(?![\w*{<]|\.\w|\.\.\.|…)/g
const QUOTED_TITLE =
  /\b(?:it|[Tt]est)(?:\(|:? | (?:named|called|titled) )(?:"([^"\n]{8,})"|'([^'\n]{8,})'|“([^”\n]{8,})”)/g
/** `TestClient` and `test_mode` may be anything, so their absence is not reported. */
const SURELY_A_TEST = /^Test(?!Xxx|Foo)(?:[A-Za-z\d]*_\w*[a-z\d]\w*)|^test(?:_[a-z\d]+){3,}$/
const UNWANTED_BEFORE =
  /\b(?:remov|delet|renam|replac|drop|unlike|like|e\.g\.|such as|(?:similar|parallel|analogous|next) to|modell?ed (?:on|after)|same as|as in|follow|mirror|pattern (?:of|from|in))\w*[ ,]+(?:the |old |existing |test )*$/i
const UNWANTED_AFTER = /^ (?:is|are|must be|should be) (?:remov|delet|renam|replac)/

/** Finds the tests that a criterion's own text names. */
export class TestNames {
  readonly #tests: Test[]
  #index: Map<string, Test[]> | undefined
  readonly #suites = new Set<string>()

  constructor(tests: Test[]) {
    this.#tests = tests
  }

  /** Among tests of one name, those in `preferredFiles` are meant: each list is tried in turn. */
  in({ text }: Criterion, preferredFiles: () => string[][]): NamedTest[] {
    const found = new Map<string, NamedTest>()
    for (const match of [...matchesOf(FUNCTION_NAME, text), ...matchesOf(QUOTED_TITLE, text)]) {
      const isQuoted = match.length > 3
      const name = (isQuoted ? match.slice(1).find((each) => each !== undefined) : match[2]) ?? ''
      const end = match.index + match[0].length
      if (
        UNWANTED_BEFORE.test(text.slice(Math.max(0, match.index - 40), match.index)) ||
        UNWANTED_AFTER.test(text.slice(end, end + 30))
      )
        continue
      let tests = this.#named(name)
      if (
        tests.length === 0 &&
        (this.#suites.has(name) || !(isQuoted ? match[0].includes('(') : SURELY_A_TEST.test(name)))
      )
        continue
      const inSuite = tests.filter((test) => test.suites.at(-1) === match[1])
      if (!isQuoted && inSuite.length > 0) tests = inSuite
      for (const files of tests.length > 1 ? preferredFiles() : []) {
        const preferred = tests.filter((test) => files.includes(test.file))
        if (preferred.length > 0) tests = preferred
      }
      found.set(name, { name, tests })
    }
    return [...found.values()]
  }

  #named(name: string): Test[] {
    if (!this.#index) {
      this.#index = new Map()
      for (const test of this.#tests) {
        const rows = (test.cases ?? []).map((row) => `${test.title}/${row.replaceAll(' ', '_')}`)
        const subtest = test.suites.length === 1 ? `${test.suites[0]}/${test.title.replaceAll(' ', '_')}` : null
        for (const key of new Set([test.title, test.name, subtest, ...rows])) if (key) push(this.#index, key, test)
        for (const suite of test.suites) this.#suites.add(suite)
      }
    }
    return this.#index.get(name) ?? []
  }
}
