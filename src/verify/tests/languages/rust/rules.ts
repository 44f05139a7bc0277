import { indexBy } from '../../../../maps.ts'
import { excluded, type Standing, worst } from '../../standing.ts'
import { folderOf, foldersAbove } from '../../test-paths.ts'
import { type Codebase, named, type Rules, type Source, type Target, unsure } from '../shared/codebase.ts'
import { evaluate, type Truth } from '../shared/expression.ts'
import { splitCall } from '../shared/facts.ts'
import { relativeTo, stemOf, within } from '../shared/paths.ts'
import { readSettings } from '../shared/settings.ts'
import { CFG } from './attributes.ts'
import { type Manifest, readManifest } from './manifest.ts'
import type { RustFacts } from './read.ts'

type Code = Codebase<RustFacts>

type Declared = Omit<RustFacts['modules'][number], 'explicit'>

/** Files that Cargo builds as crates of their own. */
const ROOT = /^(src\/(lib|main)|(src\/bin|tests|examples|benches)\/[^/]+(\/main)?)\.rs$/

export const rules: Rules<RustFacts> = {
  async imports(source, code) {
    const { path, facts } = source
    const crate = folderOf(manifestPath(path, code) ?? '')
    const parents = await parentsOf(path, code)
    const bases = [
      within(crate, 'src'),
      moduleFolder(path),
      ...foldersAbove(path).filter((folder) => folder.length > crate.length),
    ]
    const used = facts.imports.flatMap((name) => {
      const [head = '', ...rest] = name.split('::')
      const tails = [...rest.map((_, end) => rest.slice(0, end + 1).join('/')), head]
      return /^(std|core|alloc)$/.test(head)
        ? []
        : tails.flatMap((tail) => bases.flatMap((base) => moduleFiles(within(base, tail))))
    })
    const above = facts.imports.some((name) => /^(super|crate)::/.test(name))
      ? parents.map((parent) => parent.path)
      : []
    return [...declaredBy(source).map((module) => module.path), ...used, ...above].filter((file) =>
      code.project.has(file),
    )
  },

  async lookup(call, source, code) {
    const { receiver, name } = splitCall(call)
    if (call.startsWith(CFG)) return []
    const fits = ({ role, block }: { role?: string; block?: number }) =>
      block === undefined && (receiver === undefined || role === 'extension')
    const inFiles = async (files: Source<RustFacts>[]) => {
      const found = named(name, files, fits)
      const kept = await Promise.all(found.map((target) => isHelper(target, code)))
      return found.filter((_, index) => kept[index])
    }
    const own = await inFiles([source])
    const found = own.length > 0 ? own : await inFiles(await code.once(source, 'near', () => filesNear(source, code)))
    return receiver === undefined ? found : unsure(found)
  },

  async configured({ source, owner, test }, code) {
    const path = manifestPath(source.path, code)
    const settings = path
      ? await code.once(path, 'manifest', () => readSettings(code.project, path, readManifest))
      : undefined
    if (settings && 'broken' in settings) return settings.broken
    const build =
      settings && (await code.once(source, 'build', () => buildOf(source, settings.path, settings.value, code)))
    const needs = [...(test.needs ?? []), ...(owner?.group.needs ?? []), ...source.facts.needs, ...(build?.needs ?? [])]
    const standings = needs.map((need): Standing | undefined => {
      const condition = need.slice(CFG.length)
      const truth = evaluate(condition, (option) => truthOf(option, settings?.value))
      const reason = `runs only under cfg(${condition.replace(/\s+/g, ' ')})`
      return truth ? undefined : { state: truth === false ? 'excluded' : 'conditional', reason }
    })
    return worst(build?.standing, ...standings)
  },
}

/** What a file imports, and what the test code among that imports. */
async function filesNear(source: Source<RustFacts>, code: Code): Promise<Source<RustFacts>[]> {
  const direct = await code.imports(source)
  const indirect = await Promise.all((await code.helpers(source)).map((helper) => code.imports(helper)))
  const root = source.facts.imports.some((name) => name.startsWith('crate::'))
    ? ['lib', 'main'].map((name) => within(folderOf(manifestPath(source.path, code) ?? ''), `src/${name}.rs`))
    : []
  return code.sources([...new Set([...direct, ...indirect.flat(), ...root])].filter((path) => code.project.has(path)))
}

