import { type Node, type ParseResult, parseSync } from 'oxc-parser'
import type { SourceRange } from './diagnostic.ts'

export interface Span {
  start: number
  end: number
}

export interface ParseProblem {
  message: string
  line: number
  sourceRange: SourceRange
}

export function parseSource(file: string, text: string): ParseResult {
  const lang = /\.d\.[cm]?ts$/.test(file)
    ? 'dts'
    : /\.[cm]?ts$/.test(file)
      ? 'ts'
      : file.endsWith('tsx')
        ? 'tsx'
        : 'jsx'
  const sourceType = /\.c[jt]sx?$/.test(file) ? 'unambiguous' : 'module'
  return parseSync(file, text, { lang, sourceType, preserveParens: false, showSemanticErrors: true })
}

export function parseProblems({ errors }: ParseResult, locate: Locator): ParseProblem[] {
  return errors
    .filter(({ severity }) => String(severity) === 'Error')
    .map(({ message, labels: [label] }) => {
      const [start, end] = [locate(label?.start ?? 0), locate(label?.end ?? 0)]
      const sourceRange = { startLine: start.line, startColumn: start.column, endLine: end.line, endColumn: end.column }
      return { message, line: start.line, sourceRange }
    })
}

export type Locator = (offset: number) => { line: number; column: number }

/** Turns offsets into the positions that change plans use. It is quickest when they come in order. */
export function locatorOf(text: string): Locator {
  let [line, lineStart] = [1, 0]
  return (offset) => {
    while (offset < lineStart) {
      lineStart = lineStart < 2 ? 0 : text.lastIndexOf('\n', lineStart - 2) + 1
      line--
    }
    for (let end = text.indexOf('\n', lineStart); end >= 0 && end < offset; end = text.indexOf('\n', lineStart)) {
      lineStart = end + 1
      line++
    }
    return { line, column: offset - lineStart + 1 }
  }
}

/** Every node below `root`, in source order, less the names of properties, which refer to no variable. */
export function nodesIn(root: Node): Node[] {
  const nodes: Node[] = []
  const stack: unknown[] = [root]
  while (stack.length > 0) {
    const value = stack.pop()
    if (typeof value !== 'object' || value === null) continue
    if ('type' in value) nodes.push(value as Node)
    const isNamed = 'computed' in value && !value.computed
    for (const [key, child] of Object.entries(value).reverse()) {
      if (!isNamed || (key !== 'key' && key !== 'property')) stack.push(child)
    }
  }
  return nodes
}

/** An expression without `as`, `satisfies` and `!`. */
export function withoutTypes(node: Node): Node {
  const isWrapper = node.type === 'TSAsExpression' || node.type === 'TSSatisfiesExpression'
  return isWrapper || node.type === 'TSNonNullExpression' ? withoutTypes(node.expression) : node
}

export function stringOf(expression: Node | null | undefined): string | undefined {
  const node = expression && withoutTypes(expression)
  if (node?.type === 'Literal') return typeof node.value === 'string' ? node.value : undefined
  const isPlain = node?.type === 'TemplateLiteral' && node.expressions.length === 0
  return isPlain ? (node.quasis[0]?.value.cooked ?? undefined) : undefined
}

/** The name of an identifier or of a chain of properties, such as `Symbol.for`. */
export function nameOf(node: Node | null | undefined): string | undefined {
  if (node?.type === 'Identifier') return node.name
  if (node?.type === 'MetaProperty') return `${node.meta.name}.${node.property.name}`
  return node?.type === 'MemberExpression' && !node.computed
    ? `${nameOf(node.object)}.${nameOf(node.property)}`
    : undefined
}

export function keyOf({ key, computed }: { key: Node; computed: boolean }): string | undefined {
  return stringOf(key) ?? (computed ? undefined : nameOf(key))
}
