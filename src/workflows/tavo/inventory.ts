import { COMPONENTS_FOLDER, STORES_FOLDER } from '../../verify/tavo/generator.ts'
import { sortPaths } from '../../verify/tavo/order.ts'
import { type Route, SOURCE_EXTENSION, stemOf } from '../../verify/tavo/routes.ts'
import type { Import } from '../../verify/tavo/source-facts.ts'
import type { App } from './app.ts'

export interface Page extends Route {
  exports: string[]
  hasLoader: boolean
  hasAction: boolean
  importPath: string
}

export interface Module {
  name: string
  file: string
  exports: string[]
  imports: Import[]
}

export interface Inventory {
  pages: Page[]
  layouts: Module[]
  components: Module[]
  stores: Module[]
  actions: { route: string; file: string; exportName: 'action' }[]
  cssEntries: string[]
  publicExports: Record<string, string[]>
}

export async function inventoryOf(app: App): Promise<Inventory> {
  const { pagesDir, cssEntries } = await app.config()
  const modulesOf = async (files: string[]) => {
    await app.load(files)
    return sortPaths(files).map((file) => moduleOf(app, file))
  }
  const routes = await app.routes()
  await app.load(routes.map(({ file }) => file))
  const pages = routes.map((route) => pageOf(app, route))
  const layouts = await modulesOf(app.sourcesIn(pagesDir).filter((file) => stemOf(file) === '_layout'))
  const components = await modulesOf(app.sourcesIn(COMPONENTS_FOLDER))
  const stores = await modulesOf(app.sourcesIn(STORES_FOLDER))
  const all = [...pages, ...layouts, ...components, ...stores]
  return {
    pages,
    layouts,
    components,
    stores,
    actions: pages.flatMap(({ path, file, hasAction }) =>
      hasAction ? { route: path, file, exportName: 'action' } : [],
    ),
    cssEntries,
    publicExports: Object.fromEntries(all.map(({ file, exports }) => [file, exports])),
  }
}

/** The route's file must have been loaded. */
export function pageOf(app: App, route: Route): Page {
  const { exports } = app.source(route.file).value
  const importPath = `./${route.file.replace(SOURCE_EXTENSION, '')}`
  return { ...route, exports, hasLoader: exports.includes('load'), hasAction: exports.includes('action'), importPath }
}

/** The file must have been loaded. */
export function moduleOf(app: App, file: string): Module {
  const { exports, imports } = app.source(file).value
  return { name: moduleName(file), file, exports, imports: JSON.parse(imports) }
}

export function moduleName(file: string): string {
  const stem = stemOf(file)
  return stem === 'index' ? (file.split('/').at(-2) ?? stem) : stem
}
