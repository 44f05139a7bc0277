import type { SourceProject } from '../model.ts'
import { foldersAbove, nameOf } from '../test-paths.ts'
import type { Runner } from './facts.ts'

/** Which files one configuration runs. The patterns are regular expressions over `/` and a project-relative path. */
export interface Selection {
  runner: Runner
  /** A file must match one pattern of each. */
  requires: { setting: string; patterns: string[] }[]
  excludes: { setting: string; patterns: string[] }[]
}

const CONFIG_NAME =
  /^(?:package\.json|deno\.jsonc?|\.mocharc\.\w+|jest[-.\w]*\.json|(?:jest|vitest|vite|playwright|cypress|ava)(?:[-.][-.\w]+)?\.config(?:\.[-\w]+)?\.[cm]?[jt]s|vitest\.workspace\.[cm]?[jt]s)$/

interface Configured {
  path: string
  runner: Runner
  rules: { setting: string; isRequired: boolean; patterns: RegExp[] }[]
}

/**
 * Why no runner runs a file, if the configuration shows that. For each runner, the nearest folder that configures it
 * decides, and any one configuration that takes the file is enough: projects keep one for each kind of test.
 */
export async function findExclusion(
  path: string,
  runners: Runner[],
  project: SourceProject,
): Promise<string | undefined> {
  const decided = new Set<Runner>()
  let reason: string | undefined
  for (const folder of foldersAbove(path)) {
    const all = await project.once(`runners:${folder}`, () => readFolder(folder, project))
    const fitting = all.filter(
      ({ runner }) => !decided.has(runner) && (runners.length === 0 || runners.includes(runner)),
    )
    for (const config of fitting) {
      const rule = config.rules.find(
        (each) => each.patterns.some((pattern) => pattern.test(`/${path}`)) !== each.isRequired,
      )
      if (!rule) return undefined
      if (!reason || !rule.isRequired) reason = `${rule.setting} in ${config.path} leaves it out`
      decided.add(config.runner)
    }
  }
  return reason
}

async function readFolder(folder: string, project: SourceProject): Promise<Configured[]> {
  const found: Configured[] = []
  for (const path of project.filesIn(folder).filter((each) => CONFIG_NAME.test(nameOf(each)))) {
    const selections = await project.derive('selections', path, async (text) => {
      if (nameOf(path) === 'package.json' && !/"(?:jest|mocha|ava)"\s*:\s*\{/.test(text)) return []
      return (await import('./selections.ts')).readSelections(text, path)
    })
    for (const { runner, requires, excludes } of selections ?? []) {
      const rules = [...excludes, ...requires].map((rule) => ({
        setting: rule.setting,
        isRequired: requires.includes(rule),
        patterns: rule.patterns.map((source) => new RegExp(source)),
      }))
      found.push({ path, runner, rules })
    }
  }
  return found
}
