import { declaredOutputs } from '../../store/declared-outputs.ts'
import { gitFailed, runGit } from '../../store/git.ts'
import { isWithin, pathsFromBytes } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { isCode } from './file-kinds.ts'

/** Whether the code differs from the revision. `evidence` lists the files and folders that say nothing about the code. */
export async function hasUncommittedChanges(project: Project, evidence: string[]): Promise<boolean> {
  if (!project.repository) return false
  const list = async (args: string[]) => {
    const result = await runGit(project, args)
    if (result.status !== 0) throw gitFailed(result)
    return pathsFromBytes(result.stdout)
  }
  const [changed, untracked] = await Promise.all([
    list(['diff', '--name-only', '--no-renames', '--relative', '-z', 'HEAD', '--']),
    list(['ls-files', '-z', '--others', '--exclude-standard']),
  ])
  const outputs = new Set(declaredOutputs(project))
  const isEvidence = (path: string) =>
    outputs.has(path) || (!isCode(path) && evidence.some((each) => each !== '' && isWithin(path, each)))
  return [...changed, ...untracked.filter(isCode)].some((path) => !isEvidence(path))
}
