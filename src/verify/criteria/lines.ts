import MarkdownIt, { type StateBlock, type Token } from 'markdown-it'
import { TeaError } from '../../errors.ts'
import { collapseSpaces } from '../text.ts'

/** One line of a Markdown document, with the structure around it. A code block is one `Line`. */
export interface Line {
  kind: 'heading' | 'item' | 'text' | 'row' | 'code' | 'rule'
  /** 1-based. */
  number: number
  /** As typed, without its list marker or checkbox. Testing this first saves parsing the inline Markdown. */
  source: string
  /** A heading's level, else 0. */
  level: number
  /** How many lists enclose it. A top-level item and its wrapped lines have 1. */
  depth: number
  indent: number
  /** An item's number, as written. */
  ordinal: string | null
  /** Whether it is the first line of its block. */
  opens: boolean
  isQuoted: boolean
  /** A fence's language, which may be empty. Null for all else, indented code included. */
  language: string | null
  /** A row's cells and those of its table's header, as plain text. */
  cells(): { header: string[]; row: string[] }
  plain(): PlainText
}

export interface PlainText {
  text: string
  /** The bold words that it starts with. */
  bold: string
}

const MAX_NESTING = 100
const CHECKBOX = /^\[[ xX~✓✔-]?\](?:\s+|$)/
/** List markers that CommonMark does not know, or does not let interrupt a paragraph. */
const TYPED_MARKER =
  /^(?:(\d{1,3}(?:\.\d{1,3})*[a-z]?)(?:[.)]\s+|[、．）]\s*)|(\d{1,3}(?:\.\d{1,3})+)\s+(?=\*|\p{Lu})|(\d{1,2})\.(?=\p{Lu}|\p{Lo}|\*\*)|[•●▪◦☐☑☒✅✓✔⬜]\ufe0f?\s*|\[[ xX]\]\s+)/u

const markdown = new MarkdownIt({ html: true, maxNesting: MAX_NESTING })
// An HTML block would swallow the list after `<details>`, and `[AC1]: text` would vanish as a link definition.
markdown.disable(['html_block', 'reference'])
markdown.core.ruler.enableOnly(['block'])
markdown.block.ruler.before('heading', 'comment', skipComment, { alt: ['paragraph', 'blockquote'] })

