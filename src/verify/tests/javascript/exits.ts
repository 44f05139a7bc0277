import type { Node } from 'oxc-parser'
import { chainOf } from './assertions.ts'
import { type Callable, calledName, unwrap } from './syntax.ts'

/** A bare `return`, or one under an `if`, that gives up on the rest of the body. */
export function mayReturn(statement: Node, isBranch = false): boolean {
  if (statement.type === 'ReturnStatement') return isBranch || !statement.argument
  if (statement.type === 'BlockStatement') return statement.body.some((each) => mayReturn(each, isBranch))
  if (statement.type === 'TryStatement') return statement.handler ? mayReturn(statement.handler.body, true) : false
  if (statement.type !== 'IfStatement') return false
  return mayReturn(statement.consequent, true) || (statement.alternate !== null && mayReturn(statement.alternate, true))
}

/** A placeholder: all that the test does is throw, or call `fail`. */
export function onlyFails({ body }: Callable): boolean {
  const [only, more] = body?.type === 'BlockStatement' ? body.body : [body]
  if (!only || more) return false
  const expression = unwrap(only.type === 'ExpressionStatement' ? only.expression : only)
  return only.type === 'ThrowStatement' || (calledName(expression) === 'fail' && chainOf(expression).steps.length === 1)
}
