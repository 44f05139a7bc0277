import type { Reader } from '../tally.ts'

const TOTAL = /^(?:#|ℹ) (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$/
const TAP_RESULT = /^( *)(not )?ok \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$/
const SPEC_RESULT = /^( *)([✔✖﹣⚠]) (.*?) \([\d.]+ms\)( # .*)?$/
const SCRIPT = /\.[cm]?[jt]sx?$/
const PATH = /^\S+$|^(?:\/|[A-Za-z]:\\)|^\S+[/\\]|[._-](?:test|spec)\.\w+$/

/** Node's TAP and spec reporters. */
export const readNodeTest: Reader = (tally) => {
  let totals: Record<string, number> = {}
  // Node counts a file that registers no test as one pass, named after the file.
  let emptyFiles = 0
  let skippedSuites = 0
  let failures = 0
  let hasChildren = false
  let listingFailures = false
  let results = 0

  function result(indent: string, name: string, failed: boolean, directive: string | undefined) {
    results++
    if (failed && !directive) failures++
    if (directive?.includes('SKIP')) skippedSuites++
    if (!indent && !failed && !directive && !hasChildren && SCRIPT.test(name) && PATH.test(name)) emptyFiles++
    hasChildren = indent !== ''
  }

  function summarise() {
    const { tests, pass = 0, fail = 0, cancelled = 0, skipped = 0, todo = 0 } = totals
    totals = {}
    if (tests === undefined) return
    if (tests !== pass + fail + cancelled + skipped + todo) tally.doubt = 'a summary does not add up'
    // A suite whose hook fails, or that is skipped as a whole, is in no total.
    if (failures > 0 && fail + cancelled === 0) tally.fault = 'a suite failed outside its tests'
    tally.add({ passed: pass - emptyFiles, failed: fail, cancelled, skipped: skipped + todo || skippedSuites })
    emptyFiles = skippedSuites = failures = results = 0
  }

  return {
    line(raw) {
      // The dot reporter may share the line.
      const text = raw.replace(/^[.X]+(?=ok |not ok |# |TAP )/, '')
      const total = TOTAL.exec(text)
      if (total?.[1] === 'duration_ms') return summarise()
      if (total) {
        totals[total[1] as string] = Number(total[2])
        return
      }
      if (/^(?:#|ℹ) Error: [\d.]+% \w+ coverage does not meet/.test(text))
        tally.fault = 'coverage is below its threshold'
      if (text === '✖ failing tests:') listingFailures = true
      if (text.startsWith('TAP version ')) listingFailures = false
      const tap = TAP_RESULT.exec(text)
      if (tap) return result(tap[1] as string, tap[3] as string, Boolean(tap[2]), tap[4])
      const spec = SPEC_RESULT.exec(text)
      if (!spec) return
      if (spec[2] === '✔') listingFailures = false
      if (!listingFailures)
        result(spec[1] as string, spec[3] as string, spec[2] === '✖', spec[2] === '﹣' ? 'SKIP' : spec[4])
    },
    end() {
      if (failures > 0) tally.fault = 'a test failed after the last summary'
      else if (results > 0) tally.doubt = 'tests ran after the last summary, so the output is cut short'
    },
  }
}
