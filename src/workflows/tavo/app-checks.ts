import { asDiagnostic, problemsOf } from '../../verify/change/refusal.ts'
import type { App } from './app.ts'
import { emptyPreflight, type Preflight, pluginPreflight } from './plugins.ts'
import { remember } from './remember.ts'
import type { SourceChecks } from './source-checks.ts'

export interface AppChecks extends SourceChecks {
  plugins: Preflight
}

/** The framework's part of a verification. A config that is absent or broken is a finding like any other. */
export async function checkApp(app: App, selected: string[], smoke: boolean): Promise<AppChecks> {
  const config = await app.config().catch((error: unknown) => problemsOf(error))
  if (Array.isArray(config)) {
    const findings = config.map((problem) => asDiagnostic(problem, 'project-shape'))
    return { findings, routes: [], dependencyFiles: [], plugins: { data: emptyPreflight(null), diagnostics: [] } }
  }
  const plugins = await pluginPreflight(app)
  const check = async () => (await import('./source-checks.ts')).checkSources(app, config, selected, smoke)
  // Selected files have usually just changed, so only a check of the whole app is worth remembering.
  return { ...(await (selected.length > 0 ? check() : remember(app, 'checks', [config, smoke], check))), plugins }
}
