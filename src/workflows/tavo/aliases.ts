import { posix } from 'node:path'
import { parse } from 'jsonc-parser'
import * as v from 'valibot'
import { VITE_CONFIG_FILES } from '../../verify/tavo/config.ts'
import type { App } from './app.ts'

/** A specifier pattern with at most one `*`, and the project paths that it stands for. */
type Alias = [pattern: string, targets: string[]]

export type AliasResolver = (specifier: string) => { bases: string[]; isCertain: boolean }

interface Inherited {
  folder: string
  baseUrl: string | undefined
  paths: Record<string, string[]> | undefined
  referred: string[]
}

const optional = <S extends v.GenericSchema>(schema: S) => v.fallback(v.optional(schema), undefined)
const SettingsSchema = v.object({
  extends: optional(v.union([v.string(), v.array(v.string())])),
  references: optional(v.array(v.object({ path: v.string() }))),
  compilerOptions: optional(
    v.object({ baseUrl: optional(v.string()), paths: optional(v.record(v.string(), v.array(v.string()))) }),
  ),
  imports: optional(v.record(v.string(), v.unknown())),
})

const NO_PACKAGE_NAME = /^([@~]\/|[#$])/

/** A Vite plugin or a computed value can define aliases too, so the customary ones are assumed. */
const CUSTOMARY: Alias[] = [
  ['@/*', ['src/*']],
  ['~/*', ['src/*']],
  ['/*', ['*', 'public/*']],
]

/**
 * Returns the project paths that a specifier which is not relative may stand for, by tsconfig.json, package.json and
 * the Vite config. `isCertain` means that it cannot be a package, so one of them must exist.
 */
export async function aliasResolver(app: App): Promise<AliasResolver> {
  const read = (file: string) =>
    v.parse(v.fallback(SettingsSchema, {} as never), app.isFile(file) ? parse(app.read(file).toString()) : {})
  /** The settings of a tsconfig after those it extends, as project paths, and the aliases of those it refers to. */
  const settingsOf = (file: string, extended: Set<string>): Inherited[] => {
    if (extended.size === extended.add(file).size) return []
    const { extends: parents = [], references = [], compilerOptions: { baseUrl, paths } = {} } = read(file)
    const folder = posix.dirname(file)
    const filesOf = (named: string[]) =>
      named
        .filter((path) => path.startsWith('.'))
        .flatMap((path) => ['', '.json', '/tsconfig.json'].map((ending) => posix.join(folder, path + ending)))
    return [
      ...filesOf([parents].flat()).flatMap((parent) => settingsOf(parent, extended)),
      { folder, baseUrl, paths, referred: filesOf(references.map(({ path }) => path)) },
    ]
  }
  const projects = new Set<string>()
  const fromTsconfig = (file: string): Alias[] => {
    if (projects.size === projects.add(file).size) return []
    const chain = settingsOf(file, new Set())
    const withBase = chain.findLast(({ baseUrl }) => baseUrl !== undefined)
    const base = withBase && pathFrom(withBase.folder, withBase.baseUrl ?? '')
    const { folder = '.', paths = {} } = chain.findLast((each) => each.paths) ?? {}
    return [
      ...Object.entries(paths).map(
        ([pattern, targets]): Alias => [pattern, targets.map((each) => pathFrom(base ?? folder, each))],
      ),
      ...(base === undefined ? [] : [['*', [posix.join(base, '*')]] as Alias]),
      ...chain.flatMap(({ referred }) => referred.flatMap(fromTsconfig)),
    ]
  }
  const stringsIn = (value: unknown): string[] =>
    typeof value === 'string' ? [value] : Object.values(Object(value)).flatMap(stringsIn)
  const subpaths = Object.entries(read('package.json').imports ?? {}).map(([pattern, value]): Alias => {
    return [pattern, stringsIn(value).flatMap((target) => (target.startsWith('./') ? target.slice(2) : []))]
  })
  const declared = [...fromTsconfig('tsconfig.json'), ...fromTsconfig('jsconfig.json'), ...subpaths]
  // What Vite does decides what is bundled, so its aliases come first.
  const bundled = await fromViteConfig(app)
  const all = [...bundled, ...declared]
  // Vite never falls back on a package. Its aliases are read by guesswork, so only one that leads somewhere is sure.
  const sure = bundled.filter(([, [path = '']]) => app.stat(path.replace(/\/\*$/, '')))
  const named = declared.filter(([pattern]) => pattern !== '*')
  return (specifier) => {
    const bases = all.flatMap((alias) => expand(alias, specifier))
    const applies = (alias: Alias) => expand(alias, specifier).length > 0
    const isCertain = sure.some(applies) || (NO_PACKAGE_NAME.test(specifier) && named.some(applies))
    return {
      bases: isCertain ? bases : [...bases, ...CUSTOMARY.flatMap((alias) => expand(alias, specifier))],
      isCertain,
    }
  }
}

async function fromViteConfig(app: App): Promise<Alias[]> {
  const file = VITE_CONFIG_FILES.find((each) => app.isFile(each))
  if (!file) return []
  await app.load([file])
  return (app.source(file).value.aliases ?? []).flatMap(([prefix, path]): Alias[] => [
    [prefix, [path]],
    [`${prefix}/*`, [`${path}/*`]],
  ])
}

function pathFrom(folder: string, path: string): string {
  const fromRoot = path.replace(/^\$\{configDir\}/, '.')
  return posix.join(fromRoot === path ? folder : '.', fromRoot)
}

function expand([pattern, targets]: Alias, specifier: string): string[] {
  const [prefix = '', suffix] = pattern.split('*')
  if (suffix === undefined) return specifier === pattern ? targets : []
  if (!specifier.startsWith(prefix) || !specifier.endsWith(suffix)) return []
  const middle = specifier.slice(prefix.length, specifier.length - suffix.length)
  return targets.map((target) => posix.normalize(target.replace('*', () => middle)))
}
