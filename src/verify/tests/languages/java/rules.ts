import { excluded } from '../../standing.ts'
import { folderOf, foldersAbove } from '../../test-paths.ts'
import { type ClassFacts, filesOfClasses } from '../shared/classes.ts'
import type { Codebase, Rules, Run } from '../shared/codebase.ts'
import { evaluate } from '../shared/expression.ts'
import { splitCall } from '../shared/facts.ts'
import { covers, within } from '../shared/paths.ts'
import { readSettings } from '../shared/settings.ts'
import { simpleName } from '../shared/syntax.ts'
import { type Plugins, readGradle, readPom, type Selection } from './build-files.ts'
import { readTestng, takes } from './testng.ts'

const DEFAULT_INCLUDES = {
  surefire: ['Test*', '*Test', '*Tests', '*TestCase'],
  failsafe: ['IT*', '*IT', '*ITCase'],
  gradle: ['*'],
}

export const rules: Rules<ClassFacts> = {
  imports: filesOfClasses,

  async configured(run, code) {
    const { source, test } = run
    const builds = await code.once(`${folderOf(source.path)}/`, 'builds', async () => {
      const found = foldersAbove(source.path).flatMap((folder) => [
        readSettings(code.project, within(folder, 'pom.xml'), readPom),
        readSettings(code.project, within(folder, 'build.gradle'), readGradle),
        readSettings(code.project, within(folder, 'build.gradle.kts'), readGradle),
      ])
      return (await Promise.all(found)).filter((build) => build !== undefined)
    })
    if (builds.length === 0) return undefined
    const plugins: Plugins = {}
    for (const build of builds.toReversed()) {
      if ('broken' in build) return build.broken
      for (const name of namesOf(build.value)) plugins[name] = { ...plugins[name], ...build.value[name] }
    }
    const tags = [...run.tags, ...(await composedTags(run, code))]
    const faults = []
    for (const name of namesOf(plugins)) {
      const selection = { includes: DEFAULT_INCLUDES[name], ...plugins[name] }
      const files = selection.suites?.map((file) => within(folderOf(builds[0]?.path ?? ''), file))
      if (files && !(await isInSuites(files, run, code))) faults.push(files.join(' and '))
      else {
        const rest = files ? { ...selection, includes: ['*'], excludes: [] } : selection
        faults.push(settingAgainst(rest, source.path, test.name, tags))
      }
    }
    if (faults.length === 0 || faults.includes(undefined)) return undefined
    return excluded(`is left out by ${faults[0]} for ${builds[0]?.path}`)
  },
}

/** The tags on the project's own annotations, such as an `@IntegrationTest` that carries `@Tag("integration")`. */
async function composedTags({ source, owner, test }: Run<ClassFacts>, code: Codebase<ClassFacts>): Promise<string[]> {
  const classes = await code.classesAround(owner)
  const marked = [{ source, needs: test.needs }, ...classes.map((each) => ({ ...each, needs: each.group.needs }))]
  const tags = []
  const seen = new Set<unknown>()
  for (const { source: file, needs = [] } of marked) {
    for (const need of needs) {
      const [annotation] = await code.classesNamed(splitCall(need).receiver ?? '', file)
      if (!annotation || seen.has(annotation)) continue
      seen.add(annotation)
      tags.push(...(annotation.group.tags ?? []))
      marked.push({ source: annotation.source, needs: annotation.group.needs })
    }
  }
  return tags
}

async function isInSuites(files: string[], run: Run<ClassFacts>, code: Codebase<ClassFacts>): Promise<boolean> {
  const type = code.nesting(run.owner).at(-1)?.group.name ?? ''
  const pending = new Set(files)
  for (const path of pending) {
    const suite = await code.once(path, 'testng', () => readSettings(code.project, path, readTestng))
    if (!suite || 'broken' in suite) continue
    if (suite.value.runs.some((each) => takes(each, run.source.facts.namespace, type, run.test.name, run.tags)))
      return true
    for (const file of suite.value.files) pending.add(within(folderOf(path), file))
  }
  return false
}

function namesOf(plugins: Plugins): (keyof Plugins)[] {
  return Object.keys(plugins) as (keyof Plugins)[]
}

function settingAgainst(selection: Selection, path: string, method: string, tags: string[]): string | undefined {
  const stem = path.replace(/\.java$/, '')
  const matches = (pattern: string) => {
    const regex = /^%regex\[(.*)\]$/.exec(pattern)?.[1]
    // Running a project's own expression could take any time, so only its longest word is sought.
    if (regex) return (regex.replace(/class$/, '').match(/\w+/g) ?? []).some((word) => stem.includes(word))
    const [file = '', methods = '*'] = pattern.split('#')
    const glob = file.replace(/\.(java|class|\*)$/, '').replaceAll('.', '/')
    // Gradle's filters may end in the name of a method.
    const isNamed = [stem, `${stem}/${method}`].some(
      (name) =>
        covers(`**/${glob || '*'}`, name) &&
        (name === stem || /\.[a-z]\w*\*?$/.test(file.replace(/\.(java|class)$/, ''))),
    )
    return isNamed && methods.split('+').some((name) => covers(name, method))
  }
  const isTagged = (expression: string) =>
    evaluate(expression, (tag) => tags.includes(tag) || tags.includes(simpleName(tag)))
  if (selection.skip?.includes('true')) return 'skipTests'
  if (!selection.includes?.some(matches)) return 'the includes'
  if (selection.excludes?.some(matches)) return 'the excludes'
  if (selection.excludedGroups?.some(isTagged)) return 'the excluded groups'
  return selection.groups && !selection.groups.some(isTagged) ? 'the groups' : undefined
}
