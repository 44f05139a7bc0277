import type { ParsedFile, SourceComment } from '../../model.ts'
import { readBody } from '../shared/body.ts'
import { type ClassFacts, mentionsIn } from '../shared/classes.ts'
import { addCases, type Declaration, mark, noMarks, Outline } from '../shared/outline.ts'
import { parseSyntax } from '../shared/parser.ts'
import { type SyntaxNode, simpleName, stringsIn } from '../shared/syntax.ts'
import { argumentsOf, phpDialect } from './effects.ts'
import { keysOf, type PestScope, readPest, readScopes } from './pest.ts'

export interface PhpFacts extends ClassFacts {
  /** The paths that it requires, from its own folder. */
  required: string[]
  scopes: PestScope[]
  isPest: boolean
}

/** Finds the tests of PHPUnit and Pest. */
export async function read(text: string): Promise<ParsedFile<PhpFacts>> {
  const syntax = await parseSyntax('php', text)
  const { root } = syntax
  const outline = new Outline()
  const docBlocks = new Map(
    syntax.comments.filter((comment) => comment.text.startsWith('/**')).map((comment) => [comment.endLine, comment]),
  )
  const uses = root.findAll('namespace_use_clause').map((clause) => {
    const prefix = clause.parent?.type === 'namespace_use_group' ? `${clause.parent.parent?.children[0]?.text}\\` : ''
    return { name: prefix + clause.children[0]?.text, alias: clause.textOf('alias') }
  })
  const namespace = root.ofType('namespace_definition')[0]?.textOf('name') ?? ''
  let isPest = false

  for (const node of root.children.flatMap((child) =>
    child.type === 'namespace_definition' ? (child.get('body')?.children ?? []) : child,
  )) {
    const known = outline.blocks.length
    readPest(node, outline)
    isPest ||= outline.blocks.length > known
    for (const helper of node.findAll('function_definition')) {
      const name = helper.textOf('name')
      outline.routines.push({ name, body: readBody(helper.get('body'), phpDialect, name) })
    }
    if (!/^(class|trait)_declaration$/.test(node.type)) continue
    const members = node.get('body')?.children ?? []
    const bases = [...members.filter(({ type }) => type === 'use_declaration'), ...node.ofType('base_clause')]
      .flatMap((clause) => clause.ofType('name', 'qualified_name'))
      .map((base) => simpleName(uses.find(({ alias }) => alias === base.text)?.name ?? base.text))
    const abstract = node.type === 'trait_declaration' || node.ofType('abstract_modifier').length > 0
    const group = outline.addGroup(declarationOf(node, undefined, docBlocks), { bases, abstract })
    for (const member of members) {
      const body = member.get('body')
      if (member.type !== 'method_declaration' || !body) continue
      const method = declarationOf(member, group, docBlocks)
      const isPublic = (member.ofType('visibility_modifier')[0]?.text ?? 'public') === 'public'
      method.marks.isTest =
        isPublic && (method.marks.isTest || (method.name.startsWith('test') && (abstract || bases.length > 0)))
      method.marks.isSetup ||= /^setUp(BeforeClass)?$/.test(method.name)
      outline.addMethod(method, (helper) => readBody(body, phpDialect, helper))
    }
  }
  const scopes = readScopes(root)
  outline.tagAll(scopes.flatMap((scope) => (scope.folders.length === 0 ? scope.tags : [])))
  const dotted = (name: string) => name.replace(/^\\/, '').replaceAll('\\', '.')
  const absolute = root
    .findAll('qualified_name')
    .filter((node) => node.parent?.type === 'base_clause' && node.text.startsWith('\\'))
  return outline.finish(syntax, {
    namespace: dotted(namespace),
    imports: [...uses.map(({ name }) => name), ...absolute.map((node) => node.text)].map(dotted),
    mentions: mentionsIn(root),
    scopes,
    isPest,
    required: root
      .findAll('require_expression', 'require_once_expression', 'include_expression', 'include_once_expression')
      .map((node) => stringsIn(node).join('')),
  })
}

/** An attribute and the annotation that it replaces have the same name, but for case. */
function declarationOf(
  node: SyntaxNode,
  group: number | undefined,
  docBlocks: Map<number, SourceComment>,
): Declaration {
  const line = (node.get('name') ?? node).line
  const doc = [line, node.line - 1, line - 1]
    .map((end) => docBlocks.get(end))
    .find((found) => found && isDocOf(found, node))
  const annotations = [...(doc?.text.matchAll(/(?:^|\s|\*)@(\w+)[ \t]*(.*?)(?=\s*\*\/|$)/gm) ?? [])].map(
    ([, name = '', value = '']) => ({ name, value }),
  )
  const attributes = (node.get('attributes')?.findAll('attribute') ?? []).map((attribute) => ({
    name: simpleName(attribute.children[0]?.text ?? ''),
    value: argumentsOf(attribute).flatMap(stringsIn)[0] ?? '',
  }))
  const marks = noMarks()
  for (const { name, value } of [...annotations, ...attributes]) {
    const word = name.toLowerCase()
    if (word === 'test') marks.isTest = true
    else if (word === 'before' || word === 'beforeclass') marks.isSetup = true
    else if (word === 'group' || word === 'ticket') marks.tags.push(value.trim())
    else if (word === 'testdox') marks.title = value
    else if (word === 'expectedexception') marks.asserts = true
    else if (word.startsWith('requires')) mark(marks, 'conditional', `marked ${name} ${value}`.trim())
    else if (/^(dataprovider|testwith)/.test(word)) addCases(marks, providedNames(node, value.trim()))
  }
  return { name: node.textOf('name'), node, line, marks, group }
}

function providedNames(test: SyntaxNode, provider: string): (string | undefined)[] {
  const method = test.parent?.children.find((member) => member.textOf('name') === provider)
  const exits = method?.findAll('return_statement', 'yield_expression') ?? []
  return exits.flatMap((exit) => keysOf(exit.ofType('array_creation_expression')[0] ?? exit))
}

/** A block on the line above may belong to a method that is written on that line. */
function isDocOf(comment: SourceComment, node: SyntaxNode): boolean {
  const { text } = node.source
  return (
    comment.endLine >= node.line ||
    text
      .slice(Math.max(0, node.start - 200), node.start)
      .trimEnd()
      .endsWith('*/')
  )
}
