const ASCII_ORDER = ' _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz'
const RANKS = new Map([...ASCII_ORDER].map((char, rank) => [char, String.fromCharCode(0x20 + rank)]))

/**
 * Sorts as the Unicode root locale does for ASCII, and by code unit beyond it. Unlike `localeCompare`, the order is the
 * same on every machine, which a replayed receipt needs.
 */
export function sortByText<T>(items: Iterable<T>, textOf: (item: T) => string): T[] {
  const keyed = Array.from(items, (item) => {
    const text = textOf(item)
    let letters = ''
    for (const char of text.toLowerCase()) letters += RANKS.get(char) ?? char
    return { item, text, letters }
  })
  // Between texts that differ only in case, lower case comes first, and it has the higher code.
  keyed.sort((a, b) => compare(a.letters, b.letters) || compare(b.text, a.text))
  return keyed.map(({ item }) => item)
}

export function sortPaths(paths: Iterable<string>): string[] {
  return sortByText(paths, (path) => path)
}

const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0)
