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
