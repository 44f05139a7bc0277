import type { Matrix, MatrixRow } from '../model.ts'
import { readAddress, remember } from './address.ts'
import { criterionView } from './criterion.ts'
import { button, el, fill, searchBox, set } from './dom.ts'
import { formatNumber, sortNaturally } from './format.ts'
import { plainText } from './inline.ts'
import { FIRST_ROWS, growingList } from './list.ts'
import { patternsOf } from './search.ts'

const TYPING_PAUSE_MS = 200
const GROUPS = { '': 'All', gap: 'Gaps', covered: 'Covered', 'set-apart': 'Set apart' }
const FACETS = { priority: 'Any priority', basis: 'Any basis', execution: 'Any result', story: 'Any story' }
const FACET_NAMES = Object.keys(FACETS) as (keyof typeof FACETS)[]

/** The criteria, with a search and filters. The address holds their state. */
export function matrixView(matrix: Matrix): HTMLElement {
  const { rows, standings } = matrix
  const { route, query: state } = readAddress()
  const keep = (name: string, value: string) => {
    state.set(name, value)
    remember(route, state)
  }
  const change = (name: string, value: string) => {
    keep(name, value)
    update()
  }

  const body = el('div.criteria')
  body.style.setProperty('--key-width', `${keyLength(rows) * 7.9}px`)
  const list = growingList(body, (row: MatrixRow) => {
    const details = criterionView(matrix, row, state.get('open') === row.id)
    details.addEventListener('toggle', () => {
      if (details.isConnected && (details.open || state.get('open') === row.id))
        keep('open', details.open ? row.id : '')
    })
    return details
  })
  const status = set(el('p.quiet.count'), { role: 'status' })
  const tabs = Object.entries(GROUPS)
    .filter(([group]) => group !== 'set-apart' || standings.some((each) => each.group === group))
    .map(([group, name]) => {
      const count = el('span.quiet')
      return { group, count, element: button([name, ' ', count], () => change('show', group)) }
    })
  const update = () => {
    const group = state.get('show') ?? ''
    const found = findRows(matrix, state)
    const within = (name: string) => (name ? found.filter((row) => standings[row.standing]?.group === name) : found)
    for (const tab of tabs) {
      fill(tab.count, formatNumber(within(tab.group).length))
      tab.element.ariaPressed = String(tab.group === group)
    }
    const shown = within(group)
    list.show(shown)
    const isFiltered = shown.length < rows.length
    fill(status, isFiltered && `${formatNumber(shown.length)} of ${formatNumber(rows.length)} criteria match.`)
    return shown
  }

  const selects = FACET_NAMES.map((facet) => {
    const values = sortNaturally(new Set(standings.flatMap((each) => each[facet] || [])))
    if (values.length < 2 && !state.get(facet)) return undefined
    const options = ['', ...values].map((value) => set(el('option', value || FACETS[facet]), { value }))
    const select = set(el('select', options), { 'aria-label': FACETS[facet].replace('Any ', '') })
    select.value = state.get(facet) ?? ''
    select.addEventListener('change', () => change(facet, select.value))
    return select
  })

  // A link to a criterion beyond the first rows still has to show it, so its id is added to the search.
  const linked = state.get('open')
  const placeIn = (shown: MatrixRow[]) => (linked ? shown.findIndex(({ id }) => id === linked) : -1)
  if (placeIn(update()) >= FIRST_ROWS) {
    keep('q', `${state.get('q') ?? ''} ${linked}`.trim())
    const shown = update()
    list.show(shown, placeIn(shown) + 1)
  }
  // Changing the address costs more than a search, and Safari refuses to do it often, so it waits for a pause in typing.
  let pause: number | undefined
  const search = searchBox('Search criteria and tests', (text) => {
    state.set('q', text)
    update()
    clearTimeout(pause)
    pause = setTimeout(() => search.isConnected && remember(route, state), TYPING_PAUSE_MS)
  })
  search.addEventListener('focusout', ({ relatedTarget }) => relatedTarget && remember(route, state))
  search.value = state.get('q') ?? ''
  const groups = el('div.segments', ...tabs.map(({ element }) => element))
  const tools = el('div.tools', search, set(groups, { role: 'group', 'aria-label': 'Coverage' }), selects)
  return el('div.panel', tools, status, body, list.footer)
}

/** The rows that pass the facets and hold every word of the search. What rows share is tested once. */
function findRows({ rows, standings, facts, files }: Matrix, state: URLSearchParams): MatrixRow[] {
  const isChosen = standings.map((each) =>
    FACET_NAMES.every((name) => !state.get(name) || state.get(name) === each[name]),
  )
  let found = isChosen.includes(false) ? rows.filter((row) => isChosen[row.standing]) : rows
  for (const word of patternsOf(state.get('q') ?? '')) {
    const inStanding = standings.map(({ priority, status }) => word.test(`${priority} ${status.badge}`))
    const inFact = facts.map(([name, value]) => name === 'Rationale' && word.test(plainText(value)))
    const inPath = files.map(({ path }) => word.test(path))
    found = found.filter(
      (row) =>
        inStanding[row.standing] ||
        word.test(row.id) ||
        word.test(row.text) ||
        row.facts.some((fact) => inFact[fact]) ||
        row.tests.some(({ file, title }) => inPath[file] || word.test(title)),
    )
  }
  return found
}

/** The column fits nearly all ids. The few that are longer wrap. */
function keyLength(rows: MatrixRow[]): number {
  const lengths = new Uint8Array(rows.map(({ id }) => Math.min(id.length, 22)))
  return lengths.sort()[Math.floor(rows.length * 0.95)] ?? 0
}
