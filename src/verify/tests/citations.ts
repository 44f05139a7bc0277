import { indexBy } from '../../maps.ts'
import type { Test } from './model.ts'
import type { TestFile } from './test-file.ts'

export interface Citation {
  file: string
  /** A leaf or full title, a function's name, or the title of one row of a table. Empty if only a line is cited. */
  title: string
  line?: number | undefined
}

export type CitedTest =
  | { kind: 'found'; test: Test }
  /** The file's language has no parser, and the title was found in its text. */
  | { kind: 'text'; file: string; line: number; title: string }
  | { kind: 'ambiguous'; candidates: Test[] }
  | { kind: 'missing'; reason: string }

/** `%s`, `$name`, `${value}` and `{0}`: where a table's row goes into a title. */
export const PLACEHOLDER = /%[sdifjopv#$]|\$\{[^}]*\}|\$[\w.#]*\w|\{\w*\}/g

const indexes = new WeakMap<TestFile, Map<string, Test[]>>()

/** The line only chooses among tests that have the cited title, since lines move and titles seldom do. */
export function findInTests(file: TestFile, { title, line }: Citation): CitedTest {
  const encloses = (test: Test) => line !== undefined && test.line <= line && line <= test.endLine
  const cited = comparable(title.startsWith(file.path) ? title.slice(file.path.length) : title)
  const matches = cited === '' ? file.tests.filter(encloses) : testsTitled(file, cited, encloses)
  const [only] = matches
  const test = matches.length === 1 ? only : matches.findLast(encloses)
  if (test) return { kind: 'found', test }
  if (matches.length > 1) return { kind: 'ambiguous', candidates: matches }
  const [problem] = file.problems
  if (problem) return { kind: 'missing', reason: `${file.path} cannot be read: ${problem.message}` }
  if (cited === '')
    return { kind: 'missing', reason: `${file.path} has no test ${line ? `at line ${line}` : 'without a title'}` }
  const isSuite = file.tests.some((each) => each.suites.some((suite) => comparable(suite) === cited))
  const quoted = JSON.stringify(title)
  return {
    kind: 'missing',
    reason: isSuite ? `${quoted} is a suite in ${file.path}, not a test` : `${file.path} has no test titled ${quoted}`,
  }
}

function testsTitled(file: TestFile, cited: string, encloses: (test: Test) => boolean): Test[] {
  const index = indexes.get(file) ?? indexTitles(file.tests)
  indexes.set(file, index)
  const exact = index.get(cited)
  if (exact) return exact
  // Runners append a row as `[0-eu]`, `(1, "a")`, `/row` or ` with data set #1`, and some write `name()`.
  const stem = index.get(cited.replace(/ ?(?:[[(].*|with data set .*)$/, '')) ?? []
  const rows = stem.filter((test) => test.cases !== null || cited.endsWith('()'))
  if (rows.length > 0) return rows
  return file.tests.filter(
    (test) =>
      (encloses(test) || !isMostlyPlaceholders(test.title)) &&
      fullTitles(test, test.title).some((each) => fillsTemplate(each, cited)),
  )
}

function indexTitles(tests: Test[]): Map<string, Test[]> {
  return indexBy(tests, (test) => {
    const rows = (test.cases ?? []).flatMap((row) => [row, `${test.title} ${row}`])
    const leaves = [test.title, ...(test.name ? [test.name] : []), ...rows]
    return new Set(leaves.flatMap((leaf) => fullTitles(test, leaf)).map(comparable))
  })
}

/** The leaf alone, then after more and more of its suites. */
function fullTitles(test: Test, leaf: string): string[] {
  const titles = [leaf]
  for (const suite of test.suites.toReversed()) titles.push(`${suite} ${titles.at(-1)}`)
  return titles
}

/** A template that is nearly all placeholders fits any title, so it counts only where the cited line is in the test. */
function isMostlyPlaceholders(title: string): boolean {
  return title.replace(PLACEHOLDER, '').replace(/[^\p{L}\d]/gu, '').length < 3
}

function fillsTemplate(template: string, cited: string): boolean {
  const [first = '', ...rest] = template.split(PLACEHOLDER).map(comparable)
  const last = rest.pop()
  if (last === undefined || !cited.startsWith(first)) return false

  let offset = first.length
  for (const part of rest) {
    const found = cited.indexOf(part, offset)
    if (found < 0) return false
    offset = found + part.length
  }
  return cited.slice(offset).endsWith(last)
}

/** Runners join titles with ` > `, ` › `, `::`, `/` or `.`, and Go writes spaces as underscores. */
function comparable(title: string): string {
  return title
    .normalize('NFC')
    .replace(/ [>›»] |::|[/_]|(?<=\w)[.#](?=\p{L})/gu, ' ')
    .replace(/\s+/g, ' ')
    .trim()
}
