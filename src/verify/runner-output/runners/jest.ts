import { countBefore, type Reader } from '../tally.ts'

export const readJest: Reader = (tally) => {
  let failedSuites: number | undefined
  let unloaded = 0
  let unsummarised = false
  return {
    line(text) {
      if (/^No tests found(, exiting with code| related to)/.test(text)) return tally.none()
      if (/^Jest: .*(threshold|Coverage data for)/.test(text)) tally.fault = 'coverage is below its threshold'
      if (text === 'Test run was interrupted.') tally.fault = 'the run was interrupted'
      if (/^ ?(PASS|FAIL) +\S*(?: \S+)?\.[cm]?[jt]sx?( \(.*\))?$/.test(text)) unsummarised = true
      // Jest repeats every failure before the totals of a long run.
      if (text === 'Summary of all failing tests') unloaded = 0
      if (text === '  ● Test suite failed to run') unloaded++
      if (/^Test Suites: .*\d+ total$/.test(text)) failedSuites = countBefore(text, 'failed')
      if (failedSuites === undefined || !/^Tests: .*\d+ total$/.test(text)) return
      const passed = countBefore(text, 'passed')
      const failed = countBefore(text, 'failed')
      const skipped = countBefore(text, 'skipped', 'todo')
      if (passed + failed + skipped !== countBefore(text, 'total')) tally.doubt = 'a summary does not add up'
      tally.add({ passed, skipped, failed: Math.max(failed + Math.min(unloaded, failedSuites), failedSuites) })
      failedSuites = undefined
      unloaded = 0
      unsummarised = false
    },
    end() {
      if (unsummarised && tally.summaries > 0)
        tally.doubt = 'files ran after the last summary, so the output is cut short'
    },
  }
}
