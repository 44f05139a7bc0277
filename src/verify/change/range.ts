import { isUtf8 } from 'node:buffer'
import type { Position, Range } from './plan.ts'
import { refuse } from './refusal.ts'

const LF = 0x0a
const CR = 0x0d
const BYTE_ORDER_MARK = '\ufeff'

/** Replaces a range of a file. The edit is made on bytes, so no byte outside the range can change. */
export function replaceRange(bytes: Buffer, range: Range, text: string): Buffer {
  if (/^(fffe|feff)/.test(bytes.toString('hex', 0, 2))) {
    invalid('The file is UTF-16, and UTF-8 text cannot be put into it.', 'Save the file as UTF-8 first.')
  }
  const [start, end] = [offsetOf(bytes, range.start), offsetOf(bytes, range.end)]
  if (end < start) invalid(`The end ${show(range.end)} lies before the start ${show(range.start)}.`, 'Swap them.')
  if (start === 0 && bytes.toString('utf8', 0, 3) === BYTE_ORDER_MARK && !(end > 0 && text[0] === BYTE_ORDER_MARK)) {
    invalid(
      "1:1 lies before the file's byte order mark, which the edit would remove or displace.",
      'The mark is column 1 of line 1, so the first visible character begins at 1:2.',
    )
  }
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(text), bytes.subarray(end)])
}

/** Only LF ends a line, and columns count UTF-16 code units. */
function offsetOf(bytes: Buffer, position: Position): number {
  let offset = 0
  for (let line = 1; line < position.line; line++) {
    offset = bytes.indexOf(LF, offset) + 1
    if (offset === 0) invalid(`${show(position)} lies past the last line, which is ${line}.`, 'Read the file again.')
  }
  let column = 1
  while (column < position.column) {
    if (offset === bytes.length || bytes[offset] === LF) {
      invalid(
        `${show(position)} lies past the end of its line, which is at column ${column}.`,
        'To take in the line break, end at column 1 of the next line.',
      )
    }
    const sizeBytes = characterSize(bytes, offset, position)
    offset += sizeBytes
    column += sizeBytes === 4 ? 2 : 1
  }
  if (column > position.column) {
    invalid(`${show(position)} splits a character that takes two columns.`, 'Move it one column to either side.')
  }
  if (bytes[offset] === LF && bytes[offset - 1] === CR) {
    invalid(
      `${show(position)} splits a CRLF line ending.`,
      'Move it back one column, or to the start of the next line.',
    )
  }
  return offset
}

/** A byte that is not UTF-8 is one column, as it is in Latin-1 and as U+FFFD. */
function characterSize(bytes: Buffer, offset: number, position: Position): number {
  const lead = bytes[offset] ?? 0
  if (lead < 0x80) return 1
  const sizeBytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
  if (isUtf8(bytes.subarray(offset, offset + sizeBytes))) return sizeBytes
  if (offset + 1 < bytes.length && bytes.toString('utf8', offset, offset + 2).length === 1) {
    invalid(
      `${show(position)} follows bytes that are not UTF-8, and that decoders count in different ways.`,
      'Replace the whole line: from its column 1 to column 1 of the next.',
    )
  }
  return 1
}

const show = ({ line, column }: Position) => `${line}:${column}`

function invalid(message: string, suggestedFix: string): never {
  refuse('change-range-invalid', message, suggestedFix)
}
