import { shortId } from '../../store/link.ts'
import { type ChangePlan, MAX_PLAN_BYTES, readPlan } from '../../verify/change/plan.ts'
import { applyPlan, type ChangeResult, rejection } from '../../workflows/tavo/change.ts'
import { readBounded, readProjectInput } from '../../workflows/tavo/input.ts'
import type { Outcome } from '../outcome.ts'
import { deferSignals, tavoCommand, usageError } from './tavo-command.ts'

export default tavoCommand({
  about: [
    'It works in any project, and always prints an envelope whose data is the receipt.',
    'The change is recorded: `tea show` prints its patch, and `tea undo` reverses it.',
  ],
  options: {
    'from-json': { value: 'file', help: 'Read the plan from a file in the project' },
    'from-stdin': { help: 'Read the plan from standard input' },
    'dry-run': { help: 'Check the plan against the files, and write nothing' },
  },
  examples: ['tavo change --from-json plan.json > receipt.json', 'tavo change --from-stdin --dry-run < plan.json'],
  printsJson: () => true,
  failure: (problems, { has }) => outcomeOf(rejection(problems, has('dry-run'))),
  async run({ flags, root, terminal, openProject }) {
    const { 'from-json': file, 'from-stdin': isPiped, 'dry-run': dryRun } = flags
    if ((file !== undefined) === isPiped) {
      throw usageError('Give exactly one of --from-json and --from-stdin.', 'See `tavo change --help`.')
    }
    const plan = await loadPlan(root, file, terminal.stdin)
    const result = await applyPlan(await openProject({ writes: !dryRun }), plan, { dryRun, onWriting: deferSignals })
    if (result.run && terminal.isInteractive) terminal.warn(`Recorded as run ${shortId(result.run.id)}`)
    return outcomeOf(result)
  },
})

/** A function of its own, so that the bytes of a large plan are let go before it is applied. */
async function loadPlan(root: string, file: string | undefined, stdin: AsyncIterable<Buffer>): Promise<ChangePlan> {
  if (file === undefined) return readPlan(await readBounded(stdin, MAX_PLAN_BYTES, 'The plan'), 'The plan')
  const hint = 'For a plan outside the project, use --from-stdin < FILE.'
  return readPlan(await readProjectInput(root, file, MAX_PLAN_BYTES, hint), file)
}

function outcomeOf({ receipt, diagnostics }: ChangeResult): Outcome {
  if (!receipt || diagnostics.length > 0) return { data: receipt, diagnostics, text: () => '' }
  const reason = receipt.dryRun
    ? 'Verify these files once the plan has been applied.'
    : 'Verify what the change affects.'
  return {
    data: receipt,
    nextActions: [{ command: receipt.verificationCommand, reason }],
    fingerprint: Object.keys(receipt.fileHashes),
    text: () => '',
  }
}
