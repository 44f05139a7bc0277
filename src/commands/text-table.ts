import { eastAsianWidth } from 'get-east-asian-width'
import { escapeControls, oneLine, renderStyles } from './text.ts'

/** Aligns rows in columns two spaces apart. A column that is empty throughout takes no room. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => ({ text: oneLine(cell), width: widthOf(cell) })))
  const widths: number[] = []
  for (const row of cells) {
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width)
  }
  const pad = ({ text, width }: { text: string; width: number }, column: number) =>
    widths[column] ? text + ' '.repeat(widths[column] - width + 2) : ''
  return cells.map((row) => row.map(pad).join('').trimEnd()).join('\n')
}

/** How many columns of a terminal the text takes. */
export function widthOf(cell: string): number {
  if (/^[ -"$-9;-~]*$/.test(cell)) return cell.length
  const shown = renderStyles(escapeControls(oneLine(cell)), false)
  if (/^[ -~]*$/.test(shown)) return shown.length
  return [...shown.replace(/\p{M}/gu, '')].reduce((sum, char) => sum + eastAsianWidth(char.codePointAt(0) ?? 0), 0)
}
