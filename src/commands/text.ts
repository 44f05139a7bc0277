// Styles are written as Unicode noncharacters, and become escape sequences only after all real ones are escaped.
const STYLES = { reset: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const
const FIRST_MARK = 0xfdd0
const MARKS = /[\ufdd0-\ufdd7]/g

const markOf = (style: keyof typeof STYLES) => String.fromCharCode(FIRST_MARK + Object.keys(STYLES).indexOf(style))
const styled = (style: keyof typeof STYLES) => (text: string) => markOf(style) + text + markOf('reset')

export const bold = styled('bold')
export const dim = styled('dim')
export const red = styled('red')
export const green = styled('green')
export const yellow = styled('yellow')
export const cyan = styled('cyan')

export const FLOW_MARK = '\ufdd7'

/** Prose that ends its line. A terminal too narrow for it gets it broken between words, aligned under its start. */
export const flowing = (text: string) => FLOW_MARK + text

export function renderStyles(text: string, hasColour: boolean): string {
  const codes = Object.values(STYLES)
  return text.replace(MARKS, (mark) =>
    hasColour && mark !== FLOW_MARK ? `\x1b[${codes[mark.charCodeAt(0) - FIRST_MARK]}m` : '',
  )
}

const hex = (char: string, digits: number) => char.charCodeAt(0).toString(16).padStart(digits, '0')

/** Shows control and direction characters as escapes, and breaks up what a CI runner would read as a command. */
export function escapeControls(text: string): string {
  return text
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (char) =>
      char < '\u0100' ? `\\x${hex(char, 2)}` : `\\u${hex(char, 4)}`,
    )
    .replace(/^((?:[^\S\n]|[\ufdd0-\ufdd7])*):(?=[\ufdd0-\ufdd7]*:)/gm, '$1:\\')
    .replace(/#[\ufdd0-\ufdd7]*#(?=[\ufdd0-\ufdd7]*(vso|teamcity)?\[)/gi, '##\\')
}

/** JSON that parses to the same value, but holds nothing that a terminal or a CI runner would act on. */
export function safeJson(value: unknown, indent?: number): string {
  const risky = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]|:(?=:)|#(?=#(vso|teamcity)?\[)/gi
  return JSON.stringify(value, null, indent).replace(risky, (char) => `\\u${hex(char, 4)}`)
}

/** Keeps a name or a title on one line. */
export function oneLine(text: string): string {
  return text.replaceAll('\n', '\\n').replaceAll('\t', '\\t')
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces))
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? noun : nouns}`
}

export function formatSize(sizeBytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
  const power = Math.min(Math.floor(Math.log2(sizeBytes || 1) / 10), units.length - 1)
  return `${(sizeBytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`
}

/** An ISO time as people read it, in UTC like the reports. */
export function formatTime(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)}Z`
}

/** Colours a status or an outcome by what it means. */
export function verdictWord(word: string): string {
  if (/^(pass|complete|completed|committed|full|ok)$/i.test(word)) return green(word)
  return /^(fail|failed|rejected|incomplete|none)$/i.test(word) ? red(word) : yellow(word)
}
