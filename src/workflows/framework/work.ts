import { join } from 'node:path'
import { formatJson } from '../../parse.ts'
import type { Agent } from '../../run/agents/adapter.ts'
import { describeAgent } from '../../run/agents/options.ts'
import { sealFailure, writeAttemptFile } from '../../run/attempt-files.ts'
import { type OpenRun, withRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { projectMasker } from '../../run/secrets.ts'
import type { FileChange } from '../../store/file-state.ts'
import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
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
import { ProjectWatch } from './project-watch.ts'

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

interface Frozen {
  request: SetupRequest
  masker: Masker
  projectWatch: ProjectWatch
}

/** Freezes, lets the agent work, freezes again, judges, and records the run with a step that `undo` can reverse. */
export async function recordSetup(job: Job): Promise<SetupVerdict> {
  const { settings, agent, omit, kept } = job
  const { place, configuration, customisation, skill } = settings
  const { project } = place
  const { inputs, instructionsPath, operation, scope } = settings.request
  const records = [...new Set([...recordFolders(place.testArtifacts), place.folder])]
  const known = projectMasker(project, { passed: settings.agent.envPass, args: settings.agent.args })
  const named = [place.journal, ...inputs, instructionsPath ?? '']
  const declared = [...named, ...configuration.files, ...customisation.files]
  let watch: ProjectWatch | undefined
  let reversible: FileChange[] = []
  try {
    return await withRun(
      project,
      async (transaction) => {
        watch = new ProjectWatch(project, transaction, { declared, omit, records, masker: known })
        const { tree: input, withheld } = await watch.freezeBefore()
        const masker = projectMasker(project, { withheld, passed: settings.agent.envPass, args: settings.agent.args })
        kept.masker = masker
        const described = { agent: describeAgent(settings.agent, masker), skill: agent ? skill.digest() : null }
        const request = masker.json({ ...settings.request, ...described })
        return { kind: 'framework', key: `${operation}-${scope}`, request, input, masker, projectWatch: watch }
      },
      async (open, frozen) => {
        let judged: Awaited<ReturnType<typeof work>> | undefined
        let failure: unknown
        try {
          judged = await work(open, frozen, job)
        } catch (error) {
          if (!open.isUnfinished) throw error
          failure = error
        }
        const changes = await frozen.projectWatch.changes()
        kept.run = judged
          ? await open.seal(judged.ending)
          : await sealFailure(open, failure, kept.masker ?? frozen.masker)
        const subject = `${operation} ${shortId(kept.run.id)}`
        if (changes.files.length > 0) {
          await open.transaction.commit('set-up', (state, draft) => {
            draft.subject = subject
            recordReversible(project, open.transaction, state, { verb: 'set-up', subject, ...changes })
          })
          reversible = changes.files
        }
        if (!judged) throw failure
        return judged.verdict
      },
    )
  } finally {
    watch?.dropCopies(reversible)
  }
}

async function work(open: OpenRun, { request, masker, projectWatch }: Frozen, job: Job) {
  const { settings, options, agent, kept } = job
  const { place, previous } = settings
  const { project } = place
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
      if (agent)
        return (await import('./agent.ts')).askAgent(open, agent, { settings, options, masker, evidence, resumed })
      return builtin?.({ masker, onSave: () => journalWatch.look() }) ?? ''
    }),
  ])
  const after = await projectWatch.freezeAfter()
  open.after = after.tree
  for (const path of after.leaking)
    options.onWarning?.(`${path} holds a secret, so the run keeps a masked copy. Take it out before the next run.`)
  // The agent may have written credential files of its own.
  const afterMasker = projectMasker(project, {
    withheld: after.withheld,
    passed: settings.agent.envPass,
    args: settings.agent.args,
  })
  try {
    kept.journal = gatherFacts(open, { settings, masker, projectWatch, journalWatch, resumed })
  } catch (error) {
    if (attempt.status === 'fulfilled') throw error
  }
  if (attempt.status === 'rejected') throw attempt.reason
  const spool = attempt.value

  const { verdict, ...first } = await open.judge(setupJudge)
  const isReady = !verdict.completed && verdict.issues.every(({ code }) => code === NOT_RERUN)
  if (!isReady || !kept.journal) return { verdict, ...first }
  const { rerunTests } = await import('./rerun.ts')
  const files = treeFiles(open.transaction.objects, after.tree)
  const rerun = await rerunTests(kept.journal, {
    root: project.root,
    env: project.env,
    files,
    buildsAside: files.read('Cargo.toml') !== undefined && projectWatch.wouldShow('target'),
    masker: afterMasker,
    timeoutMs: settings.agent.timeoutMs,
    folder: spool,
    sandbox: agent?.adapter.sandboxArgv?.(agent),
    onProgress: options.onProgress,
  })
  open.addContext(RERUN_FILE, formatJson(rerun))
  const { verification } = (await open.judge(setupJudge)).verdict
  writeAttemptFile(open, spool, 'verification.json', formatJson(verification))
  return open.judge(setupJudge)
}
