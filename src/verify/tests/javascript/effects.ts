import type { Node } from 'oxc-parser'
import { CheckList, nest, OPEN, type Shelter } from '../checks.ts'
import { limit, type Standing } from '../standing.ts'
import { callOf, type Use } from './facts.ts'
import type { Scope } from './scope.ts'
import { type Callable, isCallable } from './syntax.ts'

/** What running a piece of code does to the test or suite around it. */
export class Effects {
  readonly checks = new CheckList()
  hasTautology = false
  /** It says how many assertions will run, so even a tautology in a callback proves that the callback ran. */
  countsAssertions = false
  /** Where it throws an error, which is an assertion only in a test and in a helper that is named as a check. */
  readonly throws: Shelter[] = []
  /** What its calls to skip the test amount to. */
  skip: Standing = { state: 'active' }
  /** Whether it may return before it has asserted anything. */
  leavesEarly = false
  readonly tags: string[] = []
  readonly uses = new Map<string, Use>()

  countThrows(): void {
    for (const shelter of this.throws) this.checks.add({}, shelter)
  }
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
  /** Inside a `catch` or `finally` block. */
  isHandling: boolean
  shelter: Shelter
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
    isHandling: false,
    shelter: OPEN,
  }
}

export function sheltered(place: Place, shelter: Shelter): Place {
  return shelter === OPEN ? place : { ...place, shelter: nest(place.shelter, shelter) }
}

export function noteUse(effects: Effects, use: Use): void {
  if (!use[0].startsWith('node:')) effects.uses.set(callOf(use), use)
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
