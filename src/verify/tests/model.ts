export const TEST_LEVELS = ['e2e', 'api', 'component', 'unit', 'other'] as const
export type TestLevel = (typeof TEST_LEVELS)[number]

/**
 * From best to worst. `conditional` (it may skip itself) and `excluded` (the runner is told to leave it out) are
 * coverage only with a recorded passing result. `hollow` (it asserts nothing, or only a tautology) and the states
 * after it never are.
 */
const TEST_STATES = ['active', 'conditional', 'excluded', 'hollow', 'empty', 'todo', 'skipped'] as const
export type TestState = (typeof TEST_STATES)[number]

export function isWorseState(state: TestState, than: TestState): boolean {
  return TEST_STATES.indexOf(state) > TEST_STATES.indexOf(than)
}

/** Whether a test in this state can be coverage: as it is, only with a recorded passing result, or never. */
export function coverageOf(state: TestState): 'counts' | 'needs-result' | 'never' {
  if (state === 'active') return 'counts'
  return state === 'conditional' || state === 'excluded' ? 'needs-result' : 'never'
}

/**
 * What one programming language supplies. The module that holds this object loads on every trace, so it must be small,
 * and import its parser inside `parse`.
 */
export interface Language<Facts = unknown> {
  /** In lower case, such as `python`. */
  name: string
  /** With the dot. Any such file can be given to `parse`, since helpers are parsed too. */
  extensions: readonly string[]
  /** Whether a file with one of those extensions may hold tests, by its project-relative path. */
  mayHoldTests(path: string): boolean
  /**
   * Reads one file, whose text has LF line ends and no byte order mark. The result must survive JSON, and is remembered
   * under the content's hash and the path. Bad syntax is a problem in the result, not an exception.
   */
  parse(text: string, path: string): Promise<ParsedFile<Facts>>
  /** What only other files can tell about a test file: helpers that skip or assert, and the runner's configuration. */
  refine?(path: string, file: ParsedFile<Facts>, project: SourceProject<Facts>): Promise<Refinement[]>
  /** The project files that this one uses directly, including those it gets without asking, such as `conftest.py`. */
  imports?(path: string, file: ParsedFile<Facts>, project: SourceProject<Facts>): Promise<string[]>
  /** Whether an imported file is test code and not the product. By default, its folders and name decide. */
  isHelper?(path: string): boolean
}

export interface ParsedFile<Facts = unknown> {
  /** Suites and tests in source order, so that a parent precedes its children. */
  blocks: Block[]
  /** Every comment, in source order. `refine` and `imports` are given an empty list. */
  comments: SourceComment[]
  /** The module's docstring. */
  doc?: string
  /** Any problem means that the runner could not load the file either, so its tests are `excluded`. */
  problems: ParseProblem[]
  /** The level of the file's tests, where its imports or markers show it. A folder such as `e2e/` outranks this. */
  level?: TestLevel
  /** Whatever the language's own `refine` and `imports` need. Keep it small: it is read on every trace. */
  facts: Facts
}

/** A suite (`describe`, a test class or module) or a test. A test whose parent is a test is a subtest. Lines count from 1. */
export interface Block {
  kind: 'suite' | 'test'
  /** What the runner calls it: the title or display name, else the name of the function or class. */
  title: string
  /** The function, method or class, where that differs from the title. */
  name?: string
  /** The index of the enclosing block. */
  parent?: number
  /** The line of the call or of the name. */
  line: number
  /** The first line of its decorators, attributes or annotations, where they precede `line`. */
  firstLine?: number
  endLine: number
  /** Tags, markers, categories and traits as plain text, such as `@AC-1`, `ac1` or `AC: 33`. */
  tags?: string[]
  /** A docstring. Documentation comments are comments. */
  doc?: string
  /** Present if it runs once for each row of a table: the rows' names or titles, as far as the source shows them. */
  cases?: string[]
  /**
   * By its own markers and body alone. A suite is `active` unless it is skipped, conditional or excluded. The inventory
   * hands such states down, and lifts a `hollow` test to the best state of its subtests.
   */
  state: TestState
  /** Why it is not active, as a clause such as `marked @pytest.mark.skip`. */
  reason?: string
  /** Where a marker of its own or of a suite gives one. This outranks the folder. */
  level?: TestLevel
}

export interface SourceComment {
  /** As written, with its `//`, `#` or `/*` marks. */
  text: string
  line: number
  endLine: number
}

export interface ParseProblem {
  line: number
  message: string
}

/** Replaces the state of one block. With no `block`, it applies to each test of the file whose state is better. */
export interface Refinement {
  block?: number
  state: TestState
  reason?: string
  /** For a `hollow` test, whose state hides any condition on it: the best state that its subtests can have. */
  ceiling?: Omit<Refinement, 'block' | 'ceiling'>
}

/** The frozen project. Paths are project-relative, with forward slashes. */
export interface SourceProject<Facts = unknown> {
  /** Every file, sorted. */
  readonly paths: readonly string[]
  has(path: string): boolean
  /** The paths of the files directly in a folder, where `''` is the root. */
  filesIn(folder: string): readonly string[]
  /** The remembered parse of a file in this language, or null if it is absent, too large or not text. */
  parsed(path: string): Promise<ParsedFile<Facts> | null>
  /**
   * Computes JSON from any file's text, such as a runner's configuration, and remembers it under `purpose`, the path and
   * the content's hash. Null if the file is absent, too large or not text.
   */
  derive<T>(purpose: string, path: string, compute: (text: string) => T | Promise<T>): Promise<T | null>
  /** Computes a value once for this inventory, such as an index that every file needs. It need not be JSON. */
  once<T>(key: string, compute: () => T): T
}

/** A test as the rest of the product sees it. */
export interface Test {
  file: string
  line: number
  endLine: number
  language: string
  title: string
  /** The function or method, where that differs from the title. */
  name: string | null
  /** The titles of the suites and tests that enclose it, outermost first. */
  suites: string[]
  tags: string[]
  /** The names of its rows if it is parameterised, as far as the source shows them; else null. */
  cases: string[] | null
  level: TestLevel
  state: TestState
  /** Why it is not active. */
  reason: string | null
}
