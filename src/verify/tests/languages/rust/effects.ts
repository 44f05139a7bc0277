import { type Effect, stops } from '../shared/body.ts'
import { isSettled } from '../shared/constants.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'

/** The arguments of a macro are mere tokens, so calls there are known by the `!` or `(` after a name. */
export function rustDialect(node: SyntaxNode): Effect | undefined {
  if (node.type === 'try_expression') return 'unwraps'
  if (node.type === 'return_expression' && /^return\s+Err\(/.test(node.text)) return 'fails'
  if (node.type === 'macro_invocation') return invoked(simpleName(node.textOf('macro')), node.children.at(-1))
  if (node.type === 'call_expression') {
    const written = node.get('function') as SyntaxNode
    const callee = written.get('function') ?? written
    return callee.type === 'field_expression'
      ? called(callee.textOf('field'), true)
      : called(simpleName((callee.get('name') ?? callee).text), false)
  }
  if (node.type !== 'identifier' || !/^token_(tree|repetition)$/.test(node.parent?.type ?? '')) return undefined
  const { text } = node.source
  if (text[node.end] === '!' && text[node.end + 1] !== '=') return invoked(node.text, undefined)
  return text[node.end] === '(' ? called(node.text, text[node.start - 1] === '.') : undefined
}

function called(name: string, isMethod: boolean): Effect {
  if (isMethod && /^(unwrap|expect)(_err)?$/.test(name)) return name.endsWith('_err') ? 'asserts' : 'unwraps'
  return {
    call: isMethod ? `.${name}` : name,
    presumed: /^(assert|expect_|verify$|compile_fail$|quickcheck$)/.test(name),
  }
}

function invoked(name: string, tokens: SyntaxNode | undefined): Effect {
  if (name === 'panic' || name === 'unreachable' || name === 'bail') return 'fails'
  if (name === 'todo' || name === 'unimplemented') {
    const isStatement = tokens?.closest(({ type }) => type === 'block')?.parent?.type === 'function_item'
    return isStatement && !tokens?.closest(({ type }) => /^(impl_item|match_arm|closure_expression)$/.test(type))
      ? stops('todo', `calls ${name}!`)
      : { call: `${name}!` }
  }
  if (!/^(debug_|prop_)?assert(_eq|_ne)?$/.test(name)) {
    return { call: `${name}!`, presumed: /assert|^(expect|verify|check|ensure|require)/.test(name) }
  }
  // Strings become numbers, so that their commas part nothing and equal ones stay equal.
  const strings = new Map<string, number>()
  const plain = (tokens?.text.slice(1, -1) ?? 'unknown()').replace(/"(?:[^"\\]|\\.)*"/gs, (literal) => {
    if (!strings.has(literal)) strings.set(literal, strings.size)
    return String(strings.get(literal))
  })
  const operands = plain.split(',', name.endsWith('assert') ? 1 : 2).map((operand) => operand.trim())
  if (operands.join() === 'false') return 'fails'
  const isFixed = operands.every((operand) => /^(true|false|[\d\s.+*/<>=!-])+$/.test(operand))
  const isSame = name.endsWith('_eq') && operands[0] === operands[1] && !/[([]/.test(operands[0] ?? '')
  return isFixed || isSame || (tokens && isSettled(tokens)) ? 'tautology' : 'asserts'
}
