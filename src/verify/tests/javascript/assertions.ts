import type { Node } from 'oxc-parser'
import type { Scope } from './scope.ts'
import { isCallable, keyName, unwrap } from './syntax.ts'

/** `expect(a).not.toBe(b)` is the root `expect` and the steps `(a)`, `not` and `toBe(b)`. */
export interface Chain {
  root: Node
  steps: { name: string; args?: Node[] }[]
}

export function chainOf(expression: Node): Chain {
  const steps: Chain['steps'] = []
  let node = unwrap(expression)
  let args: Node[] | undefined
  for (;;) {
    if (node.type === 'CallExpression') {
      if (args) steps.push({ name: '', args })
      args = node.arguments
      node = unwrap(node.callee)
    } else if (node.type === 'MemberExpression') {
      steps.push({ name: keyName(node.property, node.computed) ?? '', args })
      args = undefined
      node = unwrap(node.object)
    } else break
  }
  if (args) steps.push({ name: '', args })
  return { root: node, steps: steps.reverse() }
}

const ASSERT_MODULE =
  /^(?:node:)?assert(?:\/strict)?$|^(?:jsr:)?@std\/assert|\/asserts?(?:\/mod)?\.ts$|^(?:uvu\/assert|power-assert|tsd)$/
const KNOWN_LIBRARY = /^(?:node:|jsr:|https:|assert\b|chai$|vitest$)/
const CONTEXT_ASSERTION =
  /^(?:is|not|true|false|truthy|falsy|ok|notOk|fail|like|same|has|error|snapshot|assert|rejects|resolves|(?:not|doesNot)?(?:deep|strict|loose)*(?:equals?|same|match|regex|throws?(?:Async)?)|matchSnapshot)$/i
/** Methods that fail the test by themselves: supertest's `expect`, `should`, mocks' `verify` and page objects' checks. */
const ASSERTING_METHOD = /^(?:should|(?:expect|assert|should)[A-Z]\w*|expect|assert)$/
/** Testing Library's queries throw when nothing matches. Playwright's, of the same names, only describe an element. */
const THROWING_QUERY =
  /^(?:get|find)(?:All)?By(?:Role|Text|LabelText|PlaceholderText|AltText|Title|DisplayValue|TestId)$/
const CHAI_PROPERTY =
  /^(?:true|false|null|undefined|NaN|ok|exist|empty|finite|frozen|sealed|extensible|called\w*|fulfilled|rejected|reverted)$/

/** `presumed` goes by a name that the project's helpers may define. */
export type Assertion = 'asserts' | 'presumed' | 'tautology' | undefined

/** Whether a chain of calls can fail the test. `isContext` says that its root is the test's own `t` or `done`. */
export function readAssertion({ root, steps }: Chain, scope: Scope, text: string, isContext: boolean): Assertion {
  const binding = root.type === 'Identifier' ? scope.lookup(root.name) : undefined
  const local = root.type === 'Identifier' ? root.name : ''
  const name = binding?.kind === 'import' && /^(?:expect|assert)$/.test(binding.name) ? binding.name : local
  const [first] = steps
  // A function of this file is judged by what it does, whatever it is called.
  if (!first || (binding?.kind === 'value' && isCallable(binding.node))) return undefined
  // `console.assert` only prints.
  if (name === 'console') return undefined
  if (name === 'expect' || (first.name === 'expect' && (isContext || name === 'chai')))
    return readExpectation(steps, scope, text)

  const call = steps.find((step) => step.args)
  if (!call?.args) return steps.some((step) => step.name === 'should') ? 'asserts' : undefined
  const isAssert = name === 'assert' || (binding?.kind === 'import' && ASSERT_MODULE.test(binding.from))
  if (isContext && first.name === 'pass') return 'tautology'
  if (isAssert || first.name === 'assert' || (isContext && CONTEXT_ASSERTION.test(first.name))) {
    if (isTautology(call.name || local, call.args, scope, text)) return 'tautology'
    const mayBeOwn = binding?.kind === 'import' && call === first && !KNOWN_LIBRARY.test(binding.from)
    return mayBeOwn ? 'presumed' : 'asserts'
  }
  if (name === 'cy')
    return steps.some((step) => /^(?:should|and|contains|get|find\w*)$/.test(step.name)) ? 'asserts' : undefined
  if (!binding && /^(?:fail$|assert|expect)/.test(name)) return 'asserts'
  if (isContext && first.name === '' && call.args.length > 0) return 'asserts'
  if (
    THROWING_QUERY.test(name) ||
    (/^(?:screen|within)$/.test(name) && steps.some((step) => THROWING_QUERY.test(step.name)))
  ) {
    return 'asserts'
  }
  if (steps.some((step) => step.name === 'should' || (step.args && step.name === 'expect'))) return 'asserts'
  return steps.some(isNamedAsCheck) ? 'presumed' : undefined
}

