import { indexBy } from '../../maps.ts'
import { type Code, type Details, type Finding, finding } from './diagnostic.ts'
import type { PageFacts } from './page-facts.ts'
import { isInvalidSegment, isRouteStem, patternOf, type Route, segmentsOf, stemOf } from './routes.ts'

/** What is wrong with one file below `pagesDir`. */
export function pageFindings(pagesDir: string, file: string, facts: PageFacts): Finding[] {
  const findings: Finding[] = []
  const add = (code: Code, message: string, suggestedFix: string, details: Details = {}) =>
    findings.push(finding(code, message, { file, ...details, suggestedFix }))
  const { csrStaticLine, contextImport, browserApi, reactLine, typedRoute } = facts

  const segment = /[[\]]/.test(file) ? segmentsOf(pagesDir, file).find(isInvalidSegment) : undefined
  if (segment) {
    add('invalid-route-segment', `${segment} is not a valid segment.`, 'Write [id], [[id]], [...all] or [[...all]].')
  }
  if (csrStaticLine) {
    const message = 'The page renders only in the browser, so its static options have no effect.'
    add('csr-static-options', message, 'Remove render: "csr", or the static options.', { line: csrStaticLine })
  }
  if (contextImport) {
    const { line, fix } = contextImport
    add(
      'missing-page-load-context-import',
      'PageLoadContext is not imported from @tavojs/core/router.',
      'Import it from there.',
      {
        line,
        fix: fix ? { kind: 'update-import', file, ...fix, risk: 'low' } : { kind: 'manual', risk: 'manual' },
      },
    )
  }
  if (browserApi) {
    const message = `The loader uses ${browserApi.name}, which does not exist on the server.`
    add('browser-api-in-loader', message, 'Move that into the component.', { line: browserApi.line })
  }
  if (reactLine) {
    add('react-api-in-tavo-component', 'Tavo.js pages cannot use React.', 'Keep state in createTavo.', {
      line: reactLine,
    })
  }
  const pattern = typedRoute && isRouteStem(stemOf(file)) ? patternOf(pagesDir, file) : undefined
  if (typedRoute && pattern && typedRoute.pattern !== pattern) {
    const { line, before, parts } = typedRoute
    const message = `defineRoutePage is given ${typedRoute.pattern}, but the file's pattern is ${pattern}.`
    add('route-pattern-mismatch', message, 'Give it that pattern, or move the file.', {
      line,
      fix: { kind: 'replace-text', file, before, after: parts.join(JSON.stringify(pattern)), risk: 'low' },
    })
  }
  return findings
}

/** Files that match the same addresses, so that only one of them can ever be served. */
export function duplicateRoutes(routes: Route[]): Finding[] {
  const groups = indexBy(routes, ({ params, path }) => [
    params.length > 0 ? path.replace(/(\/[:*]\??)[^/]+/g, '$1') : path,
  ])
  return [...groups.values()].flatMap((group) => {
    if (group.length < 2) return []
    return group.map(({ file, path }, index) => {
      const message = `${file} and ${group[index === 0 ? 1 : 0]?.file} both serve ${path}.`
      return finding('duplicate-route', message, { file, suggestedFix: 'Remove or move one of them.' })
    })
  })
}
