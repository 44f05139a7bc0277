// What the browser is sent. Every string is plain text, and the browser knows no kind of run.

export type Tone = 'good' | 'warn' | 'bad' | 'plain'

export interface Badge {
  badge: string
  tone: Tone
}

/** A file of a run. `hash` is null if its bytes cannot be shown, and `absence` then says why. */
export interface StoredFile {
  path: string
  sizeBytes: number
  hash: string | null
  absence: { word: string; reason: string } | null
}

export type Inline =
  | string
  | Badge
  | { code: string }
  | { quiet: string }
  | { run: string }
  | { route: string; label: string }
  | { time: string }
  | { sizeBytes: number }
  | { file: StoredFile; line?: number | null }
  | Inline[]

export interface Bar {
  name: string
  text: string
  /** Null if there is nothing to cover. */
  pct: number | null
  thresholds: number[]
  note: string
  tone: Tone
}

/** What many rows share is sent once, in a list of its own. Where a row or a test has a number, it is a position there. */
export interface Matrix {
  rows: MatrixRow[]
  standings: Standing[]
  facts: [string, Inline][]
  testFacts: Inline[][]
  files: StoredFile[]
}

export interface MatrixRow {
  id: string
  text: string
  standing: number
  facts: number[]
  /** Where it is written, unless an agent proposed it. */
  file?: number
  line?: number
  tests: MatrixTest[]
  suggestions?: MatrixTest[]
}

/** All that a row is filtered by. */
export interface Standing {
  story: string | null
  priority: string
  status: Badge
  group: 'gap' | 'covered' | 'set-apart'
  basis: string
  execution: string
}

export interface MatrixTest {
  title: string
  file: number
  line: number | null
  /** In `testFacts`. */
  facts: number
  note?: string
}

export interface Patch {
  path: string
  change: string
  text: string
}

export type Block =
  | { type: 'facts'; rows: [string, Inline][] }
  | { type: 'table'; head: string[]; rows: Inline[][] }
  | { type: 'notes'; items: Inline[] }
  | { type: 'matrix'; matrix: Matrix }
  | { type: 'file'; title: string; file: StoredFile; isOpen: boolean }
  | { type: 'patches'; patches: Patch[] }

export interface Section {
  title: string
  blocks: Block[]
  /** Set on a part of a result that has a tab of its own. */
  tab?: Omit<Tab, 'sections'>
}

export interface Tab {
  id: string
  title: string
  /** How many things it lists. Such a tab is part of the result, and is printed with it. */
  count?: number
  sections: Section[]
}

export interface RunLine {
  id: string
  scope: string
  time: string
  verdict: Badge
  /** `published`, its tags, and where it came from if not from this store. */
  labels: string[]
}

/** What leads the page of a run, and each side of a comparison. */
export interface Headline {
  title: string
  reasons: Inline[]
  bars: Bar[]
}

export interface RunPage extends Headline {
  line: RunLine
  /** The run before it in its scope, if that is kept. */
  previous: string | null
  tabs: Tab[]
}

export interface Comparison {
  sides: (Headline & { line: RunLine; facts: [string, Inline][] })[]
  sections: Section[]
}

export interface ReplayResult {
  match: boolean
  /** False for a run that ended before it was judged, of which a replay only checks the hashes. */
  isJudged: boolean
  findings: string[]
}

export interface History {
  /** The scope with the newest run comes first, and so does that run. */
  scopes: { name: string; runCount: number; runs: RunLine[]; hasTrend: boolean }[]
}

/** One completed trace. */
export interface TrendPoint {
  id: string
  time: string
  verdict: Badge
  covered: number
  total: number
  pct: number
}

/** The JSON that a page can ask for, by the first part of its name. Besides these, `file/HASH` is exact bytes. */
export interface Resources {
  /** The name of the project's folder. */
  title: string
  history: History
  /** `trend/ID`: the scope of that run, oldest first. */
  trend: TrendPoint[]
  run: RunPage
  replay: ReplayResult
  /** `compare/BEFORE/AFTER` */
  compare: Comparison
  /** `project/ID`: every frozen file. A report never holds it. */
  project: Section[]
}
