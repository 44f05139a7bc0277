import { type Document, isMap, isScalar, LineCounter, parseDocument } from 'yaml'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'

const BLOCK = /^(\s*---[ \t]*\r?\n)((?:.*\r?\n)*?)---[ \t]*(?:\r?\n|$)/

export interface Frontmatter {
  fields: Record<string, unknown>
  /** The line of each field in the file. */
  lines: Record<string, number>
  document: Document
  body: string
}

/** Reads a Markdown file that opens with a YAML mapping. Any fault is reported with its line. */
export function parseFrontmatter(bytes: Uint8Array, file: string): Frontmatter {
  const text = decodeText(bytes, file)
  const malformed = (line: number, reason: string) =>
    new TeaError('MALFORMED_FRONTMATTER', `${file}:${line}: ${reason}`, {
      hint: 'Correct that line. The file was left as it is.',
      file,
      line,
    })
  const [block, opening = '', yaml = ''] = BLOCK.exec(text) ?? []
  if (block === undefined) throw malformed(1, 'It must open with YAML between two lines of ---.')
  const lineCounter = new LineCounter()
  const lineAt = (offset: number) => opening.split('\n').length - 1 + lineCounter.linePos(offset).line
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false })
  const [error] = document.errors
  if (error) throw malformed(lineAt(error.pos[0]), `Its YAML is not valid: ${error.message}.`)
  if (!isMap(document.contents)) throw malformed(2, 'Its YAML must be a mapping.')
  const keys = document.contents.items.map(({ key }) => key).filter((key) => isScalar(key))
  const lines = Object.fromEntries(keys.map((key) => [String(key.value), lineAt(key.range?.[0] ?? 0)]))
  try {
    // Through JSON, so that an alias that contains itself is refused here.
    return { fields: JSON.parse(JSON.stringify(document.toJS())), lines, document, body: text.slice(block.length) }
  } catch (cause) {
    throw malformed(2, `Its YAML is not valid: ${(cause as Error).message.split('\n')[0]}.`)
  }
}
