import { push } from '../../maps.ts'
import { sortByText } from './order.ts'

export const SOURCE_EXTENSION = /\.[cm]?[jt]sx?$/

export interface RouteParameter {
  name: string
  optional: boolean
  catchAll: boolean
}

export interface Route {
  path: string
  file: string
  /** The layouts, outermost first, and then the route's own file. */
  files: string[]
  params: RouteParameter[]
  layouts: string[]
}

/** The routes of the source files below `pagesDir`, in the order in which the framework tries them. */
export function routesOf(pagesDir: string, files: string[]): Route[] {
  const layouts = new Map<string, string[]>()
  const pages: [file: string, segments: string[]][] = []
  for (const file of files) {
    const segments = segmentsOf(pagesDir, file)
    const stem = segments.at(-1) ?? ''
    if (isRouteStem(stem)) pages.push([file, segments])
    if (stem === '_layout') push(layouts, segments.slice(0, -1).join('/'), file)
  }
  const ranked = pages.map(([file, segments]) => {
    const around = segments.flatMap((_, depth) => layouts.get(segments.slice(0, depth).join('/')) ?? [])
    const params: RouteParameter[] = []
    let path = ''
    let ranks = ''
    for (const name of urlSegments(segments)) {
      const parameter = parameterOf(name)
      if (parameter) params.push(parameter)
      path += parameter
        ? `/${parameter.catchAll ? '*' : ':'}${parameter.optional ? '?' : ''}${parameter.name}`
        : `/${name}`
      ranks += parameter ? 1 + Number(parameter.optional) + 2 * Number(parameter.catchAll) : 0
    }
    return { ranks, route: { path: path || '/', file, files: [...around, file], params, layouts: around } }
  })
  return sortByText(ranked, ({ ranks, route }) => `${ranks} ${route.path}`).map(({ route }) => route)
}

/** The path of a page file as `defineRoutePage` spells it, such as `/blog/[id]`. */
export function patternOf(pagesDir: string, file: string): string {
  return `/${urlSegments(segmentsOf(pagesDir, file)).join('/')}`
}

/** The folders and the stem that place a page file. The framework starts afresh after any folder named `pages`. */
export function segmentsOf(pagesDir: string, file: string): string[] {
  const names = file
    .slice(pagesDir === '' ? 0 : pagesDir.length + 1)
    .replace(SOURCE_EXTENSION, '')
    .split('/')
  return names.slice(names.slice(0, -1).lastIndexOf('pages') + 1)
}

export function isRouteStem(stem: string): boolean {
  return stem !== '404' && !stem.startsWith('_')
}

export function stemOf(file: string): string {
  return file.slice(file.lastIndexOf('/') + 1).replace(SOURCE_EXTENSION, '')
}

export function parameterOf(segment: string): RouteParameter | undefined {
  const match = segment.startsWith('[') ? /^(\[\[?)(\.\.\.)?(?!\.\.\.)([^[\]]+)(\]\]?)$/.exec(segment) : null
  const [, open = '', dots, name, close = ''] = match ?? []
  return name && open.length === close.length
    ? { name, optional: open === '[[', catchAll: dots !== undefined }
    : undefined
}

export function isInvalidSegment(segment: string): boolean {
  return /[[\]]/.test(segment) && !parameterOf(segment)
}

function urlSegments(segments: string[]): string[] {
  const isGroup = (name: string) => name.startsWith('(') && name.endsWith(')')
  return (segments.at(-1) === 'index' ? segments.slice(0, -1) : segments).filter((name) => !isGroup(name))
}
