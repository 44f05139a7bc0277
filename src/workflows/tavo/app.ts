import { readdirSync, readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { unless } from '../../store/disk-files.ts'
import { childPath } from '../../store/names.ts'
import type { Environment } from '../../store/project.ts'
import { relativeInside } from '../../store/project-paths.ts'
import { spelling } from '../../verify/change/paths.ts'
import { refuse } from '../../verify/change/refusal.ts'
import { CONFIG_FILE, type Config, type ConfigReading, configOf, namesPlugins } from '../../verify/tavo/config.ts'
import { type Route, routesOf, SOURCE_EXTENSION } from '../../verify/tavo/routes.ts'
import type { SourceFacts } from '../../verify/tavo/source-facts.ts'
import type { Evaluation } from './evaluate-config.ts'
import { type Parsed, SourceCache } from './source-cache.ts'
import { type Stamp, UserCache } from './user-cache.ts'

/** All that reading a Tavo.js app needs of a project. `root` is a real, absolute path. */
export interface Place {
  root: string
  env: Environment
  /** Called once, when it turns out that many files must be parsed. */
  onManyFiles?: (() => void) | undefined
}

/**
 * When the config is run: `never`; if the `paths` in it are computed; if it has any `code`, to see that it loads; or
 * also if it names `plugins`, to check them.
 */
export type RunsConfig = 'never' | 'paths' | 'code' | 'plugins'

const PackageSchema = v.object({
  name: v.fallback(v.optional(v.string()), undefined),
  packageManager: v.fallback(v.optional(v.string()), undefined),
  scripts: v.optional(v.record(v.string(), v.unknown()), {}),
})

interface Found extends Stamp {
  isFile: boolean
  isFolder: boolean
}

const MANY_FILES = 50

const NOT_THERE = ['ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE']

const LOCKFILES = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'], npm: [] }

export function openApp(place: Place, runsConfig: RunsConfig = 'paths'): App {
  return new App(place, runsConfig)
}

/** Opens an app for one piece of work, and keeps what was parsed for the next. */
export async function withApp<T>(place: Place, runsConfig: RunsConfig, work: (app: App) => Promise<T>): Promise<T> {
  const app = openApp(place, runsConfig)
  try {
    return await work(app)
  } finally {
    app.saveParsed()
  }
}

/** One look at an app. Each folder is listed, and each file parsed, at most once, and only when it is asked for. */
export class App implements Place {
  readonly root: string
  readonly env: Environment
  readonly runsConfig: RunsConfig
  readonly cache: UserCache
  readonly #sourceCache: SourceCache<SourceFacts>
  readonly #configCache: SourceCache<ConfigReading>
  readonly #listings = new Map<string, string[]>()
  readonly #stats = new Map<string, Found | undefined>()
  readonly #sources = new Map<string, Parsed<SourceFacts>>()
  #config: Promise<Config & Pick<Evaluation, 'preflight'>> | undefined
  #routes: Route[] | undefined
  readonly #onManyFiles: Place['onManyFiles']
  #parsedCount = 0

  constructor({ root, env, onManyFiles }: Place, runsConfig: RunsConfig) {
    this.root = root
    this.env = env
    this.#onManyFiles = onManyFiles
    this.runsConfig = runsConfig
    this.cache = new UserCache(root, env)
    this.#sourceCache = new SourceCache(root, this.cache, 'sources')
    this.#configCache = new SourceCache(root, this.cache, 'config')
  }

  saveParsed(): void {
    this.#sourceCache.save()
    this.#configCache.save()
  }

  /** All that has been looked at so far. */
  seen(): { folders: string[]; paths: string[] } {
    return { folders: [...this.#listings.keys()], paths: [...this.#stats.keys()] }
  }

  /** Follows links. Undefined if nothing is there. */
  stat(path: string): Found | undefined {
    let found = this.#stats.get(path)
    if (found || this.#stats.has(path)) return found
    const stat = unless(NOT_THERE, () => statSync(`${this.root}/${path}`, { throwIfNoEntry: false }))
    if (stat) {
      // Thousands are kept, and a whole `Stats` is several times the size.
      const { size, ino, mtimeMs, ctimeMs } = stat
      found = { size, ino, mtimeMs, ctimeMs, isFile: stat.isFile(), isFolder: stat.isDirectory() }
    }
    this.#stats.set(path, found)
    return found
  }

  isFile(path: string): boolean {
    return this.stat(path)?.isFile ?? false
  }

  read(path: string): Buffer {
    // Its stamp is taken first, so that it is never newer than the bytes.
    this.stat(path)
    return readFileSync(`${this.root}/${path}`)
  }

  /** A path from the user or the config as a project-relative one, going by its text. Undefined if it lies outside. */
  inside(path: string): string | undefined {
    return relativeInside(this.root, resolve(this.root, spelling(path)))
  }

  /** The regular files below a folder. Links and `node_modules` are passed over. */
  filesIn(folder: string): string[] {
    let files = this.#listings.get(folder)
    if (!files) {
      files = []
      this.#walk(folder, files)
      this.#listings.set(folder, files)
    }
    return files
  }

  sourcesIn(folder: string): string[] {
    return this.filesIn(folder).filter((file) => SOURCE_EXTENSION.test(file))
  }

  /** Parses source files, so that `source` can give their facts. */
  async load(files: Iterable<string>): Promise<void> {
    let parser: typeof import('../../verify/tavo/source-facts.ts') | undefined
    for (const file of files) {
      if (this.#sources.has(file)) continue
      const found = this.#sourceCache.find(file, this.stat(file) ?? statSync(`${this.root}/${file}`))
      if (typeof found === 'function') {
        parser ??= await import('../../verify/tavo/source-facts.ts')
        const { sourceFactsOf } = parser
        if (++this.#parsedCount === MANY_FILES) this.#onManyFiles?.()
        this.#sources.set(
          file,
          found((text) => sourceFactsOf(file, text)),
        )
      } else this.#sources.set(file, found)
    }
  }

  source(file: string): Parsed<SourceFacts> {
    const parsed = this.#sources.get(file)
    if (!parsed) throw new TypeError(`${file} has not been loaded.`)
    return parsed
  }

  get hasConfig(): boolean {
    return this.isFile(CONFIG_FILE)
  }

  /** Refuses a config that is absent or broken. */
  config(): Promise<Config & Pick<Evaluation, 'preflight'>> {
    this.#config ??= this.#loadConfig()
    return this.#config
  }

  async routes(): Promise<Route[]> {
    const { pagesDir } = await this.config()
    this.#routes ??= routesOf(pagesDir, this.sourcesIn(pagesDir))
    return this.#routes
  }

  /** Undefined if there is no package.json. One that cannot be read is an error. */
  package(): v.InferOutput<typeof PackageSchema> | undefined {
    return this.isFile('package.json') ? parseJson(PackageSchema, this.read('package.json'), 'package.json') : undefined
  }

  /** For work that can go on without it. The diagnostics say why it cannot be read. */
  packageIfValid(): ReturnType<App['package']> {
    return unless(['NOT_UTF8', 'INVALID_JSON', 'INVALID_SHAPE'], () => this.package())
  }

  packageManager(): string {
    const named = this.packageIfValid()?.packageManager?.split('@')[0]?.trim()
    const managers = Object.entries<string[]>(LOCKFILES)
    const found =
      managers.find(([name]) => name === named) ?? managers.find(([, files]) => files.some((file) => this.isFile(file)))
    return found?.[0] ?? 'npm'
  }

  #walk(folder: string, files: string[]): void {
    const listed = this.#listings.get(folder)
    for (const file of listed ?? []) files.push(file)
    if (listed) return
    const entries = unless(['ENOENT', 'ENOTDIR'], () => readdirSync(`${this.root}/${folder}`, { withFileTypes: true }))
    for (const entry of entries ?? []) {
      const path = childPath(folder, entry.name)
      if (entry.isFile()) files.push(path)
      else if (entry.isDirectory() && entry.name !== 'node_modules' && entry.name !== '.git') this.#walk(path, files)
    }
  }

  async #loadConfig(): Promise<Config & Pick<Evaluation, 'preflight'>> {
    const stat = this.stat(CONFIG_FILE)
    if (!stat?.isFile) {
      refuse(
        'missing-tavo-config',
        `There is no ${CONFIG_FILE} in ${this.root}.`,
        'Run this in the root of a Tavo.js app.',
      )
    }
    let found = this.#configCache.find(CONFIG_FILE, stat)
    if (typeof found === 'function')
      found = found((await import('../../verify/tavo/config-literals.ts')).readConfigLiterals)
    let reading: Evaluation = found.value
    if (!reading.problem && this.#mustRun(reading)) {
      reading = await (await import('./evaluate-config.ts')).evaluateConfig(this, this.runsConfig === 'plugins')
    }
    const config = configOf(reading, (path) => this.inside(path))
    if (!config.problem) return { ...config, preflight: reading.preflight }
    const { message, line } = config.problem
    const advice = `It must default-export defineConfig({ … }), from @tavojs/core/config.`
    refuse('invalid-tavo-config', `${CONFIG_FILE} cannot be loaded: ${message}`, advice, { file: CONFIG_FILE, line })
  }

  #mustRun({ computed, runsCode, values }: ConfigReading): boolean {
    if (this.runsConfig === 'never') return false
    if (this.runsConfig === 'paths') return computed.includes('pagesDir') || computed.includes('cssEntries')
    return runsCode || (this.runsConfig === 'plugins' && namesPlugins(values.plugins))
  }
}
