import {
  type ArrowFunctionExpression,
  type Function as FunctionNode,
  type Node,
  parseSync,
  rawTransferSupported,
  visitorKeys,
} from 'oxc-parser'

export type Callable = FunctionNode | ArrowFunctionExpression

/** The native parser recurses, and a stack overflow there would end the whole process. */
const MAX_BRACKET_DEPTH = 400
const MAX_CHAIN_LINKS = 2500

/** Raw transfer gives the same tree as JSON and is quicker, but takes about 10 ms to set up. */
const RAW_TRANSFER_FROM = 100_000
let charactersParsed = 0

export function parseSyntax(text: string, path: string): ReturnType<typeof parseSync> | undefined {
  if (nestsTooDeeply(text)) return undefined
  const lang = /\.[cm]?ts$/i.test(path) ? 'ts' : /\.tsx$/i.test(path) ? 'tsx' : 'jsx'
  const sourceType = /\.cjs$/i.test(path) ? 'commonjs' : 'unambiguous'
  charactersParsed += text.length
  const rawTransfer = charactersParsed > RAW_TRANSFER_FROM && rawTransferSupported()
  return parseSync(path, text, {
    lang,
    sourceType,
    astType: 'js',
    preserveParens: false,
    rawTransfer,
  })
}

/** An estimate that errs on the safe side: open brackets, and the operators of one unbroken expression. */
function nestsTooDeeply(text: string): boolean {
  // Too short to do harm: the parser's stack holds several thousand levels.
  if (text.length < MAX_CHAIN_LINKS) return false
  const code = text.replace(
    /'(?:[^'\\\n]|\\.){0,4000}'|"(?:[^"\\\n]|\\.){0,4000}"|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|`[^`]*`/g,
    '0',
  )
  const outer: number[] = []
  let links = 0
  for (const token of code.match(
    /[()[\]{},]|;(?!\s*else\b)|\n(?<=[\w$)\]}]\n)(?=\s*(?!else\b)[\w$])|[-+*/%&|^!~?.<=]+|\b(?:else|new|await|typeof|void)\b/g,
  ) ?? []) {
    if ('([{'.includes(token)) outer.push(links + 1)
    else if (')]}'.includes(token)) links = outer.pop() ?? 0
    else if (',;\n'.includes(token)) links = outer.at(-1) ?? 0
    else links += /^[!~+-]/.test(token) ? token.length : 1
    if (outer.length > MAX_BRACKET_DEPTH || links > MAX_CHAIN_LINKS) return true
  }
  return false
}

export function forEachChild(node: Node, visit: (child: Node) => void): void {
  for (const key of visitorKeys[node.type] ?? []) {
    const value = (node as unknown as Record<string, Node | (Node | null)[] | null | undefined>)[key]
    if (!Array.isArray(value)) {
      if (value) visit(value)
    } else for (const child of value) if (child) visit(child)
  }
}

/** Without the casts, `await` and `!` around it. */
export function unwrap(node: Node): Node {
  switch (node.type) {
    case 'TSAsExpression':
    case 'TSSatisfiesExpression':
    case 'TSNonNullExpression':
    case 'TSTypeAssertion':
    case 'TSInstantiationExpression':
    case 'ChainExpression':
      return unwrap(node.expression)
    case 'AwaitExpression':
      return unwrap(node.argument)
    default:
      return node
  }
}

export function isCallable(node: Node | null | undefined): node is Callable {
  const type = node?.type
  return type === 'ArrowFunctionExpression' || type === 'FunctionExpression' || type === 'FunctionDeclaration'
}

export function isEmpty({ body }: Callable): boolean {
  return body?.type === 'BlockStatement' && body.body.length === 0
}

/** The name of a property or an export, or of the member in `a.b` and `a['b']`. */
export function keyName(key: Node, isComputed = false): string | undefined {
  if (key.type === 'Literal') return String(key.value)
  return !isComputed && (key.type === 'Identifier' || key.type === 'PrivateIdentifier') ? key.name : undefined
}

/** `f` of `f()` and of `a.b.f()`, or `''`. */
export function calledName(node: Node): string {
  if (node.type !== 'CallExpression') return ''
  const callee = unwrap(node.callee)
  return (callee.type === 'MemberExpression' ? keyName(callee.property, callee.computed) : keyName(callee)) ?? ''
}

export function propertyOf(object: Node | undefined, name: string): Node | undefined {
  if (object?.type !== 'ObjectExpression') return undefined
  const found = object.properties.findLast(
    (each) => each.type === 'Property' && keyName(each.key, each.computed) === name,
  )
  return found?.type === 'Property' ? unwrap(found.value) : undefined
}

/** The module in `require('x')` or `import('x')`. */
export function requiredModule(node: Node): string | undefined {
  const isRequire =
    node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'require'
  const source = isRequire ? node.arguments[0] : node.type === 'ImportExpression' ? node.source : undefined
  return source?.type === 'Literal' && typeof source.value === 'string' ? source.value : undefined
}
