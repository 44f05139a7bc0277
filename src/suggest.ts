import { closest, distance } from 'fastest-levenshtein'

/** The choice that a mistyped word most likely meant, if any is near enough. */
export function closestOf(word: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined
  const best = closest(word, choices)
  return distance(word, best) <= Math.max(2, word.length / 4) ? best : undefined
}
