import type { Checks } from '../../checks.ts'
import type { Standing } from '../../standing.ts'

/** What is remembered of a file in any language, so that its tests can be judged with no parser. */
export interface Facts {
  routines: Routine[]
  groups: Group[]
  /** What it imports, in the language's own notation. */
  imports: string[]
}

/** Anything with a body: a test, helper, fixture or hook. */
export interface Routine {
  name: string
  body: Body
  /** The index of its group. */
  group?: number
  /** Present if it is a test. */
  block?: number
  /** `setup` runs before every test of its group or file. An `extension` is called as a method of other types. */
  role?: 'setup' | 'fixture' | 'extension'
  /** Fixtures, decorators and annotations, named like calls. They can stop a test, and cannot assert for it. */
  needs?: string[]
}

/** A class, or a module or `describe` that holds tests and helpers as a class does. */
export interface Group {
  name: string
  /** The classes, interfaces and traits that it inherits from. */
  bases: string[]
  outer?: number
  /** Its tests run only in the classes that inherit them. */
  abstract?: boolean
  /** Other files may add to it. */
  partial?: boolean
  standing?: Standing
  tags?: string[]
  needs?: string[]
}

/**
 * What a routine does by itself. A call is `name`, `this.name`, `super.name`, `receiver.name` or, where the receiver
 * is an expression, `.name`.
 */
export interface Body extends Checks {
  /** It is a test that fails whenever it runs. */
  fails?: boolean
  stop?: Standing
  /** Calls that are always made. */
  calls?: string[]
  /** Calls that are made under some condition. */
  guarded?: string[]
  /** Calls that are named like assertions, or are handed the test. */
  presumed?: string[]
}

/** Rust's `unwrap` and `?` fail if a step went wrong. They are assertions, unless the test ends in a tautology. */
export const UNWRAP = 'unwrap'
export const QUESTION_MARK = '?'

/** The body of a test that leaves all its work to one call, which is taken to assert unless the project defines it. */
export function delegatingTo(call: string, body: Body = {}): Body {
  const leads = [...(body.leads ?? []), { call, presumed: true }]
  return { ...body, calls: [...(body.calls ?? []), call], presumed: [...(body.presumed ?? []), call], leads }
}

export function splitCall(call: string): { receiver: string | undefined; name: string } {
  const dot = call.lastIndexOf('.')
  return { receiver: dot < 0 ? undefined : call.slice(0, dot), name: call.slice(dot + 1) }
}

/** The names of all that these routines call, without their receivers. */
export function namesCalledBy(routines: Routine[]): string[] {
  return routines
    .flatMap(({ body }) => [...(body.calls ?? []), ...(body.guarded ?? [])])
    .map((call) => splitCall(call).name)
}
