import { canonical, isScript, type TestIdentity, templateOf } from './names.ts'
import { isFromNode, type TestResult } from './result.ts'

/**
 * How well a result's file, class and suites fit a test whose name it has: 0 if they rule the test out, and otherwise
 * more for each thing that agrees. The place counts for more than the suites.
 */
export function fitOf(result: TestResult, test: TestIdentity): number {
  const place = fitOfPlace(result, test)
  const suites = place > 0 ? fitOfSuites(result, test) : 0
  return suites === 0 ? 0 : place * 1000 + suites * 2 + Number(result.name.endsWith(test.title))
}

/** Whether a failure that names no test, such as a file that does not load, takes this test with it. */
export function failsWhole(result: TestResult, test: TestIdentity): boolean {
  if (result.status !== 'failed') return false
  if (result.name === '' && result.file !== null) return fitOfPlace(result, test) > 0
  // pytest names a module that it could not collect; Surefire, Go and others name the class or the package.
  const isNameless = /^(|initializationError|\[(build|setup) failed\]|TestMain)$/.test(result.name)
  const owner = isNameless ? result.classname || result.suites.at(-1) : result.classname === '' && result.name
  if (!owner || result.file !== null) return false
  const path = segmentsOf(test.file.replace(/\.\w+$/, ''))
  return sharedEnd(segmentsOf(owner), test.file.endsWith('.go') ? path.slice(0, -1) : path) > 0
}

/** A runner's paths start from its own folder, or from the root of another machine. */
export function fitOfFile(reportedPath: string, path: string): number {
  const [reported, actual] = [reportedPath.split('/'), path.split('/')]
  const shared = sharedEnd(reported, actual)
  if (shared < Math.min(reported.length, actual.length)) return 0
  return 1 + shared * 2 + Number(reported.length === actual.length)
}

function fitOfPlace(result: TestResult, test: TestIdentity): number {
  if (result.file !== null) return fitOfFile(result.file, test.file)
  if (isFromNode(result) && isScript(test.file)) return 1
  const owner = segmentsOf(
    test.file.endsWith('.rs') ? `${result.classname}::${result.name}` : result.classname || result.name,
  )
  const path = segmentsOf(test.file.replace(/\.\w+$/, ''))
  const shared = Math.max(...owner.map((_, end) => sharedEnd(owner.slice(0, end + 1), path)), 0)
  if (test.file.endsWith('.go')) return isFromNode(result) ? 0 : 1 + sharedEnd(owner, path.slice(0, -1))
  const namesClass = test.suites.some((suite) => owner.includes(suite))
  // These runners always name the module or the class, so a result that names neither is of another test.
  const isNamed = /\.(py|java|kt|cs|php)$/.test(test.file) && result.classname !== ''
  if (isNamed && shared === 0 && !namesClass && !test.suites.includes(result.classname)) return 0
  const isOtherModule = test.file.endsWith('.py') && shared === 0 && owner.length > 1
  return isOtherModule || (isFromNode(result) && shared === 0) ? 0 : 1 + shared
}

function fitOfSuites(result: TestResult, test: TestIdentity): number {
  const isSame = (title: string, reported = '') =>
    canonical(title) === canonical(reported) || templateOf(title)?.(canonical(reported))
  if (isFromNode(result) && isScript(test.file)) {
    const agrees = test.suites.every((suite, depth) => isSame(suite, result.suites[depth]))
    // A test known only from the text of its file has no suites.
    if (agrees) return result.suites.length === test.suites.length ? 2 + test.suites.length : 1
    // A suite's title may be computed, so a failure that no other test owns is not let go.
    return result.status === 'failed' && result.suites.length === test.suites.length ? 1 : 0
  }
  const context = ` ${canonical([result.classname, ...result.suites, result.name].join(' ').replace(/[$+\\]/g, ' '))} `
  const isNamed = (suite: string) => context.includes(` ${canonical(suite.replace(/[$+\\]/g, ' '))} `)
  return test.suites.every(isNamed) ? 2 + test.suites.length : 1
}

const segmentsOf = (name: string) => name.split(/::|[./\\$+]/).filter(Boolean)

function sharedEnd(a: string[], b: string[]): number {
  let count = 0
  while (count < a.length && count < b.length && a.at(-1 - count) === b.at(-1 - count)) count++
  return count
}
