/** Enough for the ids or the words of a large project. */
const MAX_REMEMBERED = 50_000

export function push<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key)
  if (values) values.push(value)
  else map.set(key, [value])
}

/** The items under each of their keys, in their own order. */
export function indexBy<T>(items: Iterable<T>, keysOf: (item: T) => Iterable<string>): Map<string, T[]> {
  const index = new Map<string, T[]>()
  for (const item of items) for (const key of keysOf(item)) push(index, key, item)
  return index
}

/** For a pure function of short texts that recur thousands of times. It forgets all once it holds too many. */
export function remembering<T extends NonNullable<unknown> | null>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>()
  return (text) => {
    let value = known.get(text)
    if (value !== undefined) return value
    if (known.size >= MAX_REMEMBERED) known.clear()
    value = compute(text)
    known.set(text, value)
    return value
  }
}
