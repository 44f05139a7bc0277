import { posix } from 'node:path'
import type { SourceProject } from '../model.ts'
import { folderOf, foldersAbove } from '../test-paths.ts'
import type { Facts } from './facts.ts'

export const EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.mts', '.cts', '.mjs', '.cjs']

interface Aliases {
  extends: string[]
  baseUrl: string | null
  /** Patterns with at most one `*`, each with project-relative targets. */
  paths: [string, string[]][]
}

/** The project file that an import names, by a relative path or an alias in `tsconfig.json` or `package.json`. */
export function resolveModule(
  specifier: string,
  importer: string,
  project: SourceProject,
): Promise<string | undefined> {
  const folder = folderOf(importer)
  return project.once(`module:${folder}:${specifier}`, async () => {
    if (specifier.startsWith('.')) return findFile(posix.join(folder, specifier), project)
    if (specifier.includes(':')) return undefined
    for (const aliases of await project.once(`aliases:${folder}`, () => aliasesAbove(importer, project))) {
      const targets = aliases.paths.flatMap(([pattern, targets]) => expandAlias(specifier, pattern, targets))
      if (aliases.baseUrl !== null) targets.push(posix.join(aliases.baseUrl, specifier))
      const found = targets.map((target) => findFile(target, project)).find((path) => path !== undefined)
      if (found) return found
    }
    return undefined
  })
}

/** The project files that a file imports. */
export async function importsOf(path: string, { imports }: Facts, project: SourceProject): Promise<string[]> {
  const paths = await Promise.all(imports.map((specifier) => resolveModule(specifier, path, project)))
  return paths.filter((each) => each !== undefined)
}

function findFile(path: string, project: SourceProject): string | undefined {
  if (project.has(path)) return path
  // TypeScript sources are imported by the name that they have once compiled.
  const stems = [path.replace(/\.[cm]?jsx?$/, ''), posix.join(path, 'index')]
  return stems.flatMap((stem) => EXTENSIONS.map((extension) => stem + extension)).find((each) => project.has(each))
}

function expandAlias(specifier: string, pattern: string, targets: string[]): string[] {
  const [prefix = '', suffix] = pattern.split('*')
  if (suffix === undefined) return specifier === pattern ? targets : []
  if (!specifier.startsWith(prefix) || !specifier.endsWith(suffix)) return []
  return targets.map((target) =>
    target.replace('*', () => specifier.slice(prefix.length, specifier.length - suffix.length)),
  )
}

async function aliasesAbove(importer: string, project: SourceProject): Promise<Aliases[]> {
  const names = ['tsconfig.json', 'tsconfig.app.json', 'tsconfig.test.json', 'jsconfig.json', 'package.json']
  const paths = new Set(foldersAbove(importer).flatMap((folder) => names.map((name) => posix.join(folder, name))))
  const found: Aliases[] = []
  for (const path of paths) {
    const aliases = project.has(path) ? await project.derive('aliases', path, (text) => readAliases(text, path)) : null
    if (!aliases) continue
    found.push(aliases)
    for (const base of aliases.extends) paths.add(base)
  }
  return found
}

async function readAliases(text: string, path: string): Promise<Aliases> {
  const { parse } = await import('jsonc-parser')
  const config = parse(text) ?? {}
  const { baseUrl, paths } = config.compilerOptions ?? {}
  const folder = folderOf(path)
  const base = typeof baseUrl === 'string' ? posix.join(folder, baseUrl) : null
  const within = (parent: string, value: unknown) =>
    [value].flat().flatMap((each) => (typeof each === 'string' ? [posix.join(parent, each)] : []))
  return {
    extends: within(folder, config.extends).map((each) => each.replace(/(?:\.json)?$/, '.json')),
    baseUrl: base,
    paths: Object.entries(paths ?? config.imports ?? {}).map(([pattern, targets]) => [
      pattern,
      within(base ?? folder, targets),
    ]),
  }
}
