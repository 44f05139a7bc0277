import * as v from 'valibot'
import { normalise } from '../change/paths.ts'

export const CONFIG_FILE = 'tavo.config.ts'
/** In the order in which Vite looks for them. */
export const VITE_CONFIG_FILES = ['js', 'mjs', 'ts', 'cjs', 'mts', 'cts'].map((ending) => `vite.config.${ending}`)
export const CONFIG_MODULE = '@tavojs/core/config'
/** The key of the symbol with which `defineConfig` marks its result. */
export const BRAND = '@tavojs/core/config/defined'

export const SETTINGS = [
  'pagesDir',
  'cssEntries',
  'plugins',
  'routing.trailingSlash',
  'build.budgets.firstLoadJs',
  'build.budgets.routeJs',
] as const
export type Setting = (typeof SETTINGS)[number]

/** What is known of a config, from its syntax or from running it. */
export interface ConfigReading {
  values: Partial<Record<Setting, unknown>>
  /** The settings whose values are not known. */
  computed: Setting[]
  runsCode: boolean
  problem?: { message: string; line?: number | undefined } | undefined
}

export interface Config extends ConfigReading {
  /** Project-relative. The root is the empty string. */
  pagesDir: string
  cssEntries: string[]
  trailingSlash: string
}

const DEFAULT_STYLES = ['src/styles.css', 'src/styles.scss', 'src/app.css', 'src/app.scss']

/** Fills in the defaults. `inside` makes a path project-relative, or gives undefined if it lies outside. */
export function configOf(reading: ConfigReading, inside: (path: string) => string | undefined): Config {
  let { problem } = reading
  const read = <T>(setting: Setting, schema: v.GenericSchema<unknown, T>, expected: string, fallback: T): T => {
    const result = v.safeParse(schema, reading.values[setting] ?? fallback)
    if (result.success) return result.output
    problem ??= { message: `${setting} must be ${expected}.` }
    return fallback
  }
  const path = v.pipe(v.string(), v.transform(inside), v.string(), v.transform(normalise))
  const policy = v.picklist(['always', 'never', 'preserve'])
  const settings = {
    pagesDir: read('pagesDir', path, 'the path of a folder inside the project', 'src/pages'),
    cssEntries: read('cssEntries', v.array(v.string()), 'a list of paths', DEFAULT_STYLES),
    trailingSlash: read<string>('routing.trailingSlash', policy, 'always, never or preserve', 'preserve'),
  }
  return { ...reading, ...settings, problem }
}

/** Whether the `plugins` setting names any: it is a list, or an object with the list in `use`. */
export function namesPlugins(plugins: unknown): boolean {
  const none = v.pipe(v.array(v.unknown()), v.length(0))
  return !v.is(v.nullish(v.union([none, v.strictObject({ use: none, overrides: v.optional(none) })])), plugins)
}
