import type { ParseResult, StaticImport } from 'oxc-parser'
import { VITE_CONFIG_FILES } from './config.ts'
import { type PageFacts, pageFactsOf } from './page-facts.ts'
import { locatorOf, nameOf, nodesIn, type ParseProblem, parseProblems, parseSource, stringOf } from './syntax.ts'
import { type ViteAlias, viteAliasesOf } from './vite-aliases.ts'

export interface Import {
  module: string
  /** As the other module exports them. One imported with an inline `type` is `type X`. */
  names: string[]
  defaultName?: string
  namespaceName?: string
}

/** Another file that this one needs, and the exports that it takes from it at run time. */
export type Reference = [specifier: string, line: number, ...names: string[]]

/** What the checks need of one source file. It depends on the text and the extension alone, so it can be cached. */
export interface SourceFacts extends PageFacts {
  exports: string[]
  /** The name of a default-exported function or class, which `exports` lists and no other file can import. */
  defaultName?: string | undefined
  typeExports?: string[] | undefined
  /** Set if it is CommonJS, and so may export more than is listed. */
  exportsMore?: true | undefined
  /** The specifiers of its `export *` statements. */
  exportsAllOf?: string[] | undefined
  /** The JSON of its `Import`s, which few commands need. */
  imports: string
  references: Reference[]
  /** The patterns of `import.meta.glob`. */
  globs?: string[] | undefined
  /** The paths in `new URL(path, import.meta.url)`, which name workers and assets. */
  urls?: string[] | undefined
  /** Only of the Vite config. */
  aliases?: ViteAlias[] | undefined
  errors?: ParseProblem[] | undefined
  throwLine?: number | undefined
}

/** The syntax tree costs several times the module record, so it is only built when the text hints at a finding. */
export function sourceFactsOf(file: string, text: string): SourceFacts {
  const parsed = parseSource(file, text)
  const locate = locatorOf(text)
  const lineAt = (offset: number) => locate(offset).line
  const exported = exportsOf(parsed, text)
  const thrown = /\bthrow\b/.test(text) ? parsed.program.body.find(({ type }) => type === 'ThrowStatement') : undefined
  // Node 20 is several times slower to add keys to an object that begins with a spread.
  return {
    imports: JSON.stringify(parsed.module.staticImports.map((statement) => importOf(statement, text))),
    references: referencesOf(parsed, text, lineAt),
    globs: text.includes('import.meta.glob') ? globsOf(parsed) : undefined,
    urls: text.includes('import.meta.url') ? urlsOf(parsed) : undefined,
    aliases: VITE_CONFIG_FILES.includes(file) ? viteAliasesOf(parsed.program) : undefined,
    errors: unlessEmpty(parseProblems(parsed, locate)),
    throwLine: thrown && lineAt(thrown.start),
    ...exported,
    ...pageFactsOf(parsed, text, lineAt, exported.exports.includes('load')),
  }
}

function exportsOf({ module }: ParseResult, text: string) {
  const values = new Set<string>()
  const types = new Set<string>()
  let defaultName: string | undefined
  const exportsAllOf: string[] = []
  const exportsMore = !module.hasModuleSyntax && /\bexports\b/.test(text)
  const entries = module.staticExports.flatMap((statement) => statement.entries.map((entry) => ({ statement, entry })))
  for (const { statement, entry } of entries.sort((a, b) => a.entry.start - b.entry.start)) {
    const name = String(entry.exportName.kind) === 'Default' ? 'default' : entry.exportName.name
    if (name === null) exportsAllOf.push(entry.moduleRequest?.value ?? '')
    else (entry.isType ? types : values).add(name)
    const isDeclaration = /^export\s+default\s+(async\s+function|function|(abstract\s+)?class)\b/
    const local = name === 'default' && isDeclaration.test(text.slice(statement.start, statement.start + 60))
    if (local && entry.localName.name) {
      defaultName = entry.localName.name
      values.add(defaultName)
    }
  }
  if (entries.some(({ entry }) => entry.exportName.name === defaultName)) defaultName = undefined
  return {
    exports: [...values],
    defaultName,
    typeExports: unlessEmpty([...types]),
    exportsMore: exportsMore || undefined,
    exportsAllOf: unlessEmpty(exportsAllOf),
  }
}

function importOf({ start, moduleRequest, entries }: StaticImport, text: string): Import {
  const isTypeStatement = /^import\s+type\s*\{/.test(text.slice(start, moduleRequest.start))
  const result: Import = { module: moduleRequest.value, names: [] }
  for (const { importName, localName, isType } of entries) {
    if (String(importName.kind) === 'Default') result.defaultName = localName.value
    else if (importName.name === null) result.namespaceName = localName.value
    else result.names.push(isType && !isTypeStatement ? `type ${importName.name}` : importName.name)
  }
  return result
}

function referencesOf({ module }: ParseResult, text: string, lineAt: (offset: number) => number): Reference[] {
  const references: Reference[] = []
  for (const { start, moduleRequest, entries } of module.staticImports) {
    const names = entries.flatMap(({ importName, isType }) =>
      isType ? [] : String(importName.kind) === 'Default' ? 'default' : (importName.name ?? []),
    )
    references.push([moduleRequest.value, lineAt(start), ...names])
  }
  for (const { start, entries } of module.staticExports) {
    for (const { moduleRequest, importName, isType } of entries) {
      // An export of an imported binding repeats that import, under its local name.
      if (!moduleRequest || module.staticImports.some((each) => each.moduleRequest.start === moduleRequest.start))
        continue
      references.push([moduleRequest.value, lineAt(start), ...(importName.name && !isType ? [importName.name] : [])])
    }
  }
  for (const { start, moduleRequest } of module.dynamicImports) {
    const specifier = /^(["'`])([^"'`$\\]+)\1$/.exec(text.slice(moduleRequest.start, moduleRequest.end))?.[2]
    if (specifier) references.push([specifier, lineAt(start)])
  }
  return references
}

function globsOf({ program }: ParseResult): string[] {
  return nodesIn(program).flatMap((node) => {
    if (node.type !== 'CallExpression' || nameOf(node.callee) !== 'import.meta.glob') return []
    const [first] = node.arguments
    return (first?.type === 'ArrayExpression' ? first.elements : [first]).flatMap((each) => stringOf(each) ?? [])
  })
}

function urlsOf({ program }: ParseResult): string[] {
  return nodesIn(program).flatMap((node) => {
    const isUrl = node.type === 'NewExpression' && nameOf(node.callee) === 'URL'
    return (isUrl && nameOf(node.arguments[1]) === 'import.meta.url' && stringOf(node.arguments[0])) || []
  })
}

const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined)
