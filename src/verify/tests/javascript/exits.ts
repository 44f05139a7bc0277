import type { Node, TryStatement } from 'oxc-parser'
import { keepsOutcome, PASSES_ON } from '../checks.ts'
import { type Chain, chainOf } from './assertions.ts'
import type { Scope } from './scope.ts'
import { type Callable, forEachChild, isCallable, keyName, unwrap } from './syntax.ts'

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

/** Whether a failure in the block of a `try` goes no further. An assertion in its handler counts for itself. */
export function swallowsFailure({ block, handler, finalizer, end }: TryStatement, scope: Scope, text: string): boolean {
  if (finalizer?.body.some(({ type }) => type === 'ReturnStatement')) return true
  if (!handler || passesOn(handler.body, scope)) return false
  const holder = scope.enclosingFunction
  if (!holder || !keepsOutcome(text.slice(block.start, block.end), text.slice(handler.start, handler.end))) return true
  return lastFailureIn(holder) < (finalizer?.start ?? end)
}

/** How many of a chain's first steps have their rejection dropped, as by `.catch(() => {})`. */
export function swallowedSteps({ steps }: Chain, scope: Scope): number {
  for (let index = steps.length - 1; index > 0; index--) {
    const { name, args = [] } = steps[index] as Chain['steps'][number]
    if (name !== 'catch' && name !== 'then' && name !== 'finally') break
    const handler = name === 'catch' ? args[0] : name === 'then' ? args[1] : undefined
    if (handler && dropsRejection(handler, scope)) return index
  }
  return 0
}

function dropsRejection(handler: Node, outer: Scope): boolean {
  const { node, scope } = outer.resolve(handler)
  if (isCallable(node)) return !passesOn(node, scope)
  const { root, steps } = chainOf(node)
  return (
    /^(?:console|log(?:ger)?)$/.test(keyName(root) ?? '') ||
    /^(?:noop|ignore)/.test(steps.at(-1)?.name ?? keyName(root) ?? '')
  )
}

/** Whether a handler fails in its turn, itself or through a function of this file. */
function passesOn(handler: Node, scope: Scope): boolean {
  let passes = lastFailureIn(handler) >= 0
  const visit = (node: Node) => {
    const callee = node.type === 'CallExpression' ? scope.resolve(node.callee).node : undefined
    passes ||= isCallable(callee) && lastFailureIn(callee) >= 0
    if (!passes) forEachChild(node, visit)
  }
  visit(handler)
  return passes
}

const lastFailures = new WeakMap<Node, number>()

/** The offset of the last `throw`, or call such as `reject(error)`, at or below a node; -1 if there is none. */
function lastFailureIn(node: Node): number {
  let last = lastFailures.get(node)
  if (last !== undefined) return last
  last = node.type === 'ThrowStatement' || isFailingCall(node) ? node.start : -1
  forEachChild(node, (child) => {
    last = Math.max(last ?? -1, lastFailureIn(child))
  })
  lastFailures.set(node, last)
  return last
}

/** `done()` with no error is a pass. */
function isFailingCall(node: Node): boolean {
  const name = calledName(node)
  if (node.type !== 'CallExpression' || !PASSES_ON.test(name)) return false
  return node.arguments.length > 0 || !/^(?:done|callback|cb|exit)$/.test(name)
}

function calledName(node: Node): string {
  if (node.type !== 'CallExpression') return ''
  const callee = unwrap(node.callee)
  return (callee.type === 'MemberExpression' ? keyName(callee.property, callee.computed) : keyName(callee)) ?? ''
}
