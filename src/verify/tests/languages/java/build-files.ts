import { parseXml, select, textsAt } from '../shared/settings.ts'

/** What one of Surefire, Failsafe and Gradle's `test` task is told. A module's settings replace those of its parent. */
export interface Selection {
  includes?: string[]
  excludes?: string[]
  groups?: string[]
  excludedGroups?: string[]
  skip?: string[]
  /** TestNG's suite files, which take the place of the includes and excludes. */
  suites?: string[]
}

export type Plugins = Partial<Record<'surefire' | 'failsafe' | 'gradle', Selection>>

/** Profiles count only where they are active by default. */
export async function readPom(text: string): Promise<Plugins> {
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
export function readGradle(text: string): Plugins {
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

function selectionOf(lists: Required<Selection>): Selection {
  return Object.fromEntries(Object.entries(lists).filter(([, values]) => values.length > 0))
}
