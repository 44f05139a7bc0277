import type { Reader } from '../tally.ts'

/** The counts stand one to a line, and hold only if they add up to the `Ran` line that follows them. */
export const readBun: Reader = (tally) => {
  let counts: Record<string, number> = {}
  return {
    line(text) {
      const [, count, word] =
        /^ ?(\d+) (pass|fail|skip|todo|error|filtered out|expect\(\) call|snapshot)s?\b/.exec(text) ?? []
      if (word) counts[word] = Number(count)
      const ran = /^Ran (\d+) tests? across \d+ files?\./.exec(text)
      if (ran) {
        const { pass = 0, fail = 0, skip = 0, todo = 0, error = 0 } = counts
        tally.add({ passed: pass, failed: fail, skipped: skip + todo })
        if (error > 0) tally.fault = 'there was an error outside any test'
        if (pass + fail + skip + todo !== Number(ran[1])) tally.doubt = 'its counts do not add up'
        counts = {}
      }
    },
  }
}
