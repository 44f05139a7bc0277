import type { Node } from 'oxc-parser'
import { PLACEHOLDER } from '../citations.ts'
import type { Scope } from './scope.ts'
import { propertyOf, unwrap } from './syntax.ts'

const MAX_CASES = 500

/** A title as the runner would show it. What is only known when the file runs stays as `${expression}`. */
export function titleOf(expression: Node, scope: Scope, text: string, depth = 0): string {
  const { node, scope: inner } = scope.resolve(expression)
  const part = (each: Node) => titleOf(each, inner, text, depth + 1)
  if (node.type === 'Literal') return String(node.value)
  if (depth < 8 && node.type === 'TemplateLiteral') {
    const values = node.expressions.map(part)
    return node.quasis.map((quasi, index) => (quasi.value.cooked ?? quasi.value.raw) + (values[index] ?? '')).join('')
  }
  if (depth < 8 && node.type === 'BinaryExpression' && node.operator === '+') return part(node.left) + part(node.right)
  const source = text.slice(expression.start, Math.min(expression.end, expression.start + 80)).replace(/[\s{}]+/g, ' ')
  // `describe(Cart.name)` and `describe(Cart)` show the class's name.
  return depth === 0 && /^[A-Z][a-z]\w*(?:\.name)?$/.test(source) ? source.replace('.name', '') : `\${${source}}`
}

/** The titles of the rows of an `each` table, for the rows whose values are written out. */
export function casesOf(title: string, table: Node): string[] {
  if (table.type !== 'ArrayExpression') return []
  const cases = new Set<string>()
  for (const [index, element] of table.elements.slice(0, MAX_CASES).entries()) {
    const row = element ? unwrap(element) : undefined
    const values: (Node | null | undefined)[] = row?.type === 'ArrayExpression' ? [...row.elements] : [row]
    const filled = title.replace(PLACEHOLDER, (mark) => {
      if (mark === '%#') return String(index)
      const value = mark.startsWith('%')
        ? values.shift()
        : mark.startsWith('$')
          ? propertyOf(row, mark.slice(1))
          : undefined
      return value?.type === 'Literal' ? String(value.value) : mark
    })
    if (filled !== title) cases.add(filled)
  }
  return [...cases]
}

/** The text of a tag, a list of tags, or annotations such as `{ type: 'ac', description: 'AC-1' }`. */
export function tagsOf(expression: Node | undefined | null, scope: Scope, isInList = false): string[] {
  const node = expression ? scope.resolve(expression).node : undefined
  if (node?.type === 'Literal') return [String(node.value)]
  if (node?.type === 'ArrayExpression')
    return isInList ? [] : node.elements.flatMap((each) => tagsOf(each, scope, true))
  const [type, description] = ['type', 'description'].map((name) => propertyOf(node, name))
  const words = [type, description].flatMap((each) => (each?.type === 'Literal' ? [String(each.value)] : []))
  return words.length > 0 ? [words.join(': ')] : []
}
