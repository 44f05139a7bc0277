import { readBody } from '../shared/body.ts'
import { stateWhen } from '../shared/dialect.ts'
import type { Body } from '../shared/facts.ts'
import { addCases, type Marks, mark, noMarks, type Outline } from '../shared/outline.ts'
import { type SyntaxNode, simpleName, stringOf, stringsIn } from '../shared/syntax.ts'
import { argumentsOf, phpDialect } from './effects.ts'

/** What `uses()` or `pest()` gives to the tests in some folders or, with none, to those of its own file. */
export interface PestScope {
  folders: string[]
  tags: string[]
  bases: string[]
  hooks: Body[]
}

export function readScopes(root: SyntaxNode): PestScope[] {
  const starts = root
    .findAll('function_call_expression')
    .filter((node) => /^(uses|pest)$/.test(node.textOf('function')))
  return starts.map((start) => {
    const scope: PestScope = { folders: [], tags: [], bases: [], hooks: [] }
    for (let call: SyntaxNode | undefined = start; call; call = call.field === 'object' ? call.parent : undefined) {
      const name = call === start ? 'uses' : call.textOf('name')
      const args = argumentsOf(call)
      if (name === 'in') scope.folders.push(...args.map((folder) => stringsIn(folder).join('')))
      else if (name === 'group') scope.tags.push(...args.flatMap(stringsIn))
      else if (/^(uses?|extends?)$/.test(name))
        scope.bases.push(...args.map(({ text }) => simpleName(text.replace('::class', ''))))
      else if (/^before(Each|All)$/.test(name)) scope.hooks.push(readBody(args[0]?.get('body'), phpDialect, ''))
    }
    return scope
  })
}

/** Adds Pest's tests, groups and hooks below a node. */
export function readPest(root: SyntaxNode, outline: Outline, group?: number): void {
  root.walk((node) => {
    if (node.type === 'class_declaration' || node.type === 'function_definition') return false
    const kind = node.type === 'function_call_expression' ? node.textOf('function') : ''
    if (!/^(it|test|todo|arch|describe|beforeEach|beforeAll)$/.test(kind)) return true
    const args = argumentsOf(node)
    const body = args.find(({ type }) => type === 'anonymous_function' || type === 'arrow_function')?.get('body')
    const marks = noMarks()
    let whole = node
    while (whole.field === 'object' && whole.parent) {
      whole = whole.parent
      readModifier(whole, marks)
    }
    if (kind.startsWith('before')) {
      const hook = readBody(body, phpDialect, '')
      outline.routines.push({ name: '', group, role: 'setup', body: { ...hook, stop: marks.standing ?? hook.stop } })
      return false
    }
    if (!args[0] && kind !== 'arch') return true
    if (kind === 'todo' || (!body && whole === node)) mark(marks, 'todo', 'has no body')
    if (node.closest(({ type }) => type === 'if_statement')) mark(marks, 'conditional', 'is defined under a condition')
    const declaration = { name: stringOf(args[0]) ?? args[0]?.text ?? kind, node: whole, line: node.line, marks, group }
    if (kind !== 'describe') outline.addTest(declaration, readBody(body ?? whole, phpDialect))
    else if (body) readPest(body, outline, outline.addGroup(declaration))
    return false
  })
}

function readModifier(call: SyntaxNode, marks: Marks): void {
  const name = call.textOf('name')
  const args = argumentsOf(call)
  const [first] = args
  const reason = `marked ${name}()`
  if (name === 'skip') mark(marks, !first || first.type.includes('string') ? 'skipped' : stateWhen(first, true), reason)
  else if (/^(skip|onlyOn)[A-Z]/.test(name)) mark(marks, 'conditional', reason)
  else if (name === 'todo' || name === 'wip') mark(marks, 'todo', reason)
  else if (name === 'group') marks.tags.push(...args.flatMap(stringsIn))
  else if (name === 'with') addCases(marks, first ? keysOf(first) : [])
  else if (/^(throws(If|Unless)?|fails|expect|preset|assert\w+|to[A-Z]\w+)$/.test(name)) marks.asserts = true
}

/** The string keys of an array, or of a `yield`. */
export function keysOf(array: SyntaxNode): (string | undefined)[] {
  return array
    .ofType('array_element_initializer')
    .map(({ children }) => (children.length > 1 ? stringOf(children[0]) : undefined))
}
