import { receiverName } from '../shared/classes.ts'
import { type Effect, stateWhen, stops } from '../shared/dialect.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'
import { chain, comparison, isFixedMatcher } from '../shared/tautology.ts'

const NAMED_AS_ASSERTION =
  /^(Assert|Should|Expect(?!ed)|(DidNotReceive|Received)(WithAnyArgs|InOrder)?$|Was(Not)?Called|Must(Not)?Have|MatchSnapshot|EnsureSuccess|Verify((Not)?Invoke|All|Get|Set|Add|Remove|No\w+|Log\w*)?$)/i
/** On any other receiver, a method such as `VerifyEmail` is the product's. */
const VERIFIER = /^this$|verif|mock/i

export function csharpDialect(node: SyntaxNode): Effect | undefined {
  if (node.type === 'invocation_expression') return called(node)
  // This is how an attribute that extends `Fact` skips its tests.
  if (node.type === 'assignment_expression' && /^((this|base)\.)?Skip$/.test(node.textOf('left'))) {
    return stops(node.get('right')?.type === 'string_literal' ? 'skipped' : 'conditional', 'sets Skip')
  }
  if (node.type !== 'throw_statement' && node.type !== 'throw_expression') return undefined
  const error = simpleName(node.children[0]?.textOf('type') ?? '')
  if (/^(Skip(Test)?|Ignore|(Assert)?Inconclusive)Exception$/.test(error)) return stops('skipped', `throws ${error}`)
  if (error === 'NotImplementedException') return undefined
  return /^(Assert|Xunit)/.test(error) ? 'fails' : 'throws'
}

function called(node: SyntaxNode): Effect {
  const callee = node.get('function') as SyntaxNode
  const member = callee.ofType('member_binding_expression')[0] ?? callee
  const name = simpleName((member.get('name') ?? member).text)
  const subject = callee.get('expression') ?? callee.get('condition')
  const receiver = callee.text.startsWith('base.') && !subject ? 'super' : receiverName(subject)
  const call = `${receiver}.${name}`
  const args = (node.get('arguments')?.children ?? []).map((argument) => argument.children.at(-1) ?? argument)

  if (/^Assert\.(Ignore|Inconclusive|Skip)$|^Skip\.(Test|Always)$/.test(call)) return stops('skipped', `calls ${call}`)
  if (/^(Assert\.Skip|Skip\.)(When|Unless|If|IfNot)$/.test(call)) {
    return stops(stateWhen(args[0], /(When|If)$/.test(name)), `calls ${call}`)
  }
  if (subject?.text === 'Assert.That') return 'asserts'
  if (receiver === 'Assume') return stops('conditional', `calls ${call}`)
  if (/^\w*Assert$/.test(receiver)) {
    if (name === 'Fail') return 'fails'
    if (name === 'Pass') return 'tautology'
    if (/^(Multiple|EnterMultipleScope)/.test(name)) return { call }
    if (
      name === 'That' &&
      args.every(isFixedMatcher) &&
      (args.length > 1 || node.parent?.type === 'expression_statement')
    ) {
      return 'tautology'
    }
    return (name === 'That' ? undefined : comparison(name, args)) ?? 'asserts'
  }
  if (/^(Should|Must)$/.test(name) && args.length === 0) return chain(node, subject)
  if (subject && /^ShouldBe(True|False|Null)?$/.test(name)) {
    const verdict = comparison(name.slice(8) || 'Equal', [subject, ...args])
    if (verdict) return verdict
  }
  const plain = name.replaceAll('_', '')
  const presumed = NAMED_AS_ASSERTION.test(plain) || (/^verify/i.test(plain) && VERIFIER.test(receiver))
  return { call, presumed: presumed || /^(Should|Received|Approvals|Snapshot|Check)$/.test(receiver) }
}
