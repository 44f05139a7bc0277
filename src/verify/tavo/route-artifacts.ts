import * as v from 'valibot'
import { formatJson, parseJson } from '../../parse.ts'
import { type Code, type Finding, finding } from './diagnostic.ts'
import { type Route, SOURCE_EXTENSION } from './routes.ts'

export const MANIFEST_FILE = '.tavo/generated/route-manifest.json'
export const ROUTE_TYPES_FILE = '.tavo/generated/routes.d.ts'

const ListedSchema = v.object({ routes: v.array(v.object({ path: v.string(), file: v.string() })) })

/** Whether the manifest that the last build wrote still describes the routes. */
export function manifestFindings(bytes: Uint8Array, routes: Route[]): Finding[] {
  const outdated = (code: Code, reason: string) => [
    finding(code, `The route manifest ${reason}.`, {
      file: MANIFEST_FILE,
      suggestedFix: 'Run `tavo doctor --fix`, or build the app.',
      fix: { kind: 'run-command', command: 'tavo doctor --fix', risk: 'low' },
    }),
  ]
  let manifest: unknown
  try {
    manifest = parseJson(v.unknown(), bytes, MANIFEST_FILE)
  } catch {
    return outdated('invalid-route-manifest', 'is not JSON')
  }
  if (Object(manifest).schemaVersion !== 1) return outdated('incompatible-route-manifest', 'is not of version 1')
  const listed = v.is(ListedSchema, manifest) ? manifest.routes : undefined
  const paths = new Map(listed?.map(({ file, path }) => [file, path]))
  const isCurrent = listed?.length === routes.length && routes.every(({ file, path }) => paths.get(file) === path)
  return isCurrent ? [] : outdated('stale-route-artifacts', 'lists other routes than the page files do')
}

export function manifestText(routes: Route[], trailingSlash: string, now: Date): string {
  const listed = routes.map(({ path, file, files }) => ({ path, file, files }))
  return formatJson({ schemaVersion: 1, generatedAt: now.toISOString(), routing: { trailingSlash }, routes: listed })
}

/** The types that a build exports from `routes.d.ts`, under the same names, so that an app's imports of them hold. */
export function routeTypesText(routes: Route[]): string {
  const quote = (text: string) => JSON.stringify(text)
  const distinct = [...new Map(routes.map((route) => [route.path, route])).values()]
  const table = (name: string, typeOf: (route: Route) => string) =>
    [`export interface ${name} {`, ...distinct.map((route) => `  ${quote(route.path)}: ${typeOf(route)};`), '}'].join(
      '\n',
    )
  const perRoute = (name: string, type: string) => `export type ${name}<P extends AppRoutePath> = ${type};`
  const paramsOf = ({ params }: Route) =>
    `{ ${params.map(({ name, optional }) => `${quote(name)}: string${optional ? ' | undefined' : ''}; `).join('')}}`
  const lookups = { LoaderData: 'LoaderData', ComponentProps: 'ComponentProps', Heads: 'Head', Components: 'Component' }
  const blocks = [
    '// Generated from the page files. A build or `tavo doctor --fix` writes it again.',
    'import type { PageLoadContext, PageProps, PageStaticParams } from "@tavojs/core/router";',
    'export declare const TAVO_ROUTE_ARTIFACT_SCHEMA_VERSION: 1;',
    table('AppRouteFiles', ({ file }) => quote(file)),
    table('AppRouteParams', paramsOf),
    table('AppRouteModules', ({ file }) => `typeof import(${quote(`../../${file.replace(SOURCE_EXTENSION, '')}`)})`),
    'export type AppRoutePath = keyof AppRouteFiles;',
    'type Exported<P extends AppRoutePath, K extends string> = AppRouteModules[P] extends Record<K, infer T> ? T : never;',
    'type Loaded<F> = F extends (...args: never[]) => infer T ? Awaited<T> : never;',
    'type PropsOf<F, Otherwise> = F extends (props: infer T) => unknown ? T : Otherwise;',
    perRoute('RouteFileFor', 'AppRouteFiles[P]'),
    perRoute('RouteParamsFor', 'AppRouteParams[P]'),
    perRoute('RouteModuleFor', 'AppRouteModules[P]'),
    perRoute('RouteHeadFor', 'Exported<P, "head">'),
    perRoute('RouteMiddlewareFor', 'Exported<P, "middleware">'),
    perRoute('RouteComponentFor', 'Exported<P, "default">'),
    perRoute('RouteLoaderDataFor', 'Loaded<Exported<P, "load">>'),
    perRoute('RouteLoaderContextFor', '{ params: AppRouteParams[P] } & Omit<PageLoadContext, "params">'),
    perRoute('RouteStaticParamsFor', 'AppRouteParams[P][] & PageStaticParams'),
    perRoute('RoutePagePropsFor', 'PageProps<RouteLoaderDataFor<P>, AppRouteParams[P]>'),
    perRoute('RouteComponentPropsFor', 'PropsOf<RouteComponentFor<P>, RoutePagePropsFor<P>>'),
    ...Object.entries(lookups).map(
      ([all, one]) => `export type AppRoute${all} = { [P in AppRoutePath]: Route${one}For<P> };`,
    ),
    'export {};',
  ]
  return `${blocks.join('\n')}\n`
}
