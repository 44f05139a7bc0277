import picomatch from 'picomatch'
import type { TestExpression } from 'unbash'
import { isKnown, projectPath, resolvePath } from './call.ts'
import type { ProjectFiles } from './files.ts'
import { expandText, type Scope } from './words.ts'

/** Undefined when only a real run could tell. */
type Truth = boolean | undefined

export interface Place {
  cwd: string
  files: ProjectFiles | undefined
}

/** The result of `test` or `[` with these arguments. */
export function evaluateTest(args: string[], place: Place): Truth {
  const [first = '', second = '', third = ''] = args
  if (first === '!' && args.length > 1) return negate(evaluateTest(args.slice(1), place))
  if (args.length < 2) return unary('-n', first, place)
  if (args.length === 2) return unary(first, second, place)
  return args.length === 3 ? binary(first, second, third) : undefined
}

/** The result of `[[ … ]]`. */
export function evaluateExpression(node: TestExpression, scope: Scope, place: Place): Truth {
  switch (node.type) {
    case 'TestUnary':
      return unary(node.operator, expandText(node.operand, scope), place)
    case 'TestBinary': {
      const [left, right] = [expandText(node.left, scope), expandText(node.right, scope)]
      return /[*?[]/.test(right) ? undefined : binary(left, node.operator, right)
    }
    case 'TestGroup':
      return evaluateExpression(node.expression, scope, place)
    case 'TestNot': {
      const value = evaluateExpression(node.operand, scope, place)
      return node.negations.length % 2 === 1 ? negate(value) : value
    }
    case 'TestLogical': {
      const values = node.operands.map((operand) => evaluateExpression(operand, scope, place))
      const decisive = node.operator === '||'
      return values.includes(decisive) ? decisive : values.includes(undefined) ? undefined : !decisive
    }
  }
}

/** Whether a `case` pattern matches. */
export function matchesPattern(word: string, pattern: string): Truth {
  if (pattern === '*') return true
  if (!isKnown(word + pattern)) return undefined
  return word === pattern || (pattern !== '' && picomatch.isMatch(word, pattern, { bash: true, dot: true }))
}

function negate(value: Truth): Truth {
  return value === undefined ? undefined : !value
}

function unary(operator: string, operand: string, { cwd, files }: Place): Truth {
  if (!isKnown(operand)) return undefined
  if (operator === '-n' || operator === '-z') return (operand === '') === (operator === '-z')
  const path = projectPath(resolvePath(cwd, operand))
  if (path === null || !files) return undefined
  // A path that is not in the project may still be made by an earlier step.
  const found = (/^-[ef]$/.test(operator) && files.read(path)) || (/^-[ed]$/.test(operator) && files.list(path))
  return found ? true : undefined
}

function binary(left: string, operator: string, right: string): Truth {
  if (!isKnown(left + right)) return undefined
  if (operator === '=' || operator === '==' || operator === '!=') return (left === right) === (operator !== '!=')
  const order = Number(left) - Number(right)
  if (Number.isNaN(order)) return undefined
  const results: Record<string, boolean> = {
    '-eq': order === 0,
    '-ne': order !== 0,
    '-gt': order > 0,
    '-ge': order >= 0,
    '-lt': order < 0,
    '-le': order <= 0,
  }
  return results[operator]
}
