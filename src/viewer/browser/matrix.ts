import type { MatrixRow, MatrixTest, StoredFile } from '../model.ts'
import { readAddress, remember } from './address.ts'
import { button, type Child, disclosure, el, fill, searchBox, set } from './dom.ts'
import { excerpt } from './files.ts'
import { formatNumber, matcher } from './format.ts'
import { badge, factList, inline, plainText } from './inline.ts'
import { growingList } from './list.ts'

const GROUPS = { '': 'All', gap: 'Gaps', covered: 'Covered', 'set-apart': 'Set apart' }
const FACETS = { priority: 'Any priority', basis: 'Any basis', execution: 'Any result', story: 'Any story' }
const FIRST_TESTS = 10

/** The criteria, with a search and filters. Each opens to the frozen source of its tests. */
export function matrix(rows: MatrixRow[], files: StoredFile[]): HTMLElement {
  const { query: state } = readAddress()
  const body = el('div.criteria')
  // The column fits nearly all ids. The few that are longer wrap.
  const idLength = rows.map(({ id }) => id.length).sort((a, b) => a - b)[Math.floor(rows.length * 0.95)] ?? 0
  body.style.setProperty('--key-width', `${Math.min(idLength, 22) * 7.7}px`)
  const list = growingList(body, (row: MatrixRow) => criterion(row, files, state.get('open') === row.id))
  const status = set(el('p.quiet.count'), { role: 'status' })
  const groups = set(el('div.segments'), { role: 'group', 'aria-label': 'Coverage' })
  const facets = Object.keys(FACETS) as (keyof typeof FACETS)[]
  let texts: string[] | undefined

  const change = (name: string, value: string) => {
    state.set(name, value)
    remember(name, value)
    update()
  }
  const tabs = Object.entries(GROUPS)
    .filter(([group]) => group !== 'set-apart' || rows.some((row) => row.group === group))
    .map(([group, name]) => {
      const count = el('span.quiet')
      return { group, count, element: button([name, ' ', count], () => change('show', group)) }
    })
  const update = () => {
    const [query, group] = [state.get('q') ?? '', state.get('show') ?? '']
    if (query) texts ??= rows.map((row) => searchText(row, files))
    const matches = matcher(query)
    const chosen = facets.flatMap((facet) => (state.get(facet) ? [[facet, state.get(facet)] as const] : []))
    const found = rows.filter(
      (row, index) => chosen.every(([facet, value]) => row[facet] === value) && matches(texts?.[index] ?? ''),
    )
    const within = (name: string) => found.filter((row) => !name || row.group === name)
    for (const tab of tabs) {
      fill(tab.count, formatNumber(within(tab.group).length))
      tab.element.ariaPressed = String(tab.group === group)
    }
    const shown = within(group)
    list.show(shown)
    const isFiltered = shown.length < rows.length
    fill(status, isFiltered && `${formatNumber(shown.length)} of ${formatNumber(rows.length)} criteria match.`)
  }

  const search = searchBox('Search criteria and tests', (text) => change('q', text))
  search.value = state.get('q') ?? ''
  const selects = facets.map((facet) => {
    const values = [...new Set(rows.flatMap((row) => row[facet] || []))]
    if (values.length < 2 && !state.get(facet)) return undefined
    values.sort(new Intl.Collator('en', { numeric: true }).compare)
    const options = ['', ...values].map((value) => set(el('option', value || FACETS[facet]), { value }))
    const select = set(el('select', options), { 'aria-label': FACETS[facet].replace('Any ', '') })
    select.value = state.get(facet) ?? ''
    select.addEventListener('change', () => change(facet, select.value))
    return select
  })
  fill(
    groups,
    tabs.map(({ element }) => element),
  )
  update()
  // A link to a criterion beyond the first rows still has to show it.
  const linked = rows.find(({ id }) => id === state.get('open'))
  if (linked && !body.querySelector('details[open]')) {
    search.value = linked.id
    change('q', linked.id)
  }
  return el('div.panel', el('div.tools', search, groups, selects), status, body, list.footer)
}

function criterion(row: MatrixRow, files: StoredFile[], isOpen: boolean): HTMLElement {
  const { id, text, priority, status, basis, execution, tests, suggestions } = row
  const known = [basis !== status.badge && basis, execution].filter(Boolean).join(' · ')
  const printed = tests.map(({ title, file, line, note }) =>
    el('small', `${title} (${files[file]?.path}${line === null ? '' : `:${line}`}) ${note ?? ''}`),
  )
  const summary = el(
    'summary',
    el('code.key', id),
    el('span.priority', priority),
    el('span.wording', el('span.words', text), el('span.printed', printed)),
    el('span.known', known),
    badge(status),
  )
  const body = () => [
    factList(row.facts),
    testList(tests, files, true),
    suggestions.length > 0 && [el('h3', 'Possibly related, not counted'), testList(suggestions, files, false)],
  ]
  const details = disclosure(summary, body, isOpen)
  details.addEventListener('toggle', () => {
    if (details.isConnected && (details.open || readAddress().query.get('open') === id))
      remember('open', details.open ? id : '')
  })
  return details
}

function testList(tests: MatrixTest[], files: StoredFile[], hasSource: boolean): Child {
  const holder = el('div.tests')
  const render = ({ title, file: position, line, facts, note }: MatrixTest) => {
    const file = files[position]
    const parts = [...(file ? [{ file, line }] : []), ...facts].map((fact) => el('span', inline(fact)))
    const heading = el('header', el('strong', title), el('div.meta', parts), note && el('p.caution', note))
    return el('div.test', heading, hasSource && file && excerpt(file, line))
  }
  const list = growingList(holder, render, FIRST_TESTS)
  list.show(tests)
  return [holder, list.footer]
}

function searchText({ id, text, priority, status, facts, tests }: MatrixRow, files: StoredFile[]): string {
  const cited = tests.map(({ title, file }) => `${title} ${files[file]?.path}`)
  const rationale = facts.filter(([name]) => name === 'Rationale').map(([, value]) => plainText(value))
  return [id, text, priority, status.badge, ...rationale, ...cited].join(' ').toLowerCase()
}