/** Tests share their files with the product, whose own `unwrap`, `?` and `assert!` check nothing for a test. */
async function isHelper({ source, routine }: Target<RustFacts>, code: Code): Promise<boolean> {
  if (code.isTestCode(source.path) || /^(assert|check)|test|!$/.test(routine.name)) return true
  const helpers = await code.once(source, 'for tests', async () => {
    const { routines, forTests } = source.facts
    const isWhole = (await parentsOf(source.path, code)).some(({ isForTests }) => isForTests)
    return new Set(isWhole ? routines : forTests.map((index) => routines[index]))
  })
  return helpers.has(routine)
}

function truthOf(option: string, manifest: Manifest | undefined): Truth {
  const feature = /^feature\s*=\s*"(.*)"$/.exec(option)?.[1]
  if (feature !== undefined) return manifest?.features.includes(feature)
  if (/^(test|debug_assertions|true)$/.test(option)) return true
  return /^(miri|loom|doc|docsrs|fuzzing|tarpaulin|coverage|false)$/.test(option) ? false : undefined
}

function manifestPath(path: string, code: Code): string | undefined {
  return foldersAbove(path)
    .map((folder) => within(folder, 'Cargo.toml'))
    .find((file) => code.project.has(file))
}

function moduleFolder(path: string): string {
  return /^(mod|lib|main)$/.test(stemOf(path)) ? folderOf(path) : path.slice(0, -3)
}

function moduleFiles(path: string): string[] {
  return [`${path}.rs`, `${path}/mod.rs`]
}

/** The files that a module's `mod` items may mean. A crate's root keeps its modules beside it, whatever its name. */
function declaredBy({ path, facts }: Source<RustFacts>): Declared[] {
  const folders = new Set([moduleFolder(path), ...(/(^|\/)src\/(?!bin\/[^/]+$)/.test(path) ? [] : [folderOf(path)])])
  return facts.modules.flatMap((module) => {
    const files = module.explicit
      ? [within(folderOf(path), module.path)]
      : [...folders].flatMap((folder) => moduleFiles(within(folder, module.path)))
    return files.map((file) => ({ ...module, path: file }))
  })
}

/** The files of its package that declare a file as a module. */
async function parentsOf(path: string, code: Code): Promise<Declared[]> {
  const manifest = manifestPath(path, code)
  const index = await code.once(manifest, 'parents', async () => {
    const prefix = manifest?.slice(0, -'Cargo.toml'.length) ?? ''
    const sources = await code.sources(
      code.project.paths.filter((file) => file.startsWith(prefix) && file.endsWith('.rs')),
    )
    const links = sources.flatMap((source) =>
      declaredBy(source).map((child) => ({
        child: child.path,
        isForTests: child.isForTests,
        path: source.path,
        needs: [...child.needs, ...source.facts.needs],
      })),
    )
    return indexBy(links, (link) => (link.child === link.path ? [] : [link.child]))
  })
  return index.get(path) ?? []
}

/** Follows a file up to a target of Cargo, gathering the conditions on the way. */
async function buildOf(source: Source<RustFacts>, manifestFile: string, manifest: Manifest, code: Code) {
  const ways = new Map<string, string[]>([[source.path, []]])
  let standing = excluded('is in a file that no target or module declares')
  for (const [path, needs] of ways) {
    const inCrate = relativeTo(folderOf(manifestFile), path)
    const target = manifest.targets.find((candidate) => within(candidate.path) === inCrate)
    if (target || ROOT.test(inCrate)) {
      const isTested = target
        ? target.test !== false && target.harness !== false
        : inCrate.startsWith('src/') || (inCrate.startsWith('tests/') && manifest.autotests)
      const required = (target?.['required-features'] ?? []).map((feature) => `${CFG}feature = "${feature}"`)
      if (isTested) return { needs: [...needs, ...required], standing: undefined }
      standing = excluded(`is in a target that cargo test does not run, by ${manifestFile}`)
    }
    for (const parent of await parentsOf(path, code))
      if (!ways.has(parent.path)) ways.set(parent.path, [...needs, ...parent.needs])
  }
  return { needs: [], standing }
}
