import { ANY_ERROR, ANY_FAILURE, type Checks, type Lead, type Shelter, union } from './checks.ts'

/** From best to worst. An `idle` routine is empty, asserts a tautology, or catches whatever goes wrong in it. */
const OUTCOMES = ['asserts', 'swallowed', 'idle', 'silent'] as const
export type Outcome = (typeof OUTCOMES)[number]

/** How one language finds the routines that a call may mean. */
export interface Callees<R> {
  checksOf(routine: R): Checks
  /** They are not `isSure` if only the name fits. */
  resolve(call: string, caller: R): Promise<{ found: R[]; isSure: boolean }>
}

type Outcomes = Map<Checks, Map<string, Outcome>>

/** Finds whether a test reaches an assertion whose failure gets back to it. A helper is searched once for all tests. */
export class CheckSearch<R> {
  readonly #callees: Callees<R>
  readonly #known: Outcomes = new Map()

  constructor(callees: Callees<R>) {
    this.#callees = callees
  }

  /** `ignored` names errors that are not to count. */
  async outcomeOf(test: R, ignored: string[] = []): Promise<Outcome> {
    const met: Outcomes = new Map()
    const outcome = await this.#ofRoutine(test, ignored, met)
    for (const [checks, outcomes] of met) {
      // In a cycle, a helper seems silent if its way to an assertion leads through a caller that is still being read.
      for (const [key, each] of outcomes)
        if (each === 'asserts' || outcome !== 'asserts') outcomesOf(this.#known, checks).set(key, each)
    }
    return outcome
  }

  async #ofRoutine(routine: R, caught: string[], met: Outcomes): Promise<Outcome> {
    const checks = this.#callees.checksOf(routine)
    if (checks.asserts) return unlessCaught(caught)
    const key = caught.join()
    const known = this.#known.get(checks)?.get(key) ?? met.get(checks)?.get(key)
    if (known) return known
    outcomesOf(met, checks).set(key, 'silent')
    const { leads = [] } = checks
    const catchesAll = leads.length > 0 && leads.every((lead) => lead.caught?.includes(ANY_FAILURE))
    let outcome: Outcome = checks.empty || checks.tautology || catchesAll ? 'idle' : 'silent'
    for (const lead of leads) {
      const around = lead.caught || lead.via ? union(caught, await this.#caughtBy(lead, routine)) : undefined
      outcome = better(outcome, await this.#ofLead(lead, routine, around ?? caught, met))
      if (outcome === 'asserts') break
    }
    outcomesOf(met, checks).set(key, outcome)
    return outcome
  }

  async #ofLead({ call, presumed, error }: Lead, caller: R, caught: string[], met: Outcomes): Promise<Outcome> {
    if (call === undefined) return unlessCaught(caught, error)
    const { found, isSure } = await this.#callees.resolve(call, caller)
    let outcome: Outcome = 'silent'
    for (const routine of found) {
      outcome = better(outcome, await this.#ofRoutine(routine, caught, met))
      if (outcome === 'asserts') return outcome
    }
    // The name may be that of a library's assertion, unless the project has one of that name that is seen to be futile.
    if (presumed && outcome === 'silent' && (found.length === 0 || !isSure)) return unlessCaught(caught)
    return outcome
  }

  /** What a shelter catches, itself or in the helpers that run its code. */
  async #caughtBy(start: Shelter, holder: R): Promise<string[]> {
    const caught: string[] = []
    const seen = new Set<Checks>()
    const pending: [Shelter, R][] = [[start, holder]]
    for (const [shelter, caller] of pending) {
      caught.push(...(shelter.caught ?? []))
      for (const call of shelter.via ?? []) {
        for (const wrapper of (await this.#callees.resolve(call, caller)).found) {
          const checks = this.#callees.checksOf(wrapper)
          if (!seen.has(checks)) for (const inner of checks.runs ?? []) pending.push([inner, wrapper])
          seen.add(checks)
        }
      }
    }
    return caught
  }
}

/** Why a test that reaches no assertion is hollow. */
export function whyHollow(outcome: Outcome, hasTautology: boolean | undefined): string {
  if (hasTautology) return 'asserts only a tautology'
  return outcome === 'swallowed' ? 'asserts only where a failure is caught and dropped' : 'asserts nothing'
}

function unlessCaught(caught: string[], error?: string): Outcome {
  const isCaught = caught.some((name) => name === ANY_FAILURE || (error && (name === error || name === ANY_ERROR)))
  return isCaught ? 'swallowed' : 'asserts'
}

function better(one: Outcome, other: Outcome): Outcome {
  return OUTCOMES.indexOf(one) <= OUTCOMES.indexOf(other) ? one : other
}

function outcomesOf(all: Outcomes, checks: Checks): Map<string, Outcome> {
  const outcomes = all.get(checks) ?? new Map()
  all.set(checks, outcomes)
  return outcomes
}
