import { remembering } from '../remembering.ts'

const COMMON = new Set(
  `the and for with when then given that this from should must shall are was has have not its can into each all any
  will does test tests spec user system returns return new via than only also use uses using src lib index story`.split(
    /\s+/,
  ),
)

/** The words of a text or an identifier that say something, roughly stemmed. */
export function wordsOf(text: string): Set<string> {
  const words = new Set<string>()
  for (const word of text.match(/\p{Lu}?\p{Ll}{2,}|\p{Lu}{3,}(?!\p{Ll})|\p{Lo}{2}|\d{3}/gu) ?? []) {
    const root = rootOf(word)
    if (root !== null) words.add(root)
  }
  return words
}

/** Null for a word that says nothing. */
const rootOf = remembering((word) => {
  const lower = word.toLowerCase()
  return (lower.length > 2 ? !COMMON.has(lower) : lower === word && lower > 'zz') ? stem(lower) : null
})

function stem(word: string): string {
  return word.length > 4
    ? word.replace(/(?:ations?|ions?|ing|ies|ied|e[sd]?|y|(?<!s)s)$/, '')
    : word.replace(/(?<=...)[es]$/, '')
}

export function countShared(a: Set<string>, b: Set<string>): number {
  const [small, large] = a.size < b.size ? [a, b] : [b, a]
  let count = 0
  for (const word of small) if (large.has(word)) count++
  return count
}

/** The share of all their words that two texts have in common. */
export function similarity(a: Set<string>, b: Set<string>): number {
  const shared = countShared(a, b)
  return shared / Math.max(1, a.size + b.size - shared)
}
