import type { Node } from 'oxc-parser'
import { findExports } from './exports.ts'
import { Scope } from './scope.ts'
import { isCallable, keyName, parseSyntax } from './syntax.ts'

/** Stands for whatever only running the file would show. */
export const UNKNOWN = Symbol('unknown')

/** The value that a configuration module exports, as far as it is written out. Nothing is run. */
export function readExportedValue(text: string, path: string): unknown {
  const program = parseSyntax(text, path)?.program
  const exported = program && findExports(program).values.findLast(([name]) => name === 'default')
  return program && exported ? new Evaluator().evaluate(exported[1], new Scope(program)) : UNKNOWN
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof RegExp)
}

class Evaluator {
  /** Constants that refer to one another could otherwise cost time without end. */
  #stepsLeft = 3000

  evaluate(expression: Node | null | undefined, outer: Scope): unknown {
    if (!expression || this.#stepsLeft-- <= 0) return UNKNOWN
    const { node, scope } = outer.resolve(expression)
    const read = (each: Node | null | undefined) => this.evaluate(each, scope)
    if (isCallable(node)) {
      const body = node.body?.type === 'BlockStatement' ? node.body : undefined
      const returned = body?.body.findLast((each) => each.type === 'ReturnStatement')?.argument
      return body ? this.evaluate(returned, new Scope(body, scope)) : read(node.body)
    }
    switch (node.type) {
      case 'Literal':
        return node.value
      case 'TemplateLiteral':
        return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : UNKNOWN
      case 'ArrayExpression':
        return node.elements.flatMap((each) => read(each?.type === 'SpreadElement' ? each.argument : each))
      case 'ObjectExpression':
        return merge(
          node.properties.map((each) =>
            each.type === 'Property'
              ? { [keyName(each.key, each.computed) ?? '']: read(each.value) }
              : read(each.argument),
          ),
        )
      case 'ConditionalExpression':
        // Either list may apply, so what either one excludes is not sure to run.
        return [UNKNOWN, read(node.consequent), read(node.alternate)].flat()
      case 'CallExpression': {
        // `defineConfig({…})`, `mergeConfig(base, {…})` and the like.
        const values = node.arguments.map(read)
        if (values.some(isRecord)) return merge(values.length > 1 ? values : values.filter(isRecord))
        return values.find(Array.isArray) ?? UNKNOWN
      }
      default:
        return UNKNOWN
    }
  }
}

/** `inherits` marks an object with a part that could not be read, so the runner's defaults may not be in force. */
function merge(parts: unknown[]): Record<string, unknown> {
  return Object.assign({}, ...parts.map((part) => (isRecord(part) ? part : { inherits: true })))
}
