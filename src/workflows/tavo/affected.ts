import { indexBy, push } from '../../maps.ts'
import { isWithin } from '../../store/names.ts'
import { foldersAbove } from '../../verify/change/paths.ts'
import { CONFIG_FILE, type Config, VITE_CONFIG_FILES } from '../../verify/tavo/config.ts'
import { type Route, SOURCE_EXTENSION, segmentsOf } from '../../verify/tavo/routes.ts'
import type { App } from './app.ts'
import { MAIN_FILES } from './diagnose.ts'
import { basesOf, type Edge } from './import-graph.ts'

const BUILD_INPUTS = ['index.html', 'package.json', 'tsconfig.json', CONFIG_FILE, ...VITE_CONFIG_FILES, ...MAIN_FILES]

/** The selected files, and every file whose behaviour they can change: importers, and the routes below a layout. */
export function affectedFiles(
  app: App,
  config: Config,
  routes: Route[],
  graph: Map<string, Edge[]>,
  selected: string[],
): Set<string> {
  const importers = new Map<string, string[]>()
  for (const [file, edges] of graph) {
    for (const { bases, target } of edges) {
      if (target) push(importers, target, file)
      for (const base of bases) push(importers, `?${base}`, file)
    }
  }
  const everywhere = [...BUILD_INPUTS, ...config.cssEntries.map((entry) => app.inside(entry))]
  const routesBelow = layoutIndex(config.pagesDir, routes)
  const affected = new Set(selected)
  // A set visits what is added to it meanwhile.
  for (const file of affected) {
    const isResolved = app.isFile(file) && SOURCE_EXTENSION.test(file)
    const keys = [file, ...(isResolved ? [file] : basesOf(file)).map((base) => `?${base}`)]
    for (const key of keys) for (const importer of importers.get(key) ?? []) affected.add(importer)
    const wrapped = everywhere.includes(file) ? routes : routesBelow(file)
    for (const route of wrapped) affected.add(route.file)
  }
  return affected
}

/** Gives the routes below a layout. It goes by the path alone, so that a layout that was just deleted counts too. */
function layoutIndex(pagesDir: string, routes: Route[]): (file: string) => Route[] {
  let byFolder: Map<string, Route[]> | undefined
  return (file) => {
    if (!isWithin(file, pagesDir) || !/(^|\/)_(layout|root)\.[cm]?[jt]sx?$/.test(file)) return []
    const segments = segmentsOf(pagesDir, file)
    const folder = segments.slice(0, -1).join('/')
    if (folder === '') return routes
    if (segments.at(-1) === '_root') return []
    byFolder ??= indexBy(routes, (route) => foldersAbove(segmentsOf(pagesDir, route.file).join('/')))
    return byFolder.get(folder) ?? []
  }
}
