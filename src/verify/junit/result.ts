import * as v from 'valibot'

export const TestResultSchema = v.object({
  /** Project-relative if it could be made so, and otherwise as the runner wrote it. Null if the report names none. */
  file: v.nullable(v.string()),
  classname: v.string(),
  /** The names of the enclosing `testsuite` elements, outermost first. */
  suites: v.array(v.string()),
  /** Empty for a failure of a whole file or suite. */
  name: v.string(),
  status: v.picklist(['passed', 'failed', 'skipped']),
  line: v.optional(v.number()),
})
export type TestResult = v.InferOutput<typeof TestResultSchema>
export type TestStatus = TestResult['status']

/** Node's runner gives every test this class name, and is the only one whose suites are exactly those of the source. */
export const isFromNode = (result: Pick<TestResult, 'classname'>) => result.classname === 'test'

/** Stands for one failure that Node counts in its totals and lists nowhere: that of a test which has subtests. */
export const PARENT_FAILURE: TestResult = {
  file: null,
  classname: 'test',
  suites: [],
  name: '(a test that has subtests)',
  status: 'failed',
}
export const isOfParent = (result: TestResult) => isFromNode(result) && result.name === PARENT_FAILURE.name
