import { ANY_ERROR, keepsOutcome, OPEN, PASSES_ON, type Shelter, SWALLOWED } from '../../checks.ts'
import type { SourceText } from '../../source-text.ts'
import { FUNCTIONS, type SyntaxNode, simpleName } from './syntax.ts'

const CATCHES_FAILURE: Record<string, RegExp> = {
  except_clause: /^except\s*:|\b(AssertionError|failureException|(Base)?Exception)\b/,
  // In Java a failed assertion is an Error, which `catch (Exception e)` lets through.
  catch_formal_parameter: /\b(Throwable|(Assertion(Failed)?)?Error)\b/,
  catch_clause: /^catch\s*$|[(|.\\ ](Throwable|(Xunit|Assert\w*|ExpectationFailed)?Exception|AssertionFailedError)\b/,
}
const THROW = /^(raise|throw)_/
const RETHROWS = /^(panic|resume_unwind|reraise|(Try)?Set_?Exception|completeExceptionally)$/i
const HANDLER = /^(except|catch|finally)_clause$/
const CALL =
  /^(call|(function_|member_|scoped_)?call_expression|method_invocation|invocation_expression|macro_invocation)$/

/** What a `try` catches and does not pass on. An assertion in a handler counts for itself. */
export function shelterOfTry(attempt: SyntaxNode): Shelter {
  const [last] = attempt.ofType('finally_clause')
  if (last?.children.at(-1)?.ofType('return_statement').length) return SWALLOWED
  const caught: string[] = []
  for (const handler of attempt.ofType('except_clause', 'catch_clause')) {
    const body = handler.children.at(-1)
    if (!body) continue
    const [parameter] = handler.ofType('catch_formal_parameter')
    const types = parameter?.text ?? handler.source.text.slice(handler.start, body.start)
    if (/\bwhen\b/.test(types)) continue
    const isRetried = failsAfter(handler) && keepsOutcome(attempt.textOf('body'), body.text)
    const drops = !isRetried && lastFailureIn(body) < 0
    // The first handler that takes a failed assertion decides.
    if (CATCHES_FAILURE[(parameter ?? handler).type]?.test(types)) return drops ? SWALLOWED : shelterOf(caught)
    if (drops) caught.push(...errorsNamed(types))
  }
  return shelterOf(caught)
}

/** What Python's `suppress(…)` drops, given its arguments as written. */
export function shelterOfSuppress(types: string): Shelter {
  return CATCHES_FAILURE.except_clause?.test(types) ? SWALLOWED : shelterOf(errorsNamed(types))
}

function shelterOf(caught: string[]): Shelter {
  return caught.length > 0 ? { caught } : OPEN
}

function errorsNamed(types: string): string[] {
  return (types.match(/\b\p{Lu}\w*/gu) ?? []).map((name) => (/^(Runtime)?Exception$/.test(name) ? ANY_ERROR : name))
}

/** The type of the error that a node throws, as a handler would name it. */
export function thrownName(node: SyntaxNode): string {
  return simpleName(/^(?:(?:raise|throw)\s+(?:new\s+)?)?([\w.\\]+)/.exec(node.text)?.[1] ?? '') || 'Exception'
}

export function isHandling(node: SyntaxNode): boolean {
  return HANDLER.test(node.closest(({ type }) => HANDLER.test(type) || FUNCTIONS.has(type))?.type ?? '')
}

/** Whether the function around a node goes on to throw, or to call such as `fail`. */
export function failsAfter(node: SyntaxNode): boolean {
  const holder = node.closest(({ type }) => FUNCTIONS.has(type))
  return holder !== undefined && lastFailureIn(holder) >= node.end
}

const lastFailures = new WeakMap<SourceText, Map<SyntaxNode, number>>()

/** The offset of the last `throw`, or call such as `fail`, at or below a node; -1 if there is none. */
export function lastFailureIn(node: SyntaxNode): number {
  const offsets = lastFailures.get(node.source) ?? findFailures(node.closest(({ parent }) => !parent) ?? node)
  lastFailures.set(node.source, offsets)
  return offsets.get(node) ?? -1
}

function findFailures(root: SyntaxNode): Map<SyntaxNode, number> {
  const failures: SyntaxNode[] = []
  root.walk((node) => {
    if (isFailure(node)) failures.push(node)
  })
  const offsets = new Map<SyntaxNode, number>()
  for (const failure of failures.reverse())
    for (let node: SyntaxNode | undefined = failure; node && !offsets.has(node); node = node.parent)
      offsets.set(node, failure.start)
  return offsets
}

/** A skip is thrown too, and is none. */
function isFailure(node: SyntaxNode): boolean {
  if (THROW.test(node.type)) return !/Skip|Aborted|Assumption|Inconclusive/.test(thrownName(node))
  if (!CALL.test(node.type)) return false
  const callee = node.get('name') ?? node.get('function') ?? node.get('macro')
  const name = /\w*$/.exec(callee?.text.slice(-40) ?? '')?.[0] ?? ''
  return PASSES_ON.test(name) || RETHROWS.test(name)
}
