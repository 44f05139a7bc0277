import { escapeRegExp } from '../../store/secret-shapes.ts'
import type { Citation, CitedTest } from './citations.ts'

const COMMENT_LINE = /^\s*(?:\/\/|\/\*|\*|#|--|;)/
const SKIP_MARK =
  /\b(?:x(?:it|test|specify|scenario)\b|DISABLED_)|@(?:Ignore|Disabled|skip|ignore|wip)\b|^\s*(?:skip|pending)\b|\bskip:/

/** For a language with no parser: the title must stand in the code, as whole words, with no skip mark beside it. */
export function findInText(text: string, { file, title, line }: Citation): CitedTest {
  const leaf =
    title
      .split(/ [>›»] |::/)
      .at(-1)
      ?.trim()
      .replace(/\(\)$/, '') ?? ''
  const quoted = JSON.stringify(title)
  if (leaf.length < 5) return { kind: 'missing', reason: `${quoted} is too short to look for in the text of ${file}` }
  const pattern = new RegExp(`(?<![\\p{L}\\d_])${escapeRegExp(leaf)}(?![\\p{L}\\d_])`, 'u')
  const lines = text.split('\n')
  const found = [...lines.entries()]
    .filter(([, code]) => pattern.test(code) && !COMMENT_LINE.test(code))
    .map(([at]) => at)
  const index = found.findLast((at) => at < (line ?? 0)) ?? found[0]
  if (index === undefined) return { kind: 'missing', reason: `the text of ${file} has no test titled ${quoted}` }
  const before = /^\s*@/.test(lines[index - 1] ?? '') ? lines[index - 1] : ''
  const after = /^\s*(?:skip|pending)\b/.test(lines[index + 1] ?? '') ? lines[index + 1] : ''
  if ([before, lines[index]?.replace(leaf, ''), after].some((code) => SKIP_MARK.test(code ?? ''))) {
    return { kind: 'missing', reason: `${quoted} is marked as skipped in ${file}` }
  }
  return { kind: 'text', file, line: index + 1, title }
}
