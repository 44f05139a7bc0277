import type { Shelter } from '../../checks.ts'
import type { Standing } from '../../standing.ts'
import type { SyntaxNode } from './syntax.ts'

/** How one language tells what a node means to the test that reaches it. */
export type Dialect = (node: SyntaxNode) => Effect | undefined

export type Effect =
  | 'asserts'
  | 'tautology'
  /** Fails the test outright, which is an assertion if it is under a condition. */
  | 'fails'
  /** Throws an ordinary error, which is an assertion only under a condition and in code that is there to check. */
  | 'throws'
  /** Belongs to another test, or never runs. */
  | 'apart'
  /** A closure that is as sure to run as the test is. */
  | 'inline'
  /** Fails as `fails` does, or if a step went wrong, by an error of this name that a caller can drop. */
  | { error: string; isOutright?: boolean }
  | { stop: Standing }
  /** Stands between all that is below this node and the caller. */
  | { shelter: Shelter }
  /** `caught` names the errors of the call that are dropped. */
  | { call: string; presumed?: boolean; caught?: string[] }

export function stops(state: Standing['state'], reason: string): { stop: Standing } {
  return { stop: { state, reason } }
}

/** A skip that takes its condition as an argument, such as `skipIf(x)` or, with `skipsWhen` false, `assumeTrue(x)`. */
export function stateWhen(condition: SyntaxNode | undefined, skipsWhen: boolean): Standing['state'] {
  const truth = fixedTruth(condition)
  if (truth === undefined) return 'conditional'
  return truth === skipsWhen ? 'skipped' : 'active'
}

/** The value of a condition that is written as `true` or `false`. */
export function fixedTruth(node: SyntaxNode | undefined): boolean | undefined {
  const word = node && node.end - node.start < 12 ? /^\(?\s*(true|false)\s*\)?$/i.exec(node.text)?.[1] : undefined
  return word === undefined ? undefined : word.toLowerCase() === 'true'
}
