import type { Block } from '../tests/model.ts'
import { findIds } from './ids.ts'
import { BULLET, type Label, readProse } from './reading.ts'
import { findStories } from './stories.ts'

export interface Pair {
  block: number
  labels: Label[]
}

interface Found {
  start: number
  end: number
  block: number | null
}

const QUOTED = /(?<!\w)'(.+?)'(?!\w)|"(.+?)"|`(.+?)`|“(.+?)”|‘(.+?)’|\b([Tt]est\w+)/g
/** All that may stand between an id and a title for the two to be a pair. */
const GLUE =
  /^(?:[^\p{L}\d]|P\d|\b(?:is|are|by|in|via|it|see|and|the|tests?|tested|cover(?:s|ed|age)|verifie[sd]|prove[sn]|exercise[sd]|check(?:s|ed)|for|maps?|to|x)\b)*$/iu
const POINTER = /(?:→|⇒|->|=>|\||\b(?:covered|tested|verified) (?:by|in):?)\s*(?:it\(|test\()?$/
const MAX_LINE_LENGTH = 1000

/** Finds the comments that pair an id with the exact title of a test in the same file. */
export class TitlePairs {
  /** Null where several tests have the title. */
  readonly #titles = new Map<string, number | null>()

  constructor(blocks: Block[]) {
    for (const [index, { kind, title, name, parent }] of blocks.entries()) {
      const suite = blocks[parent ?? -1]?.title
      const titles = kind === 'test' ? [title, name, suite && `${suite} > ${title}`] : []
      for (const each of titles) if (each) this.#titles.set(each, this.#titles.has(each) ? null : index)
    }
  }

  in(lines: string[]): Pair[] {
    const pairs: Pair[] = []
    let heading: Label[] = []
    let isDenied = false
    for (const line of lines.filter((each) => each.length <= MAX_LINE_LENGTH)) {
      const titles = this.#titlesIn(line)
      const rest = titles.reduce(
        (text, { start, end }) => text.slice(0, start) + '"'.repeat(end - start) + text.slice(end),
        line,
      )
      const labels = readProse([rest]).labels
      if (line === '') isDenied = false
      else if (labels.length === 0 && line.endsWith(':'))
        isDenied = readProse([line, 'AC-1']).labels[0]?.stance === 'denies'
      if (isDenied) continue
      if (labels.length > 0) {
        heading = titles.length === 0 ? labels.filter((label) => label.stance === 'claims') : []
        pairs.push(...pairsInLine(rest, titles, labels))
      } else if (findIds(line).length > 0) {
        // A title that has an id of its own is the next entry of the list, and not a test under the last one.
        heading = []
      } else if (titles.length > 0 && GLUE.test(rest) && !/[✗✘❌☐]|\[ \]/.test(rest)) {
        for (const { block } of titles) if (block !== null && heading.length > 0) pairs.push({ block, labels: heading })
      } else if (!BULLET.test(line) || line.endsWith(':')) heading = []
    }
    return pairs
  }

  #titlesIn(line: string): Found[] {
    const quoted = [...line.matchAll(QUOTED)].flatMap((match) => {
      const block = this.#titles.get(match.slice(1).find((text) => text !== undefined) ?? '')
      return block === undefined ? [] : [{ start: match.index, end: match.index + match[0].length, block }]
    })
    if (quoted.length > 0) return quoted
    // Unquoted, the title is all that is left of the line on one side of the id.
    const lists = findIds(line)
    const pointer = /.*(?:→|⇒|->|=>)/.exec(line)?.[0].length
    const spans = [
      [0, line.length],
      [lists[0]?.end, line.length],
      [pointer, line.length],
      [0, lists.at(-1)?.start],
    ]
    for (const [from, to] of spans) {
      const text = from === undefined || to === undefined ? '' : line.slice(from, to)
      const title = text
        .replace(/^(?:[-\s*+•✓✔✅:|)\]—–→⇒=>]|\[[xX]\])+/, '')
        .replace(/(?<![-\s:|([—–→⇒=>.])[-\s:|([—–→⇒=>.]+$/, '')
      const block = this.#titles.get(title)
      const start = line.indexOf(title, from)
      if (block !== undefined) return [{ start, end: start + title.length, block }]
    }
    return []
  }
}

/** A title takes the ids before it if the line opens with an id, and otherwise the ids after it. */
function pairsInLine(line: string, titles: Found[], labels: Label[]): Pair[] {
  const lists = findIds(line)
  const idsLead = (lists[0]?.start ?? 0) < (titles[0]?.start ?? 0)
  return titles.flatMap(({ start, end, block }) => {
    const list = idsLead ? lists.findLast((each) => each.end <= start) : lists.find((each) => each.start >= end)
    if (!list || block === null) return []
    const between = idsLead ? line.slice(list.end, start) : line.slice(end, list.start)
    const glue = findStories(between).reduceRight(
      (text, story) => text.slice(0, story.start) + text.slice(story.end),
      between,
    )
    if (!GLUE.test(glue) && !(idsLead && POINTER.test(between))) return []
    const position = lists.slice(0, lists.indexOf(list)).reduce((count, each) => count + each.ids.length, 0)
    const paired = labels
      .slice(position, position + list.ids.length)
      .filter((label, at) => label.id === list.ids[at]?.id)
    return [
      {
        block,
        labels: paired
          .filter((label) => label.stance !== 'denies')
          .map((label) => ({ ...label, stance: 'claims' as const })),
      },
    ]
  })
}
