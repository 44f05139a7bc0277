// Runs the tavo.config.ts of the current folder, and sends its settings to the parent process.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseEnv } from 'node:util'
import { BRAND, CONFIG_FILE, CONFIG_MODULE, configOf, namesPlugins, SETTINGS } from '../../verify/tavo/config.ts'
import { routesOf } from '../../verify/tavo/routes.ts'
import { openApp } from './app.ts'
import type { Evaluation } from './evaluate-config.ts'
import { exportedFile, findPackage } from './packages.ts'

/** The part of `@tavojs/core/dev` that is used. */
interface Framework {
  loadTavoConfig?(root: string, options: { mode: string }): Promise<unknown>
  inspectPluginGraph?(plugins: unknown, options: { appRoutes: string[] }): unknown
}

const root = process.cwd()
// The config reads this process's environment, which the parent chose.
const { env } = process
const mode = env.NODE_ENV || 'production'

async function evaluate(): Promise<Evaluation> {
  const core = findPackage(root, '@tavojs/core')
  const entry = core && exportedFile(core, './dev')
  const framework: Framework = entry ? await import(pathToFileURL(entry).href) : {}
  const config = framework.loadTavoConfig
    ? await framework.loadTavoConfig(root, { mode })
    : await loadAlone(core !== undefined)
  const valueAt = (setting: string) => setting.split('.').reduce((value, key) => Object(value)[key], config)
  const values = Object.fromEntries(SETTINGS.map((setting) => [setting, valueAt(setting)]))
  const hasPlugins = namesPlugins(values.plugins)
  // Plugins are live objects, so only whether there are any is sent.
  const reading = { values: { ...values, plugins: hasPlugins || undefined }, computed: [], runsCode: true }
  if (!hasPlugins || !process.argv.includes('plugins')) return reading
  try {
    if (!framework.inspectPluginGraph) throw new Error('@tavojs/core is not installed in this project.')
    const app = openApp({ root, env }, 'never')
    const { pagesDir } = configOf(reading, (path) => app.inside(path))
    const appRoutes = routesOf(pagesDir, app.sourcesIn(pagesDir)).map(({ path }) => path)
    return { ...reading, preflight: { report: await framework.inspectPluginGraph(values.plugins, { appRoutes }) } }
  } catch (error) {
    return { ...reading, preflight: { unavailable: messageOf(error) } }
  }
}

/** Loads the config as the framework would, for a project whose packages are not installed yet. */
async function loadAlone(hasCore: boolean): Promise<unknown> {
  const files = ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`].filter((name) => existsSync(name))
  Object.assign(env, ...files.map((name) => parseEnv(readFileSync(name, 'utf8'))), { ...env })
  const defineConfig = (config: object) => Object.defineProperty(config, Symbol.for(BRAND), { value: true })
  const virtualModules = hasCore ? {} : { [CONFIG_MODULE]: { defineConfig } }
  const path = join(root, CONFIG_FILE)
  const jiti = (await import('jiti')).createJiti(path, { fsCache: false, interopDefault: false, virtualModules })
  const config: unknown = Object(await jiti.import(path)).default
  if (Object(config)[Symbol.for(BRAND)] !== true)
    throw new Error('Its default export is not the result of defineConfig.')
  return config
}

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error)).slice(0, 2000)

void evaluate()
  .catch((error): Evaluation => ({ values: {}, computed: [], runsCode: true, problem: { message: messageOf(error) } }))
  .then((evaluation) => process.send?.(evaluation, () => process.exit(0)))
