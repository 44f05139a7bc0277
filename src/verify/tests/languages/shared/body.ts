import { CheckList, nest, OPEN, type Shelter } from '../../checks.ts'
import { worst } from '../../standing.ts'
import { type Dialect, type Effect, fixedTruth } from './dialect.ts'
import { bowsOut } from './exits.ts'
import { type Body, splitCall } from './facts.ts'
import { isHandling, shelterOfTry, thrownName } from './handlers.ts'
import { FUNCTIONS, type SyntaxNode } from './syntax.ts'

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

/** What lies between a call and a function that is handed to it. */
const ARGUMENTS = /^(arguments?|argument_list|keyword_argument|(parenthesized|reference|cast)_expression)$/
const LOCAL_FUNCTION = /^(function_definition|function_item|local_function_statement)$/
/** The methods by which Java, C# and PHP call a function that they were handed. */
const RUNS = /^(run|call|execute|get|apply|accept|_*invoke)(async)?$/i
/** A local function is read again for each shelter that it is used in, up to this many times. */
const MAX_READINGS = 8

interface Visit {
  node: SyntaxNode
  guarded: boolean
  inClosure: boolean
  shelter: Shelter
  /** The call that this is an argument of. */
  handedTo: string | undefined
}

/** Sums up the body of a routine. A test has no `name` here. `shelter` is what its decorators put around it. */
export function readBody(root: SyntaxNode | undefined, dialect: Dialect, name?: string, shelter = OPEN): Body {
  return !root || isEmpty(root) ? { empty: true } : new BodyReader(root, name).read(dialect, shelter)
}

class BodyReader {
  readonly #root: SyntaxNode
  readonly #name: string | undefined
  readonly #body: Body = {}
  readonly #checks = new CheckList()
  readonly #pending: Visit[] = []
  readonly #calls: Partial<Record<'calls' | 'guarded' | 'presumed', Set<string>>> = {}
  /** Of a helper, any of which may be code for it to run. */
  #parameters: Set<string> | undefined
  /** The functions that it defines. They do nothing until their names are used. */
  #locals: Map<string, { node: SyntaxNode; readIn: Set<string> }> | undefined
  #mayHaveReturned = false
  #givesUp = false
  #deadFrom = Number.POSITIVE_INFINITY

  constructor(root: SyntaxNode, name: string | undefined) {
    this.#root = root
    this.#name = name
    if (name) this.#addParameters(root.parent)
    for (const node of root.children) {
      if (!LOCAL_FUNCTION.test(node.type)) continue
      this.#locals ??= new Map()
      // Of two with one name, the first is read where it stands.
      this.#locals.set(node.textOf('name'), { node, readIn: new Set() })
    }
  }

