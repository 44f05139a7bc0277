import { join, relative } from 'node:path'
import ignore from 'ignore'
import { bestEffort, readFile } from '../../store/disk-files.ts'
import { runGit } from '../../store/git.ts'
import type { Project } from '../../store/project.ts'
import { ancestors } from '../../store/repository.ts'
import { foldersAbove } from '../../verify/tests/test-paths.ts'

/** Ignore files by the absolute folder that they rule, lowest precedence first. */
export type IgnoreRules = Map<string, string>

/** The rules as they are now: the repository's and the user's own, those above the project, and those of `paths`. */
export async function readIgnoreRules(project: Project, paths: Iterable<string>): Promise<IgnoreRules> {
  const { root, repository, env } = project
  const read = (path: string) => bestEffort(() => readFile(project.store.host.disk, path).toString()) ?? ''
  const rules: IgnoreRules = new Map()
  const add = (folder: string, file: string) => rules.set(folder, `${rules.get(folder) ?? ''}\n${read(file)}`)
  if (repository) {
    const configured = (await runGit(project, ['config', '--path', 'core.excludesFile'])).stdout.toString().trim()
    add(repository.worktree, configured || join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'git/ignore'))
    add(repository.worktree, join(repository.commonFolder, 'info/exclude'))
    for (const folder of ancestors(root)) {
      if (folder !== root && !relative(repository.worktree, folder).startsWith('..'))
        add(folder, join(folder, '.gitignore'))
    }
  }
  const files = [...paths].filter((path) => path.endsWith('/.gitignore'))
  for (const path of ['.gitignore', ...files]) add(join(root, path, '..'), join(root, path))
  return rules
}

/** Whether `rules` hide a project-relative path, or a folder above it. A folder's path ends in a slash. */
export function ignoredBy(project: Project, rules: IgnoreRules): (path: string) => boolean {
  const matchers = [...rules]
    .sort(([a], [b]) => b.length - a.length)
    .map(([folder, text]) => ({
      folder: `${folder}/`,
      matcher: ignore({ ignorecase: false, allowRelativePaths: true }).add(text.replaceAll('\uFEFF', '')),
    }))
  const hides = (path: string) => {
    const absolute = `${project.root}/${path}`
    for (const { folder, matcher } of matchers) {
      if (!absolute.startsWith(folder) || absolute === folder) continue
      const { ignored, unignored } = matcher.test(absolute.slice(folder.length))
      if (ignored || unignored) return ignored
    }
    return false
  }
  return (path) =>
    hides(path) || [...foldersAbove(path.replace(/\/$/, ''))].some((folder) => folder !== '' && hides(`${folder}/`))
}
