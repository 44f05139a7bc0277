import { childPath } from '../../store/names.ts'
import { type GeneratorSpec, nameSegments, shapeKeys } from './generator-spec.ts'
import { parameterOf, patternOf } from './routes.ts'
import { actionPage, component, errorPage, layout, notFoundPage, page, store } from './templates.ts'

export const COMPONENTS_FOLDER = 'src/components'
export const STORES_FOLDER = 'src/store'

export interface GeneratedFile {
  kind: string
  file: string
  content: string
  force: boolean
}

/** A spec for exactly one file. */
export type FileSpec = Exclude<GeneratorSpec, { kind: 'feature' }>

export function expandFeature(spec: GeneratorSpec): FileSpec[] {
  if (spec.kind !== 'feature') return [spec]
  const { parts = ['page', 'component', 'store', 'action'], ...options } = spec
  const suffixes: Record<string, string> = { page: '/index', action: '/action' }
  return parts.map((kind) => ({ ...options, kind, name: spec.name + (suffixes[kind] ?? '') }))
}

/** Components and stores have fixed places, so they can be generated without reading the config. */
export function needsPagesDir({ kind }: FileSpec): boolean {
  return kind !== 'component' && kind !== 'store'
}

export function generateFile(spec: FileSpec, pagesDir: string): GeneratedFile {
  const segments = nameSegments(('name' in spec && spec.name) || '')
  const path = segments.join('/')
  const last = segments.at(-1) ?? ''
  const made = (file: string, content: string) => ({ kind: spec.kind, file, content, force: spec.force ?? false })
  switch (spec.kind) {
    case 'page':
    case 'action': {
      const stems = last === 'home' ? [...segments.slice(0, -1), 'index'] : segments
      const file = childPath(pagesDir, `${stems.join('/')}.tsx`)
      const subject = (stems.at(-1) === 'index' ? stems.at(-2) : last) ?? 'home'
      const names = { name: `${identifierOf(subject)}Page`, title: titleOf(subject) }
      if (spec.kind === 'action') return made(file, actionPage(names))
      const parameter = segments.map(parameterOf).find(Boolean)
      return made(file, page({ ...spec, ...names, parameter, pattern: patternOf(pagesDir, file) }))
    }
    case 'component':
      return made(`${COMPONENTS_FOLDER}/${path}/index.tsx`, component(identifierOf(last), titleOf(last), spec.props))
    case 'store':
      return made(`${STORES_FOLDER}/${path}.ts`, store(identifierOf(path), path, shapeKeys(spec.shape)))
    case 'layout':
      return made(childPath(pagesDir, [...segments, '_layout.tsx'].join('/')), layout(identifierOf(last || 'root')))
    case '404':
      return made(childPath(pagesDir, '404.tsx'), notFoundPage())
    case 'error':
      return made(childPath(pagesDir, '_error.tsx'), errorPage())
  }
}

/** In PascalCase. ASCII letters and digits are kept; other letters only if there are none of those. */
function identifierOf(text: string): string {
  const name = wordsOf(text, /[^A-Za-z0-9]/g).join('') || wordsOf(text, /\P{ID_Continue}/gu).join('') || 'Generated'
  return /^\p{ID_Start}/u.test(name) ? name : `_${name}`
}

function titleOf(text: string): string {
  const words = wordsOf(text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2'), /[^\p{L}\p{M}\p{N}]/gu)
  return words.join(' ') || text
}

function wordsOf(text: string, dropped: RegExp): string[] {
  const words = text.split(/[/_\s-]+/).map((word) => word.replace(dropped, ''))
  return words.filter(Boolean).map((word) => word.replace(/^./u, (first) => first.toUpperCase()))
}
