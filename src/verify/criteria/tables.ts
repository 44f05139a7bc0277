import type { Draft } from './draft.ts'
import { cellPriority, readLabel, takePriority } from './labels.ts'
import type { Line } from './lines.ts'

const ID_HEADER =
  /^(#|no\.?|n[º°]|id|key|ref|(ac|ca|n?fr|req|requirement|criterion|criteria)( ?(#|id|no\.?))|ac|n?fr|req|编号|編號|番号|번호)$/i
const TEXT_HEADER =
  /criteri|critéri|critère|kriteri|descri|beschreibung|requirement|requisito|exigence|anforderung|scenario|statement|title|behaviou?r|condition|expect|^(given|when|then|text|details?|target)$|描述|说明|說明|标准|標準|条件|需求|内容|要件|基準|기준|설명|내용|описание|критери|требован/i
const PRIORITY_HEADER = /^(priorit|priorid|prio$|pri$|优先|優先|우선|приоритет)/i
const REPORT_HEADER = /^(status|result|verdict|evidence|coverage|covered|met|pass|done|verified|implemented|✓|✅)/i
const POINTER_HEADER = /^(epics?|stor(y|ies)|tests?|tasks?|components?|files?)\b/i

/**
 * Reads a table row as a criterion. In a criteria section any table will do. Elsewhere the row must have a known kind
 * of id, or the table must have columns for an id and a requirement.
 */
export function draftOfRow(line: Line, isInSection: boolean): Draft | undefined {
  const { header, row } = line.cells()
  const first = readLabel(row[0] ?? '')
  const named = header.findIndex((name) => ID_HEADER.test(name))
  const isIdFirst = first?.rest === '' || (/^criterion$/i.test(header[0] ?? '') && /^\S+$/.test(row[0] ?? ''))
  const idAt = isIdFirst && header.length > 1 ? 0 : named
  const priorityAt = header.findIndex((name) => PRIORITY_HEADER.test(name))
  const others = header.map((_, at) => at).filter((at) => at !== idAt && at !== priorityAt)
  const isAbout = (pattern: RegExp) => (at: number) => pattern.test(header[at] ?? '')
  const content = others.filter((at) => !isAbout(REPORT_HEADER)(at))
  let columns = content.filter(isAbout(TEXT_HEADER))
  if (columns.length === 0 && isInSection) columns = content
  else if (columns.length === 0 && first?.kind === 'requirement' && content.length === others.length) {
    columns = content.some(isAbout(POINTER_HEADER)) ? [] : content
  }
  const isStep = isAbout(/^(given|when|then)$/i)
  const cells = columns.filter((at) => row[at]).map((at) => (isStep(at) ? `${header[at]} ${row[at]}` : row[at]))
  const idCell = takePriority(row[idAt] ?? '')
  const label = readLabel(idAt < 0 ? (cells[0] ?? '') : idCell.text)
  const isDeclared =
    idAt >= 0 &&
    idCell.text !== '' &&
    content.some(isAbout(/^(requirement|criterion|criterion text|acceptance criteri(on|a))$/i))
  if (cells.length === 0 || !(isInSection || isDeclared || (label && idAt >= 0))) return undefined
  if (label && idAt < 0) cells[0] = label.rest
  else if (label?.rest) cells.unshift(label.rest)
  const { text, priority } = takePriority(cells.join(' — '))
  const ordinal = /^#?(\d+(?:\.\d+)*)\.?$/.exec(idCell.text)?.[1] ?? null
  const ownId = ordinal ? null : idCell.text.replace(/[^\p{L}\p{N}_.]+/gu, '-').replace(/^-|-$/g, '')
  return {
    line: line.number,
    id: label?.id ?? (ownId || null),
    ordinal,
    kind: label?.kind ?? (isInSection || ordinal ? 'acceptance' : 'requirement'),
    title: null,
    text,
    priority: cellPriority(row[priorityAt] ?? '') ?? idCell.priority ?? priority,
  }
}

/** Whether a row's table says that it lists criteria, rather than data for the criterion above it. */
export function isCriteriaTable(line: Line): boolean {
  const { header, row } = line.cells()
  return readLabel(row[0] ?? '') !== undefined || header.some((name) => /criteri|^AC\b/i.test(name))
}
