import type { Diagnostic } from '../../envelope.ts'
import { isError } from '../../verify/tavo/diagnostic.ts'
import type { Outcome } from '../outcome.ts'
import { plural } from '../text.ts'

/** The result of `doctor` or `check`. `lines` lead its text. */
export function findingsOutcome(diagnostics: Diagnostic[], data: unknown = {}, lines: string[] = []): Outcome {
  const errorCount = diagnostics.filter(isError).length
  const counts = `${plural(errorCount, 'error')}, ${plural(diagnostics.length - errorCount, 'warning')}.`
  const isFixable = diagnostics.some(({ safeToAutoFix }) => safeToAutoFix)
  return {
    data,
    diagnostics,
    nextActions: isFixable ? [{ command: 'tavo doctor --fix', reason: 'Apply the fixes that are safe.' }] : [],
    fingerprint: diagnostics,
    text: () => [...lines, diagnostics.length > 0 ? counts : 'No problems found.'].join('\n'),
  }
}
