import type { SourceText } from '../../source-text.ts'

const NO_CHILDREN: SyntaxNode[] = []

/** A named node of a syntax tree, as plain data. Punctuation, keywords and comments are left out. */
export class SyntaxNode {
  children: SyntaxNode[] = NO_CHILDREN

  constructor(
    readonly type: string,
    /** Its role in its parent, such as `name` or `body`. */
    readonly field: string | null,
    readonly start: number,
    readonly end: number,
    readonly parent: SyntaxNode | undefined,
    readonly source: SourceText,
  ) {}

  /** Most nodes have at most two children, and an array that is pushed to reserves room for seventeen. */
  adopt(child: SyntaxNode): void {
    const { children } = this
    if (children.length === 0) this.children = [child]
    else if (children.length === 1) this.children = [children[0] as SyntaxNode, child]
    else children.push(child)
  }

  get text(): string {
    return this.source.text.slice(this.start, this.end)
  }

  get line(): number {
    return this.source.lineAt(this.start)
  }

  get endLine(): number {
    return this.source.lineAt(Math.max(this.start, this.end - 1))
  }

  get(field: string): SyntaxNode | undefined {
    return this.children.find((child) => child.field === field)
  }

  /** The text of the child in that role, or `''`. */
  textOf(field: string): string {
    return this.get(field)?.text ?? ''
  }

  ofType(...types: string[]): SyntaxNode[] {
    return this.children.filter((child) => types.includes(child.type))
  }

  /** Itself and all below it that have one of these types, in source order. */
  findAll(...types: string[]): SyntaxNode[] {
    const found: SyntaxNode[] = []
    this.walk((node) => {
      if (types.includes(node.type)) found.push(node)
    })
    return found
  }

  /** Visits itself and all below it in source order, at any depth. Returning `false` passes over a node's children. */
  walk(visit: (node: SyntaxNode) => unknown): void {
    const pending: SyntaxNode[] = [this]
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (visit(node) === false) continue
      for (let index = node.children.length - 1; index >= 0; index--) pending.push(node.children[index] as SyntaxNode)
    }
  }

  /** The nearest enclosing node that passes the check. */
  closest(check: (node: SyntaxNode) => boolean): SyntaxNode | undefined {
    let node = this.parent
    while (node && !check(node)) node = node.parent
    return node
  }
}

/** The types of the nodes that have a body which runs only when it is called. */
export const FUNCTIONS = new Set(
  `lambda lambda_expression func_literal closure_expression function_definition function_item anonymous_function
  arrow_function anonymous_method_expression local_function_statement method_declaration
  function_declaration constructor_declaration`.split(/\s+/),
)

const STRING = /^(encapsed_|(interpreted|raw|verbatim)_)?string(_literal)?$/
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '"': '"', "'": "'", '\\': '\\', $: '$' }

/** The value of a string literal, or of several that are joined. Undefined if any part is computed. */
export function stringOf(node: SyntaxNode | undefined): string | undefined {
  if (!node) return undefined
  let value: string | undefined = ''
  node.walk((part) => {
    if (value === undefined) return false
    if (/^(concatenated_string|binary_expression|parenthesized_expression)$/.test(part.type)) return true
    value = STRING.test(part.type) && isConstant(part) ? value + unquote(part.text) : undefined
    return false
  })
  return value
}

function unquote(literal: string): string {
  const [opening = '', prefix = '', hashes = '', quote = ''] =
    /^([a-z@]*)(#*)("""|'''|["'`])/i.exec(literal) ?? ([] as string[])
  const inner = literal.slice(opening.length, literal.length - quote.length - hashes.length)
  if (quote === '`' || /[r@]/i.test(prefix)) return inner
  return inner.replace(/\\(u[\da-f]{4}|.)/gi, (whole, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole),
  )
}

/** The string literals at or below a node. */
export function stringsIn(node: SyntaxNode | undefined): string[] {
  const found: string[] = []
  node?.walk((part) => {
    if (!STRING.test(part.type)) return true
    const value = stringOf(part)
    if (value !== undefined) found.push(value)
    return false
  })
  return found
}

const LITERAL = /string|literal$|escape|^(integer|float|true|false|none|nil|null|boolean|list|tuple|dictionary)$/

/** Whether an expression is made of literals alone. */
export function isConstant(node: SyntaxNode): boolean {
  let constant = true
  node.walk((part) => {
    if (part.children.length === 0 && !LITERAL.test(part.type)) constant = false
    return constant
  })
  return constant
}

/** `List` of `java.util.List<T>`, `System.List`, `\App\List` or `std::List`. */
export function simpleName(qualified: string): string {
  const plain = qualified.replace(/[<[(].*/s, '')
  return plain.slice(Math.max(...['.', '\\', ':', '*'].map((mark) => plain.lastIndexOf(mark))) + 1).trim()
}
