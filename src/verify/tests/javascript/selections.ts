import { posix } from 'node:path'
import picomatch from 'picomatch'
import { escapeRegExp } from '../../../store/secret-shapes.ts'
import { folderOf, nameOf } from '../test-paths.ts'
import { isRecord, readExportedValue } from './config-values.ts'
import type { Runner } from './facts.ts'
import type { Selection } from './runner-config.ts'

type Config = Record<string, unknown>

const TEST_OR_SPEC = '**/*.{test,spec}.?(c|m)[jt]s?(x)'

/** Which files a runner's configuration file selects. A setting that cannot be read selects nothing away. */
export async function readSelections(text: string, path: string): Promise<Selection[]> {
  const name = nameOf(path)
  const folder = folderOf(path)
  const value = await readValue(text, path)
  if (name.startsWith('vitest.workspace')) return vitest({ test: { projects: value } }, folder)
  if (!isRecord(value)) return []
  if (name === 'package.json') {
    return Object.entries({ jest, mocha, ava }).flatMap(([key, read]) =>
      isRecord(value[key]) ? read(value[key], folder) : [],
    )
  }
  const readers = { jest, vite: vitest, playwright, cypress, ava, deno, '.mocharc': mocha }
  return Object.entries(readers).find(([prefix]) => name.startsWith(prefix))?.[1](value, folder) ?? []
}

async function readValue(text: string, path: string): Promise<unknown> {
  if (/\.jsonc?$/.test(path)) return (await import('jsonc-parser')).parse(text)
  if (!/\.ya?ml$/.test(path)) return readExportedValue(text, path)
  const document = (await import('yaml')).default.parseDocument(text)
  return document.errors.length === 0 ? document.toJS({ maxAliasCount: -1 }) : undefined
}

function jest(config: Config, folder: string): Selection[] {
  const root = under(folder, config.rootDir)
  if (root === undefined) return []
  if (config.projects)
    return listOf(config.projects)
      .filter(isRecord)
      .flatMap((project) => jest(project, root))
  const glob = (pattern: string) =>
    globSource(pattern.replace(/^<rootDir>\/?/, ''), pattern.startsWith('**') ? '' : root)
  const regex = (pattern: string) => pattern.replace(/^\^?<rootDir>/, () => `^${escapeRegExp(root && `/${root}`)}`)
  const selection = new Builder('jest')
  selection.exclude('testPathIgnorePatterns', config.testPathIgnorePatterns, regex)
  selection.exclude('modulePathIgnorePatterns', config.modulePathIgnorePatterns, regex)
  selection.require('roots', config.roots, (each) => folderSource(posix.join(root, each.replace('<rootDir>', '.'))))
  selection.require('testRegex', config.testRegex, regex)
  const usesDefault = !config.testRegex && !config.inherits && (!config.preset || config.preset === 'ts-jest')
  const defaults = usesDefault ? ['**/__tests__/**', '**/?(*.)+(spec|test).?(c|m)[jt]s?(x)'] : undefined
  return [selection.select('testMatch', config.testMatch ?? defaults, glob)]
}

function vitest(config: Config, folder: string): Selection[] {
  const { test } = config
  if (!isRecord(test)) return []
  const root = under(under(folder, test.root ?? config.root), test.dir)
  if (root === undefined) return []
  const projects = test.projects ?? test.workspace
  if (projects) {
    const inherited = (project: Config) =>
      project.extends === true ? { ...test, projects: null, workspace: null } : {}
    const own = (project: Config) => (isRecord(project.test) ? project.test : {})
    return listOf(projects)
      .filter(isRecord)
      .flatMap((each) => vitest({ ...each, test: { ...inherited(each), ...own(each) } }, folder))
  }
  const selection = new Builder('vitest')
  selection.exclude('exclude', test.exclude, (pattern) => treeSource(pattern, root))
  const defaults = config.inherits || test.inherits ? undefined : TEST_OR_SPEC
  return [selection.select('include', test.include ?? defaults, (pattern) => globSource(pattern, root))]
}

function playwright(config: Config, folder: string): Selection[] {
  const projects = listOf(config.projects).filter(isRecord)
  return (projects.length > 0 ? projects : [{}]).map((project) => {
    const { testDir, testMatch, testIgnore, inherits } = { ...config, ...project, inherits: config.inherits } as Config
    const glob = (pattern: string) => globSource(pattern.startsWith('**/') ? pattern : `**/${pattern}`, '')
    const selection = new Builder('playwright')
    selection.exclude('testIgnore', testIgnore, glob)
    selection.require('testDir', testDir, (each) => folderSource(posix.join(folder, each)))
    return selection.select('testMatch', testMatch ?? (inherits ? undefined : TEST_OR_SPEC), glob)
  })
}

