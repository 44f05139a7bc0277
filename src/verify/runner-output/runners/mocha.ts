import type { Reader } from '../tally.ts'

/** The closing lines that Mocha's spec, dot, list, min and progress reporters share. */
export const readMocha: Reader = (tally) => ({
  line(text) {
    if (/^Error: No test files found/.test(text)) return tally.none()
    if (/^ Exception during run: /.test(text)) tally.fault = 'a test file could not be loaded'
    const total = /^ {2}(\d+) (passing(?= \(\d+\w+\)$)|pending$|failing$)/.exec(text)
    if (total?.[2] === 'passing') tally.add({ passed: Number(total[1]) })
    else if (total) tally.amend({ [total[2] === 'pending' ? 'skipped' : 'failed']: Number(total[1]) })
  },
})
