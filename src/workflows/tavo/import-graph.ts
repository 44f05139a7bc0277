import { CONFIG_FILE } from '../../verify/tavo/config.ts'
import { SOURCE_EXTENSION } from '../../verify/tavo/routes.ts'
import type { Reference } from '../../verify/tavo/source-facts.ts'
import { type AliasResolver, aliasResolver } from './aliases.ts'
import type { App } from './app.ts'
import { resolveInside } from './input.ts'

const EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.mts', '.cjs', '.cts', '.json', '.d.ts']
const ENDINGS = ['', ...EXTENSIONS, ...EXTENSIONS.map((extension) => `/index${extension}`), '/package.json']
const STYLESHEET = /\.(css|s[ac]ss|less)$/
const STYLE_ENDINGS = ['', '.css', '.scss', '.sass', '.less']
/** Comments are matched too, so that nothing in one is taken for a reference. */
const STYLE_REFERENCE =
  /\/\*.*?(?:\*\/|$)|(?<=^|\s)\/\/[^\n]*|(?:(@(?:import|use|forward)\s+(?:url\(\s*["']?|["']))|url\(\s*["']?)([^"')\s]+)/gs

export interface Edge {
  reference: Reference
  /** The paths that it asks for, before extensions are tried. */
  bases: string[]
  /** Undefined if none of them exists. */
  target: string | undefined
  /** Whether it must be a project file, and not a package. */
  isCertain: boolean
}

/** Who imports what, among the source files of `src` and `pagesDir`, the config, `more`, and all that they reach. */
export async function importGraph(app: App, pagesDir: string, more: string[]): Promise<Map<string, Edge[]>> {
  const listed = new Set([...app.filesIn('src'), ...app.filesIn(pagesDir)])
  const resolveAlias = await aliasResolver(app)
  const resolve = edgeResolver(app, listed, resolveAlias)
  const graph = new Map<string, Edge[]>()
  const isNew = (file: string) => SOURCE_EXTENSION.test(file) && !graph.has(file)
  let queue = [...new Set([...listed, CONFIG_FILE, ...more.filter((file) => app.isFile(file))])].filter(isNew)
  while (queue.length > 0) {
    await app.load(queue)
    const reached = new Set<string>()
    for (const file of queue) {
      const { references, globs, urls = [] } = app.source(file).value
      const edges = references.map((reference) => resolve(file, reference))
      graph.set(file, edges)
      for (const { target } of edges) if (target && !listed.has(target)) reached.add(target)
      for (const url of urls) edges.push(looseEdge(beside(file, url)))
      if (globs) edges.push(...(await globEdges(file, globs, [...listed, ...more])))
    }
    queue = [...reached].filter((file) => isNew(file) && !/^\.\.\/|(^|\/)node_modules\//.test(file))
  }
  // Only a stylesheet or an asset can be needed by a stylesheet.
  if (more.some((file) => !SOURCE_EXTENSION.test(file))) {
    for (const file of listed) if (STYLESHEET.test(file)) graph.set(file, styleEdges(app, file, resolveAlias))
  }
  return graph
}

/** The paths by which an import could ask for a file, whether it still exists or not. */
export function basesOf(file: string): string[] {
  const stem = file.replace(/(\.d)?\.([cm]?[jt]sx?|json|s[ac]ss|css|less)$/, '')
  const compiled = file.replace(/\.([cm]?)tsx?$/, '.$1js')
  return [file, stem, compiled, `${compiled}x`, stem.replace(/\/_?index$/, ''), stem.replace(/\/_([^/]*)$/, '/$1')]
}

function edgeResolver(
  app: App,
  listed: Set<string>,
  resolveAlias: AliasResolver,
): (file: string, reference: Reference) => Edge {
  const find = (base: string): string | undefined => {
    for (const ending of ENDINGS) if (listed.has(base + ending)) return base + ending
    // TypeScript files are imported by the names that they have when compiled.
    const uncompiled = /\.[cm]?jsx?$/.test(base) ? ['ts', 'tsx', 'd.ts'].map((end) => base.replace(/jsx?$/, end)) : []
    const candidates = [...ENDINGS.map((ending) => base + ending), ...uncompiled]
    const found = uncompiled.find((path) => listed.has(path)) ?? candidates.find((path) => app.isFile(path))
    return found && (resolveInside(app.root, found) ?? found)
  }
  const known = new Map<string, Omit<Edge, 'reference'>>()
  return (file, reference) => {
    const specifier = reference[0].includes('?') ? reference[0].replace(/\?.*/s, '') : reference[0]
    const base = /^\.\.?(\/|$)/.test(specifier) ? beside(file, specifier) : undefined
    const key = base ?? `\0${specifier}`
    let edge = known.get(key)
    if (!edge) {
      const { bases, isCertain } = base === undefined ? resolveAlias(specifier) : { bases: [base], isCertain: true }
      edge = { bases, isCertain, target: bases.map(find).find(Boolean) }
      known.set(key, edge)
    }
    return { reference, bases: edge.bases, target: edge.target, isCertain: edge.isCertain }
  }
}

/** The path that a relative one in `file` stands for. It is called for every import, and `path.join` is far slower. */
function beside(file: string, relative: string): string {
  const names = file.split('/')
  names.pop()
  for (const name of relative.split('/')) {
    if (name === '..' && names.length > 0 && names.at(-1) !== '..') names.pop()
    else if (name !== '.' && name !== '') names.push(name)
  }
  return names.join('/') || '.'
}

async function globEdges(file: string, globs: string[], files: string[]): Promise<Edge[]> {
  const { default: picomatch } = await import('picomatch')
  // The file's own folder is no pattern, though a route's may be full of brackets.
  return globs
    .filter((glob) => !glob.startsWith('!'))
    .flatMap((glob) => {
      const [, climb = '', pattern = ''] = /^(\/|(?:\.\.?\/)*)(.*)$/s.exec(glob) ?? []
      const folder = climb.startsWith('.') ? `${beside(file, climb)}/`.replace(/^\.\/$/, '') : ''
      const matches = pattern ? picomatch(pattern) : () => false
      return files.filter((each) => each.startsWith(folder) && matches(each.slice(folder.length))).map(looseEdge)
    })
}

/** A build fails without an imported stylesheet, and only warns of a missing asset. */
function styleEdges(app: App, file: string, resolveAlias: AliasResolver): Edge[] {
  const text = app.read(file).toString()
  let [line, counted] = [1, 0]
  return [...text.matchAll(STYLE_REFERENCE)].flatMap(({ 1: rule, 2: url, index }) => {
    if (url === undefined) return []
    const path = url.replace(/(?<!^)[?#].*/, '')
    const bases = [beside(file, path), ...(path.startsWith('.') ? [] : resolveAlias(path).bases)]
    if (!rule) return bases.map(looseEdge)
    line += text.slice(counted, index).split('\n').length - 1
    counted = index
    const target = bases
      .flatMap((base) => [base, base.replace(/[^/]*$/, '_$&'), `${base}/index`, `${base}/_index`])
      .flatMap((stem) => STYLE_ENDINGS.map((ending) => stem + ending))
      .find((each) => app.isFile(each))
    return { reference: [path, line], bases, target, isCertain: false }
  })
}

const looseEdge = (base: string): Edge => ({ reference: [base, 1], bases: [base], target: undefined, isCertain: false })
