import { withRun } from '../../src/run/lifecycle.ts'
import { freezeProject } from '../../src/store/freeze.ts'

/** Records a run that publishes `reports` (null removes one), for tests of the store that need no real workflow. */
export function recordReports(project, key, reports, outcome = 'PASS') {
  const paths = Object.keys(reports)
  const judgement = {
    status: 'completed',
    outcome,
    verdict: { outcome },
    outputs: Object.fromEntries(Object.entries(reports).filter(([, content]) => content !== null)),
    publishes: paths.map((path) => ({ path, output: reports[path] === null ? null : path })),
  }
  return withRun(
    project,
    async (transaction) => ({
      kind: 'trace',
      key,
      request: {},
      input: (await freezeProject(project, transaction)).tree,
    }),
    async (run) => run.seal((await run.judge({ rules: 'test/1', judge: async () => judgement })).ending),
  )
}
