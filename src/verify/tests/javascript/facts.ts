import type { Standing } from '../standing.ts'

export type Runner = 'jest' | 'vitest' | 'mocha' | 'playwright' | 'cypress' | 'ava' | 'deno' | 'bun' | 'node'

/** A module's specifier, and a name that it exports. */
export type Use = [from: string, name: string]

/** What a test, a suite's hooks or a helper call in other files. Numbers are positions in `Facts.uses`. */
export interface Calls {
  uses?: number[]
  /** The names of the methods it calls, kept only where it asserts nothing itself. */
  methods?: string[]
}

export interface Helper extends Calls {
  asserts?: true
  skips?: true
  /** For an alias of `test` or `describe`: the state of what it declares. */
  declares?: Standing
}

export interface BlockFacts extends Calls {
  /** The imported function that declared it, where that is not the runner's own. */
  declaredBy?: number
  /** The state it has if a helper turns out to assert. */
  ifAsserting?: Standing
}

export interface Facts {
  /** The runners that can run the file, as far as it shows. Empty if any might. */
  runners: Runner[]
  /** Whether it calls `expect` or imports a runner, as the product's code does not. */
  isTestCode: boolean
  imports: string[]
  uses: Use[]
  /** By block index. `file` is for calls outside any block. */
  blocks: Record<string, BlockFacts>
  /** Pairs of a name and what it does. A method's name begins with a dot. */
  helpers: [string, Helper][]
  /** `[name, from, name there]`, where `export *` has `*` for both names. */
  reexports: [string, string, string][]
}
