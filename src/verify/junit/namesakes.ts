import { indexBy } from '../../maps.ts'
import { canonical, isScript, type TestIdentity, templateOf } from './names.ts'
import { isFromNode, type TestResult } from './result.ts'

/** Up to this many of one name, fitting each is cheaper than sorting them by place. */
const MAX_FEW = 4

/**
 * Finds tests or results by name. One title may recur in a thousand files, and fitting each of its results to each of
 * its tests would cost their product, so those are narrowed to the ones that share a place.
 */
export class Namesakes<T> {
  readonly #byKey: Map<string, T[]>
  readonly #placesOf: (item: T) => string[]
  readonly #byPlace = new Map<T[], Map<string, T[]>>()

  constructor(items: readonly T[], keysOf: (item: T) => string[], placesOf: (item: T) => string[]) {
    this.#byKey = indexBy(items, keysOf)
    this.#placesOf = placesOf
  }

  has(key: string): boolean {
    return this.#byKey.has(key)
  }

  find(keys: string[], places: () => string[]): T[] {
    const found = keys.flatMap((key) => {
      const named = this.#byKey.get(key) ?? []
      if (named.length <= MAX_FEW) return named
      const byPlace = this.#byPlace.get(named) ?? indexBy(named, this.#placesOf)
      this.#byPlace.set(named, byPlace)
      return places().flatMap((place) => byPlace.get(place) ?? [])
    })
    return found.length > 1 ? [...new Set(found)] : found
  }
}

const ANYWHERE = 'anywhere'
const ANY_SUITE = 'any suite'

/** A result that fits a test at all shares one of these with `placesOfTest`. */
export function placesOfResult(result: TestResult): string[] {
  const { file, suites, status } = result
  if (file !== null) return [`ends with ${file}`, ...endsOf(file).map((end) => `is ${end}`)]
  return isFromNode(result) && status !== 'failed' ? [ANY_SUITE, `in ${canonical(suites[0] ?? '')}`] : [ANYWHERE]
}

export function placesOfTest({ file, suites: [outermost] }: TestIdentity): string[] {
  const suite =
    isScript(file) && outermost !== undefined && !templateOf(outermost) ? `in ${canonical(outermost)}` : ANY_SUITE
  return [ANYWHERE, suite, `is ${file}`, ...endsOf(file).map((end) => `ends with ${end}`)]
}

function endsOf(path: string): string[] {
  return path.split('/').map((_, from, names) => names.slice(from).join('/'))
}
