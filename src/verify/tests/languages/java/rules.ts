import { type ClassFacts, filesOfClasses } from '../shared/classes.ts'
import type { Codebase, Rules, Run } from '../shared/codebase.ts'
import { evaluate } from '../shared/expression.ts'
import { excluded, splitCall } from '../shared/facts.ts'
import { covers, folderOf, foldersAbove, within } from '../shared/paths.ts'
import { parseXml, readSettings, select, textsAt } from '../shared/settings.ts'
import { simpleName } from '../shared/syntax.ts'
import { readTestng, takes } from './testng.ts'

/** What one of Surefire, Failsafe and Gradle's `test` task is told. A module's settings replace those of its parent. */
interface Selection {
  includes?: string[]
  excludes?: string[]
  groups?: string[]
  excludedGroups?: string[]
  skip?: string[]
  /** TestNG's suite files, which take the place of the includes and excludes. */
  suites?: string[]
}

type Plugins = Partial<Record<'surefire' | 'failsafe' | 'gradle', Selection>>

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
  const classes = (await Promise.all(code.nesting(owner).map((member) => code.lineage(member)))).flat()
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

function selectionOf(lists: Required<Selection>): Selection {
  return Object.fromEntries(Object.entries(lists).filter(([, values]) => values.length > 0))
}

/** Profiles count only where they are active by default. */
async function readPom(text: string): Promise<Plugins> {
  const project = await parseXml(text)
  const active = select(project, 'profiles/profile').filter(
    (profile) => textsAt(profile, 'activation/activeByDefault')[0] === 'true',
  )
  const at = (path: string) => [project, ...active].flatMap((root) => select(root, path))
  const properties = new Map(
    at('properties').flatMap(({ children }) => children.map((child) => [child.name, child.text] as const)),
  )
  const plugins: Plugins = {}
  for (const name of ['surefire', 'failsafe'] as const) {
    const declared = (path: string) =>
      at(path).filter((plugin) => textsAt(plugin, 'artifactId')[0] === `maven-${name}-plugin`)
    const used = declared('build/plugins/plugin')
    if (name === 'failsafe' && used.length === 0) continue
    const configurations = [...declared('build/pluginManagement/plugins/plugin'), ...used].flatMap((plugin) => [
      ...select(plugin, 'configuration'),
      ...(name === 'failsafe' ? select(plugin, 'executions/execution/configuration') : []),
    ])
    const values = (path: string, property = '') =>
      [...configurations.flatMap((configuration) => textsAt(configuration, path)), properties.get(property) ?? '']
        .map((value) => value.replace(/\$\{([^}]+)\}/g, (_, key: string) => properties.get(key) ?? ''))
        .flatMap((value) => value.split(','))
        .map((value) => value.trim())
        .filter(Boolean)
    plugins[name] = selectionOf({
      includes: values('includes/include'),
      excludes: values('excludes/exclude'),
      groups: values('groups', 'groups'),
      excludedGroups: values('excludedGroups', 'excludedGroups'),
      suites: values('suiteXmlFiles/suiteXmlFile').concat(values('suiteXmlFiles/file')),
      skip: [...values('skipTests', 'skipTests'), ...values('skip', 'maven.test.skip')],
    })
  }
  return plugins
}

/** A build script is a program, so only literal exclusions in the block of the `test` task are read. */
function readGradle(text: string): Plugins {
  const blocks = text.matchAll(
    /^(?:tasks\.)?(?:test|named(?:<Test>)?\(["']test["']\)|withType[<(]Test\b.*?)\s*\{$(.*?)^\}/gms,
  )
  const task = [...blocks].map(([, body]) => body).join('\n')
  const values = (call: string) =>
    [...task.matchAll(new RegExp(`^[^/\\n]*\\b(?:${call})\\b(.*)`, 'gm'))].flatMap(([, rest = '']) =>
      [...rest.matchAll(/["']([^"']+)["']/g)].map(([, value = '']) => value),
    )
  const lists = {
    includes: values('include|includeTestsMatching'),
    suites: values('suites|suiteXmlFiles'),
    excludes: values('exclude|excludeTestsMatching'),
    groups: values('includeTags|includeCategories|includeGroups'),
    excludedGroups: values('excludeTags|excludeCategories|excludeGroups'),
  }
  return {
    gradle: selectionOf({ ...lists, skip: /^\s*(enabled\s*=?|isEnabled\s*=)\s*false/m.test(task) ? ['true'] : [] }),
  }
}
