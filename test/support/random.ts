import { createHash } from 'node:crypto'

/** Bytes that do not compress, the same for the same seed. */
export function seededBytes(seed, length) {
  return createHash('shake256', { outputLength: length }).update(String(seed)).digest()
}

/** Gives whole numbers below its argument, the same ones for the same seed. */
export function seededRandom(seed) {
  let count = 0
  return (below) => seededBytes(`${seed}/${count++}`, 6).readUIntBE(0, 6) % below
}

/** `count` of the items, one from each equal stretch, or all of them if they are no more than that. */
export function spread(items, count, random) {
  if (items.length <= count) return items
  const edge = (index) => Math.floor((index * items.length) / count)
  return Array.from({ length: count }, (_, index) => items[edge(index) + random(edge(index + 1) - edge(index))])
}
