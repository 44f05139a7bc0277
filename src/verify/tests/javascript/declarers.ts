import type { Node } from 'oxc-parser'
import { remembering } from '../../remembering.ts'
import { best, limit, type Standing } from '../standing.ts'
import type { Runner, Use } from './facts.ts'
import { Scope } from './scope.ts'
import { type Callable, forEachChild, isCallable, keyName, unwrap } from './syntax.ts'

/** What a callee such as `describe.skip.each(rows)` declares when it is called. */
export interface Declarer extends Standing {
  kind: 'test' | 'suite'
  isOnly?: true
  table?: { node: Node; isWrittenInPlace: boolean }
  /** The last modifier, while it still awaits its own arguments, as `each` and `skipIf` do. */
  awaits?: string
  /** The last modifier, for calls such as `test.skip()` that declare nothing. */
  modifier?: string
  /** Set where it comes from a module that is no known runner. */
  importedAs?: Use
  /** Known by its name alone, so it needs both a title and a function to count. */
  isGuess?: true
  /** Any other imported function: a suite only where it is called like one, outside tests and hooks. */
  isUnknown?: true
}

const UNKNOWN_WRAPPER: Declarer = { kind: 'suite', state: 'active', isUnknown: true }

const RUNNER_MODULES: [RegExp, Runner][] = [
  [/^(?:node:test|tape|tap|uvu|qunit)$/, 'node'],
  [/^vitest$/, 'vitest'],
  [/^@jest\/globals$/, 'jest'],
  [/^mocha$/, 'mocha'],
  [/^(?:@playwright\/|playwright\/test$)/, 'playwright'],
  [/^ava$/, 'ava'],
  [/^bun:test$/, 'bun'],
  [/^(?:jsr:)?@std\/testing|^https:\/\/deno\.land\//, 'deno'],
]

export function runnerOfModule(specifier: string): Runner | undefined {
  return runnerOf(specifier) ?? undefined
}

const runnerOf = remembering((specifier) => RUNNER_MODULES.find(([pattern]) => pattern.test(specifier))?.[1] ?? null)

const TRANSPARENT = /^(?:concurrent|sequential|serial|parallel|shuffle|cb)$/
const CURRIED = /^(?:each|for|prop|skipIf|runIf|todoIf|failingIf|if|extend)$/
const MAX_ALIAS_DEPTH = 12

/** Works out what callees declare, through aliases and wrappers. */
export class Declarers {
  readonly #isReassigned: (name: string) => boolean
  /** The functions of tests, whose first parameter declares subtests. */
  readonly testBodies = new Set<Node>()
  readonly #aliases = new Map<Node, Declarer | undefined>()
  #depth = 0

  constructor(text: string) {
    this.#isReassigned = remembering((name) => text.split(`${name} = `).length > 2)
  }

  of(callee: Node, scope: Scope): Declarer | undefined {
    const node = unwrap(callee)
    switch (node.type) {
      case 'Identifier':
        return this.ofName(node.name, scope)
      case 'MemberExpression':
        return this.#ofMember(node.object, keyName(node.property, node.computed), scope, node.property)
      case 'TaggedTemplateExpression':
        return applyArguments(this.of(node.tag, scope), node.quasi, scope)
      case 'CallExpression':
        return this.#ofCall(node.callee, node.arguments[0], scope)
      case 'ConditionalExpression':
        return either([this.of(node.consequent, scope), this.of(node.alternate, scope)])
      case 'LogicalExpression':
        return either([this.of(node.left, scope), this.of(node.right, scope)])
      default:
        return undefined
    }
  }

  ofName(name: string, scope: Scope): Declarer | undefined {
    const binding = scope.lookup(name)
    if (!binding) return standard(name) ?? guess(name, true)
    if (binding.kind === 'parameter') return binding.member ? undefined : asGuess(standard(name))
    if (binding.kind === 'import') {
      const isWhole = binding.name === 'default' || binding.name === '*'
      if (runnerOfModule(binding.from)) return isWhole ? standard('test') : standard(binding.name)
      const known = standard(isWhole ? name : binding.name) ?? guess(name, false) ?? UNKNOWN_WRAPPER
      return Object.assign({}, known, {
        isGuess: true,
        importedAs: [binding.from, isWhole ? 'default' : binding.name] as Use,
      })
    }
    const { node, member } = binding
    if (!node) return guess(name, true)
    if (member) return this.#ofMember(node, member, binding.scope) ?? asGuess(standard(name))
    const alias = this.#once(node, () =>
      isCallable(node) ? this.#ofWrapper(node, binding.scope) : this.of(node, binding.scope),
    )
    if (!alias || alias.isUnknown) {
      const own = asGuess(standard(name))
      if (own && isCallable(node))
        return limit(own, { state: 'conditional', reason: `${name} is this file's own function, not a runner's` })
      return isCallable(node) || node.type === 'CallExpression' ? (own ?? guess(name, true)) : undefined
    }
    const isReassigned = !binding.isConstant && this.#isReassigned(name)
    return isReassigned ? either([alias, undefined]) : alias
  }

  #ofMember(object: Node, member: string | undefined, scope: Scope, key?: Node): Declarer | undefined {
    const owner = unwrap(object)
    if (owner.type === 'Identifier' && member) {
      const binding = scope.lookup(owner.name)
      if (binding?.kind === 'parameter' && !binding.member && this.testBodies.has(binding.of)) {
        return member === 'test' || member === 'step' ? asGuess(standard('test')) : undefined
      }
      const isNamespace = binding?.kind === 'import' ? binding.name === '*' && runnerOfModule(binding.from) : !binding
      if (owner.name === 'QUnit' && member === 'module') return standard('describe')
      if (isNamespace && (binding || /^(?:Deno|QUnit|global|globalThis)$/.test(owner.name)) && standard(member)) {
        return standard(member)
      }
    }
    const base = this.of(owner, scope)
    if (!base || base.awaits || (base.isUnknown && !/^(?:describe|it|test)$/.test(member ?? ''))) return undefined
    if (base.isUnknown) return asGuess(standard(member ?? ''))
    if (member) return applyModifier(base, member)
    return key && either([base, undefined])
  }

  #ofCall(callee: Node, argument: Node | undefined, scope: Scope): Declarer | undefined {
    const base = this.of(callee, scope)
    if (base?.awaits) return applyArguments(base, argument, scope)
    const target = scope.resolve(callee)
    const { node } = target
    if (node.type === 'Identifier' && node.name === 'mergeTests') return standard('test')
    if (!isCallable(node)) return base?.isGuess && !base.modifier && argument?.type !== 'Literal' ? base : undefined
    // `const itIf = (condition) => (condition ? it : it.skip)`
    const inner = new Scope(node, target.scope)
    return node.body
      ? this.#once(node.body, () => either(returnedBy(node).map((each) => this.of(each, inner))))
      : undefined
  }

  /** A function that hands one of its own parameters to `it` or `describe` as the body. */
  #ofWrapper(wrapper: Callable, outer: Scope): Declarer | undefined {
    if (wrapper.params.length === 0 || !wrapper.body) return undefined
    const scope = new Scope(wrapper.body, new Scope(wrapper, outer))
    const found: (Declarer | undefined)[] = []
    const visit = (node: Node) => {
      if (node.type === 'IfStatement' || node.type === 'LogicalExpression') found.push(undefined)
      const declarer = node.type === 'CallExpression' ? this.of(node.callee, scope) : undefined
      if (
        node.type === 'CallExpression' &&
        declarer &&
        !declarer.awaits &&
        !declarer.isUnknown &&
        forwardsBody(node.arguments, scope)
      ) {
        found.push(declarer)
      } else if (!isCallable(node)) forEachChild(node, visit)
    }
    visit(wrapper.body)
    return asGuess(either(found))
  }

  #once(node: Node, compute: () => Declarer | undefined): Declarer | undefined {
    if (this.#aliases.has(node) || this.#depth > MAX_ALIAS_DEPTH) return this.#aliases.get(node)
    this.#aliases.set(node, undefined)
    this.#depth++
    this.#aliases.set(node, compute())
    this.#depth--
    return this.#aliases.get(node)
  }
}

