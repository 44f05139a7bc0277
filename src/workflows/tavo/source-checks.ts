import { CONFIG_FILE, type Config } from '../../verify/tavo/config.ts'
import type { Finding } from '../../verify/tavo/diagnostic.ts'
import { sortPaths } from '../../verify/tavo/order.ts'
import { type Route, SOURCE_EXTENSION } from '../../verify/tavo/routes.ts'
import { affectedFiles } from './affected.ts'
import type { App } from './app.ts'
import { diagnose } from './diagnose.ts'
import { importGraph } from './import-graph.ts'
import { orphanedImports, smokeFindings } from './smoke.ts'

export interface SourceChecks {
  findings: Finding[]
  routes: Route[]
  dependencyFiles: string[]
}

/** The diagnostics and routes of the selected files and all they affect or, with none, of everything. */
export async function checkSources(
  app: App,
  config: Config,
  selected: string[],
  smoke: boolean,
): Promise<SourceChecks> {
  const isFocused = selected.length > 0
  const routes = await app.routes()
  const graph = isFocused || smoke ? await importGraph(app, config.pagesDir, selected) : new Map<string, never>()
  const affected = isFocused ? affectedFiles(app, config, routes, graph, selected) : new Set<string>()
  const isAffected = (file: string) => !isFocused || affected.has(CONFIG_FILE) || affected.has(file)

  const isKept = ({ file }: Finding) => !file || file === CONFIG_FILE || isAffected(app.inside(file) ?? file)
  const findings = (await diagnose(app, isAffected)).filter(isKept)
  const routeFiles = new Set(routes.map(({ file }) => file))
  const smoked = smoke ? [...graph.keys()].filter((file) => isAffected(file) && SOURCE_EXTENSION.test(file)) : []
  const deleted = selected.filter((file) => !app.stat(file))
  const broken = [
    ...smoked.flatMap((file) => smokeFindings(app, graph, file, routeFiles.has(file))),
    ...orphanedImports(graph, deleted),
  ]
  const distinct = new Map(broken.map((each) => [JSON.stringify(each), each]))
  const named = new Set(selected)
  return {
    findings: [...findings, ...distinct.values()],
    routes: routes.filter(({ files }) => files.some(isAffected)),
    dependencyFiles: sortPaths([...affected].filter((file) => !named.has(file))),
  }
}
