import { type Child, el, fill } from './dom.ts'

const actions = new WeakMap<Element, () => void>()

/** Acts before each printing, for as long as `element` is in the document. */
export function onPrint(element: HTMLElement, act: () => void): void {
  element.dataset.prints = ''
  actions.set(element, act)
}

/** What only paper shows. It is made when it is needed. */
export function forPrint(content: () => Child): HTMLElement {
  const holder = el('div.printed')
  onPrint(holder, () => {
    fill(holder, content())
    prepareForPrint(holder)
  })
  return holder
}

export function prepareForPrint(root: Element): void {
  for (const element of root.querySelectorAll('[data-prints]')) actions.get(element)?.()
}
