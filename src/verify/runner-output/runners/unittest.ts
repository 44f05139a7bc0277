import { countAfter, type Reader } from '../tally.ts'

const MAX_NAMES = 10_000

export const readUnittest: Reader = (tally) => {
  let ran: number | undefined
  // Each failed subtest is a failure, but they share one test of `Ran`.
  let failedTests = new Set<string>()
  let progress = ''
  let fixtureSkips = 0
  return {
    line(text) {
      const failure = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \(\S+\))/.exec(text)?.[1]
      if (failure && !/^(setUp|tearDown)(Class|Module) /.test(failure) && failedTests.size < MAX_NAMES)
        failedTests.add(failure)
      if (/^[.sxuFE]+$/.test(text)) progress = text
      const listed = / \.\.\. (ok$|skipped |expected failure$|FAIL$|ERROR$)/.exec(text)?.[1]
      if (listed && progress.length < MAX_NAMES) progress += listed === 'ok' ? '.' : 's'
      if (/^setUp(Class|Module) \(.*\) \.\.\. skipped/.test(text)) fixtureSkips++
      const total = /^Ran (\d+) tests? in [\d.]+s$/.exec(text)
      if (total) ran = Number(total[1])
      if (ran === undefined || !/^(OK|FAILED|NO TESTS RAN)( \(.*\))?$/.test(text)) return
      const failed = countAfter(text, 'failures', 'errors', 'unexpected successes')
      const skipped = countAfter(text, 'skipped', 'expected failures')
      // A class skipped in its set-up is among the skips but not in `Ran`; the progress line shows what really passed.
      const dots = progress.replace(/[^.]/g, '').length
      const shown = progress.length - dots === failed + skipped && dots <= ran
      const passed = ran - skipped + fixtureSkips - (failedTests.size || failed)
      tally.add({ passed: shown ? Math.max(dots, passed) : passed, failed, skipped })
      if (text.startsWith('NO')) tally.foundNone = true
      if (text.startsWith('FAILED') && failed === 0) tally.fault = 'the run is reported as failed'
      ran = undefined
      failedTests = new Set()
      progress = ''
      fixtureSkips = 0
    },
    end() {
      if (ran !== undefined || failedTests.size > 0) tally.doubt = 'the last run has no result line'
    },
  }
}
