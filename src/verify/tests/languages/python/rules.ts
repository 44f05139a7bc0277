import { excluded, type Standing, worst } from '../../standing.ts'
import { folderOf } from '../../test-paths.ts'
import { type Codebase, named, type Owner, type Rules, type Run, type Source, unsure } from '../shared/codebase.ts'
import { splitCall } from '../shared/facts.ts'
import { covers, relativeTo, within } from '../shared/paths.ts'
import { FIXTURE, type PythonFacts } from './facts.ts'
import { fileOf, functionNamed, pluginsOf } from './modules.ts'
import { findPytestSettings, fitsName, optionAgainstFile, optionAgainstTest } from './pytest-settings.ts'

type Code = Codebase<PythonFacts>

export const rules: Rules<PythonFacts> = {
  inheritsMarks: true,

  async imports(source, code) {
    const filesOf = ({ facts, path }: Source) => facts.imports.flatMap((name) => fileOf(name, path, code) ?? [])
    const direct = filesOf(source)
    // A package of helpers often only hands on what its modules define.
    const packages = await code.sources(direct.filter((path) => path.endsWith('/__init__.py') && code.isTestCode(path)))
    const plugins = code.isTestCode(source.path) ? await pluginsOf(source, code) : []
    return [...direct, ...packages.flatMap(filesOf), ...plugins.map(({ path }) => path)]
  },

  async lookup(call, source, code) {
    if (call.startsWith(FIXTURE)) return fixtureNamed(call.slice(FIXTURE.length), source, code)
    const found = await functionNamed(call, source, code)
    if (found.length > 0) return found
    const { receiver, name } = splitCall(call)
    if (receiver === 'this') return []
    if (receiver !== undefined) return undefined
    // A fixture may hand the test a function that asserts.
    return unsure(await fixtureNamed(name, source, code))
  },

  async setup({ source }, code) {
    return code.once(source, 'autouse', async () =>
      (await pluginsOf(source, code)).flatMap((plugin) =>
        plugin.facts.routines
          .filter(
            ({ role, group, name }) => role === 'setup' && group === undefined && !(name && source.routines.has(name)),
          )
          .map((routine) => ({ source: plugin, routine, sure: true })),
      ),
    )
  },

  async collects(owner, code) {
    if (await isUnittest(owner, code)) return true
    const settings = await settingsOf(owner.source, code)
    const patterns = (settings && 'value' in settings ? settings.value.python_classes : undefined) ?? ['Test']
    const hasConstructor = code.method('__init__', await code.lineage(owner)).length > 0
    return !hasConstructor && code.nesting(owner).every(({ group }) => fitsName(patterns, group.name))
  },

  async configured(run, code) {
    const { source, owner, test } = run
    const settings = await settingsOf(source, code)
    if (settings && 'broken' in settings) return settings.broken
    const plugins = await pluginsOf(source, code)
    const written = [...run.tags, ...source.facts.tags].map((tag) => tag.replace(/:.*/s, ''))
    const id = `/${source.path}::${owner?.group.name ?? ''}::${test.name}`
    const isPicked = (word: string) =>
      id.includes(word) || written.includes(word) || test.needs?.includes(FIXTURE + word)
    const added = plugins
      .flatMap(({ facts }) => facts.hookMarkers)
      .filter(({ words }) => words.length === 0 || words.some(isPicked))
    const markers = [...written, ...added.map(({ marker }) => marker)]
    const names = [
      ...code
        .nesting(owner)
        .map(({ group }) => group.name)
        .reverse(),
      test.name,
    ]
    const options = settings?.value ?? {}
    const path = relativeTo(folderOf(settings?.path ?? ''), source.path)
    const inUnittest = owner !== undefined && (await isUnittest(owner, code))
    const against = (known: string[]) =>
      optionAgainstTest({ path, names, isUnittest: inUnittest, markers: known }, options)
    // A hook's condition is only guessed at, so the markers that it adds can leave a test out, and never bring one in.
    const option =
      code.once(source, inUnittest ? 'unittest file' : 'pytest file', () =>
        optionAgainstFile(path, inUnittest, options),
      ) ??
      (added.length > 0 ? against(markers) : undefined) ??
      against(written)
    return worst(
      option ? excluded(`is left out by pytest's ${option}${settings ? ` in ${settings.path}` : ''}`) : undefined,
      ...plugins.map((plugin) => byPlugin(plugin, run, written)),
      await byUnknownDecorator(run, code),
    )
  },
}

function settingsOf({ path }: Source, code: Code) {
  return code.once(`${folderOf(path)}/`, 'pytest settings', () => findPytestSettings(code.project, path))
}

/** A base from outside the project counts if it is named as test cases are, such as `APITestCase`. */
function isUnittest(owner: Owner<PythonFacts>, code: Code): Promise<boolean> {
  return code.once(owner, 'is unittest', async () => {
    const line = await code.lineage(owner)
    const isOutside = (base: string) => !line.some(({ group }) => group.name === base && !group.bases.includes(base))
    return line.some(({ group }) => group.bases.some((base) => /Test(Case|Base)?$/.test(base) && isOutside(base)))
  })
}

async function fixtureNamed(name: string, source: Source<PythonFacts>, code: Code) {
  for (const file of [source, ...(await pluginsOf(source, code))]) {
    const own = named(name, [file], ({ role }) => role !== undefined)
    const found = own.length > 0 ? own : (await functionNamed(name, file, code)).filter(({ routine }) => routine.role)
    if (found.length > 0) return found
  }
  return []
}

function byPlugin({ path, facts }: Source<PythonFacts>, { source, test }: Run<PythonFacts>, markers: string[]) {
  const ignored = facts.ignored.filter(({ glob }) => covers(within(folderOf(path), glob), source.path, true))
  if (ignored.length > 0) {
    const state = ignored.some(({ always }) => always) ? 'excluded' : 'conditional'
    return { state, reason: `is listed in collect_ignore in ${path}` } satisfies Standing
  }
  const words = facts.hookWords
  const isNamed = (word: string) =>
    markers.includes(word) ||
    test.name === word ||
    test.needs?.includes(FIXTURE + word) ||
    `/${source.path}/`.includes(`/${within(word)}/`)
  if (!words || (words.length > 0 && !words.some(isNamed))) return undefined
  return { state: 'conditional', reason: `may be skipped by a hook in ${path}` } satisfies Standing
}

/** A decorator from outside the project cannot be read, so its name must do. */
async function byUnknownDecorator(
  { source, owner, test }: Run<PythonFacts>,
  code: Code,
): Promise<Standing | undefined> {
  for (const name of [...(test.needs ?? []), ...code.nesting(owner).flatMap(({ group }) => group.needs ?? [])]) {
    if (name.startsWith(FIXTURE) || !/^(skip|xfail|requires?_|needs_|only_)|_only$/i.test(splitCall(name).name))
      continue
    if ((await functionNamed(name, source, code)).length === 0)
      return { state: 'conditional', reason: `marked @${name}` }
  }
  return undefined
}
