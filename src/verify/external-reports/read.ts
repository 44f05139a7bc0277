import { parse as parseYaml } from 'yaml'
import { TeaError } from '../../errors.ts'
import { parseJson, parseShape } from '../../parse.ts'
import { readText } from '../criteria/document.ts'
import type { Target } from '../criteria/identity.ts'
import { normaliseId } from '../criteria/ids.ts'
import { splitFrontmatter } from '../criteria/markdown.ts'
import type { Priority } from '../criteria/model.ts'
import { checkCounts, checkGateFields } from './arithmetic.ts'
import { isSameText, type MatrixClaim, readMatrixBody } from './matrix.ts'
import { demandEqual, rejection } from './rejection.ts'
import { FrontmatterSchema, GateSchema, type LedgerRow, type Summary, SummarySchema } from './shapes.ts'

export interface ExternalReports {
  matrix: Uint8Array | undefined
  summary: Uint8Array | undefined
  gate: Uint8Array | undefined
}

interface Frozen {
  id: string
  text: string
  /** Null if it was only assumed, and so may be raised. */
  priority: Priority | null
  source?: string
}

export interface Expectation {
  target: Pick<Target, 'type' | 'id' | 'runScope' | 'runKey'>
  /** Empty if the agent may propose the criteria. */
  criteria: readonly Frozen[]
  collectionMode: string
  /** How the path of this attempt's matrix ends. */
  matrixPath?: string | undefined
}

/** What the reports assert beyond the mapping. They agree with each other; the judge checks them against the facts. */
export interface ReportClaims {
  gate: Summary['gate_status'] | null
  collectionStatus: Summary['collection_status']
  isSynthetic: boolean
  live: Summary['live_evidence']
}

export interface ReadReports {
  mapping: { schemaVersion: 1; criteria: (MatrixClaim & { id: string; text: string; priority: Priority })[] }
  claims: ReportClaims
}

/** Reads an external skill's three reports as a mapping. Throws `REPORT_REJECTED` with the first fault found. */
export async function readExternalReports(reports: ExternalReports, expected: Expectation): Promise<ReadReports> {
  try {
    return read(reports, expected)
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    // The engine's wording of a syntax error differs between versions of Node, and a replay must match.
    throw rejection(error.code === 'INVALID_JSON' ? `${error.file} is not valid JSON.` : error.message)
  }
}

function read(reports: ExternalReports, { target, criteria, collectionMode, matrixPath }: Expectation): ReadReports {
  if (!reports.matrix) throw rejection('The matrix is missing.')
  if (!reports.summary) throw rejection('The summary is missing.')
  const { frontmatter, body } = splitFrontmatter(readText(reports.matrix, 'The matrix'))
  const head = parseShape(FrontmatterSchema, readFrontmatter(frontmatter), "The matrix's frontmatter")
  demandEqual("The matrix's runKey", head.runKey, target.runKey)
  demandEqual("The matrix's runScope", head.runScope, target.runScope)
  const summary = parseJson(SummarySchema, reports.summary, 'The summary')
  const gate = reports.gate && parseJson(GateSchema, reports.gate, 'The gate file')
  for (const [name, report] of [
    ['summary', summary],
    ['gate file', gate],
  ] as const) {
    if (report)
      demandEqual(
        `The ${name}'s target`,
        `${report.target.type} ${report.target.id ?? ''}`,
        `${target.type} ${target.id}`,
      )
  }
  demandEqual("The summary's collection_mode", summary.collection_mode, collectionMode)
  demandEqual("The summary's oracle.confidence", summary.oracle.confidence, summary.confidence)
  if (matrixPath && !summary.links.trace_report_path.replaceAll('\\', '/').endsWith(matrixPath)) {
    throw rejection("The summary's links.trace_report_path is not this attempt's matrix.")
  }
  const frozen = checkLedger(head.oracleLedger, criteria)
  const { claims, decisions } = readMatrixBody(body, head.oracleLedger)
  const rows = head.oracleLedger.map(({ id, requirement, priority }) => {
    const own = frozen.get(normaliseId(id))
    return { id: own?.id ?? id, text: own?.text ?? requirement, priority, ...(claims.get(id) as MatrixClaim) }
  })
  checkCounts(summary, rows)
  checkGateFields(summary, gate)
  for (const decision of decisions) {
    if (summary.gate_status || decision !== 'WAIVED')
      demandEqual("The gate decision in the matrix's text", decision, summary.gate_status)
  }
  const isSynthetic =
    summary.oracle.synthetic || ['synthetic_requirements', 'user_journeys'].includes(summary.inventory_basis)
  return {
    mapping: { schemaVersion: 1, criteria: rows },
    claims: {
      gate: summary.gate_status ?? null,
      collectionStatus: summary.collection_status,
      isSynthetic,
      live: summary.live_evidence,
    },
  }
}

function readFrontmatter(text: string): unknown {
  if (text === '') throw rejection('The matrix has no frontmatter.')
  try {
    return parseYaml(text, { logLevel: 'error' })
  } catch {
    throw rejection("The matrix's frontmatter is not valid YAML.")
  }
}

/** Returns the frozen criteria by normalised id. */
function checkLedger(ledger: LedgerRow[], criteria: readonly Frozen[]): Map<string, Frozen> {
  const frozen = new Map(criteria.map((criterion) => [normaliseId(criterion.id), criterion]))
  const seen = new Set<string>()
  for (const { id, requirement, priority, source } of ledger) {
    if (seen.has(normaliseId(id))) throw rejection(`The ledger lists ${id} twice.`)
    seen.add(normaliseId(id))
    if (frozen.size === 0) continue
    const own = frozen.get(normaliseId(id))
    if (!own) throw rejection(`The ledger adds ${id}, which is not a frozen criterion.`)
    if (!isSameText(requirement, own.text)) throw rejection(`The ledger rewords ${id}.`)
    if (own.priority && priority !== own.priority)
      throw rejection(`The ledger changes the priority of ${id} from ${own.priority} to ${priority}.`)
    if (own.source && namesOtherDocument(source, own.source))
      demandEqual(`The ledger's source of ${id}`, source, own.source)
  }
  const dropped = criteria.filter(({ id }) => !seen.has(normaliseId(id)))
  if (dropped.length > 0) throw rejection(`The ledger drops ${dropped.map(({ id }) => id).join(', ')}.`)
  return frozen
}

/** The published source is always the frozen one, so a skill need not know the line, only not contradict the file. */
function namesOtherDocument(stated: string, frozen: string): boolean {
  const [said = '', own = ''] = [stated, frozen].map(
    (source) => `/${source.replaceAll('\\', '/').replace(/^\.?\/|[:#]L?\d[-\d]*$/g, '')}`,
  )
  return /\.[A-Za-z]\w*$/.test(said) && !said.endsWith(own) && !own.endsWith(said)
}
