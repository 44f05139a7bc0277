export const PRIORITIES = ['P0', 'P1', 'P2', 'P3'] as const
export type Priority = (typeof PRIORITIES)[number]

/** What one file requires. It is plain JSON, so it can be remembered under the file's path and hash. */
export interface RequirementDocument {
  /** Project-relative, with forward slashes. */
  path: string
  /** The first level-one heading, else the frontmatter's title or the Gherkin feature's name. */
  title: string | null
  /** A story file has one. In `epics.md`, a spec-kit spec or a Kiro file there are several. */
  stories: Story[]
  epics: Epic[]
  /** In document order, with unique ids. */
  criteria: Criterion[]
  /** The paths under a File List that belongs to no story. */
  files: string[]
  /** What a reader should know about how the document was read, such as an id that was used twice. */
  notes: DocumentNote[]
}

export interface Story {
  /** As written: `4.2`, `4-2`, `4.2a`; `US1` for a spec-kit user story, `1` for a Kiro requirement. */
  id: string
  title: string
  epic: string | null
  line: number
  /** The paths under its File List, as written: most are project-relative. */
  files: string[]
}

export interface Epic {
  id: string
  title: string
  line: number
}

export interface Criterion {
  /** Unique in its document, and after discovery in the project: `AC-1`, or `7.2-AC-1` where that needs a qualifier. */
  id: string
  /** The written id, else `AC-<position in its story>`. A test's label is compared with this, through `normaliseId`. */
  localId: string
  /** Other names it is cited by, such as `1.2` for the second item of Kiro's first requirement. */
  aliases: string[]
  /** `requirement` is an FR, NFR or REQ, which a project numbers once rather than in each story. */
  kind: 'acceptance' | 'requirement'
  story: string | null
  epic: string | null
  /** One short line. */
  title: string
  /** All of it, as plain text, without its id and priority mark. Nested items and fences are on lines of their own. */
  text: string
  /** Null where the document gives none. */
  priority: Priority | null
  path: string
  line: number
  /** `path:line` */
  source: string
  /** The SHA-256 of the words of `text`. Line endings, wrapping, emphasis, ticks, the id and the position do not enter it. */
  hash: string
}

export interface DocumentNote {
  line: number
  message: string
}
