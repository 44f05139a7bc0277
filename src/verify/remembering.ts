/** Enough for the ids or the words of a large project. */
const MAX_REMEMBERED = 50_000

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
