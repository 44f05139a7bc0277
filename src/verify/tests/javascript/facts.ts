import type { Checks } from '../checks.ts'
import type { Standing } from '../standing.ts'

export type Runner = 'jest' | 'vitest' | 'mocha' | 'playwright' | 'cypress' | 'ava' | 'deno' | 'bun' | 'node'

/** A module's specifier, and a name that it exports. A method of any object is `['', '.name']`. */
export type Use = [from: string, name: string]

/** A use as the `call` of a lead. */
export function callOf([from, name]: Use): string {
  return `${from}\0${name}`
}

export function useOf(call: string): Use {
  const [from = '', name = ''] = call.split('\0')
  return [from, name]
}

export interface Helper extends Checks {
  /** All that it calls in other files, any of which may skip a test, as positions in `Facts.uses`. */
  uses?: number[]
  skips?: true
  /** For an alias of `test` or `describe`: the state of what it declares. */
  declares?: Standing
}

export interface BlockFacts extends Checks {
  /** The imported function that declared it, where that is not the runner's own. */
  declaredBy?: number
  /** The state it has if one of its leads turns out to assert. */
  ifAsserting?: Standing
}

export const WHOLE_FILE = -1

export interface Facts {
  /** The runners that can run the file, as far as it shows. Empty if any might. */
  runners: Runner[]
  /** Whether it calls `expect` or imports a runner, as the product's code does not. */
  isTestCode: boolean
  imports: string[]
  uses: Use[]
  /** For each of `uses`, the indexes of the blocks that call it. A call outside any block has `WHOLE_FILE`. */
  callers: number[][]
  /** The blocks that have any facts, with their indexes. */
  blocks: [number, BlockFacts][]
  /** Pairs of a name and what it does. A method's name begins with a dot. */
  helpers: [string, Helper][]
  /** `[name, from, name there]`, where `export *` has `*` for both names. */
  reexports: [string, string, string][]
}
