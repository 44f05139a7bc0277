import { basename, dirname } from 'node:path/posix'
import { CONFIGURATION_FILES } from '../../run/config/configuration.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import { declaredOutputs } from '../../store/declared-outputs.ts'
import { type FreezeOptions, freezeProject } from '../../store/freeze.ts'
import { readRevision } from '../../store/git.ts'
import { isWithin } from '../../store/names.ts'
import { Scratch } from '../../store/scratch.ts'
import { diffTrees, type FileDifference } from '../../store/tree-diff.ts'
import { isRequirementsName } from '../../verify/criteria/file-names.ts'
import { type Finding, listSome } from '../../verify/trace/findings.ts'
import type { Survey } from '../../verify/trace/survey.ts'
import { isCode, isRunnerConfiguration, isTestDesign } from './file-kinds.ts'
import { isSameFile } from './scope.ts'

/**
 * Notes the state of the project in memory, where an agent cannot reach it. The function it returns says what has
 * changed since.
 */
export function guardProject(run: OpenRun, survey: Survey, freezing: FreezeOptions): () => Promise<Finding[]> {
  const { project } = run
  const statOf = (path: string) => project.store.host.disk.lstat(`${project.root}/${path}`)
  const { declared, testDirs, scope, artifactRoot } = survey.request
  const inputs = new Set([...declared, ...CONFIGURATION_FILES, ...survey.criteria.map(({ path }) => path)])
  const stats = new Map([...inputs].filter((path) => !testDirs.includes(path)).map((path) => [path, statOf(path)]))
  const testFolders = [...new Set([...testDirs, ...Array.from(survey.inventory.files.keys(), dirname)])].filter(
    (folder) => folder !== '' && folder !== '.',
  )
  const wouldBeRead = (path: string) =>
    (testFolders.some((folder) => isWithin(path, folder)) && !isWithin(path, artifactRoot)) ||
    isRunnerConfiguration(path) ||
    isTestDesign(path) ||
    (scope.document === null && isRequirementsName(path) && !basename(path).startsWith('traceability-matrix-'))

  return async () => {
    if (!run.isHistoryIntact()) {
      return [{ code: 'HISTORY_REWRITTEN', message: "The store's history was rewritten during the run." }]
    }
    project.store.refresh()
    const outputs = new Set(declaredOutputs(project))
    // Traces that run side by side write reports and results, and a shell may be writing this one's output to a file.
    const isHarmless = ({ path, before }: FileDifference) =>
      !inputs.has(path) &&
      !isCode(path) &&
      (outputs.has(path) || path.endsWith('.log') || (before ? before.sizeBytes === 0 : !wouldBeRead(path)))
    const scratch = new Scratch(run.transaction.objects)
    const { tree } = await freezeProject(project, scratch, freezing)
    const changes = new Map<string, string>()
    for (const [path, before] of stats) {
      const now = statOf(path)
      if (!before || !now) {
        if (before || now) changes.set(path, now ? 'added' : 'removed')
      } else if (!isSameFile(before, now)) changes.set(path, 'replaced')
      else if (before.mode !== now.mode) changes.set(path, 'permissions changed')
    }
    for (const difference of diffTrees(scratch.objects, run.start.input, tree)) {
      if (!isHarmless(difference)) changes.set(difference.path, difference.change)
    }
    const named = listSome(
      Array.from(changes, ([path, change]) => `${path} (${change})`),
      ', ',
      20,
    )
    const [from, to] = [run.start.revision, await readRevision(project)]
    return [
      from !== to && {
        code: 'REVISION_MOVED',
        message: `The Git revision changed during the run, from ${from ?? 'none'} to ${to ?? 'none'}.`,
      },
      changes.size > 0 && { code: 'FILES_CHANGED', message: `Files changed during the run: ${named}.` },
    ].filter((finding) => finding !== false)
  }
}
