import type { SourceComment } from '../tests/model.ts'

/** One block comment, or line comments that follow each other. */
export interface Note {
  line: number
  endLine: number
  indent: number
  /** Without comment marks and rules. */
  lines: string[]
  /** Code shares a line with it. */
  isInline: boolean
  /** Set off by a rule, or by `MARK:` or `region`. */
  isDecorated: boolean
  /** A documentation comment, which belongs to what follows it even across a blank line. */
  isDoc: boolean
  /** It holds a test or an assertion that was commented out, and so speaks of that. */
  isDeadCode: boolean
}

const RULE = /[-=*#~_+/─━═—•·]{3,}|[─━═]{2}|^(?:==|--) | (?:==|--)$/g
const SECTION_MARK = /^(?:MARK:|#?(?:end)?region\b|SECTION\b|<editor-fold)/
const DIRECTIVE =
  /^(?:eslint|biome-ignore|prettier-ignore|@ts-|istanbul |c8 |nolint|noqa|type: ignore|pylint:|go:|\+build|-\*- |!\/)/
const DEAD_CODE =
  /^(?:await )?(?:[xf]?(?:it|test|describe)(?:\.\w+)*\(\s*(?:['"`[]|$)|t\.Run\(|func Test\w*\(|(?:async )?def test\w*\(|(?:async )?fn \w+\(.*\{|#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Theory|Test|TestMethod)\]|(?:public )?(?:function|void) \w+\(|expect\(.*[);]$|(?:self\.|\$this->|Assert\.)?[aA]ssert[\w.!]*\(.*[);]$|require\.\w+\(|assert \S+ (?:==|is|in) )/

export function groupComments(comments: SourceComment[], source: string[]): Note[] {
  const groups: { comments: SourceComment[]; isInline: boolean; isLine: boolean }[] = []
  for (const comment of comments) {
    const text = comment.text.trim()
    const lines = text.split('\n')
    const endLine = comment.line + lines.length - 1
    const opensLine = source[comment.line - 1]?.trimStart().startsWith(lines[0]?.trim() ?? '')
    const isInline = !opensLine || !source[endLine - 1]?.trimEnd().endsWith(lines.at(-1) ?? '')
    const isLine = !text.startsWith('/*')
    const last = groups.at(-1)
    const isNext = last?.isLine && !last.isInline && last.comments.at(-1)?.endLine === comment.line - 1
    if (isNext && isLine && !isInline) last.comments.push({ text, line: comment.line, endLine })
    else groups.push({ comments: [{ text, line: comment.line, endLine }], isInline, isLine })
  }
  return groups.flatMap(({ comments, isInline }) => {
    const raw = comments.flatMap((each) => each.text.split('\n'))
    const first = comments[0]?.line ?? 1
    const isDoc = /^(?:\/\*\*|\/\/\/)(?![*/])/.test(raw[0] ?? '')
    const lines = raw.map(withoutMarks)
    // A banner and a test's own comment may touch. The banner ends with its last rule.
    const cut = lines.findLastIndex(isRuled) + 1
    const parts =
      !isDoc && isRuled(lines[0] ?? '') && cut > 0 && cut < lines.length && (cut > 1 || /\p{L}/u.test(lines[0] ?? ''))
        ? [0, cut]
        : [0]
    return parts.map((from, index): Note => {
      const part = lines.slice(from, parts[index + 1])
      return {
        line: first + from,
        endLine: first + from + part.length - 1,
        indent: indentOf(source[first - 1]),
        lines: part
          .filter((line) => !DIRECTIVE.test(line))
          .map((line) =>
            line
              .replace(RULE, ' ')
              .replace(/^MARK:(?: -)?|^#?endregion\b.*/, '')
              .trim(),
          ),
        isInline,
        isDecorated: isDoc ? isRuled(part.find((line) => line !== '') ?? '') : part.some(isRuled),
        isDoc,
        isDeadCode: part.some((line) => DEAD_CODE.test(line)),
      }
    })
  })
}

export function indentOf(line = ''): number {
  return line.length - line.trimStart().length
}

function isRuled(line: string): boolean {
  return /^(?:[-=*#~_+/─━═—•·]{3}|[─━═]{2}|(?:==|--) )|[-=*#~─━═]{3}$/.test(line) || SECTION_MARK.test(line)
}

function withoutMarks(line: string): string {
  return line
    .trim()
    .replace(/ ?\*\/$/, '')
    .replace(/^(?:\/\*(?:\*(?!\*))?|\/\/(?:[/!](?!\/))?|#{1,2}(?!#)|\*(?!\*))/, '')
    .replace(/<\/?(?:summary|remarks|para|p)>/g, '')
    .trim()
}
