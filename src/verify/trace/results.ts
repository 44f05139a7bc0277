import { readTreeFile } from '../../store/tree.ts'
import type { Evidence } from '../judge.ts'
import { resultMatcher } from '../junit/match.ts'
import { readRecordedResults } from '../junit/recorded.ts'
import type { Inventory } from '../tests/inventory.ts'
import type { CitedTest } from './citations.ts'
import type { TraceFacts } from './context.ts'
import type { TracedTest } from './verdict.ts'

export type ResultOf = (test: CitedTest) => TracedTest['result']

/** Looks up the newest recorded result of a test. */
export function openResults({ objects, context }: Evidence, { results }: TraceFacts, inventory: Inventory): ResultOf {
  if (results.length === 0) return () => null
  const sets = results.map((source) =>
    'run' in source
      ? readRecordedResults(objects, source.run)
      : JSON.parse(String(readTreeFile(objects, context, source.parsed) ?? '[]')),
  )
  const find = resultMatcher(sets, inventory.tests)
  return ({ test, file, title }) => {
    const found = find(test ?? { file, title, suites: [] })
    const source = found && results[found.set]
    return found && source ? { status: found.status, run: 'run' in source ? source.run : null } : null
  }
}
