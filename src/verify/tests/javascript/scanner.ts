import type { CallExpression, Node } from 'oxc-parser'
import { limit } from '../standing.ts'
import { type Chain, chainOf, readAssertion } from './assertions.ts'
import type { Declarer, Declarers } from './declarers.ts'
import { Effects, isRuntimeSkip, noteSkip, noteUse, type Place, startOf } from './effects.ts'
import { Scope } from './scope.ts'
import { type Callable, forEachChild, isCallable, requiredModule, unwrap } from './syntax.ts'
import { tagsOf } from './titles.ts'

export interface Observer {
  /** Records a suite or a test, and scans its body. Returns false if the call declares nothing after all. */
  declare(call: CallExpression, declarer: Declarer, place: Place): boolean
  /** A function of this file is called, or passed on, from `place`. */
  refer(callable: Callable, place: Place): void
}

const CONTEXT_NAME = /^(?:t|ctx|context|testInfo|testContext|done)$/
const CHECKING_NAME = /^(?:assert|expect|verify|check|ensure|must|should|validate)/
const MAX_HELPER_DEPTH = 24

/** Walks code, noting assertions, skips and calls to helpers, and reporting declarations to an observer. */
export class Scanner {
  readonly imports = new Set<string>()
  /** The free names that chains begin with, such as `cy` and `jest`. */
  readonly globals = new Set<string>()
  callsExpect = false
  readonly #text: string
  readonly #declarers: Declarers
  readonly #summaries = new Map<Node, Effects>()
  #observer: Observer | undefined
  #depth = 0

  constructor(text: string, declarers: Declarers, observer: Observer) {
    this.#text = text
    this.#declarers = declarers
    this.#observer = observer
  }

  scanBody(callable: Callable, place: Place): void {
    if (callable.body)
      this.scan(callable.body, { ...place, scope: new Scope(callable, place.scope), isSwallowed: false })
  }

  /** What calling a helper does. One that throws counts as asserting only if its name says that it checks something. */
  summarise(callable: Callable, scope: Scope, name: string): Effects {
    const known = this.#summaries.get(callable)
    if (known || this.#depth > MAX_HELPER_DEPTH) return known ?? new Effects()
    const place = startOf(scope, undefined, callable)
    this.#summaries.set(callable, place.effects)
    const observer = this.#observer
    this.#observer = undefined
    this.#depth++
    this.scanBody(callable, place)
    this.#depth--
    this.#observer = observer
    place.effects.asserts ||= place.effects.throws && CHECKING_NAME.test(name)
    return place.effects
  }

  scan(node: Node, place: Place): void {
    switch (node.type) {
      case 'Identifier':
      case 'Literal':
      case 'ImportDeclaration':
        return
      case 'BlockStatement':
        this.#scanStatements(node.body, { ...place, scope: new Scope(node, place.scope) })
        return
      case 'Program':
        this.#scanStatements(node.body, place)
        return
      case 'FunctionDeclaration':
        this.#scanDefinition(node, place)
        return
      case 'VariableDeclarator': {
        const value = node.init && unwrap(node.init)
        if (isCallable(value)) this.#scanDefinition(value, place)
        else if (value) this.scan(value, place)
        return
      }
      case 'Property':
        if (node.value.type === 'Identifier') this.#noteReference(node.value.name, place, false)
        else this.scan(node.value, place)
        return
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
        this.scanBody(node, { ...place, isNested: true })
        return
      case 'IfStatement':
      case 'ConditionalExpression':
        this.scan(node.test, place)
        for (const branch of [node.consequent, node.alternate])
          if (branch) this.scan(branch, { ...place, isGuarded: true })
        return
      case 'LogicalExpression':
        this.scan(node.left, place)
        this.scan(node.right, { ...place, isGuarded: true })
        return
      case 'TryStatement':
        this.scan(node.block, node.handler && dropsError(node.handler.body) ? { ...place, isSwallowed: true } : place)
        for (const part of [node.handler, node.finalizer]) if (part) this.scan(part, place)
        return
      case 'SwitchCase':
      case 'CatchClause':
        this.#scanChildren(node, { ...place, isGuarded: true })
        return
      case 'ForStatement':
      case 'ForOfStatement':
      case 'ForInStatement':
      case 'WhileStatement':
        this.#scanChildren(node, { ...place, scope: new Scope(node, place.scope), isLooped: true })
        return
      case 'ThrowStatement':
        // A callback that always throws is a stub, not a check.
        place.effects.throws ||= !place.isSwallowed && (place.isGuarded || !place.isNested)
        this.#scanChildren(node, place)
        return
      case 'ImportExpression':
        this.#noteImport(node)
        return
      case 'CallExpression':
      case 'MemberExpression':
        this.#scanChain(node, place)
        return
      default:
        this.#scanChildren(node, place)
    }
  }

  #scanChildren(node: Node, place: Place): void {
    forEachChild(node, (child) => this.scan(child, place))
  }

