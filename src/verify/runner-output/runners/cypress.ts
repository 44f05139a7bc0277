import type { Reader } from '../tally.ts'

const FOOTER = /^ +([✔√✖×]) +(?:All specs passed!|\d+ of \d+ failed \(\d+%\)) +\S+((?: +(?:\d+|-)){5})$/

/** Only the footer of the closing table counts: every number before it is repeated there. */
export const readCypress: Reader = (tally) => {
  let finished = false
  return {
    line(text) {
      if (/^ +\(Run Starting\)$/.test(text)) {
        finished = false
        tally.start()
      }
      if (/^ +\(Run Finished\)$/.test(text)) finished = true
      if (/^Can't run because no spec files were found/.test(text)) tally.none()
      const footer = finished ? FOOTER.exec(text) : null
      if (!footer) return
      const cells = (footer[2] as string).trim().split(/ +/)
      // Cypress calls a test pending when it is skipped, and skipped when a failed hook kept it from running.
      const [, passed = 0, failed = 0, skipped = 0, cancelled = 0] = cells.map((cell) => Number(cell) || 0)
      tally.add({ passed, failed, skipped, cancelled })
      if (/[✖×]/.test(footer[1] as string) && failed === 0) tally.fault = 'a spec failed'
    },
  }
}