/** Whether a declaration's body is, or calls, a parameter of the function around it, and its title is one too. */
export function forwardsBody(args: Node[], scope: Scope): boolean {
  const isParameter = (node: Node) => node.type === 'Identifier' && scope.lookup(node.name)?.kind === 'parameter'
  const [title, ...rest] = args
  if (title?.type === 'SpreadElement' || rest.some((each) => each.type === 'SpreadElement')) return true
  if (!title || title.type === 'Literal') return false
  if (!rest.some(isCallable)) return rest.some(isParameter)
  let callsParameter = false
  const visit = (node: Node) => {
    if (node.type === 'CallExpression' && isParameter(node.callee)) callsParameter = true
    else forEachChild(node, visit)
  }
  if (isParameter(title)) rest.forEach(visit)
  return callsParameter
}

function standard(name: string): Declarer | undefined {
  const match = /^([xf]?)(?:(it|test|specify)|describe|context|suite)$/.exec(name)
  if (!match) return undefined
  const kind = match[2] ? 'test' : 'suite'
  if (match[1] === 'x') return { kind, state: 'skipped', reason: `declared with ${name}` }
  return match[1] ? { kind, state: 'active', isOnly: true } : { kind, state: 'active' }
}

/** `describeIfDocker`, `itOnLinux`, `maybeTest`. */
function guess(name: string, isConditional: boolean): Declarer | undefined {
  const match = /^(?:(describe)|it|test)[A-Z_]|[a-z](?:(Describe)|It|Test)$/.exec(name)
  if (!match) return undefined
  const kind = match[1] || match[2] ? 'suite' : 'test'
  const reason = `it is declared through ${name}, which may skip it`
  return isConditional
    ? { kind, state: 'conditional', reason, isGuess: true }
    : { kind, state: 'active', isGuess: true }
}

