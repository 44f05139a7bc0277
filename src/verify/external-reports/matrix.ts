import { normaliseId } from '../criteria/ids.ts'
import { type Line, plainText, readLines } from '../criteria/lines.ts'
import type { Priority } from '../criteria/model.ts'
import { COVERAGES, type Coverage } from '../trace/vocabulary.ts'
import { demandEqual, rejection } from './rejection.ts'
import type { LedgerRow } from './shapes.ts'

export interface CitedTest {
  file: string
  /** Empty where the matrix gives only a line. */
  title: string
  line?: number
  level?: 'e2e' | 'api' | 'component' | 'unit'
}

/** What the body of a matrix says about one row of its ledger. */
export interface MatrixClaim {
  coverage: Coverage
  rationale: string
  tests: CitedTest[]
}

const STATUS = new RegExp(`^(${COVERAGES.join('|')})\\b`)
const DETAIL = /^([\p{L}\p{N}][\p{L}\p{N}_.-]*)(?: \((P[0-3])\))?: (.*)$/u
/** What a cited test does is prose, which may name a host and its port, or a line of the product. */
const STEP = /^(Given|When|Then|And|But)\b/
const QUOTED_CITATION = /`([^`:]+\.[A-Za-z]\w{0,7}):(\d+)[^`]*`/g
const CITATION = /(?<![^\s`([])((?:[A-Za-z]:)?[^\s`:([]{1,400}\.[A-Za-z]\w{0,7})(?::(\d+)|::([\w:]+))/g

/** Reads the claim for each ledger row, by its id, and every gate decision that the prose states. */
export function readMatrixBody(
  body: string,
  ledger: LedgerRow[],
): { claims: Map<string, MatrixClaim>; decisions: string[] } {
  const lines = readLines(body, 'The matrix').filter(({ kind }) => kind !== 'code')
  const rows = new Map(ledger.map((row) => [normaliseId(row.id), row]))
  const checkedRow = (id: string, priority: string | undefined, text: string | undefined) => {
    const row = rows.get(normaliseId(id))
    if (!row) throw rejection(`The matrix adds ${id}, which is not in its ledger.`)
    if (priority !== undefined) demandEqual(`The matrix's priority of ${id}`, priority, row.priority)
    if (text !== undefined && !isSameText(text, row.requirement)) throw rejection(`The matrix rewords ${id}.`)
    return row
  }
  const details = new Map<string, MatrixClaim>()
  const tabled = new Map<string, MatrixClaim>()
  const record = (claims: Map<string, MatrixClaim>, { id }: LedgerRow, claim: MatrixClaim) => {
    if (claims.has(id)) throw rejection(`The matrix states the coverage of ${id} twice.`)
    claims.set(id, claim)
  }
  for (const [at, line] of lines.entries()) {
    if (line.kind === 'row') {
      const { header, row } = line.cells()
      const cell = (name: RegExp) => row[header.findIndex((title) => name.test(title))]
      const [id, priority, status] = [cell(/^(id|criterion( id)?)$/i), cell(/^priority$/i), cell(/^coverage$/i)]
      if (id === undefined || priority === undefined || status === undefined) continue
      const tests = citationsIn(cell(/^(tests?|evidence)/i) ?? '')
      record(tabled, checkedRow(id, priority, cell(/^requirement$/i)), {
        coverage: statusOf(id, status),
        rationale: '',
        tests,
      })
    } else if (line.kind === 'heading') {
      const [, id = '', mark, text = ''] = DETAIL.exec(line.plain().text) ?? []
      let end = at + 1
      while (id && end < lines.length && !(lines[end]?.kind === 'heading' && (lines[end]?.level ?? 0) <= line.level))
        end++
      const section = lines.slice(at + 1, end)
      const priority = (mark ?? /\((P[0-3])\)$/.exec(text)?.[1]) as Priority | undefined
      // A heading such as `W-1: …` for a waiver is no criterion.
      if (!id || !(rows.has(normaliseId(id)) || (priority && section.some((one) => fieldOf(one) === 'coverage'))))
        continue
      record(details, checkedRow(id, priority, text), readDetail(id, section))
    }
  }
  const claims = new Map<string, MatrixClaim>()
  for (const { id } of ledger) {
    const [detail, row] = [details.get(id), tabled.get(id)]
    const claim = detail ?? row
    if (!claim) throw rejection(`The matrix drops ${id}: it has no section and no table row.`)
    if (detail && row) demandEqual(`The coverage of ${id} in the matrix's table`, row.coverage, detail.coverage)
    claims.set(id, claim.tests.length === 0 && row ? { ...claim, tests: row.tests } : claim)
  }
  const stated =
    /^[^\p{L}]*(?:(?:final|overall|quality) )?(?:gate(?: decision| status)?|decision) ?[:：][^\p{L}]*(PASS|CONCERNS|FAIL|WAIVED)\b/iu
  return { claims, decisions: lines.flatMap((line) => stated.exec(line.plain().text)?.[1]?.toUpperCase() ?? []) }
}

/** Whether two wordings are one, apart from Markdown, spacing, a closing priority mark and a full stop. */
export function isSameText(a: string, b: string): boolean {
  const bare = (text: string) =>
    text
      .replace(/\s+/g, ' ')
      .trim()
      .replace(/ ?\(P[0-3]\)$/, '')
      .replace(/\.$/, '')
  const forms = (text: string) => [bare(text), bare(plainText(text))]
  return bare(a) === bare(b) || forms(a).some((form) => forms(b).includes(form))
}

function fieldOf(line: Line): string | undefined {
  const { text, bold } = line.plain()
  return bold && text.includes(':')
    ? /^(coverage|tests?|evidence|gaps?|considered|recommendation|rationale)\b/i.exec(bold)?.[1]?.toLowerCase()
    : undefined
}

function statusOf(id: string, text: string): Coverage {
  const status = STATUS.exec(text.toUpperCase())?.[1]
  if (!status) throw rejection(`The matrix gives ${id} the unknown coverage ${JSON.stringify(text)}.`)
  return status as Coverage
}

function readDetail(id: string, section: Line[]): MatrixClaim {
  const statuses: Coverage[] = []
  const remarks: string[] = []
  const tests: CitedTest[] = []
  let field: string | undefined
  for (const line of section) {
    const { text } = line.plain()
    field = fieldOf(line) ?? field
    if (fieldOf(line) === 'coverage') statuses.push(statusOf(id, text.slice(text.indexOf(':') + 1).trim()))
    // What is cited as a gap, as rejected or as advice is not offered as evidence.
    if (field && !/^(coverage|test|evidence)/.test(field)) remarks.push(text)
    else if (!STEP.test(text)) tests.push(...citationsIn(line.source))
  }
  const [coverage] = statuses
  if (!coverage || statuses.length > 1)
    throw rejection(`The matrix's section on ${id} needs exactly one Coverage line.`)
  return { coverage, rationale: remarks.join(' '), tests }
}

function citationsIn(source: string): CitedTest[] {
  const level = /-(E2E|API|COMPONENT|UNIT)-\d/.exec(source)?.[1]?.toLowerCase() as CitedTest['level']
  const found = [...source.matchAll(QUOTED_CITATION), ...source.replace(QUOTED_CITATION, ' ').matchAll(CITATION)]
  const cited: CitedTest[] = found.map(([, file = '', line, name]) =>
    line ? { file, title: '', line: Number(line) } : { file, title: name?.split('::').at(-1) ?? '' },
  )
  const [, file, title] = /([^\s`]{1,400}\/[^\s`]{1,200}\.\w{1,8})`?[ :,›>–—-]+["“](.+)["”]/.exec(source) ?? []
  if (cited.length === 0 && file && title) cited.push({ file, title })
  // A file named with no line or title proves nothing, but it must exist.
  const [, bare] =
    /^[\s*+-]*(?:`?[\w.]+-[A-Z2]+-\d+`?[\s:–—-]+)?`?([^\s`:]{1,400}\/[^\s`:]{1,200}\.[A-Za-z]\w{0,7})`?\s*$/.exec(
      source,
    ) ?? []
  if (cited.length === 0 && bare) cited.push({ file: bare, title: '' })
  return cited.map((test) => (level ? { ...test, level } : test))
}
