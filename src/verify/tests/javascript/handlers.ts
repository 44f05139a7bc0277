import type { Node, TryStatement } from 'oxc-parser'
import { keepsOutcome, PASSES_ON } from '../checks.ts'
import { type Chain, chainOf } from './assertions.ts'
import type { Scope } from './scope.ts'
import { calledName, forEachChild, isCallable, keyName } from './syntax.ts'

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
