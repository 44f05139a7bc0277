import { OPEN, SWALLOWED } from '../../checks.ts'
import type { ParsedFile } from '../../model.ts'
import { worst } from '../../standing.ts'
import { readBody } from '../shared/body.ts'
import type { Dialect } from '../shared/dialect.ts'
import type { Routine } from '../shared/facts.ts'
import { addCases, type Declaration, mark, Outline } from '../shared/outline.ts'
import { parseSyntax } from '../shared/parser.ts'
import { type SyntaxNode, simpleName, stringOf, stringsIn } from '../shared/syntax.ts'
import { calleeOf, keyword, positional, pythonDialect } from './effects.ts'
import { FIXTURE, type PythonFacts } from './facts.ts'
import { type Module, readMarks } from './marks.ts'

const SETUP = /^(setUp(Class|Module|TestData)?|asyncSetUp|setup(_(method|class|function|module))?)$/
const DEFINITIONS = ['function_definition', 'class_definition', 'decorated_definition']

interface Reader extends Module {
  outline: Outline
  dialect: Dialect
  isOtherwiseNamed(name: string): boolean
}

/** Finds the tests of pytest and unittest. */
export async function read(text: string, path: string): Promise<ParsedFile<PythonFacts>> {
  const syntax = await parseSyntax('python', text)
  const { root } = syntax
  const bindings = root.findAll('import_statement', 'import_from_statement').flatMap(bindingsOf)
  const names = new Map(bindings)
  const values = assignmentsIn(root)
  const expand = (name: string) => name.replace(/^[^.]+/, (head) => names.get(head) ?? head)
  for (const [name, value] of values) if (value.type === 'attribute') names.set(name, expand(calleeOf(value)))
  const reader: Reader = {
    outline: new Outline(),
    dialect: pythonDialect(expand),
    expand,
    values,
    isOtherwiseNamed: otherTestNames(root, path),
  }
  const { outline, dialect } = reader

  readScope(root, undefined, reader)
  for (const [name, value] of values) {
    // Another file may use this name as a decorator.
    const { standing, needs } = readMarks([value], reader)
    if (standing) outline.routines.push({ name, body: { stop: standing }, needs })
  }
  const marks = scopeMarks(root, [], reader)
  const onImport = readBody(root, (node) => (isDeclarative(node) ? 'apart' : dialect(node)), '')
  const stop = worst(marks.standing, onImport.stop)
  outline.routines.push({ name: '', role: 'setup', body: { ...onImport, stop }, needs: marks.needs })

  outline.tagAll(marks.tags)
  const plugins = stringsIn(values.get('pytest_plugins'))
  const file = outline.finish(syntax, {
    imports: [...new Set([...bindings.map(([, target]) => target), ...plugins])],
    bindings,
    tags: marks.tags,
    plugins,
    ignored: text.includes('collect_ignore') ? ignoredBy(root) : [],
    ...readHooks(root),
  })
  return { ...file, doc: docstringOf(root) }
}

/**
 * `python_functions` can make a test of any function, but a file is read before its configuration is known. So the
 * usual other names are listed, unless the file calls them or is one of helpers. They are excluded where not configured.
 */
function otherTestNames(root: SyntaxNode, path: string): (name: string) => boolean {
  const isTestFile =
    /(^|\/)(test|check)_[^/]*$|_(tests?|spec|check)\.py$/.test(path) && !/(util|helper|base|common)[^/]*$/.test(path)
  const pattern = /\bdef test/.test(root.text) ? /^(it|should)_/ : /^(it|should|check|spec|verify|scenario)_|_test$/
  let used: Set<string> | undefined
  return (name) => {
    if (!isTestFile || !pattern.test(name)) return false
    used ??= new Set(root.findAll('identifier').flatMap(({ field, text }) => (field === 'name' ? [] : text)))
    return !used.has(name)
  }
}

