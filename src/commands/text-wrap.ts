import { FLOW_MARK } from './text.ts'
import { widthOf } from './text-table.ts'

const MIN_WIDTH = 24
/** A command in backticks stays on one line, so that it can be copied. */
const WORD = /(?:`[^`]{1,80}`|[^ ])+/g

/** Breaks the `flowing` part of each line between words, to fit `columns`. Other text is left whole. */
export function wrapText(text: string, columns: number): string {
  const wrapLine = (line: string) => {
    const at = line.indexOf(FLOW_MARK)
    if (at < 0 || widthOf(line) <= columns) return line
    const head = line.slice(0, at)
    const margin = widthOf(head)
    if (columns - margin < MIN_WIDTH) return line
    const rows: string[][] = []
    let room = 0
    for (const word of line.slice(at).match(WORD) ?? []) {
      const width = widthOf(word)
      if (rows.length === 0 || width > room) {
        rows.push([])
        room = columns - margin
      }
      rows.at(-1)?.push(word)
      room -= width + 1
    }
    return head + rows.map((words) => words.join(' ')).join(`\n${' '.repeat(margin)}`)
  }
  return text.split('\n').map(wrapLine).join('\n')
}
