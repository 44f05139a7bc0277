import type { CallExpression, Node, Program } from 'oxc-parser'
import { push } from '../../../maps.ts'
import { OPEN } from '../checks.ts'
import { type Block, isWorseState } from '../model.ts'
import type { SourceText } from '../source-text.ts'
import { limit, type Standing } from '../standing.ts'
import { type Declarer, Declarers, forwardsBody } from './declarers.ts'
import { type Effects, isRuntimeSkip, noteUse, type Place, startOf } from './effects.ts'
import { onlyFails } from './exits.ts'
import type { Use } from './facts.ts'
import { noteLeads } from './leads.ts'
import { type Observer, Scanner } from './scanner.ts'
import type { Scope } from './scope.ts'
import { type Callable, isCallable, isEmpty, propertyOf, unwrap } from './syntax.ts'
import { casesOf, tagsOf, titleOf } from './titles.ts'

export interface Declaration {
  block: Block
  effects: Effects
  isOnly: boolean
  importedAs: Use | undefined
  /** The named function that holds it, which must be called for it to exist. */
  definition: Callable | undefined
  /** For a test that asserts nothing itself: its state if an imported helper does. */
  ifAsserting?: Standing
}

/** Finds the suites and tests of one program. */
export class BlockFinder implements Observer {
  readonly declarations: Declaration[] = []
  readonly declarers: Declarers
  readonly scanner: Scanner
  /** What the code outside any block does. */
  readonly effects: Effects
  readonly #source: SourceText
  readonly #references = new Map<Callable, Place[]>()

  constructor(program: Program, scope: Scope, source: SourceText) {
    this.#source = source
    this.declarers = new Declarers(source.text)
    this.scanner = new Scanner(source.text, this.declarers, this)
    const place = startOf(scope)
    this.effects = place.effects
    this.scanner.scan(program, place)
  }

