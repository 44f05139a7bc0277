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
  onPrint(holder, () => fill(holder, content()))
  return holder
}

/** An action may add elements that have actions of their own. */
export function prepareForPrint(root: Element, done = new Set<Element>()): void {
  const waiting = [...root.querySelectorAll('[data-prints]')].filter((element) => !done.has(element))
  for (const element of waiting) {
    done.add(element)
    actions.get(element)?.()
  }
  if (waiting.length > 0) prepareForPrint(root, done)
}
