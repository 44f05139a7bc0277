import { nest, OPEN, type Shelter } from '../../checks.ts'
import { type Dialect, type Effect, stops } from '../shared/dialect.ts'
import { splitCall } from '../shared/facts.ts'
import { lastFailureIn } from '../shared/handlers.ts'
import type { SyntaxNode } from '../shared/syntax.ts'
import { chain, comparison } from '../shared/tautology.ts'

/** The names that mean something to tests inside one top-level declaration. */
export interface Names {
  /** Variables and fields that hold a `*testing.T` or its like. */
  testers: Set<string>
  /** Packages and variables whose every method asserts. */
  asserters: Set<string>
  /** The method's receiver. */
  self: string | undefined
  inSuite: boolean
}

const TESTER_TYPE = /^\*?(\w+\.)?(T|TB|F|B|C|TestingT|CollectT)$/
const SUITE_ASSERTION =
  /^(Not|No)?(Equal\w*|Errorf?|Error(Is|As|Contains)|Nil|True|False|Len|Empty|Contains|Zero|Same|Panics\w*|Greater\w*|Less\w*|ElementsMatch|Subset|JSONEq|YAMLEq|Regexp|Is(Type|\w+creasing)|Implements|In(Delta|Epsilon)\w*|Within\w+|Eventually\w*|Never|Exactly|Positive|Negative|Condition|(File|Dir)Exists)f?$/
/** These are given a `*testing.T` only to log or to clean up. */
const PASSIVE = /^(zaptest|slogt|testr|rapid\.Make|fmt|log|context)\.|^(assert|require|is|qt)\.New$|New(Gomega)?WithT$/

export function namesIn(declaration: SyntaxNode, asserters: string[]): Names {
  const receiver = declaration.get('receiver')?.children[0]
  const names: Names = {
    testers: new Set(['t', 'tb']),
    asserters: new Set(asserters),
    self: receiver?.get('name')?.text,
    inSuite:
      receiver !== undefined &&
      (/suite/i.test(receiver.textOf('type')) || declaration.textOf('name').startsWith('Test')),
  }
  for (const node of declaration.findAll('parameter_declaration', 'short_var_declaration')) {
    if (TESTER_TYPE.test(node.textOf('type')))
      for (const name of node.ofType('identifier')) names.testers.add(name.text)
    const value = node.get('right')
    if (!value || value.end - value.start > 40) continue
    if (/^(assert|require|is|qt)\.New\(|\.(Require|Assert)\(\)$/.test(value.text))
      names.asserters.add(node.textOf('left'))
    else if (value.text.endsWith('.T()')) names.testers.add(node.textOf('left'))
  }
  return names
}

export function argumentsOf(call: SyntaxNode): SyntaxNode[] {
  return call.get('arguments')?.children ?? []
}

/** The function that an expression names, as a call is written in a body's summary. */
export function callName(callee: SyntaxNode | undefined, names: Names): string | undefined {
  const target = callee?.type === 'index_expression' ? callee.get('operand') : callee
  if (target?.type === 'identifier') return target.text
  if (target?.type !== 'selector_expression') return undefined
  const operand = target.get('operand') as SyntaxNode
  const receiver = operand.type === 'identifier' ? operand.text : ''
  return `${receiver === names.self ? 'this' : receiver}.${target.textOf('field')}`
}

export function isTester(node: SyntaxNode | undefined, names: Names): boolean {
  if (node?.type === 'identifier') return names.testers.has(node.text)
  if (node?.type === 'selector_expression') return /^(t|tb|T|TB)$/.test(node.textOf('field'))
  return node?.type === 'call_expression' && node.end - node.start < 40 && /(\.T|GinkgoTB?)\(\)$/.test(node.text)
}

export function goDialect(names: Names): Dialect {
  return (node) => {
    if (node.type === 'call_expression') return called(node, names)
    return node.type === 'block' && node.field === 'body' ? deferring(node, names) : undefined
  }
}

/** What a deferred `recover` drops. It cannot undo `t.Error` or `t.Fatal`. */
export const RECOVERED: Shelter = { caught: ['panic'] }

/** Whether a function calls `recover` and does not panic again. */
export function recovers(body: SyntaxNode | undefined): boolean {
  if (!body?.text.includes('recover()') || lastFailureIn(body) >= 0) return false
  let found = false
  body.walk((node) => {
    found ||= node.type === 'call_expression' && node.text === 'recover()'
    return !found && node.type !== 'func_literal'
  })
  return found
}

function deferring(block: SyntaxNode, names: Names): Effect | undefined {
  let shelter = OPEN
  for (const { type, children } of (block.ofType('statement_list')[0] ?? block).children) {
    const callee = type === 'defer_statement' ? children[0]?.get('function') : undefined
    const call = callName(callee, names)
    if (call) shelter = nest(shelter, { via: [call] })
    else if (recovers(callee?.get('body'))) shelter = nest(shelter, RECOVERED)
  }
  return shelter === OPEN ? undefined : { shelter }
}

function called(node: SyntaxNode, names: Names): Effect | undefined {
  const call = callName(node.get('function'), names)
  if (!call) return undefined
  const { receiver, name } = splitCall(call)
  const operand = node.get('function')?.get('operand')
  const args = argumentsOf(node)
  const values = args.filter((argument) => !isTester(argument, names))
  const isFramework = receiver === undefined || receiver === 'ginkgo' || receiver === 'gomega'

  if (isTester(operand, names)) {
    if (/^Skip(f|Now)?$/.test(name)) return stops('skipped', `calls t.${name}`)
    if (/^(Errorf?|Fatalf?|Fail(Now)?)$/.test(name)) return 'fails'
    if (name === 'Assert' || name === 'Check') return 'asserts'
  }
  if (call === 'panic') return 'throws'
  if (isFramework && name === 'Skip') return stops('skipped', 'calls Skip')
  if (isFramework && name === 'Fail') return 'fails'
  if (/^(Expect|Ω|Eventually|Consistently)(WithOffset)?$/.test(name) && (isFramework || receiver === 'g')) {
    return chain(node, args[0])
  }
  const viaSuite =
    operand?.type === 'call_expression' && /^(Require|Assert)$/.test(operand.get('function')?.textOf('field') ?? '')
  const isAssertion =
    viaSuite ||
    (names.asserters.has(receiver ?? '') && name !== 'New') ||
    (receiver === 'this' && names.inSuite && (SUITE_ASSERTION.test(name) || name.startsWith('Fail')))
  if (isAssertion) return name.startsWith('Fail') ? 'fails' : (comparison(name, values) ?? 'asserts')
  if (call === 'So' || (name === 'EXPECT' && !isStub(node))) return 'asserts'
  // Whatever is handed the test can fail it.
  const presumed = (values.length < args.length && !PASSIVE.test(call)) || /^(assert|Assert|expect)/.test(name)
  return { call, presumed: presumed && !(receiver === 'this' && name === 'Assert') }
}

/** gomock's `AnyTimes` is met by no call at all. */
function isStub(expectation: SyntaxNode): boolean {
  for (let link = expectation.parent; link?.start === expectation.start; link = link.parent)
    if (link.textOf('field') === 'AnyTimes') return true
  return false
}
