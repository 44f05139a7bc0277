import { isUtf8 } from 'node:buffer'
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'
import type { ObjectReader } from './objects.ts'
import type { Entry } from './tree.ts'
import type { FileDifference } from './tree-diff.ts'

const MAX_TEXT_BYTES = 4 << 20
/** The search costs the square of the lines that differ, so it is bounded. */
const MAX_CHANGED_LINES = 2000

/** A unified diff of one file, or one line that says why there is none. */
export function patchOf(objects: ObjectReader, { path, before, after }: FileDifference): string {
  const sides = [before, after].filter((entry) => entry !== undefined)
  if (sides.some(({ link }) => link === null)) return `${path}: withheld\n`
  if (sides.some(({ link }) => link && objects.isPurged(link.hash))) return `${path}: purged\n`
  if (sides.some(({ sizeBytes }) => sizeBytes > MAX_TEXT_BYTES)) return `${path}: too large to compare\n`
  const kindChange =
    before && after && before.kind !== after.kind ? `${path}: ${before.kind} became ${after.kind}\n` : ''
  if (before?.link?.hash === after?.link?.hash) return kindChange
  const read = (entry: Entry | undefined) => (entry?.link ? objects.read(entry.link) : Buffer.alloc(0))
  const [left, right] = [read(before), read(after)]
  if ([left, right].some((bytes) => bytes.includes(0) || !isUtf8(bytes)))
    return `${kindChange}${path}: binary content differs\n`

  const [from, to] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null']
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY }
  const patch =
    left.length > 0 &&
    right.length > 0 &&
    createTwoFilesPatch(from, to, left.toString(), right.toString(), undefined, undefined, options)
  return kindChange + (patch || `--- ${from}\n+++ ${to}\n${replaceAll(left.toString(), right.toString())}`)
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
