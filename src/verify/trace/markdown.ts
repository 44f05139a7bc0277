import { collapseSpaces } from '../text.ts'

const INVISIBLE = /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu

/** Most text needs no escape, and a large matrix holds tens of thousands of pieces. */
const HARMLESS = /^[A-Za-z](?:[A-Za-z\d,.:;'"()/=+@%?!-]| (?=\S)|(?<=[A-Za-z\d])_(?=[A-Za-z\d]))*$/
const MAX_HARMLESS_LENGTH = 2000

export const isHarmless = (text: string) => text.length <= MAX_HARMLESS_LENGTH && HARMLESS.test(text)
const escapeUnit = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
const onOneLine = (text: string) => collapseSpaces(text).trim().replace(INVISIBLE, escapeUnit)

/** Any text as one line of Markdown that shows as that text: no markup, link, HTML or table cell comes of it. */
export function plain(text: string): string {
  if (isHarmless(text)) return text
  return onOneLine(text)
    .replace(
      /[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+>-](?=[\s#+-]|$)|(?<=^\d+)[.)](?=\s|$)|#$/gu,
      '\\$&',
    )
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replaceAll('<', '&lt;')
    .replace(/^>/, '&gt;')
}

/** A path or a command as a code span, where that is safe in a table and for any reader; otherwise as plain text. */
export function code(text: string): string {
  if (isHarmless(text)) return `\`${text}\``
  return /[`|<]/.test(text) || text.trim() === '' ? plain(text) : `\`${onOneLine(text)}\``
}

/** The cells must be escaped already. */
export function markdownTable(head: string[], rows: (string | number)[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** A YAML value on one line. It holds no markup either, because some viewers render frontmatter as Markdown. */
export function yamlValue(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]|(?<=\])\(/g,
    escapeUnit,
  )
}