/** Flattens Markdown into lines. `source` has only `\n` line ends. */
export function readLines(source: string, file: string): Line[] {
  // Pasted text often has a no-break space after `##` or `1.`, where CommonMark wants a plain one.
  const text = source.replaceAll('\u00a0', ' ')
  const typed = text.split('\n')
  const tokens = markdown.parse(text, { lastCommentEnd: text.lastIndexOf('-->') })
  const lines: Line[] = []
  let depth = 0
  let quotes = 0
  let item: Token | undefined
  let header: string[] = []
  const add = (kind: Line['kind'], at: number, source: string, more: Partial<Line>) => {
    const line = makeLine(kind, at + 1, source)
    line.indent = /^[ \t]*/.exec(typed[at] ?? '')?.[0].replaceAll('\t', '    ').length ?? 0
    line.depth = depth
    line.isQuoted = quotes > 0
    lines.push(Object.assign(line, more))
  }
  const addParagraph = (at: number, content: string) => {
    const sources = content.split('\n').map((source) => source.trim())
    const places = sources.map((source, index) => {
      const first = index === 0 ? item : undefined
      // A line in the first column only continues a list item by CommonMark's lazy rule.
      const isOutside = depth === 0 || (!first && index > 0 && /^[^\s>]/.test(typed[at + index] ?? ''))
      const marker = isOutside ? TYPED_MARKER.exec(source) : null
      sources[index] = source.slice(marker?.[0].length ?? 0).replace(first || marker ? CHECKBOX : /^$/, '')
      const ordinal = first?.info || (marker?.[1] ?? marker?.[2] ?? marker?.[3] ?? null)
      const leaves = isOutside && /^(\*\*|__|AC[-\s#]*\d|acceptance criteria)/i.test(source)
      return { isItem: Boolean(first || marker), ordinal, depth: marker ? 1 : leaves ? 0 : depth }
    })
    let parsed: PlainText[] | undefined
    for (const [index, { isItem, ordinal, depth }] of places.entries()) {
      const plain = () => {
        parsed ??= readParagraph(sources)
        return parsed[index] as PlainText
      }
      add(isItem ? 'item' : 'text', at + index, sources[index] ?? '', {
        ordinal,
        depth,
        opens: index === 0 || isItem,
        plain,
      })
    }
    item = undefined
  }
  for (const [index, token] of tokens.entries()) {
    const at = token.map?.[0] ?? 0
    const content = tokens[index + 1]?.content ?? ''
    if (token.level >= MAX_NESTING - 2) throw tooDeep(file, at + 1)
    if (item && token.type !== 'paragraph_open' && !(token.type === 'heading_open' && token.markup === '-')) {
      if (token.type === 'heading_open') {
        addParagraph(at, content)
        continue
      }
      addParagraph(item.map?.[0] ?? at, '')
    }
    if (token.type === 'list_item_open') [item, depth] = [token, depth + 1]
    else if (token.type === 'list_item_close') depth--
    else if (token.type.startsWith('blockquote_')) quotes += token.nesting
    else if (token.type === 'paragraph_open') addParagraph(at, content)
    else if (token.type === 'hr') add('rule', at, '', {})
    else if (token.type === 'heading_open') {
      // People put `---` straight under a sentence to draw a line, not to make it a heading.
      const isSentence = token.markup === '-' && (depth > 0 || /\n|\*\*|[.。]$|^AC[-\s#]*\d|^Given /.test(content))
      if (isSentence || (depth > 0 && (typed[at] ?? '').startsWith('   '))) addParagraph(at, content)
      else add('heading', at, content, { level: Number(token.tag.slice(1)), depth: 0 })
    } else if (token.type === 'fence' || token.type === 'code_block') {
      const language = token.type === 'fence' ? (token.info.trim().split(/\s/)[0] ?? '').toLowerCase() : null
      add('code', at, token.content, { language, plain: () => ({ text: token.content.trimEnd(), bold: '' }) })
    } else if (token.type === 'tr_open') {
      const sources: string[] = []
      for (let cell = index + 1; tokens[cell]?.nesting === 1; cell += 3) sources.push(tokens[cell + 1]?.content ?? '')
      if (tokens[index - 1]?.type === 'thead_open') header = sources.map(plainText)
      else
        add('row', at, sources.join(' | '), {
          cells: cellsOf(header, sources),
          opens: tokens[index - 1]?.nesting === 1,
        })
    }
  }
  return lines
}

export function makeLine(kind: Line['kind'], number: number, source: string): Line {
  let parsed: PlainText | undefined
  return {
    kind,
    number,
    source,
    level: 0,
    depth: 0,
    indent: 0,
    ordinal: null,
    opens: true,
    isQuoted: false,
    language: null,
    cells: noCells,
    plain() {
      parsed ??= readInline(source)[0] as PlainText
      return parsed
    },
  }
}

/** Inline Markdown reduced to its text and code. */
export function plainText(source: string): string {
  return readInline(source)
    .map(({ text }) => text)
    .join(' ')
}

const noCells = () => ({ header: [], row: [] })
const cellsOf = (header: string[], sources: string[]) => () => ({ header, row: sources.map(plainText) })

function readParagraph(sources: string[]): PlainText[] {
  const lines = readInline(sources.join('\n'))
  // A code span that wraps hides its line break, so then each line is read alone.
  return lines.length === sources.length ? lines : sources.map((source) => readInline(source)[0] as PlainText)
}

function readInline(source: string): PlainText[] {
  if (!/[*_`[<&\\~]/.test(source)) return source.split('\n').map((text) => ({ text: squeeze(text), bold: '' }))
  const tokens: Token[] = []
  markdown.inline.parse(source, markdown, {}, tokens)
  let line: PlainText = { text: '', bold: '' }
  const lines = [line]
  let strong = 0
  let isLead = true
  const breakLine = () => {
    line = { text: '', bold: '' }
    lines.push(line)
    isLead = true
  }
  for (const { type, content, nesting } of tokens) {
    if (type.startsWith('strong_')) strong += nesting
    else if (type.endsWith('break')) breakLine()
    else if (
      type === 'html_inline' &&
      /^<(!--|br\s*\/?>|\/?(details|summary|b|strong|em)>|a (id|name)=|\/a>)/i.test(content)
    ) {
      line.text += ' '
      for (const _ of content.matchAll(/\n/g)) breakLine()
    } else {
      // Struck text keeps its marks: it reads differently, and striking it changes the criterion.
      const text = type.startsWith('s_') ? '~~' : content
      line.text += text
      if (isLead && strong > 0) line.bold += text
      else if (line.bold ? text !== '' : /[\p{L}\p{N}]/u.test(text)) isLead = false
    }
  }
  return lines.map(({ text, bold }) => ({ text: squeeze(text), bold: squeeze(bold) }))
}

function squeeze(text: string): string {
  return collapseSpaces(text.replace(/[\u200b\ufeff]/g, '')).trim()
}

/** Passes over an HTML comment that has its lines to itself. One that is never closed is text, and hides nothing. */
function skipComment(state: StateBlock, start: number, end: number, isProbe: boolean): boolean {
  const from = (state.bMarks[start] ?? 0) + (state.tShift[start] ?? 0)
  if (!state.src.startsWith('<!--', from) || from > Number(state.env.lastCommentEnd)) return false
  const close = state.src.indexOf('-->', from) + 3
  let last = start
  while (last < end - 1 && (state.eMarks[last] ?? 0) < close) last++
  if (last === start && state.src.slice(close, state.eMarks[last]).trim() !== '') return false
  if (!isProbe) state.line = last + 1
  return true
}

function tooDeep(file: string, line: number): TeaError {
  return new TeaError('NESTED_TOO_DEEP', `${file}:${line} nests lists or quotes too deeply to be read in full.`, {
    hint: 'Keep to fewer than 48 levels.',
    file,
    line,
  })
}
