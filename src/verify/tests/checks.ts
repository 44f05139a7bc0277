/** What a routine does that can fail a test, in any language. `check-search.ts` follows it into other files. */
export interface Checks {
  /** It asserts something with nothing in the way, so it needs no leads. */
  asserts?: boolean
  leads?: Lead[]
  /** Where a helper runs the code that it is handed, unless it does so in the open. */
  runs?: Shelter[]
  tautology?: boolean
  empty?: boolean
}

/** What stands between a failure and the caller. */
export interface Shelter {
  /** What is caught and dropped: the names of errors, `ANY_ERROR` or `ANY_FAILURE`. */
  caught?: string[]
  /** The calls that are handed this code to run. They may catch its failure. */
  via?: string[]
}

/** A call that may assert or, with no `call`, an assertion or an error that may be caught. */
export interface Lead extends Shelter {
  call?: string
  /** It is named like an assertion, so it counts unless the project defines it. */
  presumed?: boolean
  /** It fails by throwing this ordinary error, and not as an assertion does. */
  error?: string
}

export const ANY_FAILURE = '*'
/** Every ordinary error, and no failed assertion: Java's `catch (Exception e)`. */
export const ANY_ERROR = 'any error'

export const OPEN: Shelter = {}
export const SWALLOWED: Shelter = { caught: [ANY_FAILURE] }

/** Past these limits nothing counts, which keeps the cost of nested callbacks in step with their size. */
const MAX_WRAPPERS = 12
const MAX_SHELTERED_LEADS = 500

/** Both at once. */
export function nest(outer: Shelter, inner: Shelter): Shelter {
  if (inner === OPEN || outer === SWALLOWED) return outer
  if (outer === OPEN) return inner
  const caught = union(outer.caught, inner.caught)
  const via = union(outer.via, inner.via)
  return caught?.includes(ANY_FAILURE) || (via?.length ?? 0) > MAX_WRAPPERS ? SWALLOWED : { caught, via }
}

export function union(some: string[] | undefined, more: string[] | undefined): string[] | undefined {
  return some && more ? [...new Set([...some, ...more])].sort() : (some ?? more)
}

function isOpen({ caught, via }: Shelter): boolean {
  return !caught && !via
}

/** Names of calls by which a handler hands a failure on to the runner. */
export const PASSES_ON = /^(?:(?:re)?throw(?!able)|raise|fail(?!ed|ure)|rej(?:ect)?$|done$|callback$|cb$|abort$|exit$)/i

/** Whether a `try` keeps its outcome, as a retry does, so that a later `throw` may report the failure after all. */
export function keepsOutcome(attempt: string, handler: string): boolean {
  return /\b(?:return|break)\b/.test(attempt) || /\b(?:push|append|add)\(|[\w\]] ?[+|]?= |\+\+/i.test(handler)
}

/** Gathers the checks of one routine as its body is walked. */
export class CheckList {
  asserts = false
  /** Whether an assertion has been met, even one that may be caught. */
  hasAssertion = false
  readonly #leads: Lead[] = []
  /** Counted apart, so that other calls crowd out no assertion. */
  readonly #sheltered = { assertions: 0, calls: 0 }
  #summary: Checks | undefined
  #runs: Shelter[] | undefined
  #handsOn: Shelter[] | undefined

  add(lead: Lead, shelter: Shelter): void {
    if (this.asserts) return
    this.#summary = undefined
    const { caught, via } = nest(shelter, isOpen(lead) ? OPEN : lead)
    const isAssertion = lead.call === undefined && lead.error === undefined
    this.hasAssertion ||= isAssertion
    if (caught || via) {
      const kind = lead.call === undefined || lead.presumed ? 'assertions' : 'calls'
      if (this.#sheltered[kind]++ < MAX_SHELTERED_LEADS) this.#leads.push({ ...lead, caught, via })
    } else if (isAssertion) this.asserts = true
    else this.#leads.push(lead)
  }

  /** Takes in what a helper of the same file does. */
  addAll({ asserts, leads = [] }: Checks, shelter: Shelter): void {
    if (asserts) this.add({}, shelter)
    for (const lead of leads) this.add(lead, shelter)
  }

  /** The routine calls one of its parameters. */
  noteRun(shelter: Shelter): void {
    this.#summary = undefined
    this.#runs ??= []
    this.#runs.push(shelter)
  }

  /** The routine passes one of its parameters, which may be no code at all, to a call that `shelter` names. */
  noteHandedOn(shelter: Shelter): void {
    this.#summary = undefined
    this.#handsOn ??= []
    this.#handsOn.push(shelter)
  }

  summary(): Checks {
    if (this.#summary) return this.#summary
    const checks: Checks = this.asserts ? { asserts: true } : {}
    if (!this.asserts && this.#leads.length > 0) checks.leads = distinct(this.#leads)
    const runs = this.#runs ?? this.#handsOn?.filter((shelter) => !isOpen(shelter))
    if (runs?.length && !runs.some(isOpen)) checks.runs = distinct(runs)
    this.#summary = checks
    return checks
  }
}

function distinct(leads: Lead[]): Lead[] {
  const keyOf = (lead: Lead) => (lead.call && !lead.presumed && isOpen(lead) ? lead.call : JSON.stringify(lead))
  return leads.length === 1 ? [...leads] : [...new Map(leads.map((lead) => [keyOf(lead), lead])).values()]
}
