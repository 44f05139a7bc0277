import type { Block, Inline, Patch, Section } from '../model.ts'
import { type Child, disclosure, el, fill, searchBox, set } from './dom.ts'
import { fileView } from './files.ts'
import { formatNumber, formatSize } from './format.ts'
import { factList, inline, plainText } from './inline.ts'
import { growingList } from './list.ts'
import { matrixView } from './matrix.ts'
import { matcher } from './search.ts'
import { textView } from './text-view.ts'

const FILTER_FROM_ROWS = 15
const OPEN_PATCHES = 8

export function sections(list: Section[]): Child {
  return list.map(({ title, blocks }) => el('section', el('h2', title), blocks.map(block)))
}

function block(value: Block): Child {
  switch (value.type) {
    case 'facts':
      return el('div.panel.padded', factList(value.rows))
    case 'notes':
      return value.items.map((item) => el('p.note', inline(item)))
    case 'table':
      return table(value.head, value.rows)
    case 'matrix':
      return matrixView(value.matrix)
    case 'patches':
      return patches(value.patches)
    case 'file': {
      const { title, file, isOpen } = value
      const size = el('span.quiet.size', formatSize(file.sizeBytes))
      const summary = el('summary', el('strong', title), el('code.quiet', file.path), el('span.gap'), size)
      return el(
        'div.panel.flush',
        disclosure(summary, () => fileView(file), isOpen),
      )
    }
  }
}

function table(head: string[], rows: Inline[][]): Child {
  const body = el('tbody')
  const list = growingList(body, (row: Inline[]) =>
    el(
      'tr',
      row.map((cell) => el('td', inline(cell))),
    ),
  )
  list.show(rows)
  const status = set(el('span.quiet', `${formatNumber(rows.length)} rows`), { role: 'status' })
  let texts: string[] | undefined
  const filter = searchBox('Filter', (query) => {
    texts ??= rows.map(plainText)
    const matches = matcher(query)
    const shown = rows.filter((_, index) => matches(texts?.[index] ?? ''))
    list.show(shown)
    fill(status, `${formatNumber(shown.length)} of ${formatNumber(rows.length)} rows`)
  })
  const heading = el(
    'tr',
    head.map((name) => el('th', name)),
  )
  return el(
    'div.panel',
    rows.length >= FILTER_FROM_ROWS && el('div.tools', filter, el('span.gap'), status),
    el('div.scroller', el('table', el('thead', heading), body)),
    list.footer,
  )
}

function patches(all: Patch[]): Child {
  const rows = el('div')
  const list = growingList(rows, (patch: Patch) => {
    const { path, change, text } = patch
    const start = text.search(/^@@ /m)
    const hunks = start < 0 ? '' : text.slice(start)
    const remark = (start < 0 ? text : text.slice(0, start))
      .replace(/^((---|\+\+\+|diff --git) .*|\w+ file mode 100644)\n/gm, '')
      .trim()
    const tally = (pattern: RegExp) => formatNumber(hunks.match(pattern)?.length ?? 0)
    const summary = el(
      'summary',
      el('code', path),
      el('span.label', change),
      el('span.gap'),
      hunks && [el('span.plus', `+${tally(/^\+/gm)}`), el('span.minus', `−${tally(/^-/gm)}`)],
    )
    const body = () => [remark && el('p.absence', remark), hunks && textView(hunks, { isPatch: true })]
    return disclosure(summary, body, all.indexOf(patch) < OPEN_PATCHES)
  })
  list.show(all)
  return el('div.panel.flush', rows, list.footer)
}
