import { isKnown, UNKNOWN } from '../test-commands/call.ts'

/** Undefined when only a real run could tell. */
export type Result = string | boolean | undefined
export type Lookup = (name: string) => Result

const TOKEN =
  /'(?:[^']|'')*'|"[^"]*"|(?<=[=!]~ *)\/(?:\\.|[^/])*\/\w*|[=!<>]=|[=!]~|&&|\|\||[\w$][\w$.*{}-]*(?:\[[^\]]*\][\w.-]*)*|\S/g
const LEVELS = [['||'], ['&&'], ['==', '!=', '=~', '!~', '<', '>', '<=', '>=']]
const MAX_TOKENS = 1000
/** As they stand in a run where nothing has failed yet. */
const STATUS: Record<string, boolean> = {
  always: true,
  success: true,
  succeeded: true,
  succeededorfailed: true,
  failure: false,
  failed: false,
  cancelled: false,
  canceled: false,
}

export function truth(value: Result): boolean | undefined {
  return typeof value === 'string' ? !/^(|0|false)$/i.test(value) : value
}

/** Whether a condition can never hold. A missing one always does. */
export function isNever(condition: string | undefined, lookUp: Lookup = () => undefined): boolean {
  return (
    condition !== undefined && truth(evaluate(condition.replace(/^\s*\$\{\{(.*)\}\}\s*$/s, '$1'), lookUp)) === false
  )
}

/** Replaces each `${{ … }}` with its value. */
export function interpolate(text: string, lookUp: Lookup): string {
  return text.replace(/\$\{\{(.{0,2000}?)\}\}/gs, (_, inner) => String(evaluate(inner, lookUp) ?? UNKNOWN))
}

/** Evaluates what the platforms' condition languages share: literals, comparisons, logic and Azure's functions for them. */
export function evaluate(source: string, lookUp: Lookup): Result {
  const tokens = source.match(TOKEN) ?? []
  let at = 0
  function binary(level: number): Result {
    const operators = LEVELS[level]
    if (!operators) return operand()
    let left = binary(level + 1)
    while (operators.includes(tokens[at] ?? '')) left = apply(tokens[at++] as string, [left, binary(level + 1)])
    return left
  }
  function list(): Result[] {
    const values: Result[] = []
    while (at < tokens.length && tokens[at] !== ')') {
      values.push(binary(0))
      if (tokens[at] === ',') at++
    }
    at++
    return values
  }
  function operand(): Result {
    const token = tokens[at++] ?? ''
    if (token === '!') return apply('not', [operand()])
    if (token === '(') return list()[0]
    if (/^['"]/.test(token)) return token.slice(1, -1)
    if (/^(true|false)$/i.test(token)) return token.toLowerCase() === 'true'
    if (token === 'null') return ''
    if (/^\d/.test(token)) return token
    if (tokens[at] === '(') {
      at++
      return apply(token.toLowerCase(), list())
    }
    const value = lookUp(token)
    return typeof value === 'string' && !isKnown(value) ? undefined : value
  }
  const value = tokens.length > MAX_TOKENS ? undefined : binary(0)
  return at === tokens.length ? value : undefined
}

function apply(name: string, values: Result[]): Result {
  if (Object.hasOwn(STATUS, name)) return STATUS[name]
  if (['&&', 'and', '||', 'or'].includes(name)) {
    const decisive = name === '||' || name === 'or'
    const at = values.findIndex((value) => truth(value) === decisive)
    if (values.slice(0, at < 0 ? undefined : at).includes(undefined)) return at < 0 ? undefined : decisive
    return values.at(at)
  }
  if (values.includes(undefined)) return undefined
  const [left = '', right = ''] = values.map((value) => String(value).toLowerCase())
  const results: Record<string, boolean> = {
    not: !truth(values[0]),
    '==': left === right,
    eq: left === right,
    '!=': left !== right,
    ne: left !== right,
    contains: left.includes(right),
    startswith: left.startsWith(right),
    endswith: left.endsWith(right),
    '<': Number(left) < Number(right),
    '>': Number(left) > Number(right),
    '<=': Number(left) <= Number(right),
    '>=': Number(left) >= Number(right),
  }
  return Object.hasOwn(results, name) ? results[name] : undefined
}