function cypress(config: Config, folder: string): Selection[] {
  const defaults = { e2e: 'cypress/e2e/**/*.cy.[jt]s?(x)', component: '**/*.cy.[jt]s?(x)' }
  return Object.entries(defaults).flatMap(([type, specPattern]) => {
    const settings = config[type]
    if (!isRecord(settings)) return []
    const selection = new Builder('cypress')
    selection.exclude('excludeSpecPattern', settings.excludeSpecPattern, (each) =>
      globSource(each.includes('/') ? each : `**/${each}`, folder),
    )
    const patterns = settings.specPattern ?? (settings.inherits ? undefined : specPattern)
    return [selection.select('specPattern', patterns, (each) => globSource(each, folder))]
  })
}

/** Files named on Mocha's command line are added to `spec`, so only what it ignores is certain. */
function mocha(config: Config, folder: string): Selection[] {
  const selection = new Builder('mocha')
  for (const setting of ['ignore', 'exclude'])
    selection.exclude(setting, config[setting], (each) => treeSource(each, folder))
  return [selection.selection]
}

function ava(config: Config, folder: string): Selection[] {
  return [new Builder('ava').select('files', config.files, (each) => treeSource(each, folder))]
}

function deno(config: Config, folder: string): Selection[] {
  const test = isRecord(config.test) ? config.test : {}
  const selection = new Builder('deno')
  selection.exclude('exclude', [config.exclude, test.exclude].flat(), (each) => treeSource(each, folder))
  return [selection.select('include', test.include, (each) => treeSource(each, folder))]
}

type Compile = (pattern: string) => string

class Builder {
  readonly selection: Selection

  constructor(runner: Runner) {
    this.selection = { runner, requires: [], excludes: [] }
  }

  exclude(setting: string, value: unknown, compile: Compile): void {
    const patterns = listOf(value).flatMap((each) =>
      String(each).startsWith('!') ? [] : (sourceOf(each, compile) ?? []),
    )
    if (patterns.length > 0) this.selection.excludes.push({ setting, patterns })
  }

  /** Holds only if every pattern can be read, since an unread one may be the one that takes the file. */
  require(setting: string, value: unknown, compile: Compile): void {
    const patterns = listOf(value).map((each) => sourceOf(each, compile))
    if (patterns.length > 0 && patterns.every((each) => each !== undefined))
      this.selection.requires.push({ setting, patterns })
  }

  /** A list of patterns in which `!` excludes. */
  select(setting: string, value: unknown, compile: Compile): Selection {
    const isNegated = (each: unknown): each is string => typeof each === 'string' && /^!(?!\()/.test(each)
    const patterns = listOf(value)
    this.exclude(
      setting,
      patterns.filter(isNegated).map((each) => each.slice(1)),
      compile,
    )
    this.require(
      setting,
      patterns.filter((each) => !isNegated(each)),
      compile,
    )
    return this.selection
  }
}

function sourceOf(pattern: unknown, compile: Compile): string | undefined {
  if (pattern instanceof RegExp) return pattern.source
  try {
    return typeof pattern === 'string' ? new RegExp(compile(pattern)).source : undefined
  } catch {
    // The runner would refuse this pattern too; it tells nothing about which files are meant.
    return undefined
  }
}

function globSource(pattern: string, folder: string): string {
  const literalFolder = folder.replace(/[*?()[\]{}!+@]/g, '\\$&')
  return picomatch.makeRe(posix.join(literalFolder, pattern), { dot: true }).source.replace(/^\^/, '^\\/')
}

/** A pattern that may name a folder, and then takes all that is in it. */
function treeSource(pattern: string, folder: string): string {
  return `${globSource(pattern, folder)}|${globSource(`${pattern}/**`, folder)}`
}

function folderSource(folder: string): string {
  return `^${escapeRegExp(posix.join('/', folder, '/'))}`
}

/** The folder that a setting names, or undefined if it cannot be read. */
function under(folder: string | undefined, setting: unknown): string | undefined {
  if (folder === undefined || setting === undefined) return folder
  return typeof setting === 'string' ? posix.join(folder, setting).replace(/^\.(?:\/|$)|\/$/g, '') : undefined
}

function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat()
}
