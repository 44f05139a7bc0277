import { indexBy } from '../../maps.ts'
import { fitOf } from './fit.ts'
import { canonical, type TestIdentity } from './names.ts'
import { isFromNode, isOfParent, type TestResult } from './result.ts'

/**
 * Node reports a test that has subtests as a suite, with no result of its own. Such a test fails with any of its
 * subtests. A failure in its own body shows only in the report's totals, and then counts against every such test.
 */
export function parentResults(set: readonly TestResult[], allTests: readonly TestIdentity[]): TestResult[] {
  const groups = new Map<string, TestResult>()
  for (const result of set.filter((each) => isFromNode(each) && !isOfParent(each))) {
    result.suites.forEach((name, depth) => {
      const key = pathOf(result.suites.slice(0, depth + 1))
      const id = `${key}\n${result.file}`
      const known = groups.get(id)
      if (known && (known.status === 'failed' || result.status === 'skipped')) return
      groups.set(id, { ...result, name, suites: result.suites.slice(0, depth) })
    })
  }
  if (groups.size === 0) return []

  const tests = new Set(allTests.map((test) => `${pathOf([...test.suites, test.title])}\n${test.file}`))
  const titles = new Set(allTests.map((test) => pathOf([...test.suites, test.title])))
  // The report does not tell a `describe` from a test of the same name, so such a name vouches for neither.
  const describes = new Set(
    allTests.flatMap(({ suites, file }) =>
      suites.map((_, depth) => pathOf(suites.slice(0, depth + 1))).filter((path) => !tests.has(`${path}\n${file}`)),
    ),
  )
  const leaves = new Set(set.map(({ suites, name }) => pathOf([...suites, name])))
  const isParentTest = ({ suites, name }: TestResult) => {
    const path = pathOf([...suites, name])
    return titles.has(path) && !describes.has(path) && !leaves.has(path)
  }
  const all = [...groups.values()]
  const explained = all.filter((group) => group.status === 'failed' && isParentTest(group))
  // A `describe` that throws is listed as a failed test but is not in the totals, so it may hide one more.
  const unlisted = set.filter(
    (each) => isOfParent(each) || (each.status === 'failed' && describes.has(pathOf([...each.suites, each.name]))),
  )
  if (unlisted.length > explained.length) return all.map((group) => ({ ...group, status: 'failed' }))
  return all.filter((group) => group.status === 'failed' || (group.status === 'passed' && isParentTest(group)))
}

/** Tells the tests that never began, because a suite or a test around them failed before it had declared them. */
export function cutShortIn(set: readonly TestResult[]): (test: TestIdentity) => boolean {
  const failures = set.filter((each) => each.status === 'failed' && isFromNode(each))
  const failed = indexBy(failures, ({ suites, name }) => [pathOf([...suites, name])])
  return ({ file, suites }) =>
    suites.some((title, depth) =>
      failed
        .get(pathOf(suites.slice(0, depth + 1)))
        ?.some((result) => fitOf(result, { file, suites: suites.slice(0, depth), title }) > 0),
    )
}

const pathOf = (titles: readonly string[]) => titles.map(canonical).join('\0')
