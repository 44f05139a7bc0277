import type { Node, ParseResult } from 'oxc-parser'
import { keyOf, nameOf, nodesIn, type Span, stringOf } from './syntax.ts'

const ROUTER = '@tavojs/core/router'
const CONTEXT_TYPE = 'PageLoadContext'
const BROWSER_GLOBAL = /\b(window|document|localStorage|sessionStorage|navigator)\b/
const REACT_HOOK = /\buse(State|Effect|Memo|Callback|Ref|Reducer)\b/
const STATIC_OPTIONS = ['prerender', 'static', 'revalidate', 'generateStaticParams']

/** What would be wrong with a source file if it were a page. Comments and strings never count. */
export interface PageFacts {
  csrStaticLine?: number | undefined
  contextImport?: { line: number; fix?: { before: string; after: string } | undefined } | undefined
  browserApi?: { line: number; name: string } | undefined
  reactLine?: number | undefined
  /** The pattern that `defineRoutePage` is given. `before` becomes right when `parts` are joined with another. */
  typedRoute?: { pattern: string; line: number; before: string; parts: string[] } | undefined
}

export function pageFactsOf(
  parsed: ParseResult,
  text: string,
  lineAt: (offset: number) => number,
  hasLoader: boolean,
): PageFacts {
  let all: Node[] | undefined
  const source: Source = { parsed, text, lineAt, nodes: () => (all ??= nodesIn(parsed.program)) }
  return {
    csrStaticLine: /["'`]csr["'`]/.test(text) ? csrStaticLine(source) : undefined,
    contextImport: text.includes(CONTEXT_TYPE) ? missingContextImport(source) : undefined,
    browserApi: hasLoader && BROWSER_GLOBAL.test(text) ? browserApiInLoader(source) : undefined,
    reactLine: reactLine(source),
    typedRoute: text.includes('defineRoutePage') ? typedRoute(source) : undefined,
  }
}

interface Source {
  parsed: ParseResult
  text: string
  lineAt(offset: number): number
  nodes(): Node[]
}

function csrStaticLine({ parsed, nodes, lineAt }: Source): number | undefined {
  const exported = parsed.module.staticExports.flatMap(({ entries }) => entries.map((each) => each.exportName.name))
  const settings = nodes().flatMap((node) => {
    if (node.type === 'Property') return { name: keyOf(node), value: node.value as Node | null, start: node.start }
    const name = node.type === 'VariableDeclarator' ? nameOf(node.id) : undefined
    return node.type === 'VariableDeclarator' && name && exported.includes(name)
      ? { name, value: node.init, start: node.start }
      : []
  })
  const render = settings.find(({ name, value }) => name === 'render' && stringOf(value) === 'csr')
  const isStatic = [...exported, ...settings.map(({ name }) => name)].some((name) =>
    STATIC_OPTIONS.includes(name ?? ''),
  )
  return render && isStatic ? lineAt(render.start) : undefined
}

function missingContextImport({ parsed, text, nodes, lineAt }: Source): PageFacts['contextImport'] {
  const imports = parsed.module.staticImports
  const binding = imports.find(({ entries }) => entries.some(({ localName }) => localName.value === CONTEXT_TYPE))
  // The package's main entry does not export the type, so an import from there is as good as none.
  if (binding) return binding.moduleRequest.value === '@tavojs/core' ? { line: lineAt(binding.start) } : undefined
  if (nodes().some((node) => 'id' in node && nameOf(node.id as Node | null) === CONTEXT_TYPE)) return undefined
  const use = nodes().find((node) => node.type === 'TSTypeReference' && nameOf(node.typeName) === CONTEXT_TYPE)
  const mention =
    use ?? nodes().find((node) => node.type === 'TSInterfaceHeritage' && nameOf(node.expression) === CONTEXT_TYPE)
  if (!mention) return undefined

  const line = lineAt(mention.start)
  const named = imports.find(
    ({ moduleRequest, entries }) => moduleRequest.value === ROUTER && entries.at(-1)?.importName.name,
  )
  const anchor = named ?? imports.find(({ moduleRequest }) => moduleRequest.value.startsWith('@tavojs/core'))
  if (!anchor) return { line }
  const start = uniqueStart(text, anchor)
  const before = text.slice(start, anchor.end)
  const end = named?.entries.at(-1)?.localName.end
  if (end === undefined) {
    const added = `import type { ${CONTEXT_TYPE} } from "${ROUTER}";`
    return { line, fix: { before, after: before + (text.includes('\r\n') ? '\r\n' : '\n') + added } }
  }
  const added = /^import\s+type\s*\{/.test(text.slice(anchor.start, end)) ? CONTEXT_TYPE : `type ${CONTEXT_TYPE}`
  return { line, fix: { before, after: `${text.slice(start, end)}, ${added}${text.slice(end, anchor.end)}` } }
}

function browserApiInLoader({ parsed, nodes, lineAt }: Source): PageFacts['browserApi'] {
  const entries = parsed.module.staticExports.flatMap((statement) => statement.entries)
  const local = entries.find(({ exportName }) => exportName.name === 'load')?.localName.name
  const declared = (node: Node) =>
    node.type === 'VariableDeclarator' || node.type === 'FunctionDeclaration' ? nameOf(node.id) : undefined
  const loader = nodes().find((node) => local && declared(node) === local)
  const inside = loader ? nodesIn(loader) : []
  const own = new Set(inside.map(declared))
  const name = inside
    .map((node) => (node.type === 'Identifier' ? node.name : ''))
    .find((each) => BROWSER_GLOBAL.exec(each)?.[0] === each && !own.has(each))
  return loader && name ? { line: lineAt(loader.start), name } : undefined
}

function reactLine({ parsed, text, nodes, lineAt }: Source): number | undefined {
  const isHook = (node: Node) => node.type === 'CallExpression' && REACT_HOOK.test(nameOf(node.callee) ?? '')
  const use =
    parsed.module.staticImports.find(({ moduleRequest }) => moduleRequest.value === 'react') ??
    (REACT_HOOK.test(text) ? nodes().find(isHook) : undefined)
  return use && lineAt(use.start)
}

function typedRoute({ text, nodes, lineAt }: Source): PageFacts['typedRoute'] {
  const call = nodes().find((node) => node.type === 'CallExpression' && nameOf(node.callee) === 'defineRoutePage')
  if (call?.type !== 'CallExpression') return undefined
  const [argument] = call.arguments
  const pattern = stringOf(argument)
  if (!argument || pattern === undefined) return undefined
  // A type argument that spells out the old pattern must change with it, or the compiler would refuse the fix.
  const type = call.typeArguments?.params[0]
  const start = uniqueStart(text, { start: call.start, end: argument.end })
  const parts =
    type?.type === 'TSLiteralType'
      ? [text.slice(start, type.start), text.slice(type.end, argument.start), '']
      : [text.slice(start, argument.start), '']
  return { pattern, line: lineAt(call.start), before: text.slice(start, argument.end), parts }
}

/** A fix replaces the first occurrence of its text, so that must take in enough to be this one and not, say, a comment. */
function uniqueStart(text: string, { start, end }: Span): number {
  let from = start
  while (text.indexOf(text.slice(from, end)) < from) from = text.lastIndexOf('\n', from - 2) + 1
  return from
}
