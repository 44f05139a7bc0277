import type { Badge, Bar, Inline, RunLine } from '../model.ts'
import { button, type Child, el, link, set } from './dom.ts'
import { openFile } from './files.ts'
import { formatSize, formatTime, shortId } from './format.ts'
import { isAvailable } from './source.ts'

export function inline(value: Inline): Child {
  if (typeof value === 'string') return value
  if (Array.isArray(value)) return value.map((each, index) => [index > 0 && ' ', inline(each)])
  if ('badge' in value) return badge(value)
  if ('code' in value) return value.code && el('code', value.code)
  if ('quiet' in value) return value.quiet && el('small', value.quiet)
  if ('time' in value) return set(el('time', formatTime(value.time)), { datetime: value.time, title: value.time })
  if ('sizeBytes' in value) return el('span.size', formatSize(value.sizeBytes))
  if ('route' in value) return link(value.route, value.label)
  if ('run' in value) {
    const id = set(el('code.id', shortId(value.run)), { title: value.run })
    return isAvailable(`run/${value.run}`) ? link(`run/${value.run}`, id) : id
  }
  const { file, line = null } = value
  const label = el('code', line === null ? file.path : `${file.path}:${line}`)
  if (file.absence) return [label, ' ', badge({ badge: file.absence.word, tone: 'warn' })]
  if (!isAvailable(`file/${file.hash}`)) return label
  const open = button(label, () => openFile(file, line))
  open.className = 'link'
  return open
}

/** What a filter searches. */
export function plainText(value: Inline): string {
  if (typeof value === 'string') return value
  if (Array.isArray(value)) return value.map(plainText).join(' ')
  if ('route' in value) return value.label
  return 'file' in value ? value.file.path : 'badge' in value ? value.badge : Object.values(value).join(' ')
}

export function badge({ badge, tone }: Badge): HTMLElement {
  return el(`span.badge.${tone}` as 'span', badge)
}

export function labels(line: RunLine): Child {
  return line.labels.map((label) => [' ', el(label === 'published' ? 'span.label.published' : 'span.label', label)])
}

export function factList(rows: [string, Inline][]): Child {
  return (
    rows.length > 0 &&
    el(
      'dl',
      rows.map(([name, value]) => [el('dt', name), el('dd', inline(value))]),
    )
  )
}

export function bars(list: Bar[]): Child {
  const at = (name: 'span.filled' | 'span.threshold', pct: number) => {
    const element = el<'span'>(name)
    element.style.setProperty('--at', `${pct}%`)
    return element
  }
  const cards = list.map(({ name, text, pct, thresholds, note, tone }) =>
    el(
      `div.bar.${tone}${pct === null ? '.empty' : ''}` as 'div',
      el('span.name', name),
      el('strong', text),
      el(
        'span.track',
        at('span.filled', pct ?? 0),
        pct !== null && thresholds.map((each) => at('span.threshold', each)),
      ),
      el('span.note', note),
    ),
  )
  return cards.length > 0 && set(el('div.bars', cards), { role: 'group', 'aria-label': 'Coverage by priority' })
}
