import { addCounts, countBefore, NO_COUNTS, type Reader } from '../tally.ts'

const SUMMARY =
  /^(?:=+ )?((?:\d+ [a-z][a-z ]*, )*\d+ [a-z][a-z ]*|no tests ran|no tests collected.*|\d+\/\d+ tests collected.*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/
const OUTCOME = /\b(passed|failed|errors?|skipped|xfailed|xpassed|deselected|warnings?|collected|no tests ran)\b/

export const readPytest: Reader = (tally) => {
  let selected: number | undefined
  // With -qq there is no summary, only a mark for each test.
  let marks = NO_COUNTS
  let marksComplete = false
  function useMarks() {
    if (marksComplete) tally.add(marks)
    else if (marks !== NO_COUNTS) tally.doubt = 'the last run has no summary'
    marks = NO_COUNTS
    marksComplete = false
  }
  return {
    line(text) {
      if (/^=+ test session starts =+$/.test(text)) {
        useMarks()
        selected = undefined
        return tally.start()
      }
      const collected = /^(?:collecting \.\.\. )?collected (\d+) items?|^\d+ workers? \[(\d+) items?\]/.exec(text)
      if (collected) selected = Number(collected[1] ?? collected[2]) - countBefore(text, 'deselected')
      const progress = /^([.FEsxX]+) +\[ *(\d+)%\]$/.exec(text)
      if (progress) {
        if (marksComplete) useMarks()
        const count = (pattern: RegExp) => progress[1]?.match(pattern)?.length ?? 0
        marks = addCounts(marks, {
          passed: count(/\./g),
          failed: count(/[FE]/g),
          skipped: count(/[sxX]/g),
          cancelled: 0,
        })
        marksComplete = progress[2] === '100'
      }
      if (/^!+ .*(Exit|Interrupt|stopping after).* !+$|^INTERNALERROR>|^ImportError while loading conftest/.test(text))
        tally.fault = 'the session was stopped early'
      if (/^(FAIL Required test coverage|ERROR: Coverage failure)/.test(text))
        tally.fault = 'coverage is below its threshold'
      const summary = SUMMARY.exec(text)?.[1]
      if (!summary || !OUTCOME.test(summary)) return
      const passed = countBefore(summary, 'passed')
      const failed = countBefore(summary, 'failed', 'errors?')
      const skipped = countBefore(summary, 'skipped', 'xfailed', 'xpassed')
      const missing = summary.includes('collected') ? 0 : (selected ?? 0) - passed - failed - skipped
      // Plug-ins that split a suite deselect after the count of collected tests is printed.
      tally.add({ passed, failed, skipped, cancelled: summary.includes('deselected') ? 0 : Math.max(0, missing) })
      if (passed + failed === 0) tally.foundNone = true
      marks = NO_COUNTS
      marksComplete = false
    },
    end: useMarks,
  }
}
