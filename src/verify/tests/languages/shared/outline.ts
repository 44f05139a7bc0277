import type { Block, ParsedFile, TestLevel } from '../../model.ts'
import { type Standing, worst } from '../../standing.ts'
import type { Body, Facts, Group, Routine } from './facts.ts'
import type { Syntax } from './parser.ts'
import type { SyntaxNode } from './syntax.ts'

/** What the decorators, annotations or attributes of one declaration say. */
export interface Marks {
  tags: string[]
  needs: string[]
  standing?: Standing | undefined
  title?: string | undefined
  doc?: string | undefined
  cases?: string[] | undefined
  isTest?: boolean
  isSetup?: boolean
  /** A marker does the asserting, as an expected exception does. */
  asserts?: boolean
}

export function noMarks(): Marks {
  return { tags: [], needs: [] }
}

export function mark(marks: Marks, state: Standing['state'], reason: string): void {
  marks.standing = worst(marks.standing, { state, reason })
}

/** Adds the rows of a table, of which only some may have a name. */
export function addCases(marks: Marks, names: (string | undefined)[]): void {
  marks.cases = [...(marks.cases ?? []), ...names.filter((name) => name !== undefined)]
}

export interface Declaration {
  name: string
  /** The whole of it. */
  node: SyntaxNode
  /** The line of its name. */
  line: number
  /** Where it starts, if its markers lie outside `node`. */
  firstLine?: number | undefined
  marks: Marks
  /** The group that it is in. */
  group: number | undefined
}

const LEVEL_TAGS: [TestLevel, RegExp][] = [
  ['e2e', /^(\w+: )?(e2e|end.?to.?end)$/i],
  ['api', /^(\w+: )?(api|integration)$/i],
  ['component', /^(\w+: )?component$/i],
  ['unit', /^(\w+: )?unit$/i],
]
const LEVEL_IMPORTS: [TestLevel, RegExp][] = [
  ['e2e', /playwright|selenium|selenide|chromedp|go-rod|thirtyfour|fantoccini|Laravel.Dusk|Component.Panther/i],
  [
    'api',
    /httptest|testclient|rest_framework\.test|restassured|MockMvc|WebTestClient|Mvc\.Testing|WebTestCase|axum_test/i,
  ],
  ['component', /^Bunit\b/],
]

/** Collects the suites, tests and helpers of one file as a language's reader meets them. */
export class Outline {
  readonly blocks: Block[] = []
  readonly routines: Routine[] = []
  readonly groups: Group[] = []
  readonly #suites: { declaration: Declaration; block?: number; hidden: boolean }[] = []

  /** A group becomes a suite with its first test, unless it is `hidden`. */
  addGroup(declaration: Declaration, details: Partial<Group> = {}, hidden = false): number {
    const { name, marks, group: outer } = declaration
    this.#suites.push({ declaration, hidden })
    const { standing, tags, needs } = marks
    return this.groups.push({ name, bases: [], outer, standing, tags, needs, ...details }) - 1
  }

  /** Returns the test's block. A subtest names its `parent`. */
  addTest(declaration: Declaration, body: Body, parent = this.#suiteOf(declaration.group)): number {
    const { name, group, marks } = declaration
    const block = this.#addBlock('test', declaration, parent)
    this.routines.push({
      name,
      group,
      block,
      body: marks.asserts ? { ...body, asserts: true, leads: undefined } : body,
      needs: marks.needs.length > 0 ? marks.needs : undefined,
    })
    return block
  }

  /** Adds a method as what its marks make it: a test, a hook or a helper. */
  addMethod(declaration: Declaration, read: (helperName?: string) => Body, role?: Routine['role']): void {
    const { name, group, marks } = declaration
    if (marks.isTest) this.addTest(declaration, read())
    else this.routines.push({ name, group, body: read(name), role: marks.isSetup ? 'setup' : role })
  }

  /** Gives tags that the whole file has to its outermost blocks. */
  tagAll(tags: string[]): void {
    if (tags.length === 0) return
    for (const block of this.blocks) if (block.parent === undefined) block.tags = [...(block.tags ?? []), ...tags]
  }

  finish<Own extends { imports: string[] }>(syntax: Syntax, own: Own): ParsedFile<Facts & Own> {
    return {
      blocks: this.blocks,
      comments: syntax.comments,
      problems: syntax.problems,
      level: LEVEL_IMPORTS.find(([, pattern]) => own.imports.some((name) => pattern.test(name)))?.[0],
      facts: { routines: this.routines, groups: this.groups, ...own },
    }
  }

  #suiteOf(group: number | undefined): number | undefined {
    const suite = group === undefined ? undefined : this.#suites[group]
    if (!suite || suite.hidden) return undefined
    suite.block ??= this.#addBlock('suite', suite.declaration, this.#suiteOf(suite.declaration.group))
    return suite.block
  }

  #addBlock(kind: Block['kind'], declaration: Declaration, parent: number | undefined): number {
    const { name, node, line, marks, firstLine = node.line } = declaration
    const title = marks.title?.trim() || name
    const block: Block = { kind, title, line, endLine: node.endLine, ...worst(marks.standing) }
    if (title !== name) block.name = name
    if (parent !== undefined) block.parent = parent
    if (firstLine < line) block.firstLine = firstLine
    if (marks.tags.length > 0) block.tags = [...new Set(marks.tags)]
    if (marks.doc) block.doc = marks.doc
    if (marks.cases) block.cases = marks.cases
    const level = LEVEL_TAGS.find(([, pattern]) => marks.tags.some((tag) => pattern.test(tag)))
    if (level) block.level = level[0]
    return this.blocks.push(block) - 1
  }
}
