import { type Finding, finding } from '../../verify/tavo/diagnostic.ts'
import { SOURCE_EXTENSION } from '../../verify/tavo/routes.ts'
import type { SourceFacts } from '../../verify/tavo/source-facts.ts'
import type { App } from './app.ts'
import { basesOf, type Edge } from './import-graph.ts'

/** Checks that a source file would load: by parsing alone, so nothing is imported or rendered. */
export function smokeFindings(app: App, graph: Map<string, Edge[]>, file: string, isRoute: boolean): Finding[] {
  const { errors, exports, throwLine } = app.source(file).value
  const noun = isRoute ? 'route' : 'module'
  if (errors) return errors.map(({ message, ...place }) => finding(`${noun}-parse-error`, message, { file, ...place }))
  const findings: Finding[] = []
  if (isRoute && !exports.includes('default')) {
    const suggestedFix = 'Default-export the page component, or start the file name with _ if it is not a page.'
    findings.push(finding('route-missing-default-export', 'The route has no default export.', { file, suggestedFix }))
  }
  if (throwLine) {
    const details = { file, line: throwLine, confidence: 'medium' as const }
    findings.push(finding(`${noun}-top-level-throw`, 'The module throws as soon as it is imported.', details))
  }
  for (const edge of graph.get(file) ?? []) {
    if (!edge.target) {
      // A build writes what is in .tavo, so it need not be there yet.
      if (edge.isCertain && !edge.bases.some((base) => base.startsWith('.tavo/'))) findings.push(notFound(file, edge))
    } else if (edge.reference.length > 2 && graph.has(edge.target)) {
      for (const name of missingExports(app, graph, edge.target, edge)) {
        const [specifier, line] = edge.reference
        const message = `${specifier} has no ${name === 'default' ? 'default export' : `export ${name}`}.`
        findings.push(finding('import-not-exported', message, { file, line, suggestedFix: `See ${edge.target}.` }))
      }
    }
  }
  return findings
}

/** The imports that lead nowhere now that these files are gone. */
export function orphanedImports(graph: Map<string, Edge[]>, deleted: string[]): Finding[] {
  const gone = new Set(deleted.flatMap(basesOf))
  const isOrphan = ({ target, bases, reference }: Edge) =>
    !target && reference[0] !== bases[0] && bases.some((base) => gone.has(base))
  if (gone.size === 0) return []
  return [...graph].flatMap(([file, edges]) => edges.filter(isOrphan).map((edge) => notFound(file, edge)))
}

function notFound(file: string, { reference: [specifier, line] }: Edge): Finding {
  const suggestedFix = 'Correct or remove the import, or restore the file.'
  return finding('import-not-found', `${specifier} is imported, but there is no such file.`, {
    file,
    line,
    suggestedFix,
  })
}

function missingExports(app: App, graph: Map<string, Edge[]>, target: string, { reference }: Edge): string[] {
  // A query, such as `?raw`, asks for something else than the module.
  if (!SOURCE_EXTENSION.test(target) || reference[0].includes('?')) return []
  const { exports, defaultName } = app.source(target).value
  const unlisted = (reference.slice(2) as string[]).filter((name) => name === defaultName || !exports.includes(name))
  if (unlisted.length === 0) return unlisted
  const facts = app.source(target).value
  if (!exportsByModule.has(facts)) exportsByModule.set(facts, allExports(app, graph, target))
  const names = exportsByModule.get(facts)
  return names ? unlisted.filter((name) => !names.has(name)) : []
}

/** An index file may stand for hundreds of modules, and be imported by as many. */
const exportsByModule = new WeakMap<SourceFacts, Set<string> | undefined>()

/** With types, and through `export *`. Undefined if the module may export more than can be read. */
function allExports(app: App, graph: Map<string, Edge[]>, module: string): Set<string> | undefined {
  const names = new Set<string>()
  const files = new Set<string | undefined>([module])
  for (const file of files) {
    // Declarations export what they do not list.
    if (!file || !graph.has(file) || !SOURCE_EXTENSION.test(file) || /\.d\.[cm]?ts$/.test(file)) return undefined
    const { exports, typeExports = [], defaultName, exportsMore, exportsAllOf, errors } = app.source(file).value
    if (exportsMore || errors) return undefined
    for (const name of [...exports.filter((each) => each !== defaultName), ...typeExports]) {
      if (name !== 'default' || file === module) names.add(name)
    }
    const targets = new Map(graph.get(file)?.map(({ reference, target }) => [reference[0], target]))
    for (const specifier of exportsAllOf ?? []) files.add(targets.get(specifier))
  }
  return names
}
