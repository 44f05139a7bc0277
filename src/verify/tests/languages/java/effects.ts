import { receiverName } from '../shared/classes.ts'
import { type Effect, stateWhen, stops } from '../shared/dialect.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'
import { chain, claim, comparison, isFixedMatcher } from '../shared/tautology.ts'

const NAMED_AS_ASSERTION =
  /^(assert|expect(?!ed)|andExpect|should($|Be|Have|Not)|verify($|Complete|Error|Timeout|Then|All|No[A-Z])|until(Asserted)?$|checkThat$|then(ThrownBy|Code)$)/
/** On any other receiver, a method such as `verifyEmail` or `shouldRetry` is the product's. */
const VERIFIER = /^this$|verif|mock/i

const SOFT_LOCAL = /\b(?:SoftAssert(?:ions)?|var) (\w+) ?= ?new SoftAssert(?:ions)?\(/g
const softLocals = new WeakMap<SyntaxNode, (string | undefined)[]>()

export function javaDialect(node: SyntaxNode): Effect | undefined {
  if (node.type === 'assert_statement') return claim(node.children[0])
  if (node.type === 'method_invocation') return called(node)
  if (node.type === 'method_reference') {
    const name = simpleName(node.text)
    return { call: `${receiverName(node.children[0])}.${name}`, presumed: /^(assert|fail$)/.test(name) }
  }
  if (node.type !== 'throw_statement') return undefined
  const error = simpleName(node.children[0]?.textOf('type') ?? '')
  if (/^(Skip|TestAborted|AssumptionViolated)Exception$/.test(error)) return stops('skipped', `throws ${error}`)
  return /^Assertion/.test(error) ? 'fails' : 'throws'
}

/** A soft assertion that a method makes for itself only collects failures, which `assertAll` then throws. */
function isSoft(receiver: string, node: SyntaxNode): boolean {
  if (receiver === 'this' || /^Assert/.test(receiver)) return false
  const method = node.closest(({ type }) => type === 'method_declaration')
  if (!method) return false
  const locals = softLocals.get(method) ?? [...method.text.matchAll(SOFT_LOCAL)].map(([, name]) => name)
  softLocals.set(method, locals)
  return locals.includes(receiver)
}

function called(node: SyntaxNode): Effect {
  const name = node.textOf('name')
  const receiver = receiverName(node.get('object'))
  const args = node.get('arguments')?.children ?? []
  const call = `${receiver}.${name}`
  if (name !== 'assertAll' && name.startsWith('assert') && isSoft(receiver, node)) return { call }
  const isFramework = /^(this|Assert(ions|JUnit)?|Assume|Assumptions|TestCase|Truth|MatcherAssert)$/.test(receiver)
  if (isFramework && /^assume[A-Z]|^assumingThat$/.test(name)) {
    const condition = /^assume(True|False)$/.test(name) ? args.find(({ type }) => type !== 'string_literal') : undefined
    return stops(stateWhen(condition, name === 'assumeFalse'), `calls ${name}`)
  }
  if (
    name === 'abort' &&
    (receiver === 'Assumptions' || (receiver === 'this' && /Assumptions\.(abort|\*)/.test(node.source.text)))
  ) {
    return stops('skipped', 'calls abort')
  }
  if (isFramework && /^fail(Because\w+)?$/.test(name)) return 'fails'
  if (isFramework && name === 'assertThat') {
    if (args.length === 1) return chain(node, args[0])
    return args.every(isFixedMatcher) ? 'tautology' : 'asserts'
  }
  if (name === 'that' && /^(expect|assert)/i.test(receiver)) return chain(node, args[0])
  // The assertions are those in its lambdas.
  if (name === 'assertAll' && args.length > 0 && args.every(({ type }) => /lambda|string/.test(type))) return { call }
  if (/^(statusCode|body)$/.test(name) && /\.then\(\)/.test(node.text)) return 'asserts'
  if (name === 'then' && /^(this|BDD\w+)$/.test(receiver) && args.length === 1) return chain(node, args[0])
  const presumed = NAMED_AS_ASSERTION.test(name) || (/^(verify|should)/.test(name) && VERIFIER.test(receiver))
  return (presumed && isFramework && comparison(name, args)) || { call, presumed }
}
