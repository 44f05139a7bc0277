// Gives the agent that the arguments name one attempt with the right to run commands, and prints the run's id.
import { resolveAgentOptions } from '../../../src/run/agents/options.ts'
import { prepareAgent } from '../../../src/run/agents/readiness.ts'
import { sealFailure } from '../../../src/run/attempt-files.ts'
import { runAttempts } from '../../../src/run/attempts.ts'
import { withRun } from '../../../src/run/lifecycle.ts'
import { projectMasker } from '../../../src/run/secrets.ts'
import { freezeProject } from '../../../src/store/freeze.ts'
import { openProject } from '../../../src/store/project.ts'
import judge from '../../../src/workflows/judges/snapshot.ts'

const project = await openProject({ cwd: process.cwd(), env: process.env, writes: true })
const options = resolveAgentOptions(JSON.parse(process.argv[2]))
const agent = await prepareAgent(project, options, 'command-execution')
const masker = projectMasker(project, { passed: options.envPass })
const { id } = await withRun(
  project,
  async (transaction) => ({
    kind: 'snapshot',
    key: 'project',
    request: { message: '' },
    input: (await freezeProject(project, transaction)).tree,
  }),
  (run) =>
    runAttempts(run, { agent, masker, prepare: () => ({ prompt: 'Do the work.', request: {} }) }).then(
      async () => run.seal((await run.judge(judge)).ending),
      (error) => sealFailure(run, error, masker),
    ),
)
console.log(id)
