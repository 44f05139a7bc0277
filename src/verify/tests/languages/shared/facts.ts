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
export interface Body {
  asserts?: boolean
  tautology?: boolean
  /** It fails if one of its steps does. That is an assertion, unless the test ends in a tautology. */
  unwraps?: boolean
  /** It fails whenever it runs. */
  fails?: boolean
  empty?: boolean
  stop?: Standing
  /** Calls that are always made. */
  calls?: string[]
  /** Calls that are made under some condition. */
  guarded?: string[]
  /** Calls that count as assertions unless the project defines them. */
  presumed?: string[]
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
