import type { ParsedFile } from '../../model.ts'
import { readBody } from '../shared/body.ts'
import { type ClassFacts, mentionsIn } from '../shared/classes.ts'
import { evaluate, not, type Truth } from '../shared/expression.ts'
import { namesCalledBy } from '../shared/facts.ts'
import { mark, Outline } from '../shared/outline.ts'
import { parseSyntax } from '../shared/parser.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'
import { readAttributes } from './attributes.ts'
import { csharpDialect } from './effects.ts'

const TYPES = /^(class|record|struct|interface)_declaration$/
const HOLDERS = /^(namespace_declaration|declaration_list|preproc_(if|elif|else)|ERROR)$/

/** Finds the tests of xUnit, NUnit and MSTest. */
export async function read(text: string): Promise<ParsedFile<ClassFacts>> {
  const directives = readDirectives(text)
  let syntax = await parseSyntax('c-sharp', text)
  if (syntax.problems.length > 0 && directives.firstBranches !== text)
    syntax = await parseSyntax('c-sharp', directives.firstBranches)
  const { root } = syntax
  const outline = new Outline()
  readMembers(root, undefined, outline, directives.compiled)
  const mentions = mentionsIn(root)
  const attributes = root.findAll('attribute').map((node) => `${simpleName(node.textOf('name'))}Attribute`)
  // An extension method is used without naming its class.
  const methods = namesCalledBy(outline.routines)
  return outline.finish(syntax, {
    namespace: root.findAll('namespace_declaration', 'file_scoped_namespace_declaration')[0]?.textOf('name') ?? '',
    imports: root.findAll('using_directive').map(({ children }) => children.at(-1)?.text ?? ''),
    mentions: [...new Set([...mentions, ...attributes, ...methods])],
  })
}

/**
 * Whether each line is compiled, and the text with only the first branch of each `#if`, which the grammar takes only
 * around whole declarations and statements.
 */
function readDirectives(text: string): { compiled: Truth[]; firstBranches: string } {
  const open: { truth: Truth; first: boolean }[] = []
  const compiled: Truth[] = [true]
  const lines = text.split('\n').map((line) => {
    const [, directive, condition = ''] = /^\s*#\s*(if|elif|else|endif)\b([^/]*)/.exec(line) ?? []
    const closed = directive && directive !== 'if' ? open.pop() : undefined
    const truth =
      directive === 'if'
        ? evaluate(condition, (name) => (/^(true|false)$/.test(name) ? name === 'true' : undefined))
        : undefined
    if (directive && directive !== 'endif')
      open.push({ truth: directive === 'else' ? not(closed?.truth) : truth, first: directive === 'if' })
    compiled.push(
      open.some((branch) => branch.truth === false) ? false : open.every((branch) => branch.truth) || undefined,
    )
    return directive || open.some(({ first }) => !first) ? '' : line
  })
  return { compiled, firstBranches: lines.join('\n') }
}

/** MSTest passes over a class that is not marked as one of its own. */
function lacksTestClass(type: SyntaxNode): boolean {
  const has = (node: SyntaxNode, pattern: RegExp) =>
    node.ofType('attribute_list').some(({ text }) => pattern.test(text))
  const methods = type.get('body')?.ofType('method_declaration') ?? []
  return (
    !has(type, /TestClass/) &&
    methods.some((method) => has(method, /TestMethod/)) &&
    !methods.some((method) => has(method, /(Fact|Theory|Test|TestCase)\b/))
  )
}

function readMembers(scope: SyntaxNode, group: number | undefined, outline: Outline, compiled: Truth[]): void {
  for (const node of scope.children) {
    if (HOLDERS.test(node.type)) readMembers(node, group, outline, compiled)
    const body = node.get('body')
    const isType = TYPES.test(node.type)
    if (!isType && (!body || !/^(method|constructor)_declaration$/.test(node.type))) continue
    const marks = readAttributes(node)
    const declaration = { name: node.textOf('name'), node, line: (node.get('name') ?? node).line, marks, group }
    const modifiers = node.ofType('modifier').map(({ text }) => text)
    if (isType) {
      const bases = (node.ofType('base_list')[0]?.children ?? []).map(({ text }) => simpleName(text))
      const partial = modifiers.includes('partial')
      const details = { bases, abstract: modifiers.includes('abstract') || (!partial && lacksTestClass(node)), partial }
      const inner = outline.addGroup(declaration, details)
      if (body) readMembers(body, inner, outline, compiled)
      continue
    }
    const truth = compiled[declaration.line]
    if (truth !== true) mark(marks, truth === false ? 'skipped' : 'conditional', 'is compiled only under #if')
    if (marks.isTest && /^(\{|=>)\s*throw new NotImplementedException/.test(body?.text ?? '')) {
      mark(marks, 'todo', 'throws NotImplementedException')
    }
    marks.isSetup ||= node.type === 'constructor_declaration' || declaration.name === 'InitializeAsync'
    const role = /^\(\s*this\s/.test(node.textOf('parameters')) ? 'extension' : undefined
    outline.addMethod(declaration, (helper) => readBody(body, csharpDialect, helper), role)
  }
}
