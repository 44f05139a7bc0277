/** Undefined where it depends on the machine. */
export type Truth = boolean | undefined

export function all(values: Truth[]): Truth {
  if (values.includes(false)) return false
  return values.includes(undefined) ? undefined : true
}

export function not(value: Truth): Truth {
  return value === undefined ? undefined : !value
}

export function any(values: Truth[]): Truth {
  return not(all(values.map(not)))
}

const MAX_TOKENS = 1000

/**
 * Evaluates a selection of tests: pytest's `a and not b`, Go's `a && !b`, JUnit's `a & !b, c`, or Rust's
 * `all(a, not(b))`. One that is malformed is undefined.
 */
export function evaluate(expression: string, truthOf: (name: string) => Truth): Truth {
  const tokens = expression.match(/&&?|\|\|?|[!(),]|[^\s!(),&|=]+(\s*=\s*"[^"]*")?/g) ?? []
  let at = 0
  const take = (pattern: RegExp) => pattern.test(tokens[at] ?? '') && ++at > 0
  const list = (separator: RegExp, item: () => Truth) => {
    const values = []
    while (at < tokens.length && tokens[at] !== ')') {
      values.push(item())
      if (!take(separator)) break
    }
    return values
  }
  const either = () => any(list(/^(or|\|\|?)$/, () => all(list(/^(and|&&?)$/, term))))
  const term = (): Truth => {
    if (take(/^(not|!)$/)) return not(term())
    const combine = tokens[at] === 'all' ? all : any
    if (tokens[at + 1] === '(') take(/^(all|any)$/)
    if (!take(/^\($/)) return truthOf(tokens[at++] ?? '')
    const value = combine(list(/^,$/, either))
    return take(/^\)$/) ? value : undefined
  }
  const value = tokens.length > MAX_TOKENS ? undefined : any(list(/^,$/, either))
  return at === tokens.length ? value : undefined
}