  refer(callable: Callable, place: Place): void {
    push(this.#references, callable, place)
  }

  declare(call: CallExpression, declarer: Declarer, place: Place): boolean {
    const outer = place.block === undefined ? undefined : this.declarations[place.block]?.block
    // Inside a test, a call with a label and a callback is far more often a step or a wait than a declaration.
    const isStep =
      outer?.kind === 'test' && declarer.isGuess && (declarer.importedAs || declarer.state === 'conditional')
    const isOtherCall =
      declarer.isUnknown && (place.isNested || place.definition || !/Literal$/.test(call.arguments[0]?.type ?? ''))
    const parts = isStep || isOtherCall ? undefined : this.#partsOf(call, declarer, place)
    if (!parts) return false
    const { title, options, body } = parts
    const block: Block = {
      kind: declarer.kind,
      title,
      line: this.#source.lineAt(call.start),
      endLine: this.#source.lineAt(call.end - 1),
      state: 'active',
    }
    if (outer) block.parent = place.block
    if (declarer.table || place.isLooped) block.cases = declarer.table ? casesOf(title, declarer.table.node) : []
    const inner = startOf(place.scope, this.declarations.length)
    const { effects } = inner
    const isOnly = declarer.isOnly === true || isTrue(propertyOf(options, 'only'))
    const declaration: Declaration = {
      block,
      effects,
      isOnly,
      importedAs: declarer.importedAs,
      definition: place.definition,
    }
    this.declarations.push(declaration)
    const placeholder = body ? this.#scanBody(body, block, inner) : NO_BODY

    let standing: Standing = declarer
    for (const each of [...optionStandings(options), ...placeStandings(declarer, place), effects.skip])
      standing = limit(standing, each)
    if (block.kind === 'test') {
      if (effects.leavesEarly)
        standing = limit(standing, { state: 'conditional', reason: 'it may return before it asserts anything' })
      effects.countThrows()
      // Only the other files can tell whether a test that asserts nothing itself stays hollow, and why.
      const own: Standing = placeholder ?? { state: effects.checks.asserts ? 'active' : 'hollow' }
      if (own.state === 'hollow') declaration.ifAsserting = { state: standing.state, reason: standing.reason }
      standing = limit(standing, own)
    }
    if (standing.state !== 'active') Object.assign(block, { state: standing.state, reason: standing.reason })
    const tags = options
      ? ['tag', 'tags', 'annotation'].flatMap((name) => tagsOf(propertyOf(options, name), place.scope))
      : []
    if (tags.length + effects.tags.length > 0) block.tags = [...tags, ...effects.tags]
    return true
  }

  /** Applies what only the whole file shows: `.only`, skips outside any suite, and functions that nothing calls. */
  settle(honoursOnly: boolean, isExported: (callable: Callable) => boolean): void {
    const focused = new Set<number>()
    const holdsFocus = new Set<number>()
    for (const [index, { block, isOnly }] of this.declarations.entries()) {
      if (isOnly || (block.parent !== undefined && focused.has(block.parent))) focused.add(index)
      for (let at = isOnly ? block.parent : undefined; at !== undefined; at = this.declarations[at]?.block.parent)
        holdsFocus.add(at)
    }
    const onlyLine = honoursOnly ? this.declarations.find((each) => each.isOnly)?.block.line : undefined
    const reached = new Map<Callable, Standing>()
    for (const [index, declaration] of this.declarations.entries()) {
      const { block, definition } = declaration
      const limits = block.parent === undefined ? [this.effects.skip] : []
      // Inside a focused suite, a focused test still shuts out its own siblings.
      const isShutOut = !focused.has(index) || (!declaration.isOnly && holdsFocus.has(block.parent ?? -1))
      if (onlyLine && isShutOut && !holdsFocus.has(index)) {
        limits.push({ state: 'excluded', reason: `.only on line ${onlyLine} leaves it out` })
      }
      if (definition && !isExported(definition)) limits.push(this.#reach(definition, reached, isExported))
      for (const each of limits) {
        if (isWorseState(each.state, block.state)) Object.assign(block, { state: each.state, reason: each.reason })
        declaration.ifAsserting &&= limit(declaration.ifAsserting, each)
      }
    }
  }

  /** The best state among the places that call a function. */
  #reach(
    definition: Callable,
    reached: Map<Callable, Standing>,
    isExported: (callable: Callable) => boolean,
  ): Standing {
    let best = reached.get(definition)
    if (best) return best
    best = { state: 'skipped', reason: 'nothing calls the function that declares it' }
    reached.set(definition, best)
    const places = this.#references.get(definition) ?? []
    for (const [index, place] of places.entries()) {
      let standing: Standing = place.isGuarded ? GUARDED : { state: 'active' }
      const holders = [place.definition]
      for (let at = this.declarations[place.block ?? -1]; at; at = this.declarations[at.block.parent ?? -1]) {
        standing = limit(standing, at.ifAsserting ?? at.block)
        holders.push(at.definition)
      }
      for (const holder of holders)
        if (holder && !isExported(holder)) standing = limit(standing, this.#reach(holder, reached, isExported))
      if (index === 0 || isWorseState(best.state, standing.state)) best = standing
    }
    reached.set(definition, best)
    return best
  }

  #partsOf(call: CallExpression, declarer: Declarer, { scope, definition }: Place) {
    const args = call.arguments.map(unwrap)
    const [first] = args
    if (!first || (definition && forwardsBody(args, scope))) return undefined
    const values = args.map((each) => scope.resolve(each).node)
    const options = values.find((each) => each.type === 'ObjectExpression')
    const named = values[0] === options ? propertyOf(options, 'name') : isCallable(first) ? undefined : first
    const rest = args.slice(named === first ? 1 : 0)
    const isBody = (each: Node) => !/^(?:ObjectExpression|Literal)$/.test(scope.resolve(each).node.type)
    const body =
      rest.find((each) => isCallable(scope.resolve(each).node)) ?? propertyOf(options, 'fn') ?? rest.find(isBody)
    const hasFunction = body !== undefined && isCallable(scope.resolve(body).node)
    const isSkipCall = /^(?:skip|fixme|fail)$/.test(declarer.modifier ?? '') && named === first
    if (isSkipCall && !hasFunction && isRuntimeSkip(args)) return undefined
    const functionName = isCallable(body) ? body.id?.name : undefined
    const title = named ? titleOf(named, scope, this.#source.text) : functionName
    if (title === undefined) return declarer.kind === 'suite' && hasFunction ? { title: '', options, body } : undefined
    const isWritten = named?.type === 'Literal' || named?.type === 'TemplateLiteral'
    const isSure = !declarer.isGuess || declarer.importedAs?.[1] === 'test' || declarer.modifier !== undefined
    if (!hasFunction && !(isSure && (isWritten || body))) return undefined
    return { title, options, body }
  }

  /** Returns the state of a body that is only a placeholder. */
  #scanBody(body: Node, block: Block, place: Place): Standing | undefined {
    const { node, scope } = place.scope.resolve(body)
    if (!isCallable(node)) {
      const binding = node.type === 'Identifier' ? scope.lookup(node.name) : undefined
      if (binding?.kind === 'import') {
        noteUse(place.effects, [binding.from, binding.name])
        noteLeads({ root: node, steps: [{ name: '', args: [] }] }, { ...place, scope }, false)
      }
      // A wrapper such as `fakeAsync(() => {})` or `test.macro(…)`.
      if (node.type === 'CallExpression') for (const each of node.arguments) this.declarers.testBodies.add(each)
      this.scanner.scan(node, place)
      return undefined
    }
    if (block.kind === 'test') this.declarers.testBodies.add(node)
    if (node === body) this.scanner.scanBody(node, place)
    else {
      this.refer(node, place)
      const { checks, hasTautology, throws, skip, leavesEarly, uses } = this.scanner.summarise(node, scope, '')
      Object.assign(place.effects, { hasTautology, throws, skip, leavesEarly, uses })
      place.effects.checks.addAll(checks.summary(), OPEN)
    }
    if (isEmpty(node)) return { state: 'empty', reason: 'its body is empty' }
    return onlyFails(node) ? { state: 'todo', reason: 'it does nothing but fail' } : undefined
  }
}

const NO_BODY: Standing = { state: 'todo', reason: 'it has no body' }
const GUARDED: Standing = { state: 'conditional', reason: 'it is declared only on a condition' }

function placeStandings({ table }: Declarer, place: Place): Standing[] {
  const hasNoRows = table?.node.type === 'ArrayExpression' && table.node.elements.length === 0 && table.isWrittenInPlace
  if (hasNoRows) return [{ state: 'skipped', reason: 'its table has no rows' }]
  return place.isGuarded ? [GUARDED] : []
}

function optionStandings(options: Node | undefined): Standing[] {
  if (!options) return []
  return ['skip', 'ignore', 'todo', 'fails', 'expectFailure'].flatMap((name): Standing[] => {
    const value = propertyOf(options, name)
    if (!value || (value.type === 'Literal' && !value.value)) return []
    const certain = name === 'skip' || name === 'ignore' ? 'skipped' : 'todo'
    return [{ state: /Literal$/.test(value.type) ? certain : 'conditional', reason: `it has the option ${name}` }]
  })
}

function isTrue(node: Node | undefined): boolean {
  return node?.type === 'Literal' && node.value === true
}
