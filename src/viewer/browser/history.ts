import type { History, RunLine } from '../model.ts'
import { coverageChart } from './chart.ts'
import { button, type Child, disclosure, el, fill, later, searchBox, set } from './dom.ts'
import { formatNumber } from './format.ts'
import { badge, inline, labels } from './inline.ts'
import { growingList } from './list.ts'
import { matcher } from './search.ts'
import { isReport, load } from './source.ts'

const OPEN_SCOPES = 3
const FIRST_RUNS = 10

type Scope = History['scopes'][number]

export function historyView({ scopes }: History): Child {
  if (scopes.length === 0)
    return [el('h1', 'History'), el('p.note', 'No runs yet. ', el('code', 'tea trace --agent builtin'), ' makes one.')]

  const chosen = new Map<string, RunLine>()
  const compare = button('Tick two runs to compare', () => {
    const [before, after] = [...chosen.values()].sort((a, b) => a.time.localeCompare(b.time))
    location.hash = `#/compare/${before?.id}/${after?.id}`
  })
  compare.disabled = true
  const tick = (run: RunLine) => {
    const box = set(el('input'), { type: 'checkbox', checked: chosen.has(run.id), 'aria-label': `Compare ${run.id}` })
    box.addEventListener('change', () => {
      if (!chosen.delete(run.id)) chosen.set(run.id, run)
      compare.disabled = chosen.size !== 2
      fill(compare, chosen.size === 2 ? 'Compare the two runs' : 'Tick two runs to compare')
    })
    return box
  }

  const holder = el('div')
  let query = ''
  let shown = scopes
  const list = growingList(holder, (scope: Scope) => {
    const matches = matcher(query)
    const runs = scope.runs.filter((run) => matches(searchText(scope, run)))
    return scopePanel(scope, runs, shown.indexOf(scope) < OPEN_SCOPES, isReport ? undefined : tick)
  })
  const search = searchBox('Search scopes, ids, verdicts and tags', (text) => {
    query = text
    const matches = matcher(query)
    shown = scopes.filter((scope) => scope.runs.some((run) => matches(searchText(scope, run))))
    list.show(shown)
  })
  list.show(scopes)
  const about = isReport && 'The scopes of this report, when it was written. Only the runs that it holds are links.'
  return [
    el('h1', 'History'),
    el('p.note', 'Verdicts are as recorded; opening a run shows its replay. ', about),
    el('div.tools.bare', search, el('span.gap'), !isReport && compare),
    holder,
    list.footer,
  ]
}

function scopePanel(scope: Scope, runs: RunLine[], isOpen: boolean, tick?: (run: RunLine) => Child): HTMLElement {
  const [newest] = scope.runs
  const published = scope.runs.find((run) => run.labels.includes('published'))
  const summary = el(
    'summary',
    el('strong', scope.name),
    el('span.quiet', `${formatNumber(scope.runCount)} ${scope.runCount === 1 ? 'run' : 'runs'}`),
    el('span.gap'),
    published && published !== newest && el('span.quiet', 'published ', badge(published.verdict)),
    newest && el('span.quiet', published === newest ? 'newest, published ' : 'newest ', badge(newest.verdict)),
  )
  const body = () => {
    const rows = el('div')
    const row = (run: RunLine) =>
      el(
        'div.run',
        tick?.(run),
        inline({ run: run.id }),
        inline({ time: run.time }),
        labels(run),
        el('span.gap'),
        badge(run.verdict),
      )
    const list = growingList(rows, row, FIRST_RUNS)
    list.show(runs)
    return [scope.hasTrend && newest && later(load('trend', newest.id).then(coverageChart)), rows, list.footer]
  }
  return el('div.panel.flush', disclosure(summary, body, isOpen))
}

function searchText({ name }: Scope, { id, time, verdict, labels }: RunLine): string {
  return `${name} ${id} ${time} ${verdict.badge} ${labels.join(' ')}`
}
