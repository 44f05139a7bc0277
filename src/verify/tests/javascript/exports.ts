import type { Node, Program } from 'oxc-parser'
import type { Facts } from './facts.ts'
import { forEachChild, isCallable, keyName, unwrap } from './syntax.ts'

export interface Exports {
  /** Each exported name with its expression, which may be the name of a local. */
  values: [string, Node][]
  reexports: Facts['reexports']
}

/** What a module exports, in either module system. */
export function findExports(program: Program): Exports {
  const values: Exports['values'] = []
  const reexports: Exports['reexports'] = []
  for (const node of program.body) {
    if (node.type === 'ExportAllDeclaration' && !node.exported) reexports.push(['*', node.source.value, '*'])
    else if (node.type === 'ExportDefaultDeclaration') values.push(['default', node.declaration])
    else if (node.type === 'ExportNamedDeclaration') {
      for (const { local, exported } of node.specifiers) {
        const name = keyName(exported) ?? ''
        if (node.source) reexports.push([name, node.source.value, keyName(local) ?? ''])
        else values.push([name, local])
      }
      const { declaration } = node
      const ids = declaration?.type === 'VariableDeclaration' ? declaration.declarations.map((each) => each.id) : []
      for (const id of isCallable(declaration) ? [declaration.id] : ids)
        if (id?.type === 'Identifier') values.push([id.name, id])
    } else if (node.type === 'ExpressionStatement' && node.expression.type === 'AssignmentExpression') {
      values.push(...assignedExports(node.expression.left, unwrap(node.expression.right)))
    }
  }
  return { values, reexports }
}

function assignedExports(target: Node, value: Node): Exports['values'] {
  if (target.type !== 'MemberExpression') return []
  const name = keyName(target.property, target.computed) ?? ''
  const owner = keyName(target.object.type === 'MemberExpression' ? target.object.property : target.object)
  if (owner === 'exports') return [[name, value]]
  if (owner !== 'module' || name !== 'exports') return []
  const properties =
    value.type === 'ObjectExpression' ? value.properties.filter((each) => each.type === 'Property') : []
  return [['default', value], ...properties.map((each): [string, Node] => [keyName(each.key) ?? '', each.value])]
}

/** The methods of the classes and objects in a module, outside its tests. */
export function findMethods(node: Node, found: [string, Node][] = []): [string, Node][] {
  const isMember = node.type === 'MethodDefinition' || node.type === 'PropertyDefinition' || node.type === 'Property'
  if (isMember && isCallable(node.value)) found.push([`.${keyName(node.key, node.computed)}`, node.value])
  else if (node.type !== 'ExpressionStatement' || node.expression.type !== 'CallExpression') {
    forEachChild(node, (child) => findMethods(child, found))
  }
  return found
}
