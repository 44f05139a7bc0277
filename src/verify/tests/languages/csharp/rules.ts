import { excluded, type Standing } from '../../standing.ts'
import { folderOf, foldersAbove } from '../../test-paths.ts'
import { type ClassFacts, filesOfClasses } from '../shared/classes.ts'
import type { Codebase, Rules, Run } from '../shared/codebase.ts'
import { evaluate } from '../shared/expression.ts'
import { covers, within } from '../shared/paths.ts'
import { parseXml, readSettings, select, textsAt } from '../shared/settings.ts'

type Code = Codebase<ClassFacts>

interface Build {
  broken?: Standing
  removed: { glob: string; by: string }[]
  filters: { expression: string; by: string }[]
}

export const rules: Rules<ClassFacts> = {
  imports: filesOfClasses,

  async configured(run, code) {
    const { path } = run.source
    const { broken, removed, filters } = await code.once(`${folderOf(path)}/`, 'build', () => buildOf(path, code))
    const removal = removed.find(({ glob }) => covers(glob, path))
    if (broken || removal) return broken ?? excluded(`is removed from the build by ${removal?.by}`)
    const filter = filters.find(({ expression }) => !passes(expression, run, code))
    return filter && excluded(`is left out by the filter in ${filter.by}`)
  },
}

/** What the nearest project file and `Directory.Build.props` say, with the run settings that they name. */
async function buildOf(path: string, { project }: Code): Promise<Build> {
  const above = foldersAbove(path).flatMap((folder) => project.filesIn(folder))
  const projectFile = above.find((file) => file.endsWith('.csproj'))
  const shared = above.find((file) => /(^|\/)Directory\.Build\.props$/.test(file))
  const build: Build = { removed: [], filters: [] }
  if (!projectFile) return build
  const home = folderOf(projectFile)
  let runSettings: string | undefined
  for (const by of shared ? [shared, projectFile] : [projectFile]) {
    const settings = await readSettings(project, by, readProject)
    if (!settings || 'broken' in settings) return { ...build, broken: settings?.broken }
    const { removed, filter, settingsFile } = settings.value
    build.removed.push(...removed.map((glob) => ({ glob: within(home, glob), by })))
    if (filter) build.filters = [{ expression: filter, by }]
    const base = settingsFile?.startsWith('$(MSBuildThisFileDirectory)') ? folderOf(by) : home
    if (settingsFile) runSettings = within(base, settingsFile.replace(/^\$\(\w+\)/, ''))
  }
  const settings = runSettings ? await readSettings(project, runSettings, readFilter) : undefined
  if (settings && 'broken' in settings) return { ...build, broken: settings.broken }
  if (settings) build.filters.push({ expression: settings.value, by: settings.path })
  return build
}

async function readProject(text: string) {
  const root = await parseXml(text)
  const items = select(root, 'ItemGroup/Compile')
  return {
    removed: items.flatMap(({ attributes }) => attributes.Remove?.split(';') ?? []).filter(Boolean),
    filter: textsAt(root, 'PropertyGroup/VSTestTestCaseFilter').at(-1),
    settingsFile: textsAt(root, 'PropertyGroup/RunSettingsFilePath').at(-1),
  }
}

async function readFilter(text: string): Promise<string | undefined> {
  return textsAt(await parseXml(text), 'RunConfiguration/TestCaseFilter')[0] || undefined
}

/** Evaluates a filter such as `Category!=Slow&FullyQualifiedName~Cart`. A bare word is sought in the full name. */
function passes(expression: string, { source, owner, test, tags }: Run<ClassFacts>, code: Code): boolean {
  const classes = code.nesting(owner).map(({ group }) => group.name)
  const type = [source.facts.namespace, classes.reverse().join('+')].filter(Boolean).join('.')
  const names: Record<string, string> = { fullyqualifiedname: `${type}.${test.name}`, classname: type, name: test.name }
  const valuesOf = (property: string) => {
    if (Object.hasOwn(names, property)) return [names[property] as string]
    const traits = tags.filter((tag) => tag.toLowerCase().startsWith(`${property}: `))
    const categories = property.endsWith('category') ? tags.filter((tag) => !tag.includes(': ')) : []
    return [...traits.map((tag) => tag.slice(property.length + 2)), ...categories]
  }
  const settled = expression.toLowerCase().replace(/[^\s()&|][^()&|]*/g, (condition) => {
    const [, property = 'fullyqualifiedname', negated, operator, wanted = condition] =
      /^([\w.]+)\s*(!?)([=~])(.*)/s.exec(condition) ?? []
    const isMet = valuesOf(property).some((value) =>
      operator === '=' ? value.toLowerCase() === wanted.trim() : value.toLowerCase().includes(wanted.trim()),
    )
    return String(isMet !== Boolean(negated))
  })
  return evaluate(settled, (word) => word === 'true') === true
}
