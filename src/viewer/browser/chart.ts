import type { TrendPoint } from '../model.ts'
import { type Child, el, svg } from './dom.ts'
import { formatTime, shortId } from './format.ts'
import { isAvailable } from './source.ts'

const [TOP, HEIGHT] = [10, 110]
const THRESHOLD_PCT = 80

/** Overall coverage, a point for each trace. Widths are percentages, so it fits any screen without scaling its text. */
export function coverageChart(points: TrendPoint[]): Child {
  const [first, last] = [points[0], points.at(-1)]
  if (!first || !last) return undefined
  const x = (index: number) => `${points.length === 1 ? 50 : 2 + (96 * index) / (points.length - 1)}%`
  const y = (pct: number) => TOP + HEIGHT * (1 - pct / 100)
  const grid = [0, 50, THRESHOLD_PCT, 100].map((pct) => [
    svg('line', { class: pct === THRESHOLD_PCT ? 'limit' : 'grid', x1: 0, x2: '100%', y1: y(pct), y2: y(pct) }),
    svg('text', { x: -8, y: y(pct) + 4, 'text-anchor': 'end' }, `${pct}%`),
  ])
  const lines = points.slice(1).map(({ pct }, index) => {
    return svg('line', { class: 'trend', x1: x(index), y1: y(points[index]?.pct ?? 0), x2: x(index + 1), y2: y(pct) })
  })
  const dots = points.map(({ id, time, verdict, covered, total, pct }, index) => {
    const label = `${verdict.badge}: ${covered} of ${total} (${pct}%), ${formatTime(time)}, run ${shortId(id)}`
    const dot = svg('circle', { class: verdict.tone, cx: x(index), cy: y(pct), r: 5 }, svg('title', {}, label))
    return isAvailable(`run/${id}`) ? svg('a', { href: `#/run/${id}`, 'aria-label': label, tabindex: -1 }, dot) : dot
  })
  const name = `Overall coverage, from ${first.pct}% to ${last.pct}%`
  return el(
    'figure.chart',
    svg('svg', { height: TOP + HEIGHT + 10, role: 'group', 'aria-label': name }, grid, lines, dots),
    el('figcaption', el('span', formatTime(first.time)), el('span', name), el('span', formatTime(last.time))),
  )
}