/** Whether a part of the module only defines something, such as a function or a marker, and cannot skip the module. */
function isDeclarative(node: SyntaxNode): boolean {
  if (node.type === 'if_statement') return node.textOf('condition').includes('__name__')
  if (node.type === 'assignment') return !/importorskip\(/.test(node.text)
  return DEFINITIONS.includes(node.type)
}

function bindingsOf(statement: SyntaxNode): [string, string][] {
  const from = statement.get('module_name')?.text
  if (from && statement.ofType('wildcard_import').length > 0) return [['*', from]]
  return statement.children
    .filter(({ field }) => field === 'name')
    .map((item) => {
      const name = item.get('name')?.text ?? item.text
      return [item.get('alias')?.text ?? name, from ? `${from}${from.endsWith('.') ? '' : '.'}${name}` : name]
    })
}

/** The statements of a module or class of these types, including those under `if`, `try` and `with`. */
function statementsIn(scope: SyntaxNode, types: string[]): SyntaxNode[] {
  const found: SyntaxNode[] = []
  scope.walk((node) => {
    if (types.includes(node.type)) found.push(node)
    return node === scope || /^(block|ERROR)$|_(statement|clause)$/.test(node.type)
  })
  return found
}

function assignmentsIn(scope: SyntaxNode): Map<string, SyntaxNode> {
  return new Map(
    statementsIn(scope, ['assignment']).flatMap((node) => {
      const value = node.get('right')
      return value ? [[node.textOf('left'), value] as const] : []
    }),
  )
}

/** The marks of a module or class: its decorators, `pytestmark` and `__test__`. */
function scopeMarks(scope: SyntaxNode, decorators: SyntaxNode[], reader: Reader) {
  const marks = readMarks(decorators, reader)
  for (const node of statementsIn(scope, ['assignment', 'augmented_assignment'])) {
    const value = node.get('right')
    if (node.textOf('left') !== 'pytestmark' || !value) continue
    const { standing, tags, needs } = readMarks([value], reader)
    const always = node.parent?.parent === scope
    if (standing?.reason) mark(marks, always ? standing.state : 'conditional', standing.reason)
    marks.tags.push(...tags)
    marks.needs.push(...needs)
  }
  if (!scope.parent && reader.values.get('__test__')?.text === 'False') mark(marks, 'excluded', 'sets __test__ = False')
  return marks
}

function readScope(scope: SyntaxNode, group: number | undefined, reader: Reader): void {
  const statements = statementsIn(scope, DEFINITIONS)
  const definitionOf = (node: SyntaxNode) => node.get('definition') ?? node
  const last = new Map(
    statements.filter((node) => node.parent === scope).map((node) => [definitionOf(node).textOf('name'), node]),
  )
  for (const node of statements) {
    const definition = definitionOf(node)
    const name = definition.textOf('name')
    const body = definition.get('body')
    if (!body) continue
    const decorators = node.ofType('decorator').flatMap(({ children }) => children)
    const isClass = definition.type === 'class_definition'
    const marks = isClass ? scopeMarks(body, decorators, reader) : readMarks(decorators, reader)
    marks.doc = [marks.doc, docstringOf(body)].filter(Boolean).join('\n')
    if ((last.get(name)?.start ?? 0) > node.start)
      mark(marks, 'skipped', 'is replaced by a later definition of that name')
    if (node.closest(({ type }) => type === 'if_statement')) mark(marks, 'conditional', 'is defined under a condition')
    const declaration = { name, node, line: definition.line, marks, group }

    if (isClass) {
      const bases = (definition.get('superclasses')?.children ?? []).filter(({ type }) => type !== 'keyword_argument')
      const details = {
        bases: bases.map(({ text }) => simpleName(reader.expand(text))),
        abstract: assignmentsIn(body).get('__test__')?.text === 'False',
      }
      if (dropsFailures(body)) reader.outline.routines.push({ name, group, body: { runs: [SWALLOWED] } })
      readScope(body, reader.outline.addGroup(declaration, details), reader)
      continue
    }
    const parameters = (definition.get('parameters')?.children ?? [])
      .filter(({ type }) => type === 'identifier' || type === 'typed_parameter')
      .map((parameter) => (parameter.children[0] ?? parameter).text)
      .filter((parameter) => parameter !== 'self' && !marks.filled.includes(parameter))
    const fixtures = [...parameters, ...requestedIn(body)].map((parameter) => FIXTURE + parameter)
    if (marks.fixture) {
      const { name: alias = name, autouse } = marks.fixture
      const role: Routine['role'] = autouse ? 'setup' : 'fixture'
      reader.outline.routines.push({
        name: alias,
        group,
        role,
        needs: fixtures,
        body: readBody(body, reader.dialect, name),
      })
    } else readFunction(declaration, body, fixtures, reader)
  }
}

function readFunction(declaration: Declaration, body: SyntaxNode, fixtures: string[], reader: Reader): void {
  const { name, marks, group } = declaration
  marks.isTest = name.startsWith('test') || reader.isOtherwiseNamed(name) || (name === 'runTest' && group !== undefined)
  marks.isSetup = SETUP.test(name)
  const decorators = marks.needs.filter((need) => !need.startsWith(FIXTURE))
  const shelter = decorators.length > 0 ? { via: decorators } : OPEN
  marks.needs.push(...fixtures)
  if (marks.isTest) {
    for (const call of callsTo(body, /sub[tT]ests?(\.test)?$/))
      addCases(marks, [stringOf(positional(call)[0] ?? keyword(call, 'msg'))])
    if (/^raise NotImplementedError/.test(body.children.at(-1)?.text ?? ''))
      mark(marks, 'todo', 'raises NotImplementedError')
  }
  reader.outline.addMethod(declaration, (helper) => readBody(body, reader.dialect, helper, shelter))
}

/** Whether a class is a context manager that drops whatever its block raises. */
function dropsFailures(members: SyntaxNode): boolean {
  const exit = members.ofType('function_definition').find((method) => /^__a?exit__$/.test(method.textOf('name')))
  const body = exit?.get('body')
  return body?.children.at(-1)?.text === 'return True' && !/\b(raise|assert|return (False|None)|fail)/.test(body.text)
}

function callsTo(body: SyntaxNode, pattern: RegExp): SyntaxNode[] {
  if (!/sub[tT]est|getfixturevalue/.test(body.text)) return []
  return body.findAll('call').filter((call) => pattern.test(calleeOf(call)))
}

function requestedIn(body: SyntaxNode): string[] {
  return callsTo(body, /\.getfixturevalue$/).flatMap((call) => stringOf(positional(call)[0]) ?? [])
}

function docstringOf(body: SyntaxNode): string | undefined {
  const [first] = body.children
  return first?.type === 'expression_statement' ? stringOf(first.children[0])?.trim() : undefined
}

function ignoredBy(root: SyntaxNode): PythonFacts['ignored'] {
  return statementsIn(root, ['expression_statement'])
    .filter(({ text }) => text.startsWith('collect_ignore'))
    .flatMap((node) => stringsIn(node).map((glob) => ({ glob, always: node.parent === root })))
}

function readHooks(root: SyntaxNode): Pick<PythonFacts, 'hookWords' | 'hookMarkers'> {
  const hooks = statementsIn(root, DEFINITIONS)
    .map((node) => node.get('definition') ?? node)
    .filter((node) => /^pytest_(collection_modifyitems|runtest_setup)$/.test(node.textOf('name')))
  const wordsIn = (nodes: SyntaxNode[]) => nodes.flatMap(stringsIn).filter((word) => /^[\w/][\w./]*$/.test(word))
  const skipping = hooks.filter(({ text }) => /\b(skip(if)?|xfail|pytest_deselected)\b/.test(text))
  const hookMarkers = hooks
    .flatMap((hook) => hook.findAll('call'))
    .flatMap((call) => {
      const marker = /^[\w.]+\.add_marker\(\s*(?:["']|[\w.]*mark\.)(\w+)/.exec(call.text)?.[1]
      const condition = call.closest(({ type }) => type === 'if_statement' || type === 'elif_clause')?.get('condition')
      return marker ? [{ marker, words: wordsIn(condition ? [condition] : []) }] : []
    })
  return { hookWords: skipping.length > 0 ? wordsIn(skipping) : undefined, hookMarkers }
}
