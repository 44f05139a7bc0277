import { countBefore, type Reader } from '../tally.ts'

/** The totals count only straight after the `Finished in` line. */
export const readRspec: Reader = (tally) => {
  let finished = false
  let unloaded = 0
  return {
    line(text) {
      if (/^An error occurred while loading /.test(text)) unloaded++
      if (/^RSpec is shutting down/.test(text)) tally.fault = 'the run was interrupted'
      if (finished && /^\d+ examples?, \d+ failures?/.test(text)) {
        const failed = countBefore(text, 'failures?')
        const skipped = countBefore(text, 'pending')
        const errors = countBefore(text, 'errors? occurred')
        tally.add({
          passed: countBefore(text, 'examples?') - failed - skipped,
          failed: failed + Math.min(unloaded, errors),
          skipped,
        })
        if (errors > 0) tally.fault = 'there was an error outside any example'
        unloaded = 0
      }
      finished = /^Finished in .*(seconds?|minutes?)/.test(text)
    },
  }
}
