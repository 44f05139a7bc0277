import { indexBy } from '../../../../maps.ts'
import { isConstant, type SyntaxNode } from './syntax.ts'

const FUNCTION = /^(function_(definition|declaration|item)|method_declaration|func_literal|anonymous_function)$/
const NAMES = ['identifier', 'variable_name']
const NEVER_SETTLED = /^(call|attribute)$|_invocation$|^(invocation|(\w+_)?call|selector|member_access)_expression$/

const namesByFunction = new WeakMap<SyntaxNode, Map<string, SyntaxNode[]>>()

/** Whether an expression is made of literals, and of locals that are given a literal and that only it uses. */
export function isSettled(expression: SyntaxNode): boolean {
  let settled = true
  expression.walk((part) => {
    if (!settled) return false
    if (NEVER_SETTLED.test(part.type)) settled = false
    else if (NAMES.includes(part.type)) settled = isSettledLocal(part)
    else if (part.children.length === 0) settled = isConstant(part)
    else return true
    return false
  })
  return settled
}

function isSettledLocal(name: SyntaxNode): boolean {
  const scope = name.closest(({ type }) => FUNCTION.test(type))
  if (!scope) return false
  const names = namesByFunction.get(scope) ?? indexBy(scope.findAll(...NAMES), ({ text }) => [text])
  namesByFunction.set(scope, names)
  const [first, second, third] = names.get(name.text) ?? []
  const declaration = first && second === name && !third ? declarationOf(first) : undefined
  const value = declaration?.children.at(-1)
  if (!declaration || !value || value.start <= (first as SyntaxNode).start || !isConstant(value)) return false
  // Under a condition, the name may not be set at all, and that is what the assertion finds out.
  const block = declaration.closest(({ type }) => /^(block|compound_statement)$/.test(type))
  return block !== undefined && block.end >= name.end
}

/** In Java and C#, a plain assignment may be to a field, which any call can change. */
function declarationOf(name: SyntaxNode): SyntaxNode | undefined {
  const holder = name.parent?.type === 'expression_list' ? name.parent.parent : name.parent
  if (holder?.type === 'assignment_expression') return name.type === 'variable_name' ? holder : undefined
  return /^(assignment|short_var_declaration|variable_declarator|let_declaration)$/.test(holder?.type ?? '')
    ? holder
    : undefined
}
