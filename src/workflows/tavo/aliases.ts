import { posix } from 'node:path'
import { parse } from 'jsonc-parser'
import * as v from 'valibot'
import type { App } from './app.ts'

/** A specifier pattern with at most one `*`, and the project paths that it stands for. */
type Alias = [pattern: string, targets: string[]]

const optional = <S extends v.GenericSchema>(schema: S) => v.fallback(v.optional(schema), undefined)
const SettingsSchema = v.object({
  extends: optional(v.union([v.string(), v.array(v.string())])),
  references: optional(v.array(v.object({ path: v.string() }))),
  compilerOptions: optional(
    v.object({ baseUrl: optional(v.string()), paths: optional(v.record(v.string(), v.array(v.string()))) }),
  ),
  imports: optional(v.record(v.string(), v.unknown())),
})

/** Vite aliases are code, so the two customary ones are assumed. */
const CUSTOMARY: Alias[] = [
  ['@/*', ['src/*']],
  ['~/*', ['src/*']],
  ['/*', ['*', 'public/*']],
]

/**
 * Returns the project paths that a specifier which is not relative may stand for, by tsconfig.json and package.json.
 * `isCertain` means that it cannot be a package, so one of them must exist.
 */
export function aliasResolver(app: App): (specifier: string) => { bases: string[]; isCertain: boolean } {
  const seen = new Set<string>()
  const read = (file: string) => {
    const isNew = seen.size < seen.add(file).size && app.isFile(file)
    return v.parse(v.fallback(SettingsSchema, {} as never), isNew ? parse(app.read(file).toString()) : {})
  }
  const fromTsconfig = (file: string): Alias[] => {
    const { extends: parents = [], references = [], compilerOptions: { baseUrl, paths = {} } = {} } = read(file)
    const at = (...parts: string[]) => posix.join(posix.dirname(file), ...parts)
    const others = [...[parents].flat(), ...references.map(({ path }) => path)].filter((path) => path.startsWith('.'))
    return [
      ...Object.entries(paths).map(
        ([pattern, targets]): Alias => [pattern, targets.map((each) => at(baseUrl ?? '', each))],
      ),
      ...(baseUrl === undefined ? [] : [['*', [at(baseUrl, '*')]] as Alias]),
      ...others.flatMap((path) => ['', '.json', '/tsconfig.json'].flatMap((ending) => fromTsconfig(at(path + ending)))),
    ]
  }
  const stringsIn = (value: unknown): string[] =>
    typeof value === 'string' ? [value] : Object.values(Object(value)).flatMap(stringsIn)
  const subpaths = Object.entries(read('package.json').imports ?? {}).map(([pattern, value]): Alias => {
    return [pattern, stringsIn(value).flatMap((target) => (target.startsWith('./') ? target.slice(2) : []))]
  })
  const declared = [...fromTsconfig('tsconfig.json'), ...fromTsconfig('jsconfig.json'), ...subpaths]
  return (specifier) => {
    const bases = declared.flatMap((alias) => expand(alias, specifier))
    const isCertain =
      /^([@~]\/|#)/.test(specifier) && declared.some((alias) => alias[0] !== '*' && expand(alias, specifier).length)
    return {
      bases: isCertain ? bases : [...bases, ...CUSTOMARY.flatMap((alias) => expand(alias, specifier))],
      isCertain,
    }
  }
}

function expand([pattern, targets]: Alias, specifier: string): string[] {
  const [prefix = '', suffix] = pattern.split('*')
  if (suffix === undefined) return specifier === pattern ? targets : []
  if (!specifier.startsWith(prefix) || !specifier.endsWith(suffix)) return []
  const middle = specifier.slice(prefix.length, specifier.length - suffix.length)
  return targets.map((target) => posix.normalize(target.replace('*', () => middle)))
}
