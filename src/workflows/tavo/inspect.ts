import { createHash } from 'node:crypto'
import { realDisk } from '../../store/disk.ts'
import { readChunks, unless } from '../../store/disk-files.ts'
import { API_CARDS } from '../../verify/tavo/api-cards.ts'
import { COMPONENTS_FOLDER, STORES_FOLDER } from '../../verify/tavo/generator.ts'
import { sortPaths } from '../../verify/tavo/order.ts'
import { SOURCE_EXTENSION } from '../../verify/tavo/routes.ts'
import type { App } from './app.ts'
import { resolveInside } from './input.ts'
import { moduleName, moduleOf, pageOf } from './inventory.ts'

export type Entity = { file?: string } & Record<string, unknown>

const FINDERS = {
  async route(app: App, target: string): Promise<Entity | undefined> {
    const [routes, file] = [await app.routes(), app.inside(target)]
    const route = routes.find(({ path }) => path === target) ?? routes.find((each) => each.file === file)
    if (!route) return undefined
    const source = await sourceFields(app, route.file)
    return { ...pageOf(app, route), ...source }
  },
  component: (app: App, target: string) => findModule(app, COMPONENTS_FOLDER, target),
  store: (app: App, target: string) => findModule(app, STORES_FOLDER, target),
  async file(app: App, target: string): Promise<Entity | undefined> {
    const real = unless(['DANGLING_LINK', 'ELOOP', 'ENAMETOOLONG'], () => resolveInside(app.root, target))
    if (real === undefined || !app.isFile(real)) return undefined
    return { file: app.inside(target) ?? real, ...(await sourceFields(app, real)) }
  },
  async api(_: App, target: string): Promise<Entity | undefined> {
    const card = API_CARDS.find(({ id }) => id === target)
    return card && { ...card }
  },
}

export type EntityKind = keyof typeof FINDERS
export const ENTITY_KINDS = Object.keys(FINDERS) as EntityKind[]

/** Describes one thing, with the hash that a change plan needs, and never its content. */
export function findEntity(app: App, kind: EntityKind, target: string): Promise<Entity | undefined> {
  return FINDERS[kind](app, target)
}

async function findModule(app: App, folder: string, target: string): Promise<Entity | undefined> {
  const path = app.inside(target)
  const [file] = sortPaths(app.sourcesIn(folder).filter((each) => each === path || moduleName(each) === target))
  if (!file) return undefined
  const source = await sourceFields(app, file)
  return { ...moduleOf(app, file), ...source }
}

async function sourceFields(app: App, file: string) {
  if (!SOURCE_EXTENSION.test(file)) {
    const hasher = createHash('sha256')
    for (const chunk of readChunks(realDisk, `${app.root}/${file}`)) hasher.update(chunk)
    return { sha256: hasher.digest('hex'), imports: [], parser: 'fallback', parseDiagnostics: [] }
  }
  await app.load([file])
  const { hash, value } = app.source(file)
  const { errors = [], typeExports } = value
  const { imports } = moduleOf(app, file)
  return { sha256: hash, imports, parser: 'typescript', parseDiagnostics: errors, ...(typeExports && { typeExports }) }
}
