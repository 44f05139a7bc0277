import { normaliseId } from '../criteria/ids.ts'

/** Ids that stand together, as in `AC1/AC2` or `AC: 2, 3`. */
export interface IdList {
  start: number
  end: number
  ids: WrittenId[]
}

export interface WrittenId {
  id: string
  label: string
  isOpen?: true
  /** One id of a range. */
  isHint?: true
}

const MAX_RANGE = 100
const MAX_NAME_LENGTH = 300
const NUMBER = String.raw`\d{1,4}(?:\.\d{1,3}){0,3}(?:[a-z]|(?<![ :]\d+)[A-Z])?(?![A-Za-z\d]|\.\d)`
const PREFIX = String.raw`[Aa][Cc]s?|[Aa]cceptance[ _-][Cc]riteri(?:on|a)|N?FRs?|REQs?|(?<=@)(?:n?fr|req)|[Rr]equirements?(?=:? ?#?\d+\.\d)|Requirements?|Reqs?\.?`
const ID = new RegExp(
  [
    // Not in a word, a code point (U+AC01), a colour, a UUID, a path or a longer id (E-AC-3).
    String.raw`(?<![A-Za-z\d]|U\+|#(?=ac)|[\da-f]{4}-(?=ac[\da-f]{2}\b)|[A-Z]-|[a-z]\.(?=ac))`,
    `(?:(?<prefix>${PREFIX})(?:[-_–]|[:：=]? ?#?)(?<number>${NUMBER})`,
    String.raw`|(?<named>(?:[A-Z][A-Z\d]*(?:-[A-Z\d]+)+|(?<=@)ac(?:-[a-z\d]+)+|[A-Z]{2,}\d+)[a-z]?)(?![A-Za-z\d]))`,
  ].join(''),
  'g',
)
const RANGE = new RegExp(
  String.raw`(?:[-–~]|\.{2,3}|…| ?(?:[-–—~→]|\.{2,3}|to|through|thru) ?(?=[A-Z#]|\d+ ?(?:$|[),:\]])))(?:(?:AC|ac|N?FR|REQ)[- _]?)?#?(${NUMBER})`,
  'y',
)
/** A number continues a list only if the list then ends or goes on. In `AC-1, 3 retries` it does neither. */
const NEXT_NUMBER = new RegExp(
  String.raw`(?: ?[,/+&、，] ?(?:and )?| and )#?(${NUMBER})(?=$|[)\]）+&;、，'"]|[,:.](?!\d)|,\d{1,2}\b|/[\d#A]|[-–]\d| [-–—(+&/]| (?:and [#\dA]|of Story|are ))`,
  'y',
)
const SEPARATOR = /^(?:[ ,/+&、，@]|and)*$/

/** The ids in a sentence, a title or a tag. Anything shaped like an id is listed; most such words match no criterion. */
export function findIds(text: string): IdList[] {
  const lists: IdList[] = []
  ID.lastIndex = 0
  for (let match = ID.exec(text); match; match = ID.exec(text)) {
    const { prefix, number = '', named = '' } = match.groups ?? {}
    const list = prefix
      ? readNumbers(text, match.index, match[0], kindOf(prefix), number)
      : { start: match.index, end: ID.lastIndex, ids: readNamed(named) }
    ID.lastIndex = list.end
    const previous = lists.at(-1)
    if (list.ids.length === 0) continue
    if (previous && SEPARATOR.test(text.slice(previous.end, list.start))) {
      previous.end = list.end
      previous.ids.push(...list.ids)
    } else lists.push(list)
  }
  return lists
}

function readNamed(word: string): WrittenId[] {
  // `US1-AC2` and `P0-AC-1` hold a plain id after a qualifier.
  const inner = /^(?:US-?\d+|P\d)-(AC-?\d+[a-z]?)$/.exec(word)?.[1]
  if (inner) return [{ id: normaliseId(inner), label: inner }]
  return /^(?:US-?\d+|STORY-.*|(?:E2E|UNIT|INT|API)-\d+)$/.test(word) ? [] : [{ id: normaliseId(word), label: word }]
}

function kindOf(prefix: string): string {
  return /^(?:AC|NFR|FR|REQ)/.exec(prefix.toUpperCase())?.[0] ?? 'AC'
}

function readNumbers(text: string, start: number, label: string, kind: string, first: string): IdList {
  const ids: WrittenId[] = []
  let end = start + label.length
  for (let number: string | undefined = first; number !== undefined; ) {
    const last = matchAt(RANGE, text, end)
    const shown = ids.length === 0 ? label : `${kind}-${number}`
    if (last?.[1]) {
      end += last[0].length
      ids.push(...rangeOf(kind, number, last[1], shown + last[0]))
    } else ids.push({ id: normaliseId(`${kind}-${number}`), label: shown })
    const next = matchAt(NEXT_NUMBER, text, end)
    end += next?.[0].length ?? 0
    number = next?.[1]
  }
  return { start, end, ids }
}

/** `AC-2-1` may be an id rather than a range, so it is also listed whole, to link if a criterion has exactly that id. */
function rangeOf(kind: string, from: string, to: string, label: string): WrittenId[] {
  const [first, last] = [Number(from), Number(to)]
  const length = Number.isInteger(first) && Number.isInteger(last) ? Math.min(last - first + 1, MAX_RANGE) : 0
  const numbers = length > 1 ? Array.from({ length }, (_, step) => String(first + step)) : [from]
  const hints = numbers.map((number): WrittenId => ({ id: normaliseId(`${kind}-${number}`), label, isHint: true }))
  return /\d-\d+$/.test(label) ? [...hints, { id: `=${normaliseId(`${kind}-${from}-${to}`)}`, label }] : hints
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset
  return pattern.exec(text)
}

const ID_IN_NAME =
  /(?:(?<![A-Za-z])(?:ac|n?fr|req)|(?<![A-Z])(?:AC|Ac|N?FR|Fr|Nfr|REQ|Req))(?:_?(\d+(?:_\d{1,2}(?![a-z\d]{2}|\d)){0,3}(?:[a-z](?![a-z]))?)(?![a-z\d])|((?:_[A-Za-z]+\d*|_\d+){1,8}))/g

/** The ids in a function's name: `test_ac1_rejects`, `TestAC8b_Joins`, `test_ac_ctx_cancel`. */
export function findIdsInName(wholeName: string): WrittenId[] {
  const name = wholeName.slice(0, MAX_NAME_LENGTH)
  const ids: WrittenId[] = []
  ID_IN_NAME.lastIndex = 0
  for (let match = ID_IN_NAME.exec(name); match; match = ID_IN_NAME.exec(name)) {
    const [label, number] = match
    const isRange =
      /^_(?:to|through|thru)_(?:ac_?)?\d/i.test(name.slice(match.index + label.length)) ||
      /\d_(?:to|through|thru)_$/i.test(name.slice(0, match.index))
    const isNegated = /(?:^|_)(?:not|no|without|except)_$/i.test(name.slice(0, match.index))
    if (!number) ID_IN_NAME.lastIndex = match.index + 2
    if (!isNegated) ids.push({ id: normaliseId(label), label, isOpen: true, ...(isRange && { isHint: true }) })
  }
  return ids
}
