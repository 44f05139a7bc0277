import { withApp } from '../../workflows/tavo/app.ts'
import { diagnose } from '../../workflows/tavo/diagnose.ts'
import { typecheck } from '../../workflows/tavo/typecheck.ts'
import { findingsOutcome } from './findings-outcome.ts'
import { tavoCommand } from './tavo-command.ts'

export default tavoCommand({
  options: {},
  examples: ['tavo check --json'],
  run: (call) =>
    withApp(call, 'code', async (app) =>
      findingsOutcome([...(await diagnose(app)), ...(await typecheck(app, call.openProject))]),
    ),
})
