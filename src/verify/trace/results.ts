import { readTreeFile } from '../../store/tree.ts'
import type { Evidence } from '../judge.ts'
import { parseResults, readRecordedResults } from '../junit/recorded.ts'
import type { Inventory } from '../tests/inventory.ts'
import type { TraceFacts } from './context.ts'
import { newestResults, type ResultSet } from './result-sets.ts'
import { findUnexplained } from './unexplained.ts'
import type { TracedCriterion } from './verdict.ts'

/** What the recorded test results say: of each test, and of failures that are no test's. */
export function openResults({ objects, context }: Evidence, facts: TraceFacts, inventory: Inventory) {
  const sets = facts.results.map(
    (source): ResultSet => ({
      source,
      results:
        'run' in source
          ? readRecordedResults(objects, source.run)
          : parseResults(readTreeFile(objects, context, source.parsed), source.parsed),
    }),
  )
  return {
    resultOf: newestResults(sets, inventory),
    findUnexplained: (criteria: TracedCriterion[]) => findUnexplained(objects, sets, inventory, criteria),
  }
}
