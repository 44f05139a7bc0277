import { TeaError } from '../../errors.ts'
import type { Agent } from '../../run/agents/adapter.ts'
import { AgentError, type AttemptRecord, failureClassOf } from '../../run/attempt-record.ts'
import { runAttempts } from '../../run/attempts.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { spoolFolder } from '../../run/spool.ts'
import type { Journal } from '../../verify/framework/journal.ts'
import { assertSettled } from './hooks.ts'
import type { Settings, SetupOptions } from './options.ts'
import { ifReadable, readJournal, readRecord } from './paths.ts'
import { describeTask } from './prompt.ts'

export interface Asking {
  settings: Settings
  options: SetupOptions
  masker: Masker
  evidence: string
  /** Gets the journal that each retry continues. */
  resumed: Journal[]
  /** Called once an attempt is on record, before anything is written. */
  onBegun(): void
}

/** Runs the agent's attempts, and returns the store folder of the last. */
export async function askAgent(run: OpenRun, agent: Agent, asking: Asking): Promise<string> {
  const { settings, options, masker, evidence, resumed } = asking
  let last = 0
  try {
    const { spool } = await runAttempts(run, {
      agent,
      masker,
      evidenceFolder: evidence,
      onProgress: options.onAttempt,
      prepare({ number, previous }) {
        last = number
        asking.onBegun()
        const progress = previous && progressToResume(settings, previous, resumed[0])
        if (progress) resumed.push(progress)
        return describeTask(settings, resumed.at(-1))
      },
    })
    return spool
  } catch (error) {
    const { place, previous } = settings
    const bytes = ifReadable(() => readRecord(place.project, place.journal))
    const isFinished =
      bytes && !previous.bytes?.equals(bytes) && ifReadable(() => readJournal(place, bytes))?.status === 'completed'
    if (failureClassOf(error) !== 'environment-timeout' || !isFinished) throw error
    options.onWarning?.(
      'The agent completed its journal and then did not exit. It was stopped, and its work is checked.',
    )
    return `${spoolFolder(run.project.store, run.startLink.hash)}/attempt-${last}`
  }
}

/** The journal, if this command has written one. Without one the request is simply made again. */
function progressToResume(settings: Settings, failed: AttemptRecord, first: Journal | undefined): Journal | undefined {
  const { place, previous, request } = settings
  const refuse = (reason: string, hint = 'Begin a new set-up.') =>
    new AgentError('environment-configuration', 'RETRY_REFUSED', `${failed.diagnostic} It was not retried. ${reason}`, {
      hint,
    })
  try {
    const bytes = readRecord(place.project, place.journal)
    if (!bytes && first) throw refuse('The journal is gone.')
    const journal = bytes && !previous.bytes?.equals(bytes) ? readJournal(place, bytes) : undefined
    if (!journal) return undefined
    const isOwn = first
      ? journal.runId === first.runId
      : journal.runId !== null && journal.runId !== previous.journal?.runId
    if (!isOwn || journal.scope !== request.scope || journal.operation !== request.operation) {
      throw refuse("The journal's run_id, scope or operation is not this set-up's.")
    }
    assertSettled(journal, request.hooks)
    return journal
  } catch (error) {
    throw error instanceof TeaError && !(error instanceof AgentError) ? refuse(error.message, error.hint) : error
  }
}