export function isNamedAsCheck({ name, args }: Chain['steps'][number]): boolean {
  if (!args) return false
  if (name === 'verify') return args.length === 0
  // `policy.shouldRetry(error)` is as likely to be the product's as a check.
  return (
    ASSERTING_METHOD.test(name) && (!name.startsWith('should') || /^should(?:Be|Have|Show|See|Contain|Not)/.test(name))
  )
}

function readExpectation(steps: Chain['steps'], scope: Scope, text: string): Assertion {
  const at = steps.findIndex((step) => step.args)
  const opening = steps[at]
  const last = steps.at(-1)
  if (!opening?.args || !last) return undefined
  if (/^(?:fail|unreachable)$/.test(opening.name)) return 'asserts'
  if (last === opening || !/^(?:|expect|soft|poll|element)$/.test(opening.name)) return undefined
  if (!last.args && !CHAI_PROPERTY.test(last.name)) return undefined
  const [subject] = opening.args
  if (!subject) return 'tautology'
  const isNegated = steps.some((step) => step.name === 'not')
  const matcher = isNegated && last.args?.length ? 'notEqual' : last.name
  return isTautology(matcher, [subject, ...(last.args ?? [])], scope, text) ? 'tautology' : 'asserts'
}

/** Constants alone, or a value compared with itself. `expect(true).toBe(false)` is a way to fail, and so no tautology. */
function isTautology(matcher: string, args: Node[], scope: Scope, text: string): boolean {
  const [subject, expected] = args.map(unwrap)
  if (!subject || /fail|unreachable/i.test(matcher)) return false
  const compares = /^(?:to)?(?:be|is|eql?|same|(?:deep|strict)*equals?)$|^assert(?:Strict)?Equals$/i.test(matcher)
  if (compares && args[0] && args[1] && isSameValue(args[0], args[1], text)) return true
  if (
    subject.type === 'BinaryExpression' &&
    /^={2,3}$/.test(subject.operator) &&
    isSameValue(subject.left, subject.right, text)
  ) {
    return !expected || isConstant(expected, scope)
  }
  const takesOneValue = /^(?:ok|assert|true|truthy|isTrue|isOk|toBeTruthy)$/.test(matcher)
  if (isAlwaysTrue(subject, scope)) return takesOneValue || !expected || isConstant(expected, scope)
  if (/^(?:toBeGreaterThanOrEqual|least|gte|isAtLeast)$/.test(matcher) && isNeverNegative(subject, expected))
    return true
  if (!isConstant(subject, scope)) return false
  if (subject.type === 'Literal' && takesOneValue) return Boolean(subject.value)
  if (subject.type === 'Literal' && expected?.type === 'Literal' && compares) return subject.value === expected.value
  return takesOneValue || !expected || isConstant(expected, scope)
}

/** `found || true` and `rows.length >= 0`. */
function isAlwaysTrue(expression: Node, scope: Scope): boolean {
  const { node } = scope.resolve(expression)
  if (node.type === 'BinaryExpression') return node.operator === '>=' && isNeverNegative(node.left, node.right)
  const isTrue = (side: Node) => side.type === 'Literal' && side.value === true
  return node.type === 'LogicalExpression' && node.operator === '||' && (isTrue(node.left) || isTrue(node.right))
}

/** Whether a length is compared with zero. */
function isNeverNegative(value: Node, bound: Node | undefined): boolean {
  const isLength = value.type === 'MemberExpression' && keyName(value.property, value.computed) === 'length'
  return isLength && bound?.type === 'Literal' && bound.value === 0
}

function isSameValue(a: Node, b: Node, text: string): boolean {
  if (a.end - a.start !== b.end - b.start) return false
  const source = text.slice(a.start, a.end)
  return source === text.slice(b.start, b.end) && /^[\w$]+$/.test(source)
}

/** A named array or object may have been changed since it was made, so only one written in place is constant. */
function isConstant(expression: Node, scope: Scope, depth = 0): boolean {
  const node = unwrap(expression)
  if (depth > 8) return false
  const holds = (part: Node | null) => part !== null && isConstant(part, scope, depth + 1)
  switch (node.type) {
    case 'Literal':
      return true
    case 'TemplateLiteral':
      return node.expressions.every(holds)
    case 'UnaryExpression':
      return holds(node.argument)
    case 'BinaryExpression':
    case 'LogicalExpression':
      return holds(node.left) && holds(node.right)
    case 'ArrayExpression':
      return node.elements.every(holds)
    case 'ObjectExpression':
      return node.properties.every((each) => each.type === 'Property' && holds(each.value))
    case 'Identifier': {
      const value = scope.resolve(node)
      if (value.node.type === 'Identifier') return value.node.name === 'undefined'
      return !/^(?:Array|Object)Expression$/.test(value.node.type) && isConstant(value.node, value.scope, depth + 1)
    }
    default:
      return false
  }
}
