import type { ParameterExpansionPart, Script as ParsedScript, Word, WordPart } from 'unbash'
import { isKnown, UNKNOWN } from './call.ts'

export interface Scope {
  /** Undefined if the script has not set it. */
  variable(name: string): string | undefined
  /** The elements of an array, or with `@` the positional parameters. */
  array(name: string): string[] | undefined
  /** Runs a command substitution and returns what it prints. */
  substitute(script: ParsedScript): string
}

/** Ends a field. It cannot occur in a real argument. */
const BREAK = '\0'
/** Keeps a quoted empty string from being dropped. */
const QUOTED = '\uE002'
const MAX_WORD_LENGTH = 65_536

/** The fields that a word expands to. Globs stay as written. */
export function expandWord(word: Word, scope: Scope): string[] {
  if (!word.parts) return [word.value]
  const text = word.parts.map((part) => expandPart(part, scope, false)).join('')
  if (text.length > MAX_WORD_LENGTH) return [UNKNOWN]
  return text
    .split(BREAK)
    .filter(Boolean)
    .map((field) => field.replaceAll(QUOTED, ''))
}

/** A word where no splitting happens, as in an assignment. */
export function expandText(word: Word, scope: Scope): string {
  if (!word.parts) return word.value
  const text = word.parts.map((part) => expandPart(part, scope, true)).join('')
  return text.length > MAX_WORD_LENGTH ? UNKNOWN : text.replaceAll(QUOTED, '').replaceAll(BREAK, ' ')
}

function expandPart(part: WordPart, scope: Scope, quoted: boolean): string {
  const split = (value: string) => (quoted ? value : value.replace(/\s+/g, BREAK))
  switch (part.type) {
    case 'Literal':
    case 'Glob':
      return part.value
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return QUOTED + part.value
    case 'DoubleQuoted':
    case 'LocaleString': {
      const inner = part.parts.map((child) => expandPart(child, scope, true)).join('')
      return part.text.includes('@') ? inner : QUOTED + inner
    }
    case 'SimpleExpansion':
      return split(lookUp(part.text.slice(1), undefined, scope) ?? UNKNOWN)
    case 'ParameterExpansion':
      return split(expandParameter(part, scope))
    case 'CommandExpansion':
      return part.script ? split(scope.substitute(part.script)) : UNKNOWN
    case 'ArithmeticExpansion':
      return addUp(part.text.slice(3, -2), scope)
    case 'ProcessSubstitution':
      return UNKNOWN
    default:
      return part.text
  }
}

function lookUp(name: string, index: string | undefined, scope: Scope): string | undefined {
  if (name === '@' || name === '*') return scope.array('@')?.join(BREAK)
  if (index === '@' || index === '*') return scope.array(name)?.join(BREAK)
  return scope.array(name)?.[Number(index ?? 0)] ?? scope.variable(name)
}

function expandParameter({ parameter, index, prefix, operation }: ParameterExpansionPart, scope: Scope): string {
  const value = prefix ? UNKNOWN : lookUp(parameter, index?.value, scope)
  if (!operation) return value ?? UNKNOWN
  if (operation.type === 'Remove' && operation.operator === '%' && operation.operand.value === '/*') {
    return value?.replace(/\/[^/]*$/, '') ?? UNKNOWN
  }
  if (operation.type !== 'Default') return UNKNOWN
  // A script that gives a default expects to be run without the variable.
  if (operation.operator.endsWith('+')) return value ? expandText(operation.operand, scope) : ''
  if (operation.operator.endsWith('?')) return value ?? UNKNOWN
  return value || expandText(operation.operand, scope)
}

/** Sums such as `failures + 1`, with which scripts count. Other arithmetic is unknown. */
function addUp(expression: string, scope: Scope): string {
  const terms = expression.split('+').map((term) => term.trim().replace(/^\$/, ''))
  const values = terms.map((term) => (/^\d+$/.test(term) ? term : (scope.variable(term) ?? UNKNOWN)))
  return values.every((value) => isKnown(value) && /^\d+$/.test(value))
    ? String(values.reduce((sum, value) => sum + Number(value), 0))
    : UNKNOWN
}
