import { posix } from 'node:path'
import type { Node, Program } from 'oxc-parser'
import { keyOf, nameOf, nodesIn, stringOf, withoutTypes } from './syntax.ts'

/** A prefix of specifiers, and the project path that takes its place. */
export type ViteAlias = [prefix: string, path: string]

const PROJECT_ROOT = ['__dirname', 'import.meta.dirname', 'import.meta.url', 'process.cwd']
const PATH_FUNCTION = /(^|\.)(resolve|join|dirname|fileURLToPath|normalizePath|URL)$/

/** Reads `resolve.alias` from the syntax of a Vite config, running nothing. An alias it cannot work out is left out. */
export function viteAliasesOf(program: Program): ViteAlias[] {
  const nodes = nodesIn(program)
  const declared = new Map<string | undefined, Node | null>()
  for (const node of nodes) if (node.type === 'VariableDeclarator') declared.set(nameOf(node.id), node.init)

  /** `depth` ends a constant that refers to itself. */
  const pathOf = (expression: Node | null | undefined, depth = 0): string | undefined => {
    const node = expression && depth < 8 ? withoutTypes(expression) : undefined
    const joined = (parts: (Node | string)[], separator: string) => {
      const paths = parts.map((part) => (typeof part === 'string' ? part : pathOf(part, depth + 1)))
      return paths.includes(undefined) ? undefined : paths.join(separator)
    }
    if (PROJECT_ROOT.includes(nameOf(node) ?? '')) return '.'
    switch (node?.type) {
      case 'Identifier':
        return pathOf(declared.get(node.name), depth + 1)
      case 'MemberExpression':
        return nameOf(node.property) === 'pathname' ? pathOf(node.object, depth + 1) : undefined
      case 'BinaryExpression':
        return joined([node.left, node.right], '')
      case 'TemplateLiteral':
        return joined(
          node.quasis.flatMap(({ value }, index) => [value.raw, node.expressions[index] ?? '']),
          '',
        )
      case 'CallExpression':
      case 'NewExpression': {
        const callee = nameOf(node.callee) ?? ''
        if (PROJECT_ROOT.includes(callee)) return '.'
        // Any other function with one argument is taken as the usual helper, which resolves it from the root.
        return PATH_FUNCTION.test(callee) || node.arguments.length === 1 ? joined(node.arguments, '/') : undefined
      }
      default:
        return stringOf(node)
    }
  }

  const visited = new Set<Node>()
  const entriesOf = (expression: Node | null | undefined): [string | undefined, Node | undefined][] => {
    const node = expression && withoutTypes(expression)
    if (!node || visited.size === visited.add(node).size) return []
    if (node.type === 'Identifier') return entriesOf(declared.get(node.name))
    if (node.type === 'SpreadElement') return entriesOf(node.argument)
    if (node.type === 'Property') return [[keyOf(node), node.value]]
    if (node.type === 'ArrayExpression') return node.elements.flatMap(entriesOf)
    const entries = node.type === 'ObjectExpression' ? node.properties.flatMap(entriesOf) : []
    const fields = new Map(entries)
    return fields.has('find') ? [[stringOf(fields.get('find')), fields.get('replacement')]] : entries
  }

  return nodes
    .flatMap((node) => (node.type === 'Property' && keyOf(node) === 'alias' ? entriesOf(node.value) : []))
    .flatMap(([prefix, value]): ViteAlias[] => {
      const path = pathOf(value)
      return prefix && path !== undefined ? [[prefix.replace(/\/$/, ''), posix.join('.', path, '.')]] : []
    })
}
