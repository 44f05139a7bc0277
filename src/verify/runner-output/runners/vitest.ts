import { countBefore, type Reader } from '../tally.ts'

export const readVitest: Reader = (tally) => {
  let failedFiles: number | undefined
  let failedSuites = 0
  return {
    line(text) {
      if (/^ *(RUN|DEV) +v\d+\.\d+/.test(text)) return tally.start()
      if (/^No test files found/.test(text)) return tally.none()
      if (/^ +Errors {2}\d+ errors?$|^⎯+ (Unhandled|Startup) Errors? ⎯+$/.test(text))
        tally.fault = 'there was an error outside any test'
      if (/^ERROR: Coverage for .* does not meet/.test(text)) tally.fault = 'coverage is below its threshold'
      failedSuites = Number(/^⎯+ Failed Suites (\d+) ⎯+$/.exec(text)?.[1] ?? failedSuites)
      if (/^ *Test Files {2}\S/.test(text)) failedFiles = countBefore(text, 'failed')
      if (failedFiles === undefined || !/^ +Tests {2}(\d.* \(\d+\)|no tests)$/.test(text)) return
      const passed = countBefore(text, 'passed')
      const failed = countBefore(text, 'failed')
      const skipped = countBefore(text, 'skipped', 'todo', 'expected fail')
      const total = Number(/\((\d+)\)$/.exec(text)?.[1] ?? 0)
      tally.add({
        passed,
        skipped,
        failed: Math.max(failed + failedSuites, failedFiles),
        cancelled: Math.max(0, total - passed - failed - skipped),
      })
      failedFiles = undefined
      failedSuites = 0
    },
  }
}
