import { SWALLOWED } from '../../checks.ts'
import { isSettled } from '../shared/constants.ts'
import { type Effect, stops } from '../shared/dialect.ts'
import { QUESTION_MARK, UNWRAP } from '../shared/facts.ts'
import { failsAfter } from '../shared/handlers.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'

const RETURNS_ERROR = { error: 'Err', isOutright: true }

/** The arguments of a macro are mere tokens, so calls there are known by the `!` or `(` after a name. */
export function rustDialect(node: SyntaxNode): Effect | undefined {
  if (node.type === 'try_expression') return { error: QUESTION_MARK }
  if (node.type === 'return_expression' && /^return\s+Err\(/.test(node.text)) return RETURNS_ERROR
  if (node.type === 'macro_invocation') return invoked(simpleName(node.textOf('macro')), node.children.at(-1))
  if (node.type === 'call_expression') {
    const written = node.get('function') as SyntaxNode
    const callee = written.get('function') ?? written
    const isMethod = callee.type === 'field_expression'
    const name = isMethod ? callee.textOf('field') : simpleName((callee.get('name') ?? callee).text)
    if (name === 'catch_unwind' && !failsAfter(node)) return { shelter: SWALLOWED }
    return called(name, isMethod, isDiscarded(node))
  }
  if (node.type !== 'identifier' || !/^token_(tree|repetition)$/.test(node.parent?.type ?? '')) return undefined
  const { text } = node.source
  if (text[node.end] === '!' && text[node.end + 1] !== '=') return invoked(node.text, undefined)
  return text[node.end] === '(' ? called(node.text, text[node.start - 1] === '.') : undefined
}

/** Whether the result of a call is thrown away, and with it any error. */
function isDiscarded(call: SyntaxNode): boolean {
  const { parent, source, end } = call.parent?.type === 'await_expression' ? call.parent : call
  if (parent?.type === 'let_declaration') return /^let\s+_\s*=/.test(source.text.slice(parent.start, call.start))
  return (parent?.type === 'expression_statement' && source.text[end] === ';') || source.text.startsWith('.ok();', end)
}

function called(name: string, isMethod: boolean, dropsResult = false): Effect {
  if (isMethod && /^(unwrap|expect)(_err)?$/.test(name)) return name.endsWith('_err') ? 'asserts' : { error: UNWRAP }
  return {
    call: isMethod ? `.${name}` : name,
    presumed: /^(assert|expect_|verify$|compile_fail$|quickcheck$)/.test(name),
    caught: dropsResult ? [QUESTION_MARK, RETURNS_ERROR.error] : undefined,
  }
}

function invoked(name: string, tokens: SyntaxNode | undefined): Effect {
  if (name === 'panic' || name === 'unreachable') return 'fails'
  if (name === 'bail') return RETURNS_ERROR
  if (name === 'ensure') return { error: RETURNS_ERROR.error }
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
