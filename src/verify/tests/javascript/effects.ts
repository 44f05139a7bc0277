import type { Node } from 'oxc-parser'
import { limit, type Standing } from '../standing.ts'
import type { Use } from './facts.ts'
import type { Scope } from './scope.ts'
import { type Callable, isCallable } from './syntax.ts'

/** What running a piece of code does to the test or suite around it. */
export class Effects {
  asserts = false
  hasTautology = false
  /** It says how many assertions will run, so even a tautology in a callback proves that the callback ran. */
  countsAssertions = false
  throws = false
  /** What its calls to skip the test amount to. */
  skip: Standing = { state: 'active' }
  /** Whether it may return before it has asserted anything. */
  leavesEarly = false
  readonly tags: string[] = []
  readonly uses = new Map<string, Use>()
  readonly methods = new Set<string>()
}

export interface Place {
  scope: Scope
  effects: Effects
  /** The enclosing suite or test. */
  block: number | undefined
  /** The named function, other than a suite's or a test's own, whose body this is. */
  definition: Callable | undefined
  /** Reached only on some condition. */
  isGuarded: boolean
  isLooped: boolean
  /** Inside a callback, rather than directly in the body. */
  isNested: boolean
  /** Inside a `try` whose `catch` drops the error, so that nothing thrown here can fail the test. */
  isSwallowed: boolean
}

export function startOf(scope: Scope, block?: number, definition?: Callable): Place {
  return {
    scope,
    effects: new Effects(),
    block,
    definition,
    isGuarded: false,
    isLooped: false,
    isNested: false,
    isSwallowed: false,
  }
}

export function noteUse(effects: Effects, use: Use): void {
  if (!use[0].startsWith('node:')) effects.uses.set(use.join('\0'), use)
}

/** Playwright's `test.skip(condition, reason)` has no title, unlike `test.skip('title', body)`. */
export function isRuntimeSkip(args: Node[]): boolean {
  const [first, ...rest] = args
  const isTitle = first?.type === 'TemplateLiteral' || (first?.type === 'Literal' && typeof first.value === 'string')
  return !isTitle && !rest.some((each) => isCallable(each) || each.type === 'ObjectExpression')
}

export function noteSkip(modifier: string, args: Node[], place: Place): void {
  if (!/^(?:skip|fixme|todo|fail)$/.test(modifier)) return
  const [condition] = args
  if (condition?.type === 'Literal' && (condition.value === false || typeof condition.value === 'number')) return
  const isCertain = !place.isGuarded && !place.isNested && (!condition || /Literal$/.test(condition.type))
  const state = /^(?:todo|fail)$/.test(modifier) ? 'todo' : 'skipped'
  const standing: Standing = isCertain
    ? { state, reason: `it calls ${modifier}()` }
    : { state: 'conditional', reason: `it may call ${modifier}()` }
  place.effects.skip = limit(place.effects.skip, standing)
}
