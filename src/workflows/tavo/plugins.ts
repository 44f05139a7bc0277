import * as v from 'valibot'
import type { Diagnostic } from '../../envelope.ts'
import { problemsOf } from '../../verify/change/refusal.ts'
import { CONFIG_FILE, namesPlugins } from '../../verify/tavo/config.ts'
import { finding, isError } from '../../verify/tavo/diagnostic.ts'
import type { App } from './app.ts'

const ReportSchema = v.looseObject({
  valid: v.boolean(),
  diagnostics: v.array(v.looseObject({ code: v.string(), severity: v.optional(v.string()), message: v.string() })),
})

const LISTS =
  'diagnostics plugins capabilities pages endpoints middleware head buildAliases buildDefines mounts overrides permissions exposure'

export interface Preflight {
  /** `valid` is null if there are plugins and they were not checked. */
  data: { valid: boolean | null } & Record<string, unknown>
  diagnostics: Diagnostic[]
}

export function emptyPreflight(valid: boolean | null): Preflight['data'] {
  return { valid, ...Object.fromEntries(LISTS.split(' ').map((name) => [name, []])) }
}

/** Has the project's own `@tavojs/core` check its plugins. With none configured, nothing is loaded. */
export async function pluginPreflight(app: App): Promise<Preflight> {
  let config: Awaited<ReturnType<App['config']>>
  try {
    config = await app.config()
  } catch (error) {
    return unavailable(problemsOf(error)[0]?.message ?? '')
  }
  const { preflight, computed, values } = config
  if (!computed.includes('plugins') && !namesPlugins(values.plugins))
    return { data: emptyPreflight(true), diagnostics: [] }
  if (!preflight) {
    const skipped = finding(
      'plugin-preflight-skipped',
      'The plugins were not checked, because that runs project code.',
      {
        file: CONFIG_FILE,
        suggestedFix: 'If you trust the project, run `tavo inspect plugins --json`.',
      },
    )
    return { data: emptyPreflight(null), diagnostics: [skipped] }
  }
  if ('unavailable' in preflight) return unavailable(preflight.unavailable)
  if (!v.is(ReportSchema, preflight.report)) return unavailable('@tavojs/core gave a report of an unknown shape.')
  const data = preflight.report
  const diagnostics = data.diagnostics.map((each): Diagnostic => {
    return { ...each, level: each.severity === 'warning' ? 'warning' : 'error' }
  })
  if (!data.valid && !diagnostics.some(isError)) {
    diagnostics.push({ code: 'plugin-preflight-failed', level: 'error', message: '@tavojs/core rejects the plugins.' })
  }
  return { data, diagnostics }
}

function unavailable(reason: string): Preflight {
  const [code, message] = ['plugin-preflight-unavailable', `The plugins could not be checked: ${reason}`]
  const own = { code, severity: 'error', phase: 'compile', message }
  return { data: { ...emptyPreflight(false), diagnostics: [own] }, diagnostics: [{ ...own, level: 'error' }] }
}
