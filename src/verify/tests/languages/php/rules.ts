import { excluded } from '../../standing.ts'
import { folderOf, foldersAbove } from '../../test-paths.ts'
import { filesOfClasses } from '../shared/classes.ts'
import type { Codebase, Owner, Rules, Source, Target } from '../shared/codebase.ts'
import { splitCall } from '../shared/facts.ts'
import { covers, relativeTo, within } from '../shared/paths.ts'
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

  async lookup(call, source, code) {
    const { receiver, name } = splitCall(call)
    const found = receiver === 'this' ? code.method(name, (await givenTo(source, code)).classes) : []
    return found.length > 0 ? found : undefined
  },

  async setup({ source }, code) {
    const { hooks, classes } = await givenTo(source, code)
    return [...hooks, ...code.method('setUp', classes)]
  },

  async configured({ source, tags: own }, code) {
    const tags = [...own, ...(await givenTo(source, code)).tags]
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

/** The groups, hooks and test case classes that a file of Pest tests gives itself, or gets from a `Pest.php` above. */
function givenTo(source: Source<PhpFacts>, code: Codebase<PhpFacts>) {
  return code.once(source, 'given', async () => {
    const given = { tags: [] as string[], hooks: [] as Target<PhpFacts>[], classes: [] as Owner<PhpFacts>[] }
    const above = source.facts.isPest ? foldersAbove(source.path).map((folder) => within(folder, 'Pest.php')) : []
    for (const file of [source, ...(await code.sources(above.filter((path) => code.project.has(path))))]) {
      for (const { folders, tags, bases, hooks } of file.facts.scopes) {
        const isCovered = folders.some((folder) => covers(within(folderOf(file.path), folder), source.path))
        if (!isCovered && folders.length > 0) continue
        // With no folder, only the hooks of Pest.php reach other files.
        given.hooks.push(...hooks.map((body) => ({ source: file, routine: { name: '', body }, sure: true })))
        if (!isCovered && file !== source) continue
        given.tags.push(...tags)
        for (const base of bases) {
          const [owner] = await code.classesNamed(base, file)
          if (owner) given.classes.push(...(await code.lineage(owner)))
        }
      }
    }
    return given
  })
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
