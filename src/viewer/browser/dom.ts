// The only place where text enters the document, and it enters as text nodes.

export type Child = Node | string | false | null | undefined | Child[]
type Attributes = Record<string, string | number | boolean | undefined>

/** Characters that are invisible, or that reorder the text around them. */
const UNSEEN = /(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

/** `tag` may carry classes, as in `span.badge.good`. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag | `${Tag}.${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [name, ...classes] = tag.split('.')
  const element = document.createElement(name as Tag)
  if (classes.length > 0) element.className = classes.join(' ')
  return append(element, children)
}

export function svg(name: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return append(set(document.createElementNS('http://www.w3.org/2000/svg', name), attributes), children)
}

export function set<E extends Element>(element: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value))
  }
  return element
}

export function append<E extends Element>(parent: E, child: Child): E {
  if (Array.isArray(child)) for (const each of child) append(parent, each)
  else if (child) parent.append(typeof child === 'string' ? visible(child) : child)
  return parent
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren()
  append(parent, children)
}

/** Shows `content` once it has loaded, or why it could not be. */
export function later(content: Promise<Child>, waiting = 'Loading…'): HTMLElement {
  const holder = el('div', el('p.quiet.waiting', waiting))
  content.then(
    (child) => fill(holder, child),
    (error: Error) => fill(holder, set(el('p.alert', error.message), { role: 'alert' })),
  )
  return holder
}

export function link(route: string, ...children: Child[]): HTMLAnchorElement {
  return set(el('a', children), { href: `#/${route}` })
}

export function button(label: Child, act: () => void): HTMLButtonElement {
  const element = set(el('button', label), { type: 'button' })
  element.addEventListener('click', act)
  return element
}

export function searchBox(label: string, onInput: (text: string) => void): HTMLInputElement {
  const input = set(el('input'), { type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false' })
  input.addEventListener('input', () => onInput(input.value))
  return input
}

/** A row that opens. Its body is made when it first does. */
export function disclosure(summary: HTMLElement, body: () => Child, isOpen = false): HTMLDetailsElement {
  const details = el('details', summary)
  const ensureBody = () => {
    if (details.open && details.childElementCount === 1) details.append(el('div.body', body()))
  }
  details.open = isOpen
  details.addEventListener('toggle', ensureBody)
  ensureBody()
  return details
}

function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSEEN, (char) => {
    const code = char.charCodeAt(0).toString(16)
    return char < '\u0100' ? `\\x${code.padStart(2, '0')}` : `\\u${code}`
  })
}
