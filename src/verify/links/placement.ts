import type { Block } from '../tests/model.ts'
import { indentOf, type Note } from './comments.ts'

/** Whose a comment is. */
export type Placement =
  /** Directly above a block, or on its first line. It speaks for the block and all that is in it. */
  | { kind: 'lead'; block: number }
  /** Inside a test. It speaks for that test alone. */
  | { kind: 'body'; block: number }
  /** It speaks for the blocks below it, until the next banner or `untilLine`. A silent one only ends the last. */
  | { kind: 'banner'; untilLine: number; isSilent: boolean }
  | { kind: 'header' }
  /** About other code. */
  | { kind: 'none' }

const IMPORT_LINE =
  /^\s*(?:import\b|from \S+ import|package |using |use |namespace |require\b|.*\brequire\(|\} from |jest\.mock|vi\.mock)/
const PROLOGUE_LINE = /^\s*(?:$|<\?php|#!|['"]use strict|declare\(strict_types)/
const OPENS_WITH_ID = /^\W*(?:AC|N?FR|REQ|Story)[-_ :#]*[\dA-Z]/

export function startOf(block: Block): number {
  return block.firstLine ?? block.line
}

/** Places each comment of a file by where it stands among the blocks. */
export class Layout {
  readonly #blocks: Block[]
  readonly #source: string[]
  /** The lines that hold nothing but a comment. */
  readonly #commentLines = new Set<number>()
  /** By line: the innermost block that holds it. */
  readonly #holders: (number | undefined)[] = []
  readonly #starts = new Map<number, number>()
  readonly #ends: number[] = []
  /** By line: the first line at or below it that is not blank or a comment, and the first that is not a comment. */
  readonly #nextCode: number[] = []
  readonly #nextGap: number[] = []
  readonly #nextBlock: (number | undefined)[] = []
  readonly #firstCodeLine: number
  readonly #firstBlockLine: number
  readonly #lastImportLine: number

  constructor(blocks: Block[], notes: Note[], source: string[]) {
    this.#blocks = blocks
    this.#source = source
    for (const note of notes)
      for (let line = note.line; !note.isInline && line <= note.endLine; line++) this.#commentLines.add(line)
    for (const [index, block] of blocks.entries()) {
      const start = startOf(block)
      let end = block.endLine
      // Where indentation ends a block, a parser may count the comments after it as its last lines.
      while (
        end > start &&
        (this.#isBlank(end) || (this.#commentLines.has(end) && this.#indent(end) <= this.#indent(start)))
      )
        end--
      this.#ends.push(end)
      for (let line = start; line <= end; line++) this.#holders[line] = index
      if (!this.#starts.has(start)) this.#starts.set(start, index)
    }
    for (let line = source.length; line >= 1; line--) {
      const isComment = this.#commentLines.has(line)
      this.#nextCode[line] = isComment || this.#isBlank(line) ? (this.#nextCode[line + 1] ?? line + 1) : line
      this.#nextGap[line] = isComment ? (this.#nextGap[line + 1] ?? line + 1) : line
      this.#nextBlock[line] = this.#starts.get(line) ?? this.#nextBlock[line + 1]
    }
    this.#firstBlockLine = blocks.reduce((least, block) => Math.min(least, startOf(block)), source.length)
    const isCode = (index: number) => !this.#commentLines.has(index + 1)
    this.#firstCodeLine = source.findIndex((text, index) => isCode(index) && !PROLOGUE_LINE.test(text)) + 1
    const preamble = source.slice(0, this.#firstBlockLine - 1)
    this.#lastImportLine =
      preamble.findLastIndex(
        (text, index) => isCode(index) && !/^\s/.test(text) && IMPORT_LINE.test(text.slice(0, 200)),
      ) + 1
  }

  /** Whether no code precedes a comment. */
  isAtTop(note: Note): boolean {
    return note.line < this.#firstCodeLine
  }

  /** Whether the next thing below a comment is another comment. */
  isBare({ endLine }: Note): boolean {
    let line = endLine + 1
    while (line < this.#source.length && this.#isBlank(line)) line++
    return this.#commentLines.has(line)
  }

  place(note: Note): Placement {
    const holder = this.#holders[note.line]
    const block = this.#blocks[holder ?? -1]
    if (holder !== undefined && block && note.line <= block.line) return { kind: 'lead', block: holder }
    const inTest: Placement | undefined =
      holder !== undefined && block?.kind === 'test' ? { kind: 'body', block: holder } : undefined
    if (note.isInline) return inTest ?? { kind: 'none' }
    if (note.line < this.#lastImportLine) return { kind: 'header' }

    const codeLine = this.#nextCode[note.endLine + 1] ?? 0
    const touches = this.#nextGap[note.endLine + 1] === codeLine
    const next = this.#nextBlock[note.endLine + 1]
    const nextBlock = this.#blocks[next ?? -1]
    const isSibling =
      nextBlock !== undefined && nextBlock.parent === holder && note.indent <= this.#indent(startOf(nextBlock))
    if (next === undefined || !isSibling) return inTest ?? (this.isAtTop(note) ? { kind: 'header' } : { kind: 'none' })

    const precedesBlock = codeLine === startOf(nextBlock)
    const banner = {
      kind: 'banner',
      untilLine: this.#ends[holder ?? -1] ?? this.#source.length,
      isSilent: false,
    } as const
    if (precedesBlock && !note.isDecorated && (touches || (note.isDoc && !this.isAtTop(note))))
      return { kind: 'lead', block: next }
    if (inTest) return note.isDecorated && precedesBlock ? banner : inTest
    if (note.isDecorated && (precedesBlock || !this.isAtTop(note))) return banner
    const text = note.lines.filter((line) => line !== '')
    const isLabel = OPENS_WITH_ID.test(text[0] ?? '')
    if (this.isAtTop(note)) return { kind: 'header' }
    if (touches) return { kind: 'none' }
    if (note.line < this.#firstBlockLine && !(isLabel && precedesBlock && text.length <= 2)) return { kind: 'header' }
    return { ...banner, isSilent: !isLabel && text.length > 1 }
  }

  #isBlank(line: number): boolean {
    return (this.#source[line - 1] ?? '').trim() === ''
  }

  #indent(line: number): number {
    return indentOf(this.#source[line - 1])
  }
}
