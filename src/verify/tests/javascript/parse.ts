import type { Node, ParseResult, Program } from 'oxc-parser'
import type { Checks } from '../checks.ts'
import type { ParsedFile, TestLevel } from '../model.ts'
import { SourceText } from '../source-text.ts'
import { BlockFinder } from './blocks.ts'
import { runnerOfModule } from './declarers.ts'
import type { Effects } from './effects.ts'
import { type Exports, findExports, findMethods } from './exports.ts'
import { callOf, type Facts, type Helper, type Runner, type Use, WHOLE_FILE } from './facts.ts'
import { Scope } from './scope.ts'
import { isCallable, isEmpty, parseSyntax } from './syntax.ts'

export function parseJavaScript(text: string, path: string): ParsedFile<Facts> {
  try {
    const syntax = parseSyntax(text, path)
    if (syntax) return readSyntax(syntax, text)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
  }
  return {
    blocks: [],
    comments: [],
    problems: [{ line: 1, message: 'It nests too deeply to parse.' }],
    facts: noFacts(),
  }
}

function noFacts(): Facts {
  return { runners: [], isTestCode: false, imports: [], uses: [], callers: [], blocks: [], helpers: [], reexports: [] }
}

function readSyntax(syntax: ParseResult, text: string): ParsedFile<Facts> {
  const facts = noFacts()
  const source = new SourceText(text)
  const { program } = syntax
  const scope = new Scope(program)
  const finder = new BlockFinder(program, scope, source)
  const exported = findExports(program)
  const exportedNodes = new Set(exported.values.map(([, node]) => scope.resolve(node).node))

  facts.imports = [...new Set([...importsOf(program), ...finder.scanner.imports])]
  facts.runners = runnersOf(facts.imports, finder)
  facts.isTestCode = finder.scanner.callsExpect || facts.imports.some(runnerOfModule)
  // Node's runner ignores `.only` unless it is started with --test-only.
  finder.settle(facts.runners[0] !== 'node', (callable) => exportedNodes.has(callable))
  const uses = new UseTable(facts)
  recordBlocks(facts, finder, uses)
  recordHelpers(facts, finder, uses, scope, { ...exported, values: [...exported.values, ...findMethods(program)] })

  const errors = syntax.errors.filter((error) => error.severity === 'Error').slice(0, 1)
  return {
    blocks: finder.declarations.map((each) => each.block),
    comments: syntax.comments.map(({ start, end }) => ({
      text: text.slice(start, end),
      line: source.lineAt(start),
      endLine: source.lineAt(end - 1),
    })),
    problems: errors.map((error) => ({ line: source.lineAt(error.labels[0]?.start ?? 0), message: error.message })),
    level: levelOf(facts),
    facts,
  }
}

class UseTable {
  readonly #facts: Facts
  readonly #positions = new Map<string, number>()

  constructor(facts: Facts) {
    this.#facts = facts
  }

  add(use: Use, key = callOf(use)): number {
    let position = this.#positions.get(key)
    if (position === undefined) {
      position = this.#facts.uses.push(use) - 1
      this.#facts.callers.push([])
      this.#positions.set(key, position)
    }
    return position
  }

  addAll({ uses }: Effects): number[] {
    const positions = []
    for (const [key, use] of uses) if (!runnerOfModule(use[0])) positions.push(this.add(use, key))
    return positions
  }
}

function checksOf({ checks, hasTautology }: Effects): Checks {
  return hasTautology ? { ...checks.summary(), tautology: true } : checks.summary()
}

function recordBlocks(facts: Facts, finder: BlockFinder, uses: UseTable): void {
  for (const use of uses.addAll(finder.effects)) facts.callers[use]?.push(WHOLE_FILE)
  for (const [index, { effects, importedAs, ifAsserting }] of finder.declarations.entries()) {
    for (const use of uses.addAll(effects)) facts.callers[use]?.push(index)
    if (!importedAs && !ifAsserting) continue
    const declaredBy = importedAs && uses.add(importedAs)
    facts.blocks.push([index, { ...(ifAsserting && checksOf(effects)), ifAsserting, declaredBy }])
  }
}

function recordHelpers(facts: Facts, finder: BlockFinder, uses: UseTable, scope: Scope, exported: Exports): void {
  facts.reexports = exported.reexports
  for (const [name, expression] of exported.values) {
    const binding = expression.type === 'Identifier' ? scope.lookup(expression.name) : undefined
    if (binding?.kind === 'import') {
      facts.reexports.push([name, binding.from, binding.name])
      continue
    }
    const { node } = scope.resolve(expression)
    // `export const check = softly(() => {…})` does what its call does.
    const isWrapped = node.type === 'CallExpression' && node.arguments.some(isCallable)
    const effects =
      isCallable(node) || isWrapped ? finder.scanner.summarise(node, scope, name.replace(/^\./, '')) : undefined
    const declarer = name.startsWith('.') ? undefined : finder.declarers.of(expression, scope)
    if (!effects && (!declarer || declarer.isUnknown)) continue
    const helper: Helper = {
      ...(effects && { ...checksOf(effects), uses: uses.addAll(effects) }),
      ...(isCallable(node) && isEmpty(node) && { empty: true }),
      ...(effects && effects.skip.state !== 'active' && { skips: true }),
      ...(declarer && { declares: { state: declarer.state, reason: declarer.reason } }),
    }
    facts.helpers.push([name, helper])
  }
}

function importsOf(program: Program): string[] {
  return program.body.flatMap((node: Node) => {
    const isImport = node.type === 'ImportDeclaration' && node.importKind !== 'type'
    const isReexport = node.type === 'ExportAllDeclaration' || node.type === 'ExportNamedDeclaration'
    return (isImport || isReexport) && node.source ? [node.source.value] : []
  })
}

function runnersOf(imports: string[], { scanner, declarations }: BlockFinder): Runner[] {
  const imported = imports.map(runnerOfModule).find((runner) => runner !== undefined)
  if (imported) return [imported]
  if (scanner.globals.has('cy')) return ['cypress']
  if (scanner.globals.has('Deno')) return ['deno']
  if (declarations.some((each) => each.importedAs && /^(?:test|it|default)$/.test(each.importedAs[1]))) return []
  if (scanner.globals.has('jest')) return ['jest']
  return scanner.globals.has('vi') ? ['vitest'] : ['jest', 'vitest', 'mocha']
}

function levelOf({ imports, runners }: Facts): TestLevel | undefined {
  const has = (pattern: RegExp) => imports.some((specifier) => pattern.test(specifier))
  if (has(/^@playwright\/experimental-ct|^cypress\/(?:react|vue)|^@testing-library\/|^@vue\/test-utils$|^enzyme$/))
    return 'component'
  if (
    runners[0] === 'playwright' ||
    runners[0] === 'cypress' ||
    has(/^(?:puppeteer|selenium-webdriver|webdriverio|detox)$/)
  )
    return 'e2e'
  return has(/^(?:supertest|pactum|chai-http|light-my-request|@pact-foundation\/pact)$/) ? 'api' : undefined
}
