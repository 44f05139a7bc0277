import { type Standing, worst } from '../../standing.ts'
import { bowsOut, swallowsFailure } from './exits.ts'
import { type Body, splitCall } from './facts.ts'
import type { SyntaxNode } from './syntax.ts'

/** What one node means to the test that reaches it. */
export type Effect =
  | 'asserts'
  | 'tautology'
  /** Fails the test if a step went wrong, as setting up does too. */
  | 'unwraps'
  /** Fails the test outright, which is an assertion if it is under a condition. */
  | 'fails'
  /** Throws an ordinary error, which is an assertion only under a condition and in code that is there to check. */
  | 'throws'
  /** Belongs to another test, or never runs. */
  | 'apart'
  /** A closure that is as sure to run as the test is. */
  | 'inline'
  | { stop: Standing }
  | { call: string; presumed?: boolean }

export type Dialect = (node: SyntaxNode) => Effect | undefined

const CLOSURES = new Set(
  `lambda lambda_expression func_literal closure_expression function_definition function_item anonymous_function
  arrow_function anonymous_method_expression local_function_statement method_declaration`.split(/\s+/),
)
const BRANCHES = new Set(
  `if_statement if_expression elif_clause else_if_clause conditional_expression ternary_expression boolean_operator
  binary_expression for_statement enhanced_for_statement foreach_statement for_expression while_statement
  while_expression loop_expression do_statement switch_statement switch_expression expression_switch_statement
  type_switch_statement select_statement match_statement match_expression try_statement try_with_resources_statement
  let_declaration token_tree preproc_if`.split(/\s+/),
)
const FILLER =
  /^(pass_statement|empty_statement|ellipsis|string|return_statement|block|statement_list|compound_statement)$/
const CHECKING_NAME = /assert|check|verif|expect|ensure|validate|compare|test|should|must/i
const STORES = /^(assignment(_expression)?|variable_declarator|let_declaration)$/
/** Such as `verifyToken` and `shouldRetry`, unlike `ShouldThrow` and `expect_err`, whose results are kept as well. */
const MAY_BE_A_QUESTION = /^(?!should_?(be|not|have|contain)|.*(throw|_err$))(verif|should|expect|check|ensure|see)/i

interface Visit {
  node: SyntaxNode
  guarded: boolean
  inClosure: boolean
  /** A failure here is caught and dropped. */
  muted: boolean
}

/** Sums up the body of a routine. A test has no `name` here. */
export function readBody(root: SyntaxNode | undefined, dialect: Dialect, name?: string): Body {
  if (!root || isEmpty(root)) return { empty: true }
  const body: Body = {}
  const calls = { calls: new Set<string>(), guarded: new Set<string>(), presumed: new Set<string>() }
  let mayHaveReturned = false
  let givesUp = false
  let deadFrom = Number.POSITIVE_INFINITY
  const pending: Visit[] = [{ node: root, guarded: false, inClosure: false, muted: false }]

  for (let visit = pending.pop(); visit && visit.node.start < deadFrom; visit = pending.pop()) {
    const { node } = visit
    const found = dialect(node)
    const effect =
      visit.muted && found !== 'apart' && !(typeof found === 'object' && 'stop' in found) ? undefined : found
    if (effect === 'apart') continue
    const guarded = visit.guarded || mayHaveReturned
    // Where not returning is the failure, returning is the pass.
    if (effect === 'fails' && !visit.guarded) givesUp = false
    if (effect === 'asserts' || (effect === 'fails' && guarded)) body.asserts = true
    else if (effect === 'fails') body.fails = true
    else if (effect === 'tautology') body.tautology = true
    else if (effect === 'unwraps') body.unwraps = true
    else if (effect === 'throws') {
      if (guarded && !visit.inClosure && CHECKING_NAME.test(name ?? 'test')) body.asserts = true
    } else if (typeof effect === 'object' && 'stop' in effect) {
      body.stop = worst(body.stop, guarded ? { ...effect.stop, state: 'conditional' } : effect.stop)
    } else if (typeof effect === 'object') {
      calls[guarded ? 'guarded' : 'calls'].add(effect.call)
      // A wrapper with the name of the assertion that it calls is not calling itself.
      if (effect.presumed && splitCall(effect.call).name === name) body.asserts = true
      else if (effect.presumed && !isQuestion(node, effect.call)) calls.presumed.add(effect.call)
    }

    if (!visit.inClosure && (node.type === 'return_statement' || node.type === 'return_expression')) {
      if (!visit.guarded) deadFrom = node.end
      else if (name === undefined && !body.asserts && !body.stop) givesUp ||= bowsOut(node)
      mayHaveReturned ||= visit.guarded
    }
    pushChildren(pending, visit, effect === 'inline')
  }
  if (givesUp) body.stop = worst(body.stop, { state: 'conditional', reason: 'may return before it asserts' })
  for (const key of ['calls', 'guarded', 'presumed'] as const) if (calls[key].size > 0) body[key] = [...calls[key]]
  return body
}

function pushChildren(pending: Visit[], { node, guarded, inClosure, muted }: Visit, inline: boolean): void {
  const closure = CLOSURES.has(node.type)
  const branches = BRANCHES.has(node.type)
  const mutes = node.type.startsWith('try_') && swallowsFailure(node)
  const condition = branches && node.type.startsWith('if_') ? fixedTruth(node.get('condition')) : undefined
  for (let index = node.children.length - 1; index >= 0; index--) {
    const child = node.children[index] as SyntaxNode
    const otherwise = child.field === 'alternative'
    if (condition === otherwise) continue
    const sure = condition === true || child.field === 'condition' || (node.type === 'let_declaration' && !otherwise)
    pending.push({
      node: child,
      guarded: !inline && (guarded || closure || (branches && !sure)),
      inClosure: inClosure || closure,
      muted: muted || (mutes && child.field === 'body'),
    })
  }
}

/** The value of a condition that is written as `true` or `false`. */
export function fixedTruth(node: SyntaxNode | undefined): boolean | undefined {
  const word = node && node.end - node.start < 12 ? /^\(?\s*(true|false)\s*\)?$/i.exec(node.text)?.[1] : undefined
  return word === undefined ? undefined : word.toLowerCase() === 'true'
}

function isEmpty(root: SyntaxNode): boolean {
  let empty = true
  root.walk((node) => {
    if (!FILLER.test(node.type) && node.type !== 'expression_statement') empty = false
    return empty && node.type !== 'string'
  })
  return empty
}

/** A call that is named like an assertion is more likely the product's if its answer is kept. */
function isQuestion(node: SyntaxNode, call: string): boolean {
  const holder = node.parent?.type.startsWith('await') ? node.parent.parent : node.parent
  return STORES.test(holder?.type ?? '') && MAY_BE_A_QUESTION.test(splitCall(call).name)
}

export function stops(state: Standing['state'], reason: string): { stop: Standing } {
  return { stop: { state, reason } }
}

/** A skip that takes its condition as an argument, such as `skipIf(x)` or, with `skipsWhen` false, `assumeTrue(x)`. */
export function stateWhen(condition: SyntaxNode | undefined, skipsWhen: boolean): Standing['state'] {
  const truth = fixedTruth(condition)
  if (truth === undefined) return 'conditional'
  return truth === skipsWhen ? 'skipped' : 'active'
}
