import { indexBy } from '../../maps.ts'

/** Up to this many, items are cheap enough to score one by one. */
const MAX_FEW = 400

/**
 * Narrows a long list to the items that may share most words with a text. A name such as `index.test.ts` can stand for
 * a thousand files, and scoring all their tests for each criterion would cost criteria times tests.
 */
export class Shortlist<T> {
  readonly #items: readonly T[]
  readonly #positions: Map<string, number[]> | undefined
  readonly #leaders = new Map<string, number[]>()

  constructor(items: readonly T[], wordsIn: (item: T) => Iterable<string>) {
    this.#items = items
    if (items.length > MAX_FEW) this.#positions = indexBy(items.keys(), (at) => wordsIn(items[at] as T))
  }

  /** In the list's order. They include the `count` that share most of `words`, where the earlier of equals wins. */
  for(words: Set<string>, count: number): readonly T[] {
    if (!this.#positions) return this.#items
    const frequent: string[] = []
    const chosen = new Set<number>()
    for (const word of words) {
      const positions = this.#positions.get(word) ?? []
      if (positions.length > MAX_FEW) frequent.push(word)
      else for (const at of positions) chosen.add(at)
    }
    // Any other item shares only frequent words, so one ranking serves every text that has the same ones.
    const key = `${count} ${frequent.sort().join(' ')}`
    const leaders = this.#leaders.get(key) ?? this.#rank(frequent).slice(0, count)
    this.#leaders.set(key, leaders)
    for (const at of leaders) chosen.add(at)
    return [...chosen].sort((a, b) => a - b).map((at) => this.#items[at] as T)
  }

  #rank(words: string[]): number[] {
    const shared = new Uint16Array(this.#items.length)
    for (const word of words) for (const at of this.#positions?.get(word) ?? []) shared[at] = (shared[at] ?? 0) + 1
    const byShared = Array.from({ length: words.length + 1 }, (): number[] => [])
    for (let at = 0; at < shared.length; at++) byShared[shared[at] ?? 0]?.push(at)
    return ([] as number[]).concat(...byShared.reverse())
  }
}
