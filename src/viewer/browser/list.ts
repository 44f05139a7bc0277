import { append, button, el, fill } from './dom.ts'
import { formatNumber } from './format.ts'
import { onPrint } from './print.ts'

export const FIRST_ROWS = 100
const MORE_ROWS = 500

/** Keeps a long list quick by making its rows only when they are asked for, or printed. */
export function growingList<Item>(container: HTMLElement, render: (item: Item) => Node, firstRows = FIRST_ROWS) {
  const footer = el('div.more')
  let items: Item[] = []
  const grow = (rows: number) => {
    const from = container.childElementCount
    append(container, items.slice(from, from + rows).map(render))
    const left = items.length - container.childElementCount
    const more = () => {
      const next = container.childElementCount
      grow(MORE_ROWS)
      const row = container.children[next]
      ;(row?.querySelector<HTMLElement>('summary, a, button, input') ?? footer.querySelector('button'))?.focus()
    }
    const label = `Show ${formatNumber(Math.min(left, MORE_ROWS))} more`
    fill(footer, left > 0 && [button(label, more), el('span.quiet', `${formatNumber(left)} not shown`)])
  }
  onPrint(footer, () => grow(items.length))
  return {
    footer,
    show(shown: Item[], leastRows = 0): void {
      items = shown
      container.replaceChildren()
      grow(Math.max(firstRows, leastRows))
    },
  }
}
