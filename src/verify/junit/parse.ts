import { SaxesParser } from 'saxes'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { isFromNode, PARENT_FAILURE, type TestResult, type TestStatus } from './result.ts'

const MAX_JUNIT_BYTES = 256 << 20

const SOURCE_FILE = /^[^>›]*[^\s>›]\.([cm]?[jt]sx?|py|rb|php|go|rs|java|kt|cs|feature)$/
/** Runners copy a test's output into the report as it is, colours and all, and some begin with a blank line. */
const HARMLESS = /disallowed character\.|malformed character entity|XML declaration must be at the start/
const STATUS_WORDS: [RegExp, TestStatus][] = [
  [/^(fail|error|timed?.?out|abort|cancel|broken)/i, 'failed'],
  [/^(skip|ignore|disable|pending|not.?run|not.?executed|undefined|untested|todo)/i, 'skipped'],
]

type Attributes = Record<string, string | undefined>

/** Reads the tests of a JUnit XML report. `file` names it in errors; paths under `projectRoot` are made relative. */
export function parseJunit(bytes: Uint8Array, file: string, projectRoot?: string): TestResult[] {
  const parser = new SaxesParser()
  const refuse = (reason: string) =>
    new TeaError('INVALID_JUNIT', `${file}:${parser.line}: this is not a whole JUnit XML report: ${reason}`, {
      hint: "Name the file that the runner's JUnit reporter writes, with nothing else redirected into it.",
      file,
      line: parser.line,
    })
  if (bytes.length > MAX_JUNIT_BYTES) throw refuse('it is larger than 256 MiB.')
  const results: TestResult[] = []
  const open: string[] = []
  const suites: Attributes[] = []
  let current: TestResult | undefined
  let isTodo = false
  let suiteCount = 0
  const totals = new Map<string, number>()

  parser.on('error', ({ message }) => {
    if (!HARMLESS.test(message)) throw refuse(message.replace(/^\d+:\d+: /, ''))
  })
  parser.on('opentag', ({ name: qualified, attributes }) => {
    const name = qualified.replace(/^.*:/, '')
    const parent = open.at(-1)
    open.push(name)
    if (!parent && !/^testsuites?$/.test(name)) throw refuse(`it begins with <${name}>.`)
    const isFailure = name === 'failure' || name === 'error'
    if (current) {
      if (parent !== 'testcase') return
      // A test marked as to do is expected to fail, and does not fail its run.
      isTodo ||= name === 'skipped' && attributes.type === 'todo'
      if (isTodo || (name === 'skipped' && current.status === 'passed')) current.status = 'skipped'
      else if (isFailure) current.status = 'failed'
    } else if (name === 'testsuite') suites.push(attributes)
    else if (name === 'testcase') current = resultOf(attributes, suites, projectRoot)
    else if (isFailure) results.push(resultOf({ status: 'failed' }, suites, projectRoot))
  })
  parser.on('comment', (text) => {
    const [, name, count] = /^ (fail|cancelled) (\d{1,9}) $/.exec(text) ?? []
    if (name && open.length === 1) totals.set(name, Number(count))
  })
  parser.on('closetag', () => {
    const name = open.pop()
    if (name === 'testsuite' && !current) {
      suites.pop()
      suiteCount++
    }
    if (name !== 'testcase' || !current) return
    // Node reports a file that declares no tests as one passing test.
    if (current.name !== '' || current.status === 'failed') results.push(current)
    current = undefined
    isTodo = false
  })
  // Output inside a report may be any bytes, so only the start decides whether this is UTF-8.
  decodeText(bytes.subarray(0, 6), file)
  parser.write(new TextDecoder().decode(bytes)).close()
  const listed = results.filter(({ status }) => status === 'failed').length
  const unlisted = (totals.get('fail') ?? 0) + (totals.get('cancelled') ?? 0) - listed
  return results.concat(Array.from({ length: Math.min(unlisted, suiteCount) }, () => PARENT_FAILURE))
}

function resultOf(attributes: Attributes, suites: Attributes[], projectRoot: string | undefined): TestResult {
  const classname = attributes.classname ?? attributes.class ?? ''
  // Node escapes quotation marks twice.
  const read = (text = '') => (isFromNode({ classname }) ? text.replaceAll('&quot;', '"') : text)
  const name = read(attributes.name)
  const suiteNames = suites.map((suite) => read(suite.name))
  const isPath = (text: string) => SOURCE_FILE.test(text) && !/^\S+\s[^/\\]*$/.test(text)
  const namesItsFile = isFromNode({ classname })
    ? suites.length === 0 && SOURCE_FILE.test(name) && /^(\/|[A-Z]:\\)|^\S*(test|spec)\S*$/.test(name)
    : name === classname && isPath(name)
  const path =
    (namesItsFile ? name : attributes.file) ??
    suites.findLast((suite) => suite.file)?.file ??
    (isFromNode({ classname }) ? undefined : [classname, ...suiteNames].find(isPath))
  const word = attributes.status ?? attributes.result ?? ''
  const [, status = 'passed'] = STATUS_WORDS.find(([pattern]) => pattern.test(word)) ?? []
  return {
    file: path ? relativeTo(projectRoot, path) : null,
    classname,
    suites: suiteNames,
    name: namesItsFile ? '' : name,
    status: attributes.failure === undefined ? status : 'failed',
    ...(/^\d{1,9}$/.test(attributes.line ?? '') && { line: Number(attributes.line) }),
  }
}

function relativeTo(projectRoot: string | undefined, written: string): string {
  const path = written.replace(/^file:\/\//, '').replaceAll('\\', '/')
  const prefix = projectRoot === undefined ? undefined : `${projectRoot.replaceAll('\\', '/')}/`
  return (prefix && path.startsWith(prefix) ? path.slice(prefix.length) : path).replace(/^(\.\.?\/)+/, '')
}
