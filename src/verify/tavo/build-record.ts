import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Run } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import type { ConfigReading } from './config.ts'

export const BUILD_REPORT_FILE = '.tavo/generated/build-report.json'

export const BuildEndingSchema = v.object({ exitCode: v.nullable(v.number()), signal: v.nullable(v.string()) })
export type BuildEnding = v.InferOutput<typeof BuildEndingSchema>

export const RouteSizesSchema = v.array(
  v.object({ route: v.string(), mode: v.string(), size: v.number(), firstLoadJs: v.number() }),
)

/** The `verdict.json` of a build. `routes` is null if the build wrote no report. */
const BuildVerdictSchema = v.object({ ...BuildEndingSchema.entries, routes: v.nullable(RouteSizesSchema) })
export type BuildVerdict = v.InferOutput<typeof BuildVerdictSchema>

export function readBuildVerdict(objects: ObjectReader, { verdict }: Run): BuildVerdict {
  return parseJson(BuildVerdictSchema, verdict ? objects.read(verdict) : Buffer.alloc(0), 'verdict.json')
}

/** The words of the command that made a build. */
export function readBuildCommand(objects: ObjectReader, { request }: Run): string[] {
  const { args } = parseJson(v.object({ args: v.array(v.string()) }), objects.read(request), 'request.json')
  return ['tavo', 'build', ...args]
}

const BUDGETS = {
  '--max-first-load-js': 'build.budgets.firstLoadJs',
  '--max-route-js': 'build.budgets.routeJs',
} as const

/** The first budget in force, from a flag or else from the config, that is not a size. */
export function unreadableBudget(
  args: string[],
  values: ConfigReading['values'],
): { name: string; value: unknown } | undefined {
  const isSize = (value: unknown) =>
    typeof value === 'number' ? value >= 0 : /^\d+(\.\d+)?\s*(b|[km]i?b)?$/i.test(String(value).trim())
  return Object.entries(BUDGETS)
    .map(([flag, setting]) => {
      const at = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`))
      if (at < 0) return { name: setting, value: values[setting] }
      return { name: flag, value: (args[at] === flag ? args[at + 1] : args[at]?.slice(flag.length + 1)) ?? '' }
    })
    .find(({ value }) => value !== undefined && value !== null && !isSize(value))
}