function asGuess(declarer: Declarer | undefined): Declarer | undefined {
  return declarer && { ...declarer, isGuess: true }
}

function applyModifier(base: Declarer, modifier: string): Declarer | undefined {
  const next = { ...base, modifier }
  if (TRANSPARENT.test(modifier)) return next
  if (CURRIED.test(modifier)) return { ...next, awaits: modifier }
  if (modifier === 'only') return { ...next, isOnly: true }
  if (/^(?:describe|suite)$/.test(modifier)) return { ...next, kind: 'suite' }
  if (/^(?:it|test)$/.test(modifier)) return { ...next, kind: 'test' }
  if (/^(?:skip|ignore|fixme)$/.test(modifier)) return limit(next, { state: 'skipped', reason: `marked .${modifier}` })
  if (modifier === 'todo') return limit(next, { state: 'todo', reason: 'marked .todo' })
  if (/^fail(?:s|ing)?$/.test(modifier))
    return limit(next, { state: 'todo', reason: `marked .${modifier}, so it is expected to fail` })
  return undefined
}

function applyArguments(base: Declarer | undefined, argument: Node | undefined, scope: Scope): Declarer | undefined {
  if (!base?.awaits) return undefined
  const { awaits, ...next } = base
  if (awaits === 'extend' || awaits === 'prop' || !argument) return next
  if (awaits === 'each' || awaits === 'for') {
    const { node } = scope.resolve(argument)
    return { ...next, table: { node, isWrittenInPlace: node === argument } }
  }
  const reason = `marked .${awaits}`
  if (argument.type !== 'Literal') return limit(next, { state: 'conditional', reason })
  const runs = Boolean(argument.value) === (awaits === 'runIf' || awaits === 'if')
  return runs ? next : limit(next, { state: 'skipped', reason })
}

/** One of several, chosen when the file runs. `undefined` stands for declaring nothing. */
function either(choices: (Declarer | undefined)[]): Declarer | undefined {
  const known = choices.filter((each) => each !== undefined).filter((each) => !each.isUnknown)
  const first = best(known)
  if (!first || (known.length === choices.length && known.every((each) => each.state === first.state))) return first
  return limit(first, { state: 'conditional', reason: 'a condition chooses whether it is skipped' })
}

function returnedBy(callable: Callable): Node[] {
  if (callable.body?.type !== 'BlockStatement') return callable.body ? [callable.body] : []
  const returned: Node[] = []
  const visit = (node: Node) => {
    if (node.type === 'ReturnStatement' && node.argument) returned.push(node.argument)
    else if (!isCallable(node)) forEachChild(node, visit)
  }
  visit(callable.body)
  return returned
}
