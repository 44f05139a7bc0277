import type { ParsedFile } from '../../model.ts'
import { readBody } from '../shared/body.ts'
import { delegatingTo, type Facts } from '../shared/facts.ts'
import { type Declaration, Outline } from '../shared/outline.ts'
import { type SyntaxNode, simpleName, stringsIn } from '../shared/syntax.ts'
import { readAttributes } from './attributes.ts'
import { rustDialect } from './effects.ts'

export interface RustFacts extends Facts {
  /** Each `mod name;`, as the path below this module's folder or, if `explicit`, beside this file. */
  modules: { path: string; explicit: boolean; needs: string[]; isForTests?: boolean }[]
  /** The routines that only a test build has, by index. */
  forTests: number[]
  /** The conditions of the whole file, from `#![cfg(…)]`. */
  needs: string[]
}

interface Reader {
  outline: Outline
  modules: RustFacts['modules']
  forTests: Set<number>
  /** The file's macros that expand to a test, with the attributes that they give it. */
  testMacros: Map<string, SyntaxNode[]>
}

/** Finds the tests of the standard harness, and of the crates that add attributes or macros to it. */
export async function read(text: string, path: string): Promise<ParsedFile<RustFacts>> {
  if (!/test|assert|quickcheck|\bmod\s+\w+\s*;/.test(text) && !path.includes('test')) {
    return {
      blocks: [],
      comments: [],
      problems: [],
      facts: { routines: [], groups: [], imports: [], modules: [], needs: [], forTests: [] },
    }
  }
  const syntax = await (await import('../shared/parser.ts')).parseSyntax('rust', text)
  const { root } = syntax
  const reader: Reader = { outline: new Outline(), modules: [], forTests: new Set(), testMacros: new Map() }
  readItems(root, undefined, '', reader)
  const imports = root.findAll('use_declaration').flatMap((node) => pathsOf(node.get('argument'), ''))
  for (const { text: name } of root.findAll('scoped_identifier').filter(({ field }) => field === 'function'))
    if (/^(crate|super)::[\w:]+$/.test(name)) imports.push(name)
  const { needs } = readAttributes(root.ofType('inner_attribute_item'))
  const { modules, forTests } = reader
  return reader.outline.finish(syntax, { imports: [...new Set(imports)], modules, needs, forTests: [...forTests] })
}

function pathsOf(node: SyntaxNode | undefined, prefix: string): string[] {
  if (node?.type === 'use_list') return node.children.flatMap((item) => pathsOf(item, prefix))
  if (node?.type === 'scoped_use_list') return pathsOf(node.get('list'), `${prefix}${node.textOf('path')}::`)
  return node ? [prefix + node.text.replace(/\s+as\s.*/s, '')] : []
}

function declare(name: SyntaxNode, node: SyntaxNode, attributes: SyntaxNode[], group: number | undefined): Declaration {
  return {
    name: name.text,
    node,
    line: name.line,
    firstLine: attributes[0]?.line,
    marks: readAttributes(attributes),
    group,
  }
}

function readItems(scope: SyntaxNode, group: number | undefined, folder: string, reader: Reader): void {
  const { outline } = reader
  let pending: SyntaxNode[] = []
  for (const node of scope.children) {
    if (node.type === 'attribute_item') {
      pending.push(node)
      continue
    }
    const attributes = pending
    pending = []
    const name = node.get('name')
    const body = node.get('body')
    const firstRoutine = outline.routines.length
    const isForTests =
      attributes.some(({ text }) => /^#\[cfg\((?!not\().*\btest\b/s.test(text)) ||
      (node.type === 'mod_item' && /^tests?$/.test(name?.text ?? ''))
    if (node.type === 'function_item' && name) {
      const declaration = declare(name, node, attributes, group)
      outline.addMethod(declaration, (helper) => readBody(body, rustDialect, helper))
    } else if (node.type === 'mod_item' && name) {
      const declaration = declare(name, node, [...attributes, ...(body?.ofType('inner_attribute_item') ?? [])], group)
      const explicit = stringsIn(attributes.find(({ text }) => /\bpath\s*=/.test(text))).at(-1)
      const inherited = group === undefined ? [] : (outline.groups[group]?.needs ?? [])
      const needs = [...inherited, ...declaration.marks.needs]
      if (body) readItems(body, outline.addGroup(declaration, { needs }), `${folder}${name.text}/`, reader)
      else
        reader.modules.push({
          path: explicit ?? folder + name.text.replace('r#', ''),
          explicit: explicit !== undefined,
          needs,
          isForTests,
        })
    } else if (node.type === 'macro_definition' && name) {
      outline.routines.push({ name: `${name.text}!`, body: readBody(node, rustDialect, name.text) })
      const given = node.findAll('token_tree').filter((tree) => isAttribute(tree) && !tree.text.includes('$'))
      if (readAttributes(given).isTest) reader.testMacros.set(name.text, given)
    } else if (node.type === 'impl_item' || node.type === 'trait_item') {
      for (const method of body?.ofType('function_item') ?? []) {
        const called = method.textOf('name')
        outline.routines.push({
          name: called,
          role: 'extension',
          body: readBody(method.get('body'), rustDialect, called),
        })
      }
    } else if (node.type === 'ERROR') readItems(node, group, folder, reader)
    else {
      const call = node.type === 'expression_statement' ? node.children[0] : node
      if (call?.type === 'macro_invocation') readMacro(call, attributes, group, folder, reader)
    }
    for (let index = firstRoutine; isForTests && index < outline.routines.length; index++) reader.forTests.add(index)
  }
}

function isAttribute(tree: SyntaxNode): boolean {
  return tree.source.text.startsWith('#[', tree.start - 1)
}

/** A macro may hold functions, as `proptest!` does, declare modules, or make a test of its first argument. */
function readMacro(
  call: SyntaxNode,
  outer: SyntaxNode[],
  group: number | undefined,
  folder: string,
  reader: Reader,
): void {
  const macro = simpleName(call.textOf('macro'))
  const tokens = call.children.at(-1)?.children ?? []
  for (const [, name] of call.text.matchAll(/\bmod\s+(\w+)\s*;/g))
    reader.modules.push({ path: folder + name, explicit: false, needs: [] })
  for (const file of macro === 'include' ? stringsIn(call) : [])
    reader.modules.push({ path: file, explicit: true, needs: [] })
  const [first] = tokens
  const given = reader.testMacros.get(macro)
  if (
    first?.type === 'identifier' &&
    (given || (/test$/.test(macro) && /^\w+\s*,/.test(call.source.text.slice(first.start, first.end + 9))))
  ) {
    const declaration = { ...declare(first, call, [...outer, ...(given ?? [])], group), firstLine: outer[0]?.line }
    reader.outline.addTest(declaration, delegatingTo(`${macro}!`, readBody(call, rustDialect)))
    return
  }
  let attributes: SyntaxNode[] = []
  let name: SyntaxNode | undefined
  for (const token of tokens) {
    if (isAttribute(token)) attributes.push(token)
    else if (token.type === 'identifier' && call.source.text.startsWith('fn ', token.start - 3)) name = token
    else if (name && token.type === 'token_tree' && token.text.startsWith('{')) {
      const declaration = declare(name, token, [...attributes, ...outer], group)
      if (macro === 'quickcheck') Object.assign(declaration.marks, { isTest: true, asserts: true })
      if (macro === 'proptest') declaration.marks.cases = []
      reader.outline.addMethod(declaration, (helper) => readBody(token, rustDialect, helper))
      attributes = []
      name = undefined
    }
  }
}