  read(dialect: Dialect, shelter: Shelter): Body {
    const pending = this.#pending
    pending.push({ node: this.#root, guarded: false, inClosure: false, shelter, handedTo: undefined })
    for (let visit = pending.pop(); visit; visit = pending.pop()) {
      const { node } = visit
      if (!visit.inClosure && (node.start >= this.#deadFrom || this.#isLocal(node))) continue
      const effect = dialect(node)
      if (effect === 'apart') continue
      if (effect) this.#note(effect, visit)
      if (node.type === 'identifier' || node.type === 'variable_name') this.#noteName(visit)
      else if (node.type === 'return_statement' || node.type === 'return_expression') this.#noteReturn(visit)
      else if (node.type === 'yield' && this.#name) this.#checks.noteRun(visit.shelter)
      else if (node.type === 'function_definition' && this.#name) this.#addParameters(node)
      if (node.children.length > 0) this.#pushChildren(visit, effect)
    }
    const body = Object.assign(this.#body, this.#checks.summary())
    if (this.#givesUp) body.stop = worst(body.stop, { state: 'conditional', reason: 'may return before it asserts' })
    for (const key of ['calls', 'guarded', 'presumed'] as const) if (this.#calls[key]) body[key] = [...this.#calls[key]]
    return body
  }

  #note(effect: Effect, visit: Visit): void {
    const { node, shelter } = visit
    const body = this.#body
    const guarded = visit.guarded || this.#mayHaveReturned
    if (effect === 'asserts') this.#checks.add({}, shelter)
    else if (effect === 'fails') this.#noteFailure(visit)
    else if (effect === 'tautology') body.tautology = true
    else if (effect === 'throws') {
      const isCheck = guarded && !visit.inClosure && CHECKING_NAME.test(this.#name ?? 'test')
      if (isCheck) this.#noteFailure(visit, thrownName(node))
    } else if (typeof effect === 'string') return
    else if ('stop' in effect)
      body.stop = worst(body.stop, guarded ? { ...effect.stop, state: 'conditional' } : effect.stop)
    else if ('call' in effect) this.#noteCall(effect, visit)
    else if (!('error' in effect)) return
    else if (effect.isOutright) this.#noteFailure(visit, effect.error)
    else this.#checks.add({ error: effect.error }, shelter)
  }

  #noteFailure({ guarded, shelter }: Visit, error?: string): void {
    // Where not returning is the failure, returning is the pass.
    if (!guarded) this.#givesUp = false
    if (!guarded && !this.#mayHaveReturned && this.#name === undefined) this.#body.fails = true
    else {
      this.#checks.add(error ? { error } : {}, shelter)
      this.#checks.hasAssertion = true
    }
  }

  #noteCall({ call, presumed, caught }: Extract<Effect, { call: string }>, visit: Visit): void {
    const { node } = visit
    this.#list(visit.guarded || this.#mayHaveReturned ? 'guarded' : 'calls').add(call)
    const shelter = node.type === 'method_reference' ? shelterOfCode(visit) : visit.shelter
    if (this.#parameters) {
      const { receiver = '', name } = splitCall(call)
      const isRun = this.#parameters.has(
        receiver === '' || receiver === 'this' ? name : RUNS.test(name) ? receiver : '',
      )
      if (isRun && !isHandling(node)) this.#checks.noteRun(shelter)
    }
    // A wrapper with the name of the assertion that it calls is not calling itself.
    if (presumed && splitCall(call).name === this.#name) this.#checks.add({}, shelter)
    else if (presumed && !isQuestion(node, call)) {
      this.#list('presumed').add(call)
      this.#checks.add({ call, presumed, caught }, shelter)
    } else this.#checks.add({ call, caught }, shelter)
  }

  #noteName(visit: Visit): void {
    const { node, handedTo } = visit
    if (handedTo && this.#parameters?.has(node.text) && node.field !== 'name' && !isHandling(node))
      this.#checks.noteHandedOn(shelterOfCode(visit))
    const local = this.#locals?.get(node.text)
    if (!local || local.readIn.size >= MAX_READINGS) return
    const shelter = shelterOfCode(visit)
    const key = JSON.stringify(shelter)
    if (local.readIn.has(key)) return
    local.readIn.add(key)
    this.#pending.push({ node: local.node, guarded: true, inClosure: true, shelter, handedTo: undefined })
  }

  #noteReturn({ node, guarded, inClosure }: Visit): void {
    if (inClosure) return
    if (!guarded) this.#deadFrom = node.end
    else if (this.#name === undefined && !this.#checks.hasAssertion && !this.#body.stop) this.#givesUp ||= bowsOut(node)
    this.#mayHaveReturned ||= guarded
  }

  #pushChildren(visit: Visit, effect: Effect | undefined): void {
    const { node, guarded, inClosure } = visit
    const closure = FUNCTIONS.has(node.type)
    const branches = BRANCHES.has(node.type)
    const condition = branches && node.type.startsWith('if_') ? fixedTruth(node.get('condition')) : undefined
    const own = closure ? shelterOfCode(visit) : visit.shelter
    const shelter = typeof effect === 'object' && 'shelter' in effect ? nest(own, effect.shelter) : own
    const attempt = branches && node.type.startsWith('try_') ? nest(shelter, shelterOfTry(node)) : shelter
    const call = typeof effect === 'object' && 'call' in effect ? effect.call : undefined
    const handedTo = visit.handedTo && ARGUMENTS.test(node.type) ? visit.handedTo : undefined
    for (let index = node.children.length - 1; index >= 0; index--) {
      const child = node.children[index] as SyntaxNode
      const otherwise = child.field === 'alternative'
      if (condition === otherwise || (closure && child.field === 'name')) continue
      const sure = condition === true || child.field === 'condition' || (node.type === 'let_declaration' && !otherwise)
      this.#pending.push({
        node: child,
        guarded: effect !== 'inline' && (guarded || closure || (branches && !sure)),
        inClosure: inClosure || closure,
        shelter: child.field === 'body' ? attempt : shelter,
        handedTo: child.field === 'arguments' ? call : handedTo,
      })
    }
  }

  #isLocal(node: SyntaxNode): boolean {
    return node.parent === this.#root && this.#locals?.get(node.textOf('name'))?.node === node
  }

  #addParameters(routine: SyntaxNode | undefined): void {
    for (const { text } of routine?.get('parameters')?.findAll('identifier', 'variable_name') ?? []) {
      this.#parameters ??= new Set()
      this.#parameters.add(text)
    }
  }

  #list(key: 'calls' | 'guarded' | 'presumed'): Set<string> {
    this.#calls[key] ??= new Set()
    return this.#calls[key]
  }
}

/** A function that is handed to a call fails only as far as that call lets it. */
function shelterOfCode({ shelter, handedTo }: Visit): Shelter {
  return handedTo ? nest(shelter, { via: [handedTo] }) : shelter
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
