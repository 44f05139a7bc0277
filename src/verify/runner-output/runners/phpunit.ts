import { countAfter, type Reader } from '../tally.ts'

export const readPhpunit: Reader = (tally) => {
  let major = 0
  let unsummarised = false
  let dots = 0
  const add = (counts: Parameters<typeof tally.add>[0]) => {
    tally.add(counts)
    unsummarised = false
  }
  function closeRun() {
    if (!unsummarised) return
    tally.add({ passed: dots })
    tally.fault = 'the run ended without a summary'
  }
  return {
    line(text) {
      const version = /^PHPUnit (\d+)\.\S+ .*by Sebastian Bergmann/.exec(text)
      if (version) {
        closeRun()
        major = Number(version[1])
        unsummarised = true
        dots = 0
        return tally.start()
      }
      dots += /^[.FESIRWDN]+(?= +\d+ \/ \d+|$)/.exec(text)?.[0].replace(/[^.]/g, '').length ?? 0
      if (text === 'No tests executed!') {
        tally.foundNone = true
        return add({})
      }
      const clean = /^OK \((\d+) tests?, \d+ assertions?\)$/.exec(text)
      if (clean) return add({ passed: Number(clean[1]) })
      if (!/^Tests: \d+, Assertions: \d+.*\.$/.test(text)) return
      const failed = countAfter(text, 'Failures', 'Errors')
      const skipped = countAfter(text, 'Skipped', 'Incomplete', 'Risky')
      // Before version 10 a warning takes the place of a test's result; since then the test still passes.
      const warned = major < 10 ? countAfter(text, 'Warnings') : 0
      add({ passed: countAfter(text, 'Tests') - failed - skipped - warned, failed, skipped })
    },
    end: closeRun,
  }
}
