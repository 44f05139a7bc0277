import { receiverName } from '../shared/classes.ts'
import { type Effect, stops } from '../shared/dialect.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'
import { chain, claim, comparison } from '../shared/tautology.ts'

export function argumentsOf(call: SyntaxNode): SyntaxNode[] {
  return (call.ofType('arguments')[0]?.children ?? []).map((argument) => argument.children.at(-1) ?? argument)
}

/** PHPUnit's and Mockery's expectations, and Prophecy's predictions. A stub, such as `shouldReceive` alone, is none. */
const EXPECTS =
  /^(assert|expect(?!NotToPerform|ed|s[A-Z])|should(Not)?(Be|Have)(Been)?(Called|Received)|shouldNotReceive|setExpected|(dontS|s)ee(?![a-z]))/
/** Pest's expectations about a namespace or a path, whose subject is a literal. */
const ABOUT_THE_PROJECT =
  /^to(Use|OnlyUse|Extend|Implement|Only(Implement|BeUsed)|Have(Method|Prefix|Suffix|Attribute|Constructor)|Be(Final|Readonly|Abstract|Enum|Class|Interface|Trait|Invokable|Used|(Readable|Writable)?(File|Directory)))/

export function phpDialect(node: SyntaxNode): Effect | undefined {
  if (node.type === 'throw_expression') {
    const error = node.children[0]?.children[0]?.text ?? ''
    if (/Skipped/.test(error)) return stops('skipped', `throws ${simpleName(error)}`)
    return /Assertion|ExpectationFailed/.test(error) ? 'fails' : 'throws'
  }
  if (!node.type.endsWith('_call_expression')) return undefined
  const isFunction = node.type === 'function_call_expression'
  const name = simpleName(node.textOf(isFunction ? 'function' : 'name'))
  const object = node.get('object') ?? node.get('scope')
  const receiver = object?.text === 'test()' ? 'this' : receiverName(object)
  const call = isFunction ? name : `${receiver}.${name}`
  const args = argumentsOf(node)

  if (name === 'markTestSkipped') return stops('skipped', `calls ${name}`)
  if (name === 'markTestIncomplete') return stops('todo', `calls ${name}`)
  if (name === 'fail' && /^(this|Assert)$/.test(receiver)) return 'fails'
  if (ABOUT_THE_PROJECT.test(name) && /^expect\(/.test(node.text)) return 'asserts'
  if (call === 'expect') return chain(node, args[0])
  if (call === 'assert') return claim(args[0])
  if (name === 'expects' && /any\(\)$/.test(args[0]?.text ?? '')) return undefined
  if (/^(once|twice|times|never|atLeast)$/.test(name) && /shouldReceive/.test(node.text)) return 'asserts'
  const presumed = EXPECTS.test(name)
  return (presumed && comparison(name, args)) || { call, presumed }
}
