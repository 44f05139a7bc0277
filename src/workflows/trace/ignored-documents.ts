import { dirname } from 'node:path/posix'
import { isFolder } from '../../store/disk.ts'
import { runGit } from '../../store/git.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { isRequirementsName } from '../../verify/criteria/file-names.ts'
import { isTestDesign } from './file-kinds.ts'

const PLANNING_FOLDERS = ['_bmad-output/planning-artifacts', '_bmad-output/implementation-artifacts']

/**
 * The folders of stories that Git ignores, as many teams have it do. Without the target's neighbours, it would seem to
 * be the project's only story, and would be given every other story's labels.
 */
export async function findIgnoredFolders(project: Project, target: string | null): Promise<string[]> {
  if (!project.repository) return []
  const probes = PLANNING_FOLDERS.map((folder) => ({ folder, probe: `${folder}/story.md` }))
  if (target?.includes('/')) probes.push({ folder: dirname(target), probe: target })
  const ignored = await Promise.all(
    probes.map(async ({ folder, probe }) => {
      if (!isFolder(project.store.host.disk.lstat(`${project.root}/${folder}`))) return []
      return (await runGit(project, ['check-ignore', '--quiet', '--', `./${probe}`])).status === 0 ? [folder] : []
    }),
  )
  return [...new Set(ignored.flat())]
}

/** Nothing else is taken from such a folder, since it may be ignored for what else it holds. */
export function documentsIn(project: Project, folders: string[]): string[] {
  const { disk } = project.store.host
  return folders.flatMap((folder) => {
    if (!isFolder(disk.lstat(`${project.root}/${folder}`))) return []
    return [...disk.listWithKinds(`${project.root}/${folder}`)].flatMap(([name, isSubfolder]) => {
      if (name.startsWith('.') || name === 'node_modules') return []
      const path = childPath(folder, name)
      return isSubfolder ? documentsIn(project, [path]) : isRequirementsName(name) ? [path] : []
    })
  })
}

export function testDesignsIn(project: Project, artifactRoot: string): string[] {
  const { disk } = project.store.host
  return [artifactRoot, childPath(artifactRoot, 'test-design')]
    .filter((folder) => isFolder(disk.lstat(`${project.root}/${folder}`)))
    .flatMap((folder) => disk.list(`${project.root}/${folder}`).map((name) => childPath(folder, name)))
    .filter(isTestDesign)
    .sort()
}
