import { countAfter, type Reader } from '../tally.ts'

const BLOCK_FIELDS: Record<string, string> = {
  passed: 'passed',
  succeeded: 'passed',
  failed: 'failed',
  skipped: 'skipped',
}

/** VSTest's one-line and block summaries, the terminal logger's, and Microsoft.Testing.Platform's. */
export const readDotnet: Reader = (tally) => {
  let inBlock = false
  let started = 0
  return {
    line(text) {
      const field = inBlock ? /^ *(Total tests|total|passed|succeeded|failed|skipped): (\d+)$/i.exec(text) : null
      if (field) {
        const name = BLOCK_FIELDS[(field[1] as string).toLowerCase()]
        return name ? tally.amend({ [name]: Number(field[2]) }) : undefined
      }
      if (inBlock && /^ +(\S+\.dll|error: )|^$/.test(text)) return
      if (inBlock) tally.finish()
      inBlock = /^Test Run (Successful|Failed|Aborted|Canceled)\.$|^Test run summary: /.test(text)
      if (inBlock) tally.add({})
      if (/^Test run for .*\.dll/.test(text)) started++
      if (
        /^Test Run (Failed|Aborted|Canceled)|^The active test run was aborted|^Test run summary: (Failed|Aborted)/.test(
          text,
        )
      )
        tally.fault = 'the test run failed or was aborted'
      if (/^\S.*: error [A-Z]+\d+: |^Build (FAILED|failed with)/.test(text)) tally.fault = 'a project failed to build'
      if (/^No test (is available|matches the given)/.test(text)) tally.settle({})
      if (/^Test run summary: Zero tests ran/.test(text)) tally.foundNone = true
      // What a test prints is indented, so a summary starts in the first column.
      if (/^(Passed|Failed|Skipped)! +- Failed: +\d+, |^Test summary: total: \d+, /.test(text)) {
        tally.settle({
          passed: countAfter(text, 'Passed', 'succeeded'),
          failed: countAfter(text, 'Failed', 'failed'),
          skipped: countAfter(text, 'Skipped', 'skipped'),
        })
      }
    },
    end() {
      if (tally.summaries < started) tally.doubt = 'a test project has no summary'
    },
  }
}
