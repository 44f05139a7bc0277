import { nest, OPEN } from '../../checks.ts'
import type { Standing } from '../../standing.ts'
import { type Dialect, type Effect, stateWhen, stops } from '../shared/dialect.ts'
import { splitCall } from '../shared/facts.ts'
import { shelterOfSuppress } from '../shared/handlers.ts'
import type { SyntaxNode } from '../shared/syntax.ts'
import { chain, claim, comparison } from '../shared/tautology.ts'

/** Spells a name out through the file's imports and aliases: `mark.skip` becomes `pytest.mark.skip`. */
export type Expand = (name: string) => string

export function positional(call: SyntaxNode): SyntaxNode[] {
  return call.get('arguments')?.children.filter(({ type }) => type !== 'keyword_argument') ?? []
}

export function keyword(call: SyntaxNode, name: string): SyntaxNode | undefined {
  const named = call.get('arguments')?.ofType('keyword_argument') ?? []
  return named.find((argument) => argument.textOf('name') === name)?.get('value')
}

/** The dotted name that an expression is or calls. */
export function calleeOf(node: SyntaxNode): string {
  const callee = node.type === 'call' ? (node.get('function') as SyntaxNode) : node
  if (callee.type === 'identifier') return callee.text
  if (callee.type !== 'attribute') return ''
  const object = callee.get('object') as SyntaxNode
  const receiver = object.end - object.start < 100 ? object.text : ''
  const name = callee.textOf('attribute')
  if (receiver === 'self' || receiver === 'cls') return `this.${name}`
  if (/^super\([^()]*\)$/.test(receiver)) return `super.${name}`
  return `${/^[\p{L}\d_.]+$/u.test(receiver) ? receiver : ''}.${name}`
}

/** What a marker of pytest, unittest or Django does to a test. */
export function standingOfMark(name: string, node: SyntaxNode): Standing | undefined {
  const word = /^(?:pytest\.mark|unittest2?(?:\.case)?|django\.test(?:\.\w+)?)\.(\w+)$/.exec(name)?.[1]
  if (!word) return undefined
  const reason = `marked @${name}`
  const condition = positional(node)[0] ?? keyword(node, 'condition')
  if (word === 'skip') return { state: 'skipped', reason }
  if (word === 'skipUnless') return { state: stateWhen(condition, false), reason }
  if (/^skipif$/i.test(word)) return { state: condition ? stateWhen(condition, true) : 'skipped', reason }
  if (word.startsWith('skip')) return { state: 'conditional', reason }
  if (word !== 'xfail' && word !== 'expectedFailure') return undefined
  const state = condition ? stateWhen(condition, true) : 'skipped'
  return { state: state === 'skipped' ? 'todo' : state, reason: `${reason}, so it is expected to fail` }
}

const RAISES = /^pytest\.(raises|warns|deprecated_call|RaisesGroup)$|\.(fnmatch_lines|re_match_lines|raise_for_status)$/

export function pythonDialect(expand: Expand): Dialect {
  return (node) => {
    if (node.type === 'assert_statement') return claim(node.children[0])
    if (node.type === 'raise_statement') return raised(node.children[0])
    if (node.type === 'call') return called(node, expand)
    if (node.type === 'block' && node.parent?.type === 'with_statement') return managed(node.parent, expand)
    if (node.type !== 'attribute' || node.field === 'function' || !/^(skip|xfail)$/.test(node.textOf('attribute')))
      return
    return markEffect(expand(calleeOf(node)), node)
  }
}

/** A context manager sees each failure of its block, and may drop it. */
function managed(statement: SyntaxNode, expand: Expand): Effect {
  const shelters = (statement.ofType('with_clause')[0]?.children ?? []).map((item) => {
    const value = item.get('value')
    const manager = value?.type === 'as_pattern' ? value.children[0] : value
    const call = manager?.type === 'call' ? calleeOf(manager) : ''
    if (expand(call) === 'contextlib.suppress') return shelterOfSuppress(manager?.textOf('arguments') ?? '')
    return call ? { via: [call] } : OPEN
  })
  return { shelter: shelters.reduce(nest, OPEN) }
}

function markEffect(name: string, node: SyntaxNode): Effect | undefined {
  const stop = standingOfMark(name, node)
  // The marks of one row of a table, or of a test that is defined inside this one, do not stop it.
  const foreign = node.parent?.type === 'decorator' || node.closest(({ type }) => type === 'keyword_argument')
  return stop && !foreign ? { stop } : undefined
}

function raised(error: SyntaxNode | undefined): Effect | undefined {
  const name = error ? calleeOf(error) : ''
  if (/SkipTest$|skip\.Exception$/.test(name)) return stops('skipped', 'raises SkipTest')
  if (/AssertionError$|failureException$/.test(name)) return 'fails'
  return error && name !== 'NotImplementedError' ? 'throws' : undefined
}

function called(node: SyntaxNode, expand: Expand): Effect | undefined {
  const call = calleeOf(node)
  if (!call) return undefined
  const full = expand(call)
  const { name } = splitCall(call)
  if (full === 'pytest.skip' || name === 'skipTest')
    return stops('skipped', `calls ${name === 'skipTest' ? name : full}`)
  if (full === 'pytest.importorskip') return stops('conditional', `calls ${full}`)
  if (full === 'pytest.xfail') return stops('todo', `calls ${full}`)
  if (full === 'pytest.fail' || call === 'this.fail') return 'fails'
  if (RAISES.test(full) || full.startsWith('pytest_check.') || /^this\.fail(If|Unless)/.test(call)) return 'asserts'
  const args = positional(node)
  if (/^(expect|assert_that)$/.test(name) && args.length === 1 && !call.startsWith('this.')) return chain(node, args[0])
  if (/^_*(assert|expect_|should_)|^(verify|eq_|ok_)$/.test(name) && !(name === 'verify' && call !== name)) {
    return comparison(name, args) ?? { call, presumed: true }
  }
  return markEffect(full, node) ?? { call }
}
