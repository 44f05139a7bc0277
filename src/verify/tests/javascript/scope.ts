import type { Node } from 'oxc-parser'
import { type Callable, isCallable, keyName, requiredModule, unwrap } from './syntax.ts'

export type Binding =
  /** `name` is `default`, or `*` for the whole module. */
  | { kind: 'import'; from: string; name: string }
  /** `member` is set where the name was taken out of `node`, as in `const { describe } = test`. */
  | { kind: 'value'; node: Node | null; member?: string; scope: Scope; isConstant: boolean }
  | { kind: 'parameter'; of: Callable; member?: string }

/** The names that one block or function declares. They are collected on the first look-up. */
export class Scope {
  readonly #node: Node
  readonly #outer: Scope | undefined
  #names: Map<string, Binding> | undefined

  constructor(node: Node, outer?: Scope) {
    this.#node = node
    this.#outer = outer
  }

  get names(): Map<string, Binding> {
    if (this.#names) return this.#names
    this.#names = new Map()
    const node = this.#node
    if (isCallable(node)) {
      for (const each of node.params) this.#bind(each, (member) => ({ kind: 'parameter', of: node, member }))
    } else if (node.type === 'Program' || node.type === 'BlockStatement') {
      for (const statement of node.body) this.#declare(statement)
    } else if (node.type === 'ForOfStatement' || node.type === 'ForInStatement') this.#declare(node.left)
    return this.#names
  }

  get enclosingFunction(): Callable | undefined {
    return isCallable(this.#node) ? this.#node : this.#outer?.enclosingFunction
  }

  lookup(name: string): Binding | undefined {
    return this.names.get(name) ?? this.#outer?.lookup(name)
  }

  /** Follows constants to the expression that they stand for. */
  resolve(expression: Node): { node: Node; scope: Scope } {
    let found = { node: unwrap(expression), scope: this as Scope }
    for (let steps = 0; steps < 8 && found.node.type === 'Identifier'; steps++) {
      const binding = found.scope.lookup(found.node.name)
      if (binding?.kind !== 'value' || !binding.node || binding.member) break
      if (!binding.isConstant && !isCallable(binding.node)) break
      found = { node: binding.node, scope: binding.scope }
    }
    return found
  }

  #declare(node: Node): void {
    if (node.type === 'ExportNamedDeclaration' || node.type === 'ExportDefaultDeclaration') {
      if (node.declaration) this.#declare(node.declaration)
    } else if (node.type === 'FunctionDeclaration' && node.id) {
      this.#names?.set(node.id.name, { kind: 'value', node, scope: this, isConstant: true })
    } else if (node.type === 'ImportDeclaration') {
      for (const each of node.specifiers) {
        const whole = each.type === 'ImportDefaultSpecifier' ? 'default' : '*'
        const name = each.type === 'ImportSpecifier' ? (keyName(each.imported) ?? '') : whole
        this.#names?.set(each.local.name, { kind: 'import', from: node.source.value, name })
      }
    } else if (node.type === 'VariableDeclaration' && !node.declare) {
      for (const { id, init } of node.declarations) {
        const value = init && unwrap(init)
        const picked = value?.type === 'MemberExpression' ? keyName(value.property, value.computed) : undefined
        const from = value && requiredModule(value.type === 'MemberExpression' ? value.object : value)
        this.#bind(id, (member) =>
          from
            ? { kind: 'import', from, name: member ?? picked ?? '*' }
            : { kind: 'value', node: value, member, scope: this, isConstant: node.kind === 'const' },
        )
      }
    }
  }

  #bind(pattern: Node, make: (member?: string) => Binding, member?: string): void {
    if (pattern.type === 'Identifier') this.#names?.set(pattern.name, make(member))
    else if (pattern.type === 'AssignmentPattern') this.#bind(pattern.left, make, member)
    else if (pattern.type === 'RestElement') this.#bind(pattern.argument, make, '...')
    else if (pattern.type === 'ArrayPattern') {
      for (const [index, each] of pattern.elements.entries()) if (each) this.#bind(each, make, String(index))
    } else if (pattern.type === 'ObjectPattern') {
      for (const each of pattern.properties) {
        if (each.type === 'RestElement') this.#bind(each, make)
        else this.#bind(each.value, make, keyName(each.key, each.computed) ?? '...')
      }
    }
  }
}
