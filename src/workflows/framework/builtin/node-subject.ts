import type { Node } from 'oxc-parser'
import { parseSyntax } from '../../../verify/tests/javascript/syntax.ts'
import { isHelperPath } from '../../../verify/tests/test-paths.ts'
import { byDepth, isHarmless, type Routine, sampleCalls } from './harmless.ts'
import type { Survey } from './stack.ts'

const MAX_FILES = 200
const NOT_A_SUBJECT = /(^|\/)(\.|bin\/|scripts?\/|build\/|public\/|examples?\/|docs?\/)|\.(config|d|min)\.\w+$/
/** What a top-level declaration may call without the module doing something when it is loaded. */
const INERT_CALL = /^(require|Symbol(\.for)?|Object\.\w+|Map|Set|WeakMap|RegExp)$/

/** A module that can be loaded without starting anything. The test knows it as `subject`. */
export interface Subject {
  path: string
  isCommonJs: boolean
  /** Expressions for its exported functions and classes. */
  exported: string[]
  calls: string[]
}

export function findSubject(survey: Survey, extensions: RegExp): Subject | undefined {
  const paths = survey.paths.filter((path) => extensions.test(path) && !isHelperPath(path) && !NOT_A_SUBJECT.test(path))
  const subjects = byDepth(paths)
    .slice(0, MAX_FILES)
    .flatMap((path) => readSubject(path, survey.text(path)) ?? [])
  return subjects.find(({ calls }) => calls.length > 0) ?? subjects[0]
}

function readSubject(path: string, text: string): Subject | undefined {
  const syntax = parseSyntax(text, path)
  if (!syntax || syntax.errors.length > 0) return undefined
  const source = (node: { start: number; end: number }) => text.slice(node.start, node.end)
  const values = new Map<string, Node>()
  const exported = new Map<string, Node>()
  let isCommonJs = false
  const acts = (node: Node | null | undefined) => {
    if (node?.type === 'AwaitExpression') return true
    return (node?.type === 'CallExpression' || node?.type === 'NewExpression') && !INERT_CALL.test(source(node.callee))
  }
  for (const statement of syntax.program.body) {
    const isExport = statement.type === 'ExportNamedDeclaration'
    const node = (isExport && statement.declaration) || statement
    const declared: [string, Node][] = []
    if (node.type === 'VariableDeclaration') {
      if (node.declarations.some(({ init }) => acts(init))) return undefined
      for (const { id, init } of node.declarations) if (init) declared.push([source(id).replace(/:.*/s, ''), init])
    } else if ((node.type === 'FunctionDeclaration' || node.type === 'ClassDeclaration') && node.id) {
      declared.push([node.id.name, node])
    } else if (node.type === 'ExportDefaultDeclaration') {
      if (node.declaration.type === 'FunctionDeclaration' && node.declaration.id)
        values.set(node.declaration.id.name, node.declaration)
      exported.set('.default', node.declaration)
    } else if (node.type === 'ExportNamedDeclaration') {
      for (const { local, exported: name } of node.specifiers) exported.set(`.${source(name)}`, local)
    } else if (node.type === 'ExpressionStatement' && node.expression.type === 'AssignmentExpression') {
      const { left, right } = node.expression
      const member = /^(?:module\.)?exports(\.\w+)?$/.exec(source(left))
      if (acts(right)) return undefined
      if (!member) continue
      isCommonJs = true
      if (member[1] || right.type !== 'ObjectExpression') exported.set(member[1] ?? '', right)
      else
        for (const each of right.properties)
          if (each.type === 'Property') exported.set(`.${source(each.key)}`, each.value)
    } else if (node.type === 'IfStatement') {
      if (!/require\.main|import\.meta/.test(source(node.test))) return undefined
    } else if (!/^(Import|Export|TS|Empty)/.test(node.type) && !('directive' in node && node.directive))
      return undefined
    for (const [name, value] of declared) {
      values.set(name, value)
      if (isExport) exported.set(`.${name}`, value)
    }
  }

  const routineOf = (name: string, node: Node): (Routine & { count: number })[] =>
    'params' in node && 'body' in node && node.body && Array.isArray(node.params)
      ? [
          {
            name,
            parameters: node.params.map(source).join(','),
            body: source(node.body as Node),
            count: node.params.length,
          },
        ]
      : []
  const siblings = [...values].flatMap(([name, node]) => routineOf(name, node))
  const callable = [...exported]
    .map(
      ([member, node]) => [`subject${member}`, (node.type === 'Identifier' && values.get(node.name)) || node] as const,
    )
    .filter(([name, node]) => /^subject(\.[\w$]+)?$/.test(name) && /Function|Class/.test(node.type))
  const harmless = callable
    .flatMap(([name, node]) => routineOf(name, node))
    .filter((each) => isHarmless(each, siblings))
  if (callable.length === 0) return undefined
  const calls = harmless.slice(0, 10).flatMap(({ name, count }) => sampleCalls(name, count))
  return { path, isCommonJs, exported: callable.map(([name]) => name), calls }
}
