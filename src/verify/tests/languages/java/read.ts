import type { ParsedFile } from '../../model.ts'
import { readBody } from '../shared/body.ts'
import { type ClassFacts, mentionsIn } from '../shared/classes.ts'
import { mark, Outline } from '../shared/outline.ts'
import { parseSyntax } from '../shared/parser.ts'
import { type SyntaxNode, simpleName } from '../shared/syntax.ts'
import { readAnnotations } from './annotations.ts'
import { javaDialect } from './effects.ts'

const TYPES = /^(class|interface|record|enum|annotation_type)_declaration$/

/** Finds the tests of JUnit 3, 4 and 5 and of TestNG. */
export async function read(text: string): Promise<ParsedFile<ClassFacts>> {
  const syntax = await parseSyntax('java', text)
  const { root } = syntax
  const outline = new Outline()
  for (const node of root.children) if (TYPES.test(node.type)) readType(node, undefined, outline)
  return outline.finish(syntax, {
    namespace: root.ofType('package_declaration')[0]?.children.at(-1)?.text ?? '',
    imports: root.ofType('import_declaration').map(({ children }) => children[0]?.text ?? ''),
    mentions: mentionsIn(root),
  })
}

function modifiersOf(node: SyntaxNode): string {
  const modifiers = node.ofType('modifiers')[0]
  return modifiers?.children.reduce((text, annotation) => text.replace(annotation.text, ''), modifiers.text) ?? ''
}

function declarationOf(node: SyntaxNode, group: number | undefined) {
  return { name: node.textOf('name'), node, line: (node.get('name') ?? node).line, marks: readAnnotations(node), group }
}

function readType(node: SyntaxNode, outer: number | undefined, outline: Outline): void {
  const declaration = declarationOf(node, outer)
  const { marks } = declaration
  const bases = node
    .ofType('superclass', 'super_interfaces', 'extends_interfaces')
    .flatMap((clause) => (clause.ofType('type_list')[0] ?? clause).children.map(({ text }) => simpleName(text)))
  const isInner = outer !== undefined && !/\bstatic\b/.test(modifiersOf(node)) && !marks.needs.includes('Nested.@')
  const abstract = node.type === 'interface_declaration' || /\babstract\b/.test(modifiersOf(node)) || isInner
  const group = outline.addGroup(declaration, { bases, abstract })
  if (node.type === 'annotation_type_declaration') {
    outline.routines.push({ name: '@', group, body: { stop: marks.standing }, needs: marks.needs })
  }
  const isJUnit3 = bases.length > 0 && !/\borg\.(junit|testng)\.[\w.]*(Test|\*);/.test(node.source.text)

  for (const member of node.get('body')?.children ?? []) {
    if (TYPES.test(member.type)) readType(member, group, outline)
    const body = member.get('body')
    if (member.type !== 'method_declaration' || !body) continue
    const method = declarationOf(member, group)
    const modifiers = modifiersOf(member)
    const isPublic = /\bpublic\b/.test(modifiers) && !/\bstatic\b/.test(modifiers) && member.textOf('type') === 'void'
    const isHook = method.marks.isSetup || method.marks.needs.some((name) => /^(After|DataProvider)/.test(name))
    // TestNG's @Test on a class makes tests of its public methods.
    if (
      isPublic &&
      !isHook &&
      (marks.isTest || (isJUnit3 && /^test/.test(method.name) && member.textOf('parameters') === '()'))
    ) {
      method.marks.isTest = true
    }
    method.marks.isSetup ||= isJUnit3 && method.name === 'setUp'
    if (/\b(private|static)\b/.test(modifiers)) mark(method.marks, 'excluded', 'is private or static, so it is not run')
    outline.addMethod(method, (helper) => readBody(body, javaDialect, helper))
  }
}
