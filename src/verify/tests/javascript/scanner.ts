import type { CallExpression, Node } from 'oxc-parser'
import { nest, OPEN, type Shelter, SWALLOWED } from '../checks.ts'
import { limit } from '../standing.ts'
import { type Chain, chainOf, readAssertion } from './assertions.ts'
import type { Declarer, Declarers } from './declarers.ts'
import { Effects, isRuntimeSkip, noteSkip, noteUse, type Place, sheltered, startOf } from './effects.ts'
import { mayReturn } from './exits.ts'
import { callOf } from './facts.ts'
import { swallowedSteps, swallowsFailure } from './handlers.ts'
import { calleeOf, noteLeads } from './leads.ts'
import { type Binding, Scope } from './scope.ts'
import { type Callable, forEachChild, isCallable, keyName, requiredModule, unwrap } from './syntax.ts'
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
    if (callable.body) this.scan(callable.body, { ...place, scope: new Scope(callable, place.scope) })
  }

  /** What calling a helper does. One that throws counts as asserting only if its name says that it checks something. */
  summarise(callable: Node, scope: Scope, name: string): Effects {
    const known = this.#summaries.get(callable)
    if (known || this.#depth > MAX_HELPER_DEPTH) return known ?? new Effects()
    const place = startOf(scope, undefined, isCallable(callable) ? callable : undefined)
    this.#summaries.set(callable, place.effects)
    const observer = this.#observer
    this.#observer = undefined
    this.#depth++
    if (isCallable(callable)) this.scanBody(callable, place)
    else this.scan(callable, place)
    this.#depth--
    this.#observer = observer
    if (CHECKING_NAME.test(name)) place.effects.countThrows()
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
        this.#scanBranch(node.consequent, node.test, true, place)
        this.#scanBranch(node.alternate, node.test, false, place)
        return
      case 'LogicalExpression':
        this.scan(node.left, place)
        this.#scanBranch(node.right, node.left, node.operator === '&&', place)
        return
      case 'TryStatement':
        this.scan(node.block, swallowsFailure(node, place.scope, this.#text) ? sheltered(place, SWALLOWED) : place)
        for (const part of [node.handler, node.finalizer]) if (part) this.scan(part, { ...place, isHandling: true })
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
        if (place.isGuarded || !place.isNested) place.effects.throws.push(place.shelter)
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

  /** Nothing asserts in a branch that a literal condition rules out. */
  #scanBranch(branch: Node | null, condition: Node, isTakenIf: boolean, place: Place): void {
    const isDead = condition.type === 'Literal' && condition.value === !isTakenIf
    if (branch) this.scan(branch, { ...place, isGuarded: true, shelter: isDead ? SWALLOWED : place.shelter })
  }

  #scanStatements(statements: Node[], outer: Place): void {
    let place = outer
    let hasReturned = false
    for (const statement of statements) {
      // A function is hoisted above the `return`.
      if (hasReturned && statement.type !== 'FunctionDeclaration') continue
      this.scan(statement, place)
      hasReturned ||= statement.type === 'ReturnStatement'
      if (!mayReturn(statement)) continue
      if (!place.isNested && !place.effects.checks.hasAssertion) place.effects.leavesEarly = true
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
    const swallowed = swallowedSteps(chain, place.scope)
    const start = swallowed > 0 ? sheltered(place, SWALLOWED) : place
    this.#noteChain(chain, start)
    this.scan(chain.root, start)
    for (let index = 0; index < chain.steps.length; index++)
      this.#scanArguments(chain, index, index < swallowed ? start : place)
  }

  #scanArguments(chain: Chain, index: number, outer: Place): void {
    const { name, args } = chain.steps[index] as Chain['steps'][number]
    if (!args) return
    const isLooped = name === 'forEach' || name === 'map' || name === 'flatMap'
    const place = isLooped ? { ...outer, isLooped } : name === 'allSettled' ? sheltered(outer, SWALLOWED) : outer
    for (const argument of args) {
      const binding = argument.type === 'Identifier' ? place.scope.lookup(argument.name) : undefined
      const mayBeCode =
        isCallable(binding?.kind === 'value' ? binding.node : argument) ||
        (argument.type === 'ObjectExpression' &&
          argument.properties.some((each) => each.type === 'Property' && isCallable(each.value)))
      const isHandedOn = isHandedToHelper(binding, place)
      const inner = mayBeCode || isHandedOn ? sheltered(place, this.#shelterOf(chain, index, place.scope)) : place
      if (isHandedOn) place.effects.checks.noteHandedOn(inner.shelter)
      if (argument.type === 'Identifier') this.#noteReference(argument.name, inner, false)
      else this.scan(argument, inner)
    }
  }

  /** What one call of a chain may do to the failure of a function that it is handed. */
  #shelterOf(chain: Chain, index: number, scope: Scope): Shelter {
    const use = calleeOf(chain, index, scope)
    if (use) return { via: [callOf(use)] }
    const name = index === 0 && chain.steps[0]?.name === '' ? keyName(chain.root) : undefined
    const binding = name ? scope.lookup(name) : undefined
    if (!name || binding?.kind !== 'value' || !isCallable(binding.node)) return OPEN
    return (this.summarise(binding.node, binding.scope, name).checks.summary().runs ?? []).reduce(nest, OPEN)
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
    const [first, second] = steps
    if (assertion === 'asserts' || (assertion === 'tautology' && effects.countsAssertions && place.isNested)) {
      // A runner records a failure of its own context's assertions, and of soft ones, whether or not they throw.
      const isRecorded = first?.name === 'soft' || (isContext && first?.args !== undefined && first.name !== 'expect')
      effects.checks.add({}, isRecorded ? OPEN : place.shelter)
    }
    effects.hasTautology ||= assertion === 'tautology'
    this.callsExpect ||= assertion !== undefined && name === 'expect'
    if ((assertion && assertion !== 'presumed') || !first) return
    const isRun = first.args !== undefined && /^(?:|call|apply)$/.test(first.name)
    if (isRun && isHandedToHelper(binding, place)) effects.checks.noteRun(place.shelter)
    noteLeads(chain, place, assertion === 'presumed')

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
    } else if (name && isRun) this.#noteReference(name, place, true)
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
    effects.checks.addAll(helper.checks.summary(), place.shelter)
    effects.hasTautology ||= helper.hasTautology
    if (helper.skip.state !== 'active') {
      effects.skip = limit(effects.skip, { state: 'conditional', reason: `it calls ${name}, which may skip it` })
    }
    for (const use of helper.uses.values()) noteUse(effects, use)
  }
}

/** A parameter of the helper that is being read. One that is only used after a failure is not the code under its care. */
function isHandedToHelper(binding: Binding | undefined, place: Place): boolean {
  return binding?.kind === 'parameter' && binding.of === place.definition && !place.isHandling
}
