import type { Diagnostic } from '../../envelope.ts'
import { withRun } from '../../run/lifecycle.ts'
import { recoverBeforeWriting } from '../../run/recovery.ts'
import { type FileChange, isInState } from '../../store/file-state.ts'
import { changeFiles } from '../../store/file-transaction.ts'
import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { recordReversible } from '../../store/undo.ts'
import { unmetExpectation } from '../../verify/change/edit.ts'
import { type ChangePlan, parsePlan } from '../../verify/change/plan.ts'
import { makeReceipt, type Receipt, rejectedReceipt } from '../../verify/change/receipt.ts'
import { asDiagnostic, type Problem, problemsOf, Refusal } from '../../verify/change/refusal.ts'
import judge from '../judges/change.ts'
import { type ChangeEvidence, storeChange } from './change-evidence.ts'
import { planTargets, type Target, type TargetOptions } from './change-targets.ts'
import { readCurrentFile } from './old-files.ts'

export interface ChangeOptions {
  dryRun?: boolean | undefined
  /** Called when the files are about to be replaced. From then on it is quicker to finish than to be interrupted. */
  onWriting?: (() => void) | undefined
}

export interface ChangeResult {
  /** Null only if writing failed and so did putting the old files back, for which a receipt has no word. */
  receipt: Receipt | null
  diagnostics: Diagnostic[]
  /** The recorded run, if the change was committed. */
  run: Run | null
  files: { path: string; existed: boolean; generator: string | undefined }[]
}

/** Applies a change plan to all of its files or to none, and records it as a run. A failure is returned, not thrown. */
export async function change(project: Project, plan: unknown, options: ChangeOptions = {}): Promise<ChangeResult> {
  try {
    return await applyPlan(project, parsePlan(plan), options)
  } catch (error) {
    return rejection(problemsOf(error), options.dryRun ?? false)
  }
}

export function rejection(problems: Problem[], dryRun: boolean): ChangeResult {
  return failure(rejectedReceipt(dryRun), 'The change plan was rejected, and nothing was written.', problems)
}

/** Throws if the plan is rejected before any file has been touched. */
export async function applyPlan(
  project: Project,
  plan: ChangePlan,
  options: ChangeOptions & TargetOptions,
): Promise<ChangeResult> {
  if (!options.dryRun) await recoverBeforeWriting(project)
  const targets = await planTargets(project, plan, options)
  const files = targets.map(({ file, oldHash, generator }) => ({ path: file, existed: oldHash !== null, generator }))
  const oldHashes = targets.map(({ file, oldHash }): [string, string | null] => [file, oldHash])
  if (options.dryRun)
    return { receipt: makeReceipt('planned', plan.operations, oldHashes), diagnostics: [], run: null, files }

  const progress: Progress = { newHashes: [] }
  try {
    await commit(project, plan, targets, progress, options)
  } catch (error) {
    if (!progress.files) throw error instanceof Refusal ? error : new Refusal(problemsOf(error, 'change-write-failed'))
    const ending = endingOf(project, progress)
    if (ending !== 'committed') {
      const path = error instanceof Error && 'file' in error ? error.file : undefined
      const failed = targets.find((target) => target.path === path)
      const facts = failed && {
        operation: failed.operation.id,
        file: failed.file,
        actualSha256: hashAt(project, failed),
      }
      const problems = problemsOf(error, 'change-write-failed').map((problem) => ({ ...problem, ...facts }))
      if (ending === 'unknown') return failure(null, 'The change failed part of the way. Run `tea recover`.', problems)
      const receipt = makeReceipt('rolled-back', plan.operations, oldHashes, failed?.operation.id)
      return failure(receipt, 'The change failed, and was rolled back.', problems)
    }
  }
  return {
    receipt: makeReceipt('committed', plan.operations, progress.newHashes),
    diagnostics: [],
    run: progress.run ?? null,
    files,
  }
}

/** How far a commit got. */
interface Progress extends Pick<ChangeEvidence, 'newHashes'> {
  /** Set once the files may have been touched. */
  files?: FileChange[]
  /** Set once the end of the transaction may have been recorded. */
  run?: Run
}

function commit(project: Project, plan: ChangePlan, targets: Target[], progress: Progress, options: ChangeOptions) {
  return withRun(
    project,
    async (transaction) => ({
      kind: 'change' as const,
      key: 'files',
      ...(await storeChange(project, transaction, plan, targets)),
    }),
    async (run, { after, files, newHashes }) => {
      progress.newHashes = newHashes
      run.after = after
      const { ending, status } = await run.judge(judge)
      await changeFiles(project, run.transaction, {
        verb: 'change',
        async plan() {
          assertUnchanged(project, targets, files, status === 'completed')
          options.onWriting?.()
          progress.files = files
          return files
        },
        commit(state, draft, { folders }) {
          progress.run = run.record(state, ending)
          draft.subject = shortId(progress.run.id)
          recordReversible(project, run.transaction, state, { verb: 'change', subject: draft.subject, files, folders })
        },
      })
    },
  )
}

/** The files were read before the lease was taken, so a rival plan may have come first. */
function assertUnchanged(project: Project, targets: Target[], files: FileChange[], isJudgedSound: boolean): void {
  const problems = targets.flatMap((target, index) => {
    if (isJudgedSound && isInState(project, target.path, files[index]?.before ?? null)) return []
    const actualSha256 = hashAt(project, target)
    const problem = unmetExpectation(target.edit.expected, actualSha256) ?? {
      code: 'change-stale-hash',
      message: 'Stale change plan: the file changed while it was read.',
      suggestedFix: 'Run the plan again.',
    }
    return { ...problem, operation: target.operation.id, file: target.file, actualSha256 }
  })
  if (problems.length > 0) throw new Refusal(problems)
}

/** After a failure, only the store and the files themselves can say what happened. */
function endingOf(project: Project, { run, files = [] }: Progress): 'committed' | 'rolled-back' | 'unknown' {
  try {
    if (run && project.store.refresh().summaryOf(run.id)) {
      // The call that failed may have been this sync, and without it a power cut would bring the old files back.
      project.store.host.disk.syncFolder(project.store.log.folder)
      return 'committed'
    }
    const holdsOurs = ({ path, before, after }: FileChange) =>
      !isInState(project, path, before) && isInState(project, path, after, 'bytes')
    return files.some(holdsOurs) ? 'unknown' : 'rolled-back'
  } catch {
    return 'unknown'
  }
}

function hashAt(project: Project, { path }: Target): string | null {
  return readCurrentFile(project, path)?.hash ?? null
}

function failure(receipt: Receipt | null, summary: string, problems: Problem[]): ChangeResult {
  const described = problems.map((problem) => {
    const subject = [
      problem.operation && `Operation ${JSON.stringify(problem.operation)}`,
      problem.operation && problem.file,
    ]
    const lead = subject.filter(Boolean).join(', ')
    return { ...problem, message: lead ? `${lead}: ${problem.message}` : problem.message }
  })
  const rejected = { code: 'change-plan-rejected', message: `${summary} ${described[0]?.message}` }
  return { receipt, diagnostics: [rejected, ...described].map((each) => asDiagnostic(each)), run: null, files: [] }
}
