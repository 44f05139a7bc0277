import { countAfter, type Reader } from '../tally.ts'

/** Each module's total follows a `Results` line; the lines for single classes repeat it. */
export const readSurefire: Reader = (tally) => {
  let inResults = false
  let inBuild = false
  return {
    line(raw) {
      const text = raw.replace(/^(?:[\d:.]+ )?\[(?:INFO|WARNING|WARN|ERROR)\] ?/, '')
      if (text === ' T E S T S') inBuild = true
      if (/^Results ?:$/.test(text)) inResults = true
      if (/^(No tests to run|Tests are skipped)\.$/.test(text)) tally.settle({})
      if (/^BUILD (SUCCESS|FAILURE)$/.test(text)) inBuild = false
      if (/^BUILD FAILURE$|^There (are|was) (test failures|a timeout)|^Failed to execute goal /.test(text))
        tally.fault = 'the build failed'
      if (!inResults || !/^Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(, Flakes: \d+)?$/.test(text)) return
      const failed = countAfter(text, 'Failures', 'Errors')
      const skipped = countAfter(text, 'Skipped')
      tally.settle({ passed: countAfter(text, 'Tests run') - failed - skipped, failed, skipped })
      inResults = false
    },
    end() {
      if (inBuild) tally.doubt = 'the build has no result line, so the output is cut short'
    },
  }
}
