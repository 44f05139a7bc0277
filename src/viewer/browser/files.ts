import type { StoredFile } from '../model.ts'
import { button, type Child, el, fill, later, set } from './dom.ts'
import { formatSize } from './format.ts'
import { loadBytes } from './source.ts'
import { codeLines, textView } from './text-view.ts'

const MAX_EXCERPT_LINES = 60
const MAX_EXCERPT_CHARACTERS = 12_000
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches a terminal's colour codes.
const COLOURS = /\x1b\[[\d;]*m/g

/** A whole file, or why it is not there. */
export function fileView(file: StoredFile, line: number | null = null): HTMLElement {
  if (!file.hash) return absence(file)
  return later(
    loadBytes(file.hash).then((bytes) => {
      const save = button('Save', () => download(file.path, bytes))
      const text = new TextDecoder().decode(bytes).replace(COLOURS, '')
      if (!file.path.startsWith('attempt-') && text.includes('\0'))
        return el('div.tools', el('span.quiet', `Binary, ${formatSize(file.sizeBytes)}`), el('span.gap'), save)
      const holder = el('div')
      const show = (isIndented: boolean) => {
        const toggle = button(isIndented ? 'As stored' : 'Indent JSON', () => {
          show(!isIndented)
          holder.querySelector<HTMLElement>('.toggle')?.focus()
        })
        toggle.className = 'toggle'
        const tools = [text.startsWith('{"') && toggle, save]
        fill(holder, textView(isIndented ? indentJsonLines(text) : text, { line, tools }))
      }
      show(false)
      return holder
    }),
  )
}

export function openFile(file: StoredFile, line: number | null = null): void {
  const dialog = set(el('dialog'), { 'aria-label': file.path })
  const close = button('Close', () => dialog.close())
  fill(dialog, el('header', el('h2', el('code', file.path)), close), fileView(file, line))
  dialog.addEventListener('close', () => dialog.remove())
  dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close())
  document.body.append(dialog)
  dialog.showModal()
}

/** The test that begins at `line`, with the comments above it. */
export function excerpt(file: StoredFile, line: number | null): Child {
  if (!file.hash) return absence(file)
  if (line === null) return undefined
  return later(
    loadBytes(file.hash).then((bytes) => {
      const lines = new TextDecoder().decode(bytes).split('\n')
      let first = line - 1
      while (first > Math.max(0, line - 7) && /^\s*(\/\/|\/?\*|#|@|\[)/.test(lines[first - 1] ?? '')) first--
      const end = endOfBlock(lines, line - 1)
      const whole = lines.slice(first, end).join('\n')
      const text = lines
        .slice(first, Math.min(end, line + MAX_EXCERPT_LINES))
        .join('\n')
        .slice(0, MAX_EXCERPT_CHARACTERS)
      const rest = text.length < whole.length && button('Show the rest in its file', () => openFile(file, line))
      return [codeLines(text, first + 1, { target: line }), rest && el('div.more', rest)]
    }),
  )
}

/** Goes by indentation, which every language's tests keep to. The whole file is one click away where they do not. */
function endOfBlock(lines: string[], start: number): number {
  const depthOf = (line: string) => line.search(/\S/)
  const depth = depthOf(lines[start] ?? '')
  let end = start + 1
  let hasBody = false
  for (let at = end; at < lines.length; at++) {
    const line = lines[at] ?? ''
    if (depthOf(line) < 0) continue
    const isHeading: boolean = !hasBody && /^\s*(@|#?\[)/.test(lines[end - 1] ?? '')
    if (depthOf(line) > depth) hasBody = true
    else if (!isHeading && (depthOf(line) < depth || !/^\s*([{})\]]|end\b)/.test(line))) break
    end = at + 1
  }
  return end
}

function absence({ absence }: StoredFile): HTMLElement {
  return el('p.absence', el('span.badge.warn', absence?.word), ' ', absence?.reason)
}

/** Agents print one JSON event a line. */
function indentJsonLines(text: string): string {
  return text.replace(/^\{".*$/gm, (line) => {
    try {
      return JSON.stringify(JSON.parse(line), null, 2).replace(/\\(.)/g, (all, char) => (char === 'n' ? '\n' : all))
    } catch {
      return line
    }
  })
}

function download(path: string, bytes: ArrayBuffer): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }))
  set(el('a'), { href, download: path.split('/').at(-1) }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
