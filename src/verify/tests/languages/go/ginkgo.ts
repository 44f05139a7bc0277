import { readBody } from '../shared/body.ts'
import { delegatingTo } from '../shared/facts.ts'
import { addCases, mark, noMarks, type Outline } from '../shared/outline.ts'
import { type SyntaxNode, stringOf, stringsIn } from '../shared/syntax.ts'
import { argumentsOf, callName, goDialect, type Names } from './effects.ts'
import type { GoFacts } from './facts.ts'

const NODE = /^(?:ginkgo\.)?([FPX]?)(Describe|Context|When|DescribeTableSubtree|DescribeTable|It|Specify|Entry)$/
const HOOK = /^(ginkgo\.)?((Just)?Before(Each|All)|BeforeSuite)$/

type Specs = Pick<GoFacts, 'specs' | 'focused'>

/** Adds the Ginkgo containers, specs and hooks below a node. */
export function readSpecs(
  root: SyntaxNode,
  names: Names,
  outline: Outline,
  found: Specs,
  group?: number,
  focus = false,
): void {
  const dialect = goDialect(names)
  root.walk((node) => {
    if (node.type !== 'call_expression') return true
    const closure = argumentsOf(node)
      .find(({ type }) => type === 'func_literal')
      ?.get('body')
    if (HOOK.test(callName(node.get('function'), names) ?? '')) {
      outline.routines.push({ name: '', group, role: 'setup', body: readBody(closure, dialect, '') })
      return false
    }
    const spec = specOf(node, names)
    if (!spec || spec.kind === 'Entry') return true
    const declaration = { name: spec.title, node, line: node.line, marks: spec.marks, group }
    if (!/^(It|Specify|DescribeTable)$/.test(spec.kind)) {
      if (closure) readSpecs(closure, names, outline, found, outline.addGroup(declaration), focus || spec.focused)
      return false
    }
    const entries = argumentsOf(node).flatMap((argument) => specOf(argument, names) ?? [])
    const running = entries.filter(({ marks }) => !marks.standing)
    if (spec.kind === 'DescribeTable')
      addCases(
        spec.marks,
        running.map(({ title }) => title),
      )
    if (entries.length > 0 && running.length === 0) mark(spec.marks, 'skipped', 'has only pending entries')
    const call = argumentsOf(node)
      .slice(1)
      .map((argument) => callName(argument, names))
      .find(Boolean)
    if (!closure && !call) mark(spec.marks, 'todo', 'has no body')
    const block = outline.addTest(declaration, closure || !call ? readBody(closure, dialect) : delegatingTo(call))
    found.specs.push(block)
    if (focus || spec.focused || entries.some(({ focused }) => focused)) found.focused.push(block)
    return false
  })
}

function specOf(node: SyntaxNode, names: Names) {
  const [, prefix, kind] = NODE.exec(callName(node.get('function'), names) ?? '') ?? []
  const [title, ...rest] = argumentsOf(node)
  if (!kind || !title) return undefined
  const has = (pattern: RegExp) =>
    rest.filter((argument) => argument.type !== 'func_literal' && pattern.test(argument.text))
  const marks = { ...noMarks(), tags: has(/^(ginkgo\.)?Label\(/).flatMap(stringsIn) }
  if (prefix === 'P' || prefix === 'X' || has(/^(ginkgo\.)?Pending$/).length > 0) mark(marks, 'skipped', 'is pending')
  return {
    kind,
    title: stringOf(title) ?? title.text,
    marks,
    focused: prefix === 'F' || has(/^(ginkgo\.)?Focus$/).length > 0,
  }
}
