/** Matches a text as it is typed, in any case. */
export function patternOf(text: string, flags = ''): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), `i${flags}`)
}

/** One for each word of a query. All of them must match. */
export function patternsOf(query: string): RegExp[] {
  return Array.from(query.match(/\S+/g) ?? [], (word) => patternOf(word))
}

export function matcher(query: string): (text: string) => boolean {
  const patterns = patternsOf(query)
  return (text) => patterns.every((pattern) => pattern.test(text))
}
