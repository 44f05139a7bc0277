import { dirname, join } from 'node:path'
import { recordPromptOnly } from '../../run/attempt-files.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { makeFolders } from '../../store/disk-files.ts'
import type { FreezeOptions } from '../../store/freeze.ts'
import { relativeInside } from '../../store/project-paths.ts'
import { answerPaths } from '../../verify/trace/answer.ts'
import type { TraceFacts } from '../../verify/trace/context.ts'
import { type Finding, Rejection } from '../../verify/trace/findings.ts'
import { fingerprintRoot } from '../../verify/trace/root.ts'
import type { Briefing } from './briefing.ts'
import { guardProject } from './guard.ts'
import type { Settings, TraceOptions } from './options.ts'
import { writeTask } from './prompt.ts'
import { guardReports } from './report-guard.ts'

interface Asking {
  briefing: Briefing
  masker: Masker
  /** Makes the evidence folder, once it is certain that there will be something to keep. */
  openEvidence(): string
}

/** Has the agent judge the briefing's criteria. What it wrote is in the run's last attempt. */
export async function askAgent(
  run: OpenRun,
  { briefing, masker, openEvidence }: Asking,
  setting: { agent: Settings['agent']; freezing: FreezeOptions; onAttempt: TraceOptions['onAttempt'] },
): Promise<TraceFacts['agent']> {
  const { project } = run
  const findFaults = guardProject(run, briefing.survey, setting.freezing)
  const [{ prepareAgent }, { runAttempts }] = await Promise.all([
    import('../../run/agents/readiness.ts'),
    import('../../run/attempts.ts'),
  ])
  const agent = await prepareAgent(project, setting.agent, 'scoped-artifact-writes')
  const restoreReports = guardReports(run, briefing.survey.request.artifactRoot, masker)
  let matrixPath = ''
  let restored: Finding[] = []
  await runAttempts(run, {
    ...{ agent, masker, evidenceFolder: openEvidence(), onProgress: setting.onAttempt },
    async prepare({ folder, previous }) {
      // Another attempt would be paid for and then rejected.
      const faults = previous ? await findFaults() : []
      if (faults.length > 0) throw new Rejection(faults)
      makeFolders(project.store.host.disk, join(folder, 'trace'))
      const matrix = join(folder, answerPaths(run.start.key).matrix)
      matrixPath = relativeInside(project.root, matrix) ?? relativeInside(dirname(folder), matrix) ?? ''
      return writeTask(briefing, folder)
    },
  }).finally(() => {
    restored = restoreReports()
  })
  const faults = [...(await findFaults()), ...restored]
  return { projectRoot: fingerprintRoot(masker.text(project.root)), ...masker.json({ matrixPath, faults }) }
}

/** Keeps the prompt that an agent would get, and returns it. */
export function showPrompt(run: OpenRun, { briefing, masker, openEvidence }: Asking): Promise<string> {
  return recordPromptOnly(run, masker, writeTask(briefing, join(openEvidence(), 'attempt-1')).prompt)
}
