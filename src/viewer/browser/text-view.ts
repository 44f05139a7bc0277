import { button, type Child, el, fill, searchBox, set } from './dom.ts'
import { formatNumber } from './format.ts'
import { patternOf } from './search.ts'

const PAGE_LINES = 500
const PAGE_CHARACTERS = 60_000
const MAX_MATCHES = 100_000

interface Page {
  offset: number
  line: number
}

/** Numbered lines. `mark` is a range of `text` to highlight. */
export function codeLines(
  text: string,
  firstLine: number | null,
  { mark, target }: { mark?: [number, number] | undefined; target?: number | null | undefined } = {},
): HTMLElement {
  let offset = 0
  const lines = text.replace(/\r?\n$/, '').split('\n')
  const rows = lines.map((raw, index) => {
    const line = raw.replace(/\r$/, '')
    const [from, to] = mark ? [mark[0] - offset, mark[1] - offset] : [-1, -1]
    offset += raw.length + 1
    const isMarked = from >= 0 && from < line.length
    const parts = isMarked ? [line.slice(0, from), el('mark', line.slice(from, to)), line.slice(to)] : line
    const row = el('div', el('span', parts))
    if (firstLine === null) row.className = { '+': 'added', '-': 'removed', '@': 'hunk' }[line.charAt(0)] ?? ''
    else row.dataset.line = String(firstLine + index)
    if (firstLine !== null && firstLine + index === target) row.className = 'target'
    return row
  })
  return set(el('div.code', rows), { tabindex: 0 })
}

/** Text of any size, a page at a time, with a search over all of it. */
export function textView(text: string, options: { line?: number | null; isPatch?: boolean; tools?: Child } = {}) {
  const pages = paginate(text)
  const [sheet, place] = [el('div'), el('span.quiet')]
  const found = set(el('span.quiet'), { role: 'status' })
  let page = 0
  let matches: number[] = []
  let match = 0

  const show = (wanted: number, mark?: number) => {
    page = Math.max(0, Math.min(pages.length - 1, wanted))
    const { offset, line } = pages[page] ?? { offset: 0, line: 1 }
    const lines = codeLines(text.slice(offset, pages[page + 1]?.offset), options.isPatch ? null : line, {
      mark: mark === undefined ? undefined : [mark - offset, mark - offset + search.value.length],
      target: options.line,
    })
    fill(sheet, lines)
    fill(place, `Page ${formatNumber(page + 1)} of ${formatNumber(pages.length)}`)
    requestAnimationFrame(() => {
      const focus = lines.querySelector<HTMLElement>('mark') ?? lines.querySelector<HTMLElement>('.target')
      if (focus) lines.scrollTop = focus.offsetTop - lines.clientHeight / 3
    })
  }
  const step = (by: number) => {
    match = (match + by + matches.length) % (matches.length || 1)
    const at = matches[match]
    const total = formatNumber(matches.length) + (matches.length === MAX_MATCHES ? '+' : '')
    fill(found, search.value && (at === undefined ? 'No match' : `${formatNumber(match + 1)} of ${total}`))
    show(at === undefined ? page : pages.findLastIndex(({ offset }) => offset <= at), at)
  }
  const search = searchBox('Find (Enter for the next)', (query) => {
    matches = findAll(text, query)
    match = 0
    step(0)
  })
  search.addEventListener('keydown', (event) => event.key === 'Enter' && step(event.shiftKey ? -1 : 1))

  const turn = (sign: string, label: string, to: () => number) =>
    set(
      button(sign, () => show(to())),
      { 'aria-label': label, title: label },
    )
  const pager =
    pages.length > 1 &&
    el(
      'span.pager',
      turn('«', 'First page', () => 0),
      turn('‹', 'Previous page', () => page - 1),
      place,
      turn('›', 'Next page', () => page + 1),
      turn('»', 'Last page', () => pages.length),
    )
  show(pages.findLastIndex(({ line }) => line <= (options.line ?? 0)))
  const hasTools = pager || options.tools
  return el('div', hasTools && el('div.tools', search, found, el('span.gap'), pager, options.tools), sheet)
}

/** A page ends with a line, unless one line is longer than a page. */
function paginate(text: string): Page[] {
  const pages: Page[] = []
  let nextBreak = -1
  for (let offset = 0, line = 1; offset < text.length || pages.length === 0; ) {
    pages.push({ offset, line })
    const [start, firstLine] = [offset, line]
    while (offset < text.length && line - firstLine < PAGE_LINES) {
      if (nextBreak < offset) nextBreak = (text.indexOf('\n', offset) + 1 || text.length) - 1
      if (nextBreak - start >= PAGE_CHARACTERS) break
      offset = nextBreak + 1
      line++
    }
    if (offset > start) continue
    offset += PAGE_CHARACTERS
    if (/[\udc00-\udfff]/.test(text.charAt(offset))) offset++
  }
  return pages
}

function findAll(text: string, query: string): number[] {
  const offsets: number[] = []
  if (query === '') return offsets
  for (const { index } of text.matchAll(patternOf(query, 'g'))) {
    if (offsets.push(index) === MAX_MATCHES) break
  }
  return offsets
}
