import { countBefore, type Reader } from '../tally.ts'

/** Each test binary announces how many tests it has, and a summary is its own only if the two agree. */
export const readCargo: Reader = (tally) => {
  let announced: number | undefined
  let summarised = true
  let seen = { passed: 0, failed: 0, skipped: 0 }
  function closeBinary() {
    if (!summarised && announced !== undefined) {
      tally.add({ ...seen, cancelled: Math.max(0, announced - seen.passed - seen.failed - seen.skipped) })
      tally.fault = 'a test binary ended without a summary'
    }
    tally.finish()
  }
  return {
    line(text) {
      const running = /^running (\d+) tests?$/.exec(text)
      if (running) {
        closeBinary()
        announced = Number(running[1])
        summarised = false
        seen = { passed: 0, failed: 0, skipped: 0 }
      }
      const outcome = /^test .* \.\.\. (ok|FAILED|ignored)\b/.exec(text)?.[1]
      if (outcome) seen[outcome === 'ok' ? 'passed' : outcome === 'FAILED' ? 'failed' : 'skipped']++
      if (/^error: (could not compile|test failed|doctest failed|\d+ targets? failed)/.test(text))
        tally.fault ??= 'a target failed to build or to pass'
      if (!/^test result: (ok|FAILED)\. \d+ passed; /.test(text)) return
      const counts = {
        passed: countBefore(text, 'passed'),
        failed: countBefore(text, 'failed'),
        skipped: countBefore(text, 'ignored'),
      }
      const isOwn = counts.passed + counts.failed + counts.skipped + countBefore(text, 'measured') === announced
      if (isOwn || counts.failed > 0) tally.add(counts)
      summarised ||= isOwn
    },
    end: closeBinary,
  }
}
