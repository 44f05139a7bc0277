import { isWorseState, type TestState } from './model.ts'

/** A state, and the clause that explains it. */
export interface Standing {
  state: TestState
  reason?: string
}

export const ACTIVE: Standing = { state: 'active' }

export function excluded(reason: string): Standing {
  return { state: 'excluded', reason }
}

/** The first of those in the worst state. */
export function worst(...standings: (Standing | undefined)[]): Standing {
  let held = ACTIVE
  for (const next of standings) if (next && isWorseState(next.state, held.state)) held = next
  return held
}

/** The first of those in the best state. */
export function best<T extends Standing>(standings: T[]): T | undefined {
  let [held] = standings
  for (const next of standings) if (held && isWorseState(held.state, next.state)) held = next
  return held
}

/** `base`, with its other fields, in no better state than `standing`. */
export function limit<T extends Standing>(base: T, standing: Standing): T {
  return isWorseState(standing.state, base.state) ? { ...base, state: standing.state, reason: standing.reason } : base
}
