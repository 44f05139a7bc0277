import type { Reader } from '../tally.ts'

const TOTAL = /^ {2}(\d+) (failed|interrupted|flaky|skipped|did not run|passed)(?: \([\d.]+\w+\))?$/
const ORDER = ['failed', 'interrupted', 'flaky', 'skipped', 'did not run', 'passed']
const FIELDS = ['failed', 'cancelled', 'passed', 'skipped', 'cancelled', 'passed'] as const

export const readPlaywright: Reader = (tally) => {
  let previous = ORDER.length
  let planned: number | undefined
  let counted = 0
  let crosses = 0
  let ticks = 0
  let sawError = false
  function checkRun() {
    if (planned !== undefined && counted < planned) tally.doubt = 'its summary covers fewer tests than it started'
    const { last } = tally
    // A test marked test.fail() is listed with a cross and counted as passed.
    if (last && crosses > 0 && last.failed + last.cancelled === 0 && last.passed > ticks) {
      tally.amend({ passed: ticks - last.passed, skipped: last.passed - ticks })
    }
    counted = crosses = ticks = 0
    previous = ORDER.length
  }
  return {
    line(text) {
      const running = /^Running (\d+) tests? using \d+ workers?/.exec(text)
      if (running) {
        checkRun()
        planned = Number(running[1])
        return tally.start()
      }
      const mark = /^ {2}(✓|ok|✘|x) +\d+ .* › /.exec(text)?.[1]
      if (mark === '✓' || mark === 'ok') ticks++
      else if (mark) crosses++
      if (mark) previous = ORDER.length
      if (/^ {2}\d+ errors? (was|were) not a part of any test|^Timed out waiting .* for the /.test(text))
        tally.fault = 'there was an error outside any test'
      if (/^Error: No tests found/.test(text)) {
        if (sawError) tally.fault = 'a test file could not be loaded'
        return tally.none()
      }
      if (/^\w*Error: /.test(text)) sawError = true
      const total = TOTAL.exec(text)
      if (!total) return
      const at = ORDER.indexOf(total[2] as string)
      if (at <= previous) {
        tally.add({})
        counted = 0
      }
      tally.amend({ [FIELDS[at] as string]: Number(total[1]) })
      counted += Number(total[1])
      previous = at
    },
    end: checkRun,
  }
}
