import { isSettled } from './constants.ts'
import { type Effect, fixedTruth } from './dialect.ts'
import { isConstant, type SyntaxNode } from './syntax.ts'

const ONE_VALUE = /^(true|false|(not)?(null|none|nil|empty|zero)|noerror|that|)$/
const TWO_VALUES = /^(not)?(equals?|equalvalues|same|eq|ne|in|is|contains|(greater|less)(than)?((or)?equal)?|)$/
const SAME_VALUES = /^(equals?|equalvalues|same|eq|)$/
const CALLS = ['call', 'call_expression', 'method_invocation', 'invocation_expression', 'function_call_expression']

/**
 * Judges a call such as `assertEquals(a, b)` by its arguments. Only plain comparisons can be tautologies:
 * `assertStatus(200)` has constant arguments too, and checks its receiver.
 */
export function comparison(name: string, args: SyntaxNode[]): Effect | undefined {
  const kind = name.toLowerCase().replace(/^(assert)?_?(is|are)?/, '')
  const [first, second] = args
  if (!first) return undefined
  if (kind === 'true' || kind === 'false') {
    const value = args.find((arg) => !arg.type.includes('string')) ?? first
    if (fixedTruth(value) === (kind === 'false')) return 'fails'
    if (fixedTruth(value) !== undefined || (kind === 'true' && isAlwaysTrue(value))) return 'tautology'
  }
  if (second && SAME_VALUES.test(kind) && isSameValue(first, second)) return 'tautology'
  if (second && /^greater(than)?(or)?equal$/.test(kind) && isNeverNegative(first, second)) return 'tautology'
  const complete = (kind !== '' && ONE_VALUE.test(kind)) || (second !== undefined && TWO_VALUES.test(kind))
  return complete && args.every(isSettled) ? 'tautology' : undefined
}

/** Judges an `assert` statement by its condition. */
export function claim(condition: SyntaxNode | undefined): Effect {
  if (!condition) return 'asserts'
  if (fixedTruth(condition) === false || condition.text === '0') return 'fails'
  return isAlwaysTrue(condition) ? 'tautology' : 'asserts'
}

function isAlwaysTrue(node: SyntaxNode): boolean {
  // In Python, `assert (x, "message")` asserts a pair.
  if (isSettled(node) || node.type === 'tuple') return true
  const [left, right, more] = node.children
  if (node.type === 'parenthesized_expression' && left) return isAlwaysTrue(left)
  if (!left || !right || more) return false
  const operator = node.source.text.slice(left.end, right.start).trim()
  if (operator === 'or' || operator === '||') return fixedTruth(left) === true || fixedTruth(right) === true
  if (operator === '>=' && isNeverNegative(left, right)) return true
  return /^(===?|is|[<>]=)$/.test(operator) && isSameValue(left, right)
}

/** Whether a length is compared with zero. */
function isNeverNegative(value: SyntaxNode, bound: SyntaxNode): boolean {
  return bound.text === '0' && /^(len|count)\([\w.$]+\)$|^[\w.]+\.(size\(\)|length|Length)$/.test(value.text)
}

/** Two calls that are written alike may still give different results. */
function isSameValue(left: SyntaxNode, right: SyntaxNode): boolean {
  return left.text === right.text && (isConstant(left) || !/[(]|\+\+|--/.test(left.text))
}

/**
 * Judges a chain such as `assertThat(subject).isEqualTo(1)`, given the call that starts it. Without a matcher it
 * checks nothing.
 */
export function chain(start: SyntaxNode, subject: SyntaxNode | undefined): Effect {
  if (start.parent?.type === 'expression_statement') return 'tautology'
  if (!subject) return 'asserts'
  const expected: SyntaxNode[] = []
  for (let link = start; link.parent?.start === start.start && !link.parent.type.includes('statement'); ) {
    link = link.parent
    for (const argument of link.get('arguments')?.children ?? []) expected.push(argument)
  }
  if (isSettled(subject)) return expected.every(isFixedMatcher) ? 'tautology' : 'asserts'
  return expected.length === 1 && isSameValue(subject, expected[0] as SyntaxNode) ? 'tautology' : 'asserts'
}

/** A constant, or a matcher of constants such as `BeTrue()`, `is(1)` or `Is.True`. */
export function isFixedMatcher(argument: SyntaxNode): boolean {
  const node = argument.type === 'argument' ? (argument.children.at(-1) ?? argument) : argument
  if (!/^(Be[A-Z]|Equal\(|equalTo\(|is\(|Is\.)/.test(node.text)) return isSettled(node)
  return !CALLS.includes(node.type) || (node.get('arguments')?.children ?? []).every(isFixedMatcher)
}
