import { isUtf8 } from 'node:buffer'
import { structuredPatch } from 'diff'
import { nameToBytes } from './names.ts'
import type { ObjectReader } from './objects.ts'
import type { Entry, EntryKind } from './tree.ts'
import type { FileDifference } from './tree-diff.ts'

const MAX_TEXT_BYTES = 4 << 20
/** The search costs the square of the lines that differ, so it is bounded. */
const MAX_CHANGED_LINES = 2000
const MODES: Partial<Record<EntryKind, string>> = { file: '100644', executable: '100755', symlink: '120000' }

/** A diff of one file as `git apply` reads it, or one line that says why there is none. */
export function patchOf(objects: ObjectReader, difference: FileDifference): string {
  const { path, before, after } = difference
  const note = (text: string) => `${quote(path)}: ${text}\n`
  const sides = [before, after].filter((entry) => entry !== undefined)
  if (sides.some(({ link }) => link === null)) return note('withheld')
  if (sides.some(({ link }) => link && objects.isPurged(link.hash))) return note('purged')
  const isSame = before?.link?.hash === after?.link?.hash
  const isRetyped = before && after && shapeOf(before) !== shapeOf(after)
  if (isRetyped) {
    return (
      patchOf(objects, { ...difference, after: undefined }) + patchOf(objects, { ...difference, before: undefined })
    )
  }
  if (!isSame && sides.some(({ sizeBytes }) => sizeBytes > MAX_TEXT_BYTES)) return note('too large to compare')
  const read = (entry: Entry | undefined) => (entry?.link && !isSame ? objects.read(entry.link) : Buffer.alloc(0))
  const [left, right] = [read(before), read(after)]
  if (sides.some(({ kind }) => kind === 'repository')) {
    return note(`nested repository, ${left.toString() || 'no commit'} → ${right.toString() || 'no commit'}`)
  }
  if ([left, right].some((bytes) => bytes.includes(0) || !isUtf8(bytes))) return note('binary content differs')

  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)]
  const hunks = hunksOf(left.toString(), right.toString())
  const names = hunks && `--- ${before ? a : '/dev/null'}\n+++ ${after ? b : '/dev/null'}\n`
  return `diff --git ${a} ${b}\n${modeLines(before, after)}${names}${hunks}`
}

const shapeOf = ({ kind }: Entry) => (kind === 'executable' ? 'file' : kind)

function modeLines(before: Entry | undefined, after: Entry | undefined): string {
  const [from, to] = [before && MODES[before.kind], after && MODES[after.kind]]
  if (!from) return `new file mode ${to}\n`
  if (!to) return `deleted file mode ${from}\n`
  return from === to ? '' : `old mode ${from}\nnew mode ${to}\n`
}

/** Quotes a path as Git does with `core.quotePath` off, so that names in any script stay readable. */
function quote(path: string): string {
  const octal = (char: string) => Array.from(nameToBytes(char), (byte) => `\\${byte.toString(8).padStart(3, '0')}`)
  const escaped = path.replace(/["\\]/g, '\\$&').replace(/[\p{Cc}\p{Cs}]/gu, (char) => octal(char).join(''))
  return escaped === path ? path : `"${escaped}"`
}

function hunksOf(before: string, after: string): string {
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES }
  const patch = before && after && structuredPatch('', '', before, after, undefined, undefined, options)
  if (!patch) return replaceAll(before, after)
  return patch.hunks
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}\n`
    })
    .join('')
}

function replaceAll(before: string, after: string): string {
  const side = (sign: string, text: string) => {
    const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? []
    const body = lines.map((line) =>
      line.endsWith('\n') ? sign + line : `${sign}${line}\n\\ No newline at end of file\n`,
    )
    return { range: `${sign}${lines.length > 0 ? 1 : 0},${lines.length}`, body: body.join('') }
  }
  const [removed, added] = [side('-', before), side('+', after)]
  return before === after ? '' : `@@ ${removed.range} ${added.range} @@\n${removed.body}${added.body}`
}
