import { posix } from 'node:path'
import type { Inventory } from '../tests/inventory.ts'
import { coverageOf, TEST_LEVELS, type Test, type TestLevel, type TestState } from '../tests/model.ts'
import type { Finding } from './findings.ts'
import type { Citation } from './mapping.ts'
import type { Coverage } from './vocabulary.ts'

/** A test that is offered as evidence. `test` is null where its language has no parser here. */
export interface CitedTest {
  file: string
  line: number
  title: string
  level: TestLevel
  state: TestState
  test: Test | null
}

export function describeState({ state, test }: Pick<CitedTest, 'state' | 'test'>): string {
  if (state === 'hollow' && test?.reason) return `proves nothing: ${test.reason}`
  const word = { hollow: 'asserts nothing', empty: 'has no body', todo: 'is only a todo' }[state as string]
  return word ?? `is ${state}${test?.reason ? ` (${test.reason})` : ''}`
}

/** Finds each cited test in the frozen tree, and checks that the claim does not rest on one that proves nothing. */
export async function checkClaim(
  inventory: Inventory,
  claim: { id: string; coverage: Coverage; tests: Citation[] },
  hasLiveRecord: boolean,
): Promise<{ tests: CitedTest[]; findings: Finding[] }> {
  const { id, coverage } = claim
  const found = new Map<string, CitedTest>()
  const findings: Finding[] = []
  for (const citation of claim.tests) {
    const cited = await findTest(inventory, citation)
    if (typeof cited !== 'string') found.set(`${cited.file}:${cited.line}:${cited.title}`, cited)
    else {
      const place = `${citation.file}${citation.line ? `:${citation.line}` : ''}`
      const what = citation.title ? `${JSON.stringify(citation.title)} in ${place}` : place
      findings.push({ code: 'TEST_NOT_FOUND', message: `${id} cites ${what}, but ${cited}.` })
    }
  }
  const tests = [...found.values()]
  if (coverage === 'NONE') return { tests, findings }
  if (claim.tests.length === 0 && !hasLiveRecord) {
    findings.push({ code: 'COVERAGE_WITHOUT_TEST', message: `${id} is claimed as ${coverage} with no test.` })
  }
  // Nobody can tell whether the others would prove all of it without this one.
  const useless = tests.filter(({ state }) => coverageOf(state) === 'never')
  for (const test of coverage === 'FULL' || useless.length === tests.length ? useless : []) {
    const message = `${id} rests on ${JSON.stringify(test.title)} in ${test.file}, which ${describeState(test)}.`
    findings.push({ code: 'TEST_PROVES_NOTHING', message })
  }
  return { tests, findings }
}

/** The test, or why there is none. */
async function findTest(inventory: Inventory, citation: Citation): Promise<CitedTest | string> {
  const file = posix.normalize(citation.file.replaceAll('\\', '/'))
  const found = await inventory.findCited({ file, title: citation.title, line: citation.line ?? undefined })
  if (found.kind === 'missing') return found.reason.replace(/\.$/, '')
  if (found.kind === 'ambiguous') {
    return `the tests on lines ${found.candidates.map(({ line }) => line).join(', ')} all match: give its line`
  }
  // A stated level fills in an unknown one. It never overrides what the test's place and imports show.
  const stated = TEST_LEVELS.find((level) => level === citation.level?.trim().toLowerCase()) ?? 'other'
  if (found.kind === 'text') {
    return { file: found.file, line: found.line, title: found.title, level: stated, state: 'active', test: null }
  }
  const { test } = found
  const level = test.level === 'other' ? stated : test.level
  return { file: test.file, line: test.line, title: test.title, level, state: test.state, test }
}
