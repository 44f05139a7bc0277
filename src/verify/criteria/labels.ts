import type { Criterion, Priority } from './model.ts'

/** An id at the start of a line. */
export interface Label {
  id: string
  kind: Criterion['kind']
  /** The rest of the line, with any priority mark or remark that stood beside the id. */
  rest: string
  /** Whether a colon, a dash or the end of the line follows, so that it is not just a sentence's first word. */
  isSetOff: boolean
}

const NUMBERED = String.raw`[ _.-]?#?\d+[a-z]?(?:[._-]\d+[a-z]?|\.[a-z]\b)*(?:-[A-Z][A-Z\d]*(?<!AC\d*|FR\d*))*`
const NAMED = String.raw`[-_][A-Z][A-Za-z\d]*(?:[-_.][A-Za-z\d]+)*`
const LABEL = new RegExp(
  String.raw`^[^\p{L}\p{N}~]{0,4}?[[(]?((?:\d+(?:\.\d+)*[-.])?(AC|Ac|ac|CA|FR|NFR|REQ)(?:${NUMBERED}|${NAMED}))[\])]?(?![\p{Ll}\p{Lu}\p{N}/,'’+]|[-–]\w|\.\.)`,
  'u',
)
const REMARKS = /^(?: ?(?:\([^()]*\)|\[[^[\]]*\]|（[^（）]*）))*/
const SEPARATOR = /^ ?(?:[:：.)|→]|[—–]|--?(?= )|$) ?/

/** A cheap test on Markdown source, true of every line that has a label. */
export const mayHaveLabel = (source: string) => /^.{0,16}?(?:[Aa][Cc]|CA|FR|REQ)[ _.#-]{0,2}[\dA-Z]/u.test(source)

export function readLabel(text: string): Label | undefined {
  const [whole, id, prefix] = LABEL.exec(text) ?? []
  if (!whole || !id || !prefix) return undefined
  const after = text.slice(whole.length)
  const remarks = REMARKS.exec(after)?.[0] ?? ''
  const separator = SEPARATOR.exec(after.slice(remarks.length))?.[0]
  const rest = `${remarks} ${after.slice(remarks.length + (separator?.length ?? 0)).trim()}`.trim()
  return {
    // An id has no space or `#`, so that it can stand in a report's heading and on a command line.
    id: id.replace(/ #?|-?#/, '-'),
    kind: /^(AC|CA)$/i.test(prefix) ? 'acceptance' : 'requirement',
    rest,
    isSetOff: separator !== undefined || /^[[(]/.test(whole),
  }
}

const RANK = String.raw`[Pp](\d)`
const WORD = '(?:[Pp]riorit(?:y|é|ät|à)|[Pp]riorida(?:d|de)|优先级|優先[级級度]|우선순위)'
const NAMED_MARK = new RegExp(String.raw` ?[(（[]${WORD} ?[:：]? ?${RANK}\b[^()[\]）]{0,30}[)）\]]`)
const FIELD_MARK = new RegExp(
  String.raw`(?:^(?: *- )?|(?<=[.;|—–] ))${WORD} ?[:：] ?${RANK}\b(?: ?\([^()]{0,30}\))?\.?$`,
)
const BRACKETED = String.raw`[(（[]${RANK}(?:(?:[,:]| [-–—]) [^()[\]]{1,40})?[)）\]]`
const LEADING_MARK = new RegExp(String.raw`^(?:${BRACKETED}:?|${RANK}(?::| [-–—] )|@${RANK}\b) ?`)
const CLOSING_MARK = new RegExp(String.raw` ?(?:${BRACKETED}|(?<!\S)@${RANK}| [-–—] ${RANK})(?=[.。:：]?$)`)
const SQUARE_MARK = new RegExp(String.raw` ?(?<!\w)\[${RANK}\](?=:| [-–—] | \p{Lu})`, 'u')

/**
 * Takes the priority mark out of one line. A rank in the middle of a sentence is not a mark. `bold` is the line's bold
 * title, which a mark may close.
 */
export function takePriority(text: string, bold = ''): { text: string; priority: Priority | null } {
  if (!/[Pp]\d/.test(text)) return { text, priority: null }
  const inTitle = CLOSING_MARK.exec(bold)
  const found = [NAMED_MARK, FIELD_MARK, LEADING_MARK, CLOSING_MARK, SQUARE_MARK].map((mark) => mark.exec(text))
  const match = found.find(Boolean) ?? inTitle
  if (!match) return { text, priority: null }
  const at = match === inTitle ? text.indexOf(match[0]) : match.index
  const rest = at < 0 ? text : (text.slice(0, at) + text.slice(at + match[0].length)).trim()
  return { text: rest, priority: toPriority(match.slice(1).find(Boolean) ?? '') }
}

/** The priority that a heading gives to all below it: a mark, or the rank that it begins with. */
export function headingPriority(title: string): Priority | null {
  const rank = /^[^\p{L}]*(?:Priority:? )?P(\d)(?![\p{L}\d/]|-\w)/u.exec(title)?.[1]
  return rank ? toPriority(rank) : takePriority(title.replace(/(?<=[)\]]) [^\p{L}\p{N}]*(MVP)?$/u, '')).priority
}

/** The priority in a table cell or a tag. */
export function cellPriority(cell: string): Priority | null {
  const rank = /^[^\p{L}\d]*P(\d)(?![\p{L}\d])|\(P(\d)\)$/iu.exec(cell)
  return rank ? toPriority(rank[1] ?? rank[2] ?? '') : null
}

/** Gates have four ranks, so a lower one joins the last. */
function toPriority(digit: string): Priority {
  return `P${Math.min(Number(digit), 3)}` as Priority
}

/** The more urgent of two priorities. */
export function higherPriority(a: Priority | null, b: Priority | null): Priority | null {
  return a && b ? (a < b ? a : b) : (a ?? b)
}
