import { type SyntaxNode, stringOf } from '../shared/syntax.ts'

/** The names that `t.Run(title, …)` gives its subtests, where `title` comes from a loop over a literal table. */
export function rowNames(title: SyntaxNode): string[] {
  const variable = (title.get('operand') ?? title).text
  const clauseOf = (node: SyntaxNode) => (node.type === 'for_statement' ? node.ofType('range_clause')[0] : undefined)
  const placeIn = (node: SyntaxNode) =>
    clauseOf(node)
      ?.get('left')
      ?.children.findIndex(({ text }) => text === variable) ?? -1
  const loop = title.closest((node) => placeIn(node) >= 0)
  const table = loop && literalOf(clauseOf(loop)?.get('right'))
  if (!loop || !table) return []
  const field = title.get('field')?.text
  const column = field ? columnOf(field, table) : -1

  return (table.get('body')?.children ?? []).flatMap((entry) => {
    const row = unwrap(entry.get('value') ?? entry)
    const cells = (row.get('body') ?? row).children
    const cell = (name: string) => cells.find((candidate) => candidate.textOf('key') === name)?.get('value')
    if (cells.some((candidate) => /^skip/i.test(candidate.textOf('key')) && candidate.textOf('value') !== 'false'))
      return []
    const name = placeIn(loop) === 0 ? entry.get('key') : field ? (cell(field) ?? cells[column]) : row
    return stringOf(name && unwrap(name)) ?? []
  })
}

function unwrap(node: SyntaxNode): SyntaxNode {
  const inner = node.type === 'literal_element' ? (node.children[0] ?? node) : node
  return inner.type === 'unary_expression' ? (inner.get('operand') ?? inner) : inner
}

/** The nearest declaration of a name in the blocks around a node. */
function declared(name: string, from: SyntaxNode): SyntaxNode | undefined {
  for (let scope = from.parent; scope; scope = scope.parent) {
    const found = scope
      .ofType('short_var_declaration', 'var_declaration', 'type_declaration')
      .flatMap((node) =>
        node.type === 'short_var_declaration' ? node : (node.ofType('var_spec_list')[0] ?? node).children,
      )
      .find((node) => (node.get('left') ?? node.get('name'))?.text === name)
    if (found) return found
  }
  return undefined
}

function literalOf(node: SyntaxNode | undefined): SyntaxNode | undefined {
  const declaration = node?.type === 'identifier' ? declared(node.text, node) : undefined
  const value = declaration ? (declaration.get('right') ?? declaration.get('value'))?.children[0] : node
  return value?.type === 'composite_literal' ? value : undefined
}

/** The position of a field, for rows that give their values in order. */
function columnOf(field: string, table: SyntaxNode): number {
  const written = table.get('type')?.children.at(-1)
  const type = written?.type === 'type_identifier' ? declared(written.text, table) : written
  const fields = type?.findAll('field_declaration_list')[0]?.children ?? []
  return fields.flatMap((declaration) => declaration.ofType('field_identifier')).findIndex(({ text }) => text === field)
}
