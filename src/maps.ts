/** Adds `value` to the list under `key`. */
export function push<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key)
  if (values) values.push(value)
  else map.set(key, [value])
}

/** The items under each of their keys, in their own order. */
export function indexBy<T, K = string>(items: Iterable<T>, keysOf: (item: T) => Iterable<K>): Map<K, T[]> {
  const index = new Map<K, T[]>()
  for (const item of items) for (const key of keysOf(item)) push(index, key, item)
  return index
}