  #scanStatements(statements: Node[], outer: Place): void {
    let place = outer
    for (const statement of statements) {
      this.scan(statement, place)
      if (!mayReturn(statement)) continue
      if (!place.isNested && !place.effects.asserts) place.effects.leavesEarly = true
      if (statement.type === 'ReturnStatement' && !place.isNested) return
      place = { ...place, isGuarded: true }
    }
  }

  /** A named function does nothing until it is called, but the tests that it declares are listed where they stand. */
  #scanDefinition(definition: Callable, place: Place): void {
    if (this.#observer) this.scanBody(definition, startOf(place.scope, place.block, definition))
  }

  #noteImport(node: Node): void {
    const module = requiredModule(node)
    if (module) this.imports.add(module)
  }

  #scanChain(node: Node, place: Place): void {
    this.#noteImport(node)
    if (node.type === 'CallExpression') {
      const declarer = this.#declarers.of(node.callee, place.scope)
      if (declarer && !declarer.awaits) {
        if (this.#observer?.declare(node, declarer, place)) return
        if (declarer.modifier && isRuntimeSkip(node.arguments)) noteSkip(declarer.modifier, node.arguments, place)
      }
    }
    const chain = chainOf(node)
    this.#noteChain(chain, place)
    this.scan(chain.root, place)
    for (const { name, args = [] } of chain.steps) {
      const inner = /^(?:forEach|map|flatMap)$/.test(name) ? { ...place, isLooped: true } : place
      for (const argument of args) {
        if (argument.type !== 'Identifier') this.scan(argument, inner)
        else this.#noteReference(argument.name, inner, false)
      }
    }
  }

  #noteChain(chain: Chain, place: Place): void {
    const { root, steps } = chain
    const { scope, effects } = place
    const name = root.type === 'Identifier' ? root.name : ''
    const binding = name ? scope.lookup(name) : undefined
    const isOwn =
      binding?.kind === 'parameter' && (this.#declarers.testBodies.has(binding.of) || CONTEXT_NAME.test(name))
    const isContext = isOwn && !binding.member
    if (name && !binding) this.globals.add(name)

    const assertion = readAssertion(chain, scope, this.#text, isContext)
    effects.countsAssertions ||=
      /^(?:plan|assertions|hasAssertions)$/.test(steps[0]?.name ?? '') && (isContext || name === 'expect')
    // A runner records a failure of its own context's assertions, and of soft ones, whether or not they throw.
    const canFail = !place.isSwallowed || isContext || steps[0]?.name === 'soft'
    effects.asserts ||=
      (assertion === 'asserts' && canFail) || (assertion === 'tautology' && effects.countsAssertions && place.isNested)
    effects.hasTautology ||= assertion === 'tautology'
    this.callsExpect ||= assertion !== undefined && name === 'expect'
    const [first, second] = steps
    if (assertion || !first) return

    const isDeclarer = () => this.#declarers.of(root, scope)?.kind === 'test'
    const isInfo = first.name === 'info' && isDeclarer()
    const call = isInfo ? second : first
    if (call?.args && (isContext || isInfo || root.type === 'ThisExpression')) noteSkip(call.name, call.args, place)
    const isBareSkip = binding?.kind === 'parameter' ? binding.member === 'skip' : !binding && name === 'pending'
    if (first.args && first.name === '' && isBareSkip) noteSkip('skip', first.args, place)

    const last = steps.at(-1)
    const isAnnotation = last?.name === 'push' && steps.at(-2)?.name === 'annotations'
    if (isAnnotation) effects.tags.push(...(last.args ?? []).flatMap((each) => tagsOf(each, scope)))
    if (first.name === 'step' && isDeclarer()) effects.tags.push(...tagsOf(first.args?.[0], scope))

    if (binding?.kind === 'import' && first.args && first.name !== '') {
      noteUse(effects, [binding.from, binding.name === '*' ? first.name : `.${first.name}`])
    } else if (name && first.args && /^(?:|call|apply)$/.test(first.name)) this.#noteReference(name, place, true)
    for (const step of steps) if (step.args && step.name) effects.methods.add(step.name)
  }

  /** Adds the effects of a helper that is called, or passed to something that will call it. */
  #noteReference(name: string, place: Place, isCalled: boolean): void {
    const binding = place.scope.lookup(name)
    const { effects } = place
    if (binding?.kind === 'import' && (isCalled || /skip/i.test(name))) {
      noteUse(effects, [binding.from, binding.name === '*' ? 'default' : binding.name])
    }
    if (binding?.kind !== 'value' || !isCallable(binding.node)) return
    this.#observer?.refer(binding.node, place)
    const helper = this.summarise(binding.node, binding.scope, name)
    if (helper === effects) return
    effects.asserts ||= helper.asserts && !place.isSwallowed
    effects.hasTautology ||= helper.hasTautology
    if (helper.skip.state !== 'active') {
      effects.skip = limit(effects.skip, { state: 'conditional', reason: `it calls ${name}, which may skip it` })
    }
    for (const use of helper.uses.values()) noteUse(effects, use)
    for (const method of helper.methods) effects.methods.add(method)
  }
}

/** A `catch` block that is empty, or only logs. */
function dropsError({ body }: { body: Node[] }): boolean {
  return body.every((statement) => {
    const root = statement.type === 'ExpressionStatement' ? chainOf(statement.expression).root : undefined
    return root?.type === 'Identifier' && root.name === 'console'
  })
}

/** A bare `return`, or one under an `if`, that gives up on the rest of the body. */
function mayReturn(statement: Node, isBranch = false): boolean {
  if (statement.type === 'ReturnStatement') return isBranch || !statement.argument
  if (statement.type === 'BlockStatement') return statement.body.some((each) => mayReturn(each, isBranch))
  if (statement.type === 'TryStatement') return statement.handler ? mayReturn(statement.handler.body, true) : false
  if (statement.type !== 'IfStatement') return false
  return mayReturn(statement.consequent, true) || (statement.alternate !== null && mayReturn(statement.alternate, true))
}
