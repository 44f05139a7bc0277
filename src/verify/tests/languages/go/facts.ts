import type { Facts } from '../shared/facts.ts'

export interface GoFacts extends Facts {
  /** The name by which the file knows each of its `imports`. */
  aliases: string[]
  /** The expression of its `//go:build` line. */
  constraint?: string | undefined
  /** The functions that start testify suites, with the types they name. `open` if a call makes the suite. */
  starters: { name: string; types: string[]; open: boolean }[]
  /** The blocks of its Ginkgo specs, and of those that are focused. */
  specs: number[]
  focused: number[]
}
