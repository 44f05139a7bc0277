import { join } from 'node:path'
import { formatJson } from '../../parse.ts'
import type { Agent } from '../../run/agents/adapter.ts'
import { describeAgent } from '../../run/agents/options.ts'
import { sealFailure, writeAttemptFile } from '../../run/attempt-files.ts'
import { type OpenRun, withRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import type { Baseline } from '../../run/project-watch/baseline.ts'
import { alteredSince, dropCopies } from '../../run/project-watch/changes.ts'
import { prepareForKill } from '../../run/project-watch/killed-setup.ts'
import { ProjectWatch } from '../../run/project-watch/project-watch.ts'
import { projectMasker } from '../../run/secrets.ts'
import type { FileChange } from '../../store/file-state.ts'
import type { Frozen } from '../../store/freeze.ts'
import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { State } from '../../store/state.ts'
import { recordReversible } from '../../store/undo.ts'
import { NOT_RERUN } from '../../verify/framework/check-rerun.ts'
import { RERUN_FILE } from '../../verify/framework/facts.ts'
import type { Journal } from '../../verify/framework/journal.ts'
import { setupJudge } from '../../verify/framework/judge.ts'
import { recordFolders, type SetupRequest } from '../../verify/framework/request.ts'
import type { SetupVerdict } from '../../verify/framework/verdict.ts'
import { treeFiles } from '../../verify/test-commands/files.ts'
import { archiveJournal } from './archive.ts'
import { gatherFacts } from './gather.ts'
import { JournalWatch } from './journal-watch.ts'
import type { Settings, SetupOptions } from './options.ts'

/** What a set-up has made so far, which outlasts a failure. */
export interface Kept {
  run?: Run
  evidence?: string
  journal?: Journal | undefined
  masker?: Masker
}

export interface Job {
  settings: Settings
  options: SetupOptions
  /** Undefined for `builtin`. */
  agent: Agent | undefined
  /** The result file, which is no part of the project. */
  omit: string[]
  kept: Kept
  openEvidence(): string
}

interface Work extends Job {
  open: OpenRun
  request: SetupRequest
  watch: ProjectWatch
  maskerOf(withheld: string[]): Masker
  onBegun(): void
}

/** Freezes, lets the agent work, freezes again, judges, and records the run with a step that `undo` can reverse. */
export async function recordSetup(job: Job): Promise<SetupVerdict> {
  const { settings, agent, omit, kept } = job
  const { place, configuration, customisation, skill } = settings
  const { project } = place
  const { inputs, instructionsPath, operation, scope } = settings.request
  const records = [...new Set([...recordFolders(place.testArtifacts), place.folder])]
  const maskerOf = (withheld: string[]) =>
    projectMasker(project, { withheld, passed: settings.agent.envPass, args: settings.agent.args })
  const declared = [place.journal, ...inputs, instructionsPath ?? '', ...configuration.files, ...customisation.files]
  let baseline: Baseline | undefined
  let standDown: (() => void) | undefined
  let reversible: FileChange[] = []
  try {
    return await withRun(
      project,
      async (transaction) => {
        const watch = new ProjectWatch(project, transaction, { declared, omit, records, maskerOf })
        baseline = watch.baseline
        const input = await watch.freezeBefore()
        const { masker } = watch
        kept.masker = masker
        const described = { agent: describeAgent(settings.agent, masker), skill: agent ? skill.digest() : null }
        const request = masker.json({ ...settings.request, ...described })
        return { kind: 'framework', key: `${operation}-${scope}`, request, input, watch }
      },
      async (open, { request, watch }) => {
        const onBegun = () => {
          standDown ??= prepareForKill(project, open.startLink.hash, watch.baseline)
        }
        const [outcome] = await Promise.allSettled([work({ ...job, open, request, watch, maskerOf, onBegun })])
        if (outcome.status === 'rejected' && !open.isUnfinished) throw outcome.reason
        const changes = outcome.status === 'fulfilled' ? outcome.value.changes : await watch.changes(await watch.scan())
        const recordStep = (state: State, run: Run) => {
          if (changes.files.length === 0) return
          const subject = `${operation} ${shortId(run.id)}`
          recordReversible(project, open.transaction, state, { verb: 'set-up', subject, ...changes })
        }
        if (outcome.status === 'fulfilled') {
          kept.run = await open.seal(outcome.value.ending, recordStep)
          reversible = changes.files
          return outcome.value.verdict
        }
        const run = await sealFailure(open, outcome.reason, watch.masker)
        kept.run = run
        if (changes.files.length > 0) {
          await open.transaction.commit('set-up', (state, draft) => {
            draft.subject = shortId(run.id)
            recordStep(state, run)
          })
        }
        reversible = changes.files
        throw outcome.reason
      },
    )
  } finally {
    standDown?.()
    if (baseline) dropCopies(project, baseline, reversible)
  }
}

async function work(job: Work) {
  const { open, request, watch, settings, options, agent, kept, onBegun } = job
  const { place, previous } = settings
  const { project } = place
  const { masker } = watch
  const journalWatch = new JournalWatch(settings, request)
  const resumed = request.resume && previous.journal ? [previous.journal] : []
  const builtin = agent ? undefined : await (await import('./builtin/builtin.ts')).planBuiltin(open, settings)
  const evidence = job.openEvidence()
  if (previous.bytes && previous.fault) {
    options.onWarning?.(`${previous.fault.message} That journal is kept as ${archiveJournal(place, previous.bytes)}`)
    project.store.host.disk.remove(join(project.root, place.journal))
  }

  const [attempt] = await Promise.allSettled([
    journalWatch.during(async () => {
      if (!agent) return builtin?.({ masker, onBegun, onSave: () => journalWatch.look() }) ?? ''
      const { askAgent } = await import('./agent.ts')
      return askAgent(open, agent, { settings, options, masker, evidence, resumed, onBegun })
    }),
  ])
  const scan = await watch.scan()
  const after = await watch.freezeAfter(scan)
  open.after = after.tree
  for (const path of after.leaking) {
    options.onWarning?.(`${path} holds a secret, so the run keeps a masked copy. Take it out of the file.`)
  }
  try {
    kept.journal = gatherFacts(open, { settings, masker, projectWatch: watch, journalWatch, resumed })
  } catch (error) {
    if (attempt.status === 'fulfilled') throw error
  }
  if (attempt.status === 'rejected') throw attempt.reason

  const judged = await open.judge(setupJudge)
  const { completed, issues } = judged.verdict
  if (!completed && kept.journal && issues.every(({ code }) => code === NOT_RERUN)) {
    return rerunAndJudge(job, kept.journal, after, attempt.value)
  }
  // Putting the saved request back is the one write since the scan.
  return { ...judged, changes: await watch.changes(journalWatch.hasRestored ? await watch.scan() : scan) }
}

async function rerunAndJudge(job: Work, journal: Journal, after: Frozen, spool: string) {
  const { open, watch, settings, options, agent } = job
  const { project, transaction } = open
  const { rerunTests } = await import('./rerun.ts')
  const files = treeFiles(transaction.objects, after.tree)
  const rerun = await rerunTests(journal, {
    root: project.root,
    env: project.env,
    files,
    buildsAside: files.read('Cargo.toml') !== undefined && watch.wouldShow('target'),
    // An agent may have written credential files of its own.
    masker: agent ? job.maskerOf(after.withheld) : watch.masker,
    timeoutMs: settings.agent.timeoutMs,
    folder: spool,
    sandbox: agent?.adapter.sandboxArgv?.(agent),
    onProgress: options.onProgress,
  })
  const changes = await watch.changes(await watch.scan())
  const altered = alteredSince(transaction.objects, open.start.input, after.tree, changes.files)
  open.addContext(RERUN_FILE, formatJson({ ...rerun, altered }))
  const { verification } = (await open.judge(setupJudge)).verdict
  writeAttemptFile(open, spool, 'verification.json', formatJson(verification))
  return { ...(await open.judge(setupJudge)), changes }
}
