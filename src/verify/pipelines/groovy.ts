import { UNKNOWN } from '../test-commands/call.ts'
import { malformed } from './document.ts'

export interface Token {
  kind: 'word' | 'string' | 'mark'
  text: string
  line: number
}

/** A statement up to its block, such as `dir('api')`, and the statements inside the block. */
export interface Statement {
  head: Token[]
  body: Statement[] | undefined
}

const TOKEN =
  /\/\/.*|^#!.*|\/\*[\s\S]*?\*\/|(?<=~ *)\/(?:\\.|[^/\n\\])*\/|'''(?:\\[\s\S]|[^\\])*?'''|"""(?:\\[\s\S]|[^\\])*?"""|'(?:\\.|[^'\\\n])*'|"(?:\\.|\$\{[^{}\n]*\}|[^"\\\n$]|\$(?!\{))*"|[\w.$]+|[=!]=|&&|\|\||\n|\S/g
const MAX_DEPTH = 200

/** The block structure of a Jenkinsfile. */
export function parseGroovy(file: string, source: string): Statement[] {
  const root: Statement[] = []
  const open = [{ body: root, line: 1, brackets: 0 }]
  let head: Token[] = []
  let line = 1
  for (const [text] of source.matchAll(TOKEN)) {
    const block = open.at(-1) as (typeof open)[number]
    const end = (body?: Statement[]) => {
      if (head.length > 0 || body) block.body.push({ head, body })
      head = []
    }
    if (text === "'" || text === '"') throw malformed({ file, line }, 'This string is never closed.')
    if (text === '{') {
      const body: Statement[] = []
      end(body)
      if (open.push({ body, line, brackets: 0 }) > MAX_DEPTH) throw malformed({ file, line }, 'Blocks nest too deeply.')
    } else if (text === '}') {
      end()
      open.pop()
      if (open.length === 0) throw malformed({ file, line }, 'This brace closes nothing.')
    } else if (text === '\n' || text === ';') {
      if (block.brackets <= 0 && !/^[,+]$/.test(head.at(-1)?.text ?? '')) end()
    } else if (/^['"]/.test(text)) head.push({ kind: 'string', text: stringValue(text), line })
    else if (!/^(\/[/*]|#!)/.test(text)) {
      block.brackets += /^[([]$/.test(text) ? 1 : /^[)\]]$/.test(text) ? -1 : 0
      head.push({ kind: /^[\w$]/.test(text) ? 'word' : 'mark', text, line })
    }
    line += text.split('\n').length - 1
  }
  if (open.length > 1) throw malformed({ file, line: open.at(-1)?.line ?? line }, 'This block is never closed.')
  return head.length > 0 ? [...root, { head, body: undefined }] : root
}

function stringValue(literal: string): string {
  const width = /^('''|""")/.test(literal) && literal.length >= 6 ? 3 : 1
  return literal
    .slice(width, -width)
    .replace(/\\([\s\S])|\$\{[^}]*\}|\$[\w.]+/g, (match, escaped: string | undefined) => {
      if (escaped) return escaped === '\n' ? '' : escaped === 'n' ? '\n' : escaped
      return literal.startsWith('"') ? UNKNOWN : match
    })
}
