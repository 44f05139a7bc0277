import type { Node } from 'oxc-parser'
import { BRAND, CONFIG_MODULE, type ConfigReading, SETTINGS } from './config.ts'
import { keyOf, locatorOf, nameOf, nodesIn, parseProblems, parseSource, stringOf, withoutTypes } from './syntax.ts'

/** A value that only running the config would tell. */
const COMPUTED = Symbol('computed')

/** An object as far as it can be read. If it `isOpen`, a spread or a computed key may have added any other key. */
class Fields extends Map<string, unknown> {
  isOpen = false
}

/** Reads the settings of `tavo.config.ts` from its syntax, running nothing. */
export function readConfigLiterals(text: string): ConfigReading {
  const parsed = parseSource('tavo.config.ts', text)
  const locate = locatorOf(text)
  const [error] = parseProblems(parsed, locate)
  const broken = (message: string, line?: number) => ({
    values: {},
    computed: [],
    runsCode: false,
    problem: { message, line },
  })
  if (error) return broken(error.message, error.line)
  const thrown = parsed.program.body.find(({ type }) => type === 'ThrowStatement')
  if (thrown) return broken('It throws as soon as it is loaded.', locate(thrown.start).line)

  const module = new ConfigModule(parsed.program)
  if (!module.exported) return broken('It has no default export.')
  const config = module.read(module.exported)
  module.readTheRest()
  if (!module.isBranded && !module.runsCode) return broken('Its default export is not the result of defineConfig.')

  const reading: ConfigReading = { values: {}, computed: [], runsCode: module.runsCode }
  for (const setting of SETTINGS) {
    const value = plain(setting.split('.').reduce(fieldOf, config))
    if (value === COMPUTED) reading.computed.push(setting)
    else reading.values[setting] = value
  }
  return reading
}

function fieldOf(value: unknown, key: string): unknown {
  if (!(value instanceof Fields)) return value === COMPUTED ? COMPUTED : undefined
  return value.has(key) || !value.isOpen ? value.get(key) : COMPUTED
}

/** As JSON, or `COMPUTED` if any part of it is. */
function plain(value: unknown): unknown {
  if (!(value instanceof Fields) && !Array.isArray(value)) return value
  const entries = Array.from<[string | number, unknown]>(value.entries()).map(([key, each]) => [key, plain(each)])
  if (entries.some(([, each]) => each === COMPUTED) || (value instanceof Fields && value.isOpen)) return COMPUTED
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries)
}

class ConfigModule {
  exported: Node | undefined
  isBranded = false
  /** Whether loading the file would do anything besides building literal values. */
  runsCode = false
  readonly #constants = new Map<string, Node>()
  readonly #values = new Map<string, unknown>()
  readonly #mentions = new Map<string, number>()
  readonly #importedAs = new Set<string>()

  constructor(program: Extract<Node, { type: 'Program' }>) {
    for (const statement of program.body) this.#declare(statement)
  }

  read(expression: Node): unknown {
    const node = withoutTypes(expression)
    if (node.type === 'Literal' && !('regex' in node) && !('bigint' in node)) return node.value
    if (node.type === 'Identifier') return node.name === 'undefined' ? undefined : this.#constant(node.name)
    if (node.type === 'ObjectExpression') return this.#object(node)
    if (node.type === 'ArrayExpression') {
      return node.elements.flatMap((element) => {
        if (element?.type !== 'SpreadElement') return [element && this.read(element)]
        const spread = this.read(element.argument)
        return Array.isArray(spread) ? spread : [COMPUTED]
      })
    }
    const branded = this.#branded(node)
    return branded ? this.read(branded) : (stringOf(node) ?? this.#computed())
  }

  /** A constant that the config does not use may still call something. */
  readTheRest(): void {
    for (const name of this.#constants.keys()) this.#constant(name)
  }

  #declare(statement: Node): void {
    if (statement.type === 'ImportDeclaration') {
      if (statement.importKind !== 'type' && statement.source.value !== CONFIG_MODULE) this.runsCode = true
      for (const each of statement.specifiers) {
        if (each.type === 'ImportSpecifier' && nameOf(each.imported) === 'defineConfig')
          this.#importedAs.add(each.local.name)
      }
      return
    }
    const node = (statement.type === 'ExportNamedDeclaration' && statement.declaration) || statement
    if (['TSTypeAliasDeclaration', 'TSInterfaceDeclaration', 'EmptyStatement'].includes(node.type)) return
    if (node.type === 'ExpressionStatement' && this.#branded(node.expression)?.type === 'Identifier') return
    if (node.type === 'ExportDefaultDeclaration') this.exported = node.declaration
    else if (node.type === 'ExportNamedDeclaration') {
      const local = node.specifiers.find((each) => nameOf(each.exported) === 'default')?.local
      if (local) this.exported = node.source ? node : local
      if (node.source) this.runsCode = true
      if (local) this.#mention(local)
      return
    } else if (node.type === 'VariableDeclaration' && node.kind === 'const') {
      for (const { id, init } of node.declarations) {
        if (id.type === 'Identifier' && init) this.#constants.set(id.name, init)
        else this.runsCode = true
      }
    } else this.runsCode = true
    this.#mention(node)
  }

  #mention(root: Node): void {
    for (const node of nodesIn(root)) {
      if (node.type === 'Identifier') this.#mentions.set(node.name, (this.#mentions.get(node.name) ?? 0) + 1)
    }
  }

  #constant(name: string): unknown {
    const init = this.#constants.get(name)
    if (!init) return this.#computed()
    if (!this.#values.has(name)) {
      // Set first, so that a constant that refers to itself ends.
      this.#values.set(name, COMPUTED)
      const value = this.read(init)
      // Beyond its declaration and one use, any mention of an object could change it.
      const mayChange = typeof value === 'object' && (this.#mentions.get(name) ?? 0) > 2
      this.#values.set(name, mayChange ? this.#computed() : value)
    }
    return this.#values.get(name)
  }

  #object({ properties }: Extract<Node, { type: 'ObjectExpression' }>): Fields {
    const fields = new Fields()
    for (const property of properties) {
      const key = property.type === 'Property' ? keyOf(property) : undefined
      const spread = property.type === 'SpreadElement' ? this.read(property.argument) : undefined
      if (property.type === 'Property' && key !== undefined) fields.set(key, this.read(property.value))
      else if (property.type === 'Property' && isBrand(property.key)) this.isBranded = true
      else {
        if (!(spread instanceof Fields) || spread.isOpen) {
          fields.clear()
          fields.isOpen = this.runsCode = true
        }
        if (spread instanceof Fields) for (const [name, value] of spread) fields.set(name, value)
      }
    }
    return fields
  }

  /** The object that a call marks as a config, with `defineConfig` or by hand. */
  #branded(node: Node): Node | undefined {
    if (node.type !== 'CallExpression') return undefined
    const callee = nameOf(node.callee) ?? ''
    const isKnown = this.#importedAs.has(callee) || (callee === 'Object.defineProperty' && isBrand(node.arguments[1]))
    if (!isKnown && callee !== 'defineConfig') return undefined
    this.isBranded = true
    this.runsCode ||= !isKnown
    return node.arguments[0]
  }

  #computed(): typeof COMPUTED {
    this.runsCode = true
    return COMPUTED
  }
}

function isBrand(node: Node | undefined): boolean {
  return (
    node?.type === 'CallExpression' && nameOf(node.callee) === 'Symbol.for' && stringOf(node.arguments[0]) === BRAND
  )
}
