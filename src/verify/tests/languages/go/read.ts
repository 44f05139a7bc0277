import type { ParsedFile } from '../../model.ts'
import { readBody } from '../shared/body.ts'
import { type Dialect, stops } from '../shared/dialect.ts'
import type { Body } from '../shared/facts.ts'
import { addCases, type Declaration, mark, noMarks, Outline } from '../shared/outline.ts'
import { parseSyntax } from '../shared/parser.ts'
import { type SyntaxNode, simpleName, stringOf } from '../shared/syntax.ts'
import { argumentsOf, callName, goDialect, isTester, type Names, namesIn, RECOVERED, recovers } from './effects.ts'
import type { GoFacts } from './facts.ts'
import { readSpecs } from './ginkgo.ts'
import { rowNames } from './tables.ts'

const TEST_NAME = /^(Test|Fuzz)(?!\p{Ll})/u
const SUITE_HOOK = /^(Set[uU]p(Suite|Test)|BeforeTest)$/

/** Finds the tests of `testing`, testify and Ginkgo. */
export async function read(text: string, path: string): Promise<ParsedFile<GoFacts>> {
  const syntax = await parseSyntax('go', text)
  const { root } = syntax
  const specs = root.ofType('import_declaration').flatMap((node) => node.findAll('import_spec'))
  const imports = specs.map((spec) => stringOf(spec.get('path')) ?? '')
  const aliases = specs.map(
    (spec, index) =>
      spec.get('name')?.text ??
      imports[index]
        ?.replace(/\/v\d+$/, '')
        .split('/')
        .at(-1) ??
      '',
  )
  const asserters = aliases.filter((_, index) =>
    /(testify|gotest\.tools.*)\/(assert|require)$/.test(imports[index] ?? ''),
  )
  const usesGinkgo = imports.some((name) => name.includes('onsi/ginkgo'))
  const own: Omit<GoFacts, 'routines' | 'groups'> = { imports, aliases, starters: [], specs: [], focused: [] }
  own.constraint = constraintOf(syntax.comments.filter(({ line }) => line < (root.children[0]?.line ?? 0)))
  const outline = new Outline()
  const groupOf = typesOf(root, outline)

  for (const node of root.children) {
    const names = namesIn(node, asserters)
    if (usesGinkgo) readSpecs(node, names, outline, own)
    const dialect = goDialect(names)
    for (const [name, closure] of namedClosures(node))
      outline.routines.push({ name, body: readBody(closure, dialect, name) })
    const body = node.get('body')
    if (!body || !/^(function|method)_declaration$/.test(node.type)) continue

    const name = node.textOf('name')
    const receiver = node.get('receiver')?.children[0]?.textOf('type')
    const parameters = node.get('parameters')?.children.map((parameter) => parameter.textOf('type')) ?? []
    const declaration = {
      name,
      node,
      line: node.line,
      marks: noMarks(),
      group: receiver ? groupOf(simpleName(receiver), node) : undefined,
    }
    const signature = parameters.map(simpleName).join()
    const inTestFile = path.endsWith('_test.go') && !node.get('result')
    if (/\b(suite\.Run|RunSpecs)\(/.test(body.text)) own.starters.push(starterOf(name, body))
    if (name === 'TestMain' && signature === 'M') outline.routines.push({ name, body: readMain(node, body) })
    else if (inTestFile && TEST_NAME.test(name) && (receiver ? /^C?$/ : /^[TF]$/).test(signature)) {
      readTest(declaration, body, names, outline)
    } else if (inTestFile && !receiver && /^Example(?!\p{Ll})/u.test(name)) {
      declaration.marks.asserts = true
      if (/\/\/\s*(unordered )?output:/i.test(body.text)) outline.addTest(declaration, {})
    } else {
      declaration.marks.isSetup = receiver !== undefined && SUITE_HOOK.test(name)
      // A function that recovers shelters the one that defers it.
      outline.addMethod(declaration, () => ({
        ...readBody(body, dialect, name),
        ...(recovers(body) && { runs: [RECOVERED] }),
      }))
    }
  }
  return outline.finish(syntax, own)
}

function constraintOf(comments: { text: string }[]): string | undefined {
  const linesOf = (prefix: RegExp) =>
    comments.filter(({ text }) => prefix.test(text)).map(({ text }) => text.replace(prefix, ''))
  const older = linesOf(/^\/\/\s*\+build\s+/).map((line) => `(${line.replace(/\s+/g, '||').replaceAll(',', '&&')})`)
  return linesOf(/^\/\/go:build\s+/)[0] ?? (older.join('&&') || undefined)
}

/** Adds the file's struct types. Returns the group of a receiver, which is no suite if another file declares it. */
function typesOf(root: SyntaxNode, outline: Outline): (name: string, method: SyntaxNode) => number {
  const groups = new Map<string, number>()
  const add = (name: string, node: SyntaxNode, bases: string[]) => {
    const declaration = { name, node, line: node.line, marks: noMarks(), group: undefined }
    groups.set(name, outline.addGroup(declaration, { bases, partial: true }, node.type !== 'type_spec'))
  }
  for (const type of root.ofType('type_declaration').flatMap((node) => node.ofType('type_spec'))) {
    const embedded = type.findAll('field_declaration').filter((field) => !field.get('name'))
    add(
      type.textOf('name'),
      type,
      embedded.map((field) => simpleName(field.textOf('type'))),
    )
  }
  return (name, method) => {
    if (!groups.has(name)) add(name, method, [])
    return groups.get(name) as number
  }
}

function namedClosures(declaration: SyntaxNode): [string, SyntaxNode | undefined][] {
  return declaration.findAll('func_literal').flatMap((closure) => {
    const holder = closure.parent?.type === 'expression_list' ? closure.parent.parent : undefined
    const name = holder?.get('left') ?? holder?.get('name')
    return name ? [[name.text, closure.get('body')]] : []
  })
}

function starterOf(name: string, body: SyntaxNode): GoFacts['starters'][number] {
  const types = body.findAll('type_identifier').map(({ text }) => text)
  if (body.text.includes('RunSpecs(')) return { name, types: ['RunSpecs'], open: false }
  return { name, types: [...new Set(types)], open: !/suite\.Run\(\w+, (new\(|&)/.test(body.text) }
}

/** `TestMain` stops the package's tests if it leaves with success before it uses its `*testing.M`. */
function readMain(main: SyntaxNode, body: SyntaxNode): Body {
  const runner = main.get('parameters')?.children[0]?.textOf('name')
  const firstUse = body.findAll('identifier').find(({ text }) => text === runner)
  if (!firstUse) return stops('skipped', 'never calls m.Run')
  const leaves: Dialect = (node) => {
    if (node.type === 'func_literal') return 'apart'
    const isExit = node.type === 'return_statement' || (node.type === 'call_expression' && node.text === 'os.Exit(0)')
    return isExit && node.end <= firstUse.start ? stops('skipped', 'leaves before m.Run') : undefined
  }
  const branch = firstUse.closest(({ field }) => field === 'consequence')
  const { stop } = readBody(body, leaves, 'TestMain')
  return stop || !branch || branch.parent?.get('alternative')
    ? { stop }
    : stops('conditional', 'calls m.Run under a condition')
}

/** A subtest with a literal name is a test of its own. Those that a loop names are the cases of their parent. */
function readTest(declaration: Declaration, body: SyntaxNode, names: Names, outline: Outline, parent?: number): void {
  const dialect = goDialect(names)
  const subtests: [SyntaxNode, string, SyntaxNode][] = []
  const tableClosures = new Set<SyntaxNode>()
  const summary = readBody(body, (node) => {
    if (tableClosures.has(node)) return 'inline'
    const [title, run] = subtestOf(node, names)
    if (!title || !run) return node === body && node.type !== 'block' ? delegated(node, names) : dialect(node)
    const literal = stringOf(title)
    if (literal !== undefined) {
      subtests.push([node, literal, run])
      return 'apart'
    }
    addCases(declaration.marks, rowNames(title))
    if (run.type !== 'func_literal') return delegated(run, names)
    if (!node.closest(({ type }) => type === 'if_statement')) tableClosures.add(run)
    return undefined
  })
  const block = outline.addTest(declaration, summary, parent)
  for (const [node, name, run] of subtests) {
    const marks = noMarks()
    const branch = node.closest((above) => above === body || /^(if_statement|expression_case)$/.test(above.type))
    if (branch !== body && node.closest(({ field }) => field === 'condition') === undefined) {
      mark(marks, 'conditional', 'is started under a condition')
    }
    readTest(
      { name, node, line: node.line, marks, group: declaration.group },
      run.get('body') ?? run,
      names,
      outline,
      block,
    )
  }
}

function subtestOf(node: SyntaxNode, names: Names): SyntaxNode[] {
  const callee = node.type === 'call_expression' ? node.get('function') : undefined
  if (callee?.textOf('field') !== 'Run') return []
  const operand = callee.get('operand')
  return isTester(operand, names) || (names.inSuite && operand?.text === names.self) ? argumentsOf(node) : []
}

/** A subtest that is given as a function's name, or as a call that makes the function. */
function delegated(run: SyntaxNode, names: Names) {
  const call = callName(run.get('function') ?? run, names)
  return call ? { call, presumed: true } : ('asserts' as const)
}
