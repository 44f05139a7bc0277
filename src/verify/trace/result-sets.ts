import { resultMatcher } from '../junit/match.ts'
import type { TestIdentity } from '../junit/names.ts'
import type { TestResult } from '../junit/result.ts'
import type { Inventory } from '../tests/inventory.ts'
import type { TraceFacts } from './context.ts'
import type { TestPlace, TracedTest } from './verdict.ts'

/** The results of one `tea run` or one JUnit file. */
export interface ResultSet {
  source: TraceFacts['results'][number]
  results: TestResult[]
}

/** Looks up the newest result of a test among `sets`, which are oldest first. */
export function newestResults(sets: ResultSet[], inventory: Inventory): (test: TestIdentity) => TracedTest['result'] {
  const find = resultMatcher(
    sets.map(({ results }) => results),
    inventory.tests,
  )
  return (test) => {
    const found = find(test)
    const source = found && sets[found.set]?.source
    return found && source ? { status: found.status, run: 'run' in source ? source.run : null } : null
  }
}

/** The test that a verdict names. One in a language with no parser is known by its file and title alone. */
export function identifyTest(inventory: Inventory, { file, line, title }: TestPlace): TestIdentity {
  const parsed = inventory.files.get(file)?.tests.find((each) => each.line === line && each.title === title)
  return parsed ?? { file, title, suites: [] }
}
