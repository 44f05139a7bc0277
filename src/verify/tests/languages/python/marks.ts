import { worst } from '../../standing.ts'
import { addCases, type Marks, mark, noMarks } from '../shared/outline.ts'
import { type SyntaxNode, stringOf, stringsIn } from '../shared/syntax.ts'
import { calleeOf, type Expand, keyword, positional, standingOfMark } from './effects.ts'
import { FIXTURE } from './facts.ts'

export interface Module {
  expand: Expand
  /** The value of each name that is assigned at the top of the module. */
  values: Map<string, SyntaxNode>
}

export interface PythonMarks extends Marks {
  fixture?: { name: string | undefined; autouse: boolean }
  /** Parameters that a table fills, which are therefore no fixtures. */
  filled: string[]
}

/** Markers whose arguments are settings, and no label. */
const SETTINGS = /^(parametrize|skip|skipif|xfail|usefixtures|filterwarnings|timeout)$/

/** Reads decorators, or the value of `pytestmark`. */
export function readMarks(expressions: SyntaxNode[], module: Module): PythonMarks {
  const marks: PythonMarks = { ...noMarks(), filled: [] }
  const pending = new Set(expressions)
  for (const node of pending) {
    const alias = node.type === 'identifier' ? module.values.get(node.text) : undefined
    if (node.type === 'list' || node.type === 'tuple') for (const item of node.children) pending.add(item)
    else if (alias && /^(call|attribute|list|tuple|identifier)$/.test(alias.type)) pending.add(alias)
    else if (/^(conditional_expression|binary_operator)$/.test(node.type)) {
      const { standing, tags } = readMarks(
        node.children.filter(({ type }) => type !== 'identifier'),
        module,
      )
      if (standing?.reason) mark(marks, 'conditional', standing.reason)
      marks.tags.push(...tags)
    } else readMark(node, marks, module)
  }
  return marks
}

function readMark(node: SyntaxNode, marks: PythonMarks, module: Module): void {
  const written = calleeOf(node)
  const name = module.expand(written)
  const args = positional(node)
  const marker = /^pytest\.mark\.(\w+)$/.exec(name)?.[1]
  const standing = standingOfMark(name, node)
  if (standing) marks.standing = worst(marks.standing, standing)
  else if (marker === 'parametrize') readTable(node, marks, module)
  else if (marker === 'usefixtures') marks.needs.push(...args.flatMap(stringsIn).map((fixture) => FIXTURE + fixture))
  else if (marker) {
    const values = SETTINGS.test(marker) ? [] : labelsIn(node)
    marks.tags.push(...(values.length > 0 ? values.map((value) => `${marker}: ${value}`) : [marker]))
  } else if (/(^|\.)(yield_)?fixture$/.test(name)) {
    marks.fixture = { name: stringOf(keyword(node, 'name')), autouse: keyword(node, 'autouse')?.text === 'True' }
  } else if (name === 'allure.title') marks.doc = stringOf(args[0])
  else if (/^allure\.(story|tag|id|label|feature|epic)$|^django\.test\.tag$/.test(name))
    marks.tags.push(...args.flatMap(stringsIn))
  else if (/(^|\.)(parameterized(\.expand)?|ddt\.data|given)$/.test(name)) addCases(marks, [])
  else if (written) marks.needs.push(written)
}

function labelsIn(call: SyntaxNode): string[] {
  return (call.get('arguments')?.children ?? []).flatMap((argument) => {
    if (argument.textOf('name') === 'reason') return []
    return /^(integer|float)$/.test(argument.type) ? [argument.text] : stringsIn(argument)
  })
}

/** A row that is skipped or expected to fail is left out, so that its id is no evidence. */
function readTable(call: SyntaxNode, marks: PythonMarks, module: Module): void {
  const listOf = (node: SyntaxNode | undefined) => {
    const value = node?.type === 'identifier' ? module.values.get(node.text) : node
    return value?.type === 'list' || value?.type === 'tuple' ? value.children : undefined
  }
  const [names = keyword(call, 'argnames'), values = keyword(call, 'argvalues')] = positional(call)
  if (!keyword(call, 'indirect')) marks.filled.push(...stringsIn(names).flatMap((text) => text.split(/[\s,]+/)))
  const ids = listOf(keyword(call, 'ids'))
  const rows = listOf(values)?.map((row, index) => {
    const isParam = row.type === 'call' && module.expand(calleeOf(row)) === 'pytest.param'
    const own = isParam ? keyword(row, 'marks') : undefined
    const id = stringOf(isParam ? keyword(row, 'id') : undefined) ?? stringOf(ids?.[index])
    return { id, standing: worst(own && readMarks([own], module).standing) }
  })
  const running = rows?.filter(({ standing }) => standing.state === 'active')
  addCases(marks, running ? running.map(({ id }) => id) : (ids ?? []).map(stringOf))
  if (!rows || running?.length !== 0) return
  // An empty list with a name may be filled later.
  if (rows.length === 0 && values?.type === 'identifier') return
  const sometimes = rows.some(({ standing }) => standing.state === 'conditional')
  mark(marks, sometimes ? 'conditional' : 'skipped', 'has no row that is sure to run')
}
