import { isWithin } from '../../store/names.ts'
import { CONFIG_FILE, type Config } from '../../verify/tavo/config.ts'
import { type Route, SOURCE_EXTENSION, segmentsOf } from '../../verify/tavo/routes.ts'
import type { App } from './app.ts'
import { MAIN_FILES } from './diagnose.ts'
import { basesOf, type Edge } from './import-graph.ts'

const BUILD_INPUT = /^(index\.html|package\.json|tsconfig\.json|vite\.config\.[cm]?[jt]s)$/

/** The selected files, and every file whose behaviour they can change: importers, and the routes below a layout. */
export function affectedFiles(
  app: App,
  config: Config,
  routes: Route[],
  graph: Map<string, Edge[]>,
  selected: string[],
): Set<string> {
  const importers = new Map<string, string[]>()
  const note = (path: string, file: string) => importers.get(path)?.push(file) ?? importers.set(path, [file])
  for (const [file, edges] of graph) {
    for (const { bases, target } of edges) {
      if (target) note(target, file)
      for (const base of bases) note(`?${base}`, file)
    }
  }
  const everywhere = [CONFIG_FILE, ...MAIN_FILES, ...config.cssEntries.map((entry) => app.inside(entry))]
  const affected = new Set(selected)
  // A set visits what is added to it meanwhile.
  for (const file of affected) {
    const isResolved = app.isFile(file) && SOURCE_EXTENSION.test(file)
    const keys = [file, ...(isResolved ? [file] : basesOf(file)).map((base) => `?${base}`)]
    for (const key of keys) for (const importer of importers.get(key) ?? []) affected.add(importer)
    const wrapped =
      everywhere.includes(file) || BUILD_INPUT.test(file) ? routes : routesBelow(config.pagesDir, file, routes)
    for (const route of wrapped) affected.add(route.file)
  }
  return affected
}

/** Goes by the path alone, so that a layout that was just deleted counts too. */
function routesBelow(pagesDir: string, file: string, routes: Route[]): Route[] {
  if (!isWithin(file, pagesDir) || !/(^|\/)_(layout|root)\.[cm]?[jt]sx?$/.test(file)) return []
  const segments = segmentsOf(pagesDir, file)
  const folder = segments.slice(0, -1).join('/')
  if (segments.at(-1) === '_root' && folder !== '') return []
  return routes.filter((route) => isWithin(segmentsOf(pagesDir, route.file).slice(0, -1).join('/'), folder))
}
