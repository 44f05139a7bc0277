import { filesOfClasses } from '../shared/classes.ts'
import type { Codebase, Rules } from '../shared/codebase.ts'
import { excluded } from '../shared/facts.ts'
import { covers, folderOf, foldersAbove, relativeTo, within } from '../shared/paths.ts'
import { parseXml, readSettings, select, textsAt } from '../shared/settings.ts'
import type { PhpFacts } from './read.ts'

const FILES = ['phpunit.xml', 'phpunit.dist.xml', 'phpunit.xml.dist']

export const rules: Rules<PhpFacts> = {
  async imports(source, code) {
    const required = source.facts.required.map((path) => within(folderOf(source.path), path))
    const loaded = foldersAbove(source.path).flatMap((folder) =>
      ['Pest.php', 'Helpers.php'].map((name) => within(folder, name)),
    )
    return [
      ...(await filesOfClasses(source, code)),
      ...[...required, ...loaded].filter((path) => code.project.has(path)),
    ]
  },

  async configured({ source, tags }, code) {
    const settings = await code.once(`${folderOf(source.path)}/`, 'phpunit', () => findSettings(source.path, code))
    if (!settings || 'broken' in settings) return settings?.broken
    const { suites, groups, excludedGroups } = settings.value
    const path = relativeTo(folderOf(settings.path), source.path)
    const isListed = suites.some(
      ({ places, excludes }) =>
        places.some(({ glob, suffix }) => covers(within(glob), path) && path.endsWith(suffix)) &&
        !excludes.some((glob) => covers(within(glob), path)),
    )
    if (suites.length > 0 && !isListed) return excluded(`is in no test suite of ${settings.path}`)
    const isIn = (names: string[]) => names.some((name) => tags.includes(name))
    const isLeftOut = isIn(excludedGroups) || (groups.length > 0 && !isIn(groups))
    return isLeftOut ? excluded(`is left out by the groups in ${settings.path}`) : undefined
  },
}

async function findSettings(path: string, { project }: Codebase<PhpFacts>) {
  const file = foldersAbove(path)
    .flatMap((folder) => FILES.map((name) => within(folder, name)))
    .find((candidate) => project.has(candidate))
  return file === undefined ? undefined : readSettings(project, file, readPhpunit)
}

async function readPhpunit(text: string) {
  const root = await parseXml(text)
  const chosen = root?.attributes.defaultTestSuite?.split(',').map((name) => name.trim())
  const suites = [...select(root, 'testsuites/testsuite'), ...select(root, 'testsuite')]
    .filter(({ attributes }) => !chosen || chosen.includes(attributes.name ?? ''))
    .map((suite) => ({
      places: [
        ...select(suite, 'directory').map((folder) => ({
          glob: folder.text,
          suffix: folder.attributes.suffix ?? 'Test.php',
        })),
        ...textsAt(suite, 'file').map((glob) => ({ glob, suffix: '' })),
      ],
      excludes: textsAt(suite, 'exclude'),
    }))
  return {
    suites,
    groups: textsAt(root, 'groups/include/group'),
    excludedGroups: textsAt(root, 'groups/exclude/group'),
  }
}
