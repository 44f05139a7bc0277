import { withApp } from '../../workflows/tavo/app.ts'
import { diagnose } from '../../workflows/tavo/diagnose.ts'
import { oneLine } from '../text.ts'
import { findingsOutcome } from './findings-outcome.ts'
import { deferSignals, tavoCommand, usageError } from './tavo-command.ts'

export default tavoCommand({
  options: {
    fix: { help: 'Apply the low-risk fixes, as recorded changes that `tea undo` reverses' },
    'fix-dry-run': { help: 'List the low-risk fixes, and write nothing' },
  },
  examples: ['tavo doctor', 'tavo doctor --fix-dry-run --json'],
  async run(call) {
    const { fix: applies, 'fix-dry-run': lists } = call.flags
    const linesOf = (verb: string, fixes: { code: string; file: string | undefined }[]) =>
      fixes.map(({ code, file = '' }) => `${verb} ${code} in ${oneLine(file)}`)
    if (applies && lists) throw usageError('--fix and --fix-dry-run exclude each other.', 'Give one of them.')
    if (applies) {
      const { repair } = await import('../../workflows/tavo/doctor.ts')
      const { diagnostics, ...data } = await repair(await call.openProject({ writes: true }), {
        onWriting: deferSignals,
      })
      return findingsOutcome(diagnostics, data, linesOf('Fixed', data.appliedFixes))
    }
    const findings = await withApp(call, 'code', diagnose)
    if (!lists) return findingsOutcome(findings)
    const fixes = findings.flatMap(({ code, file, fix }) =>
      fix?.risk === 'low'
        ? { code, file, kind: fix.kind, precondition: fix.kind === 'create-file' ? 'missing' : 'sha256' }
        : [],
    )
    return findingsOutcome(findings, { fixes }, linesOf('Would fix', fixes))
  },
})
