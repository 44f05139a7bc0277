import type { Block, ParsedFile } from '../tests/model.ts'
import { type Banner, BannerReach, type Heading } from './banners.ts'
import { type Context, claimsOf, type Said, toClaim } from './claims.ts'
import { groupComments, type Note } from './comments.ts'
import { findIds } from './ids.ts'
import type { FileLabels, Labelling } from './model.ts'
import { Layout, type Placement, startOf } from './placement.ts'
import { BULLET, emptyReading, type Reading, readProse, readTitle } from './reading.ts'
import { TitlePairs } from './title-pairs.ts'

/** What the comments of one file say, and of which blocks. */
interface Remarks {
  header: Reading
  /** By block index. `shared` is handed down to the blocks inside. */
  shared: Said[][]
  own: Said[][]
  banners: Banner[]
  /** The blocks whose own comment could be read as the heading of a new section. */
  headings: Map<number, Heading>
}

const LISTED_ID = /^\W*(?:\d+[.)] )?\W*(?:AC|N?FR|REQ)[-_ :#]*[\dA-Z]|^(?:[-*•]|\d+[.)]) .*\bAC[-_ :#]*\d/
/** An item of an HTML list or a table, or a numbered case such as `T4 — …` or `Test 4: …`. */
const OTHER_ITEM = /^(?:<(?:li|item)>|\||(?!AC|N?FR|REQ|Story|Epic|P\d)[A-Z][A-Za-z]{0,7}[- ]?\d+[a-z]?\s*[-–—:.)]\s)/

/** Reads which criteria and stories each test of a file claims, in titles, tags, docstrings, comments and banners. */
export function readFileLabels({ blocks, comments, doc }: ParsedFile, text: string): FileLabels {
  const source = text.split('\n')
  const remarks = readRemarks(blocks, groupComments(comments, source), source)
  if (doc) readDocstring(doc, remarks.header)

  const contexts: Context[] = []
  const reach = new BannerReach(remarks.banners)
  for (const [index, block] of blocks.entries()) {
    const titles = [block.title, block.name ?? '', ...(block.cases ?? [])]
    const shared: Said[] = [
      { via: 'title', reading: titles.reduce((reading, title) => readTitle(title, reading), emptyReading()) },
      { via: 'tag', reading: (block.tags ?? []).reduce((reading, tag) => readTitle(tag, reading), emptyReading()) },
      ...(block.doc ? [docstringOf(block)] : []),
      ...(remarks.shared[index] ?? []),
    ]
    const outer = contexts[block.parent ?? -1]
    const { banner, storyBanner } = reach.at(startOf(block), remarks.headings.get(index))
    contexts.push({ line: startOf(block), shared, own: remarks.own[index] ?? [], outer, banner, storyBanner })
  }
  const labellings: Labelling[] = []
  const indexes = new Map<string, number>()
  const indexOf = (labelling: Labelling) => {
    const key = JSON.stringify(labelling)
    const index = indexes.get(key) ?? labellings.push(labelling) - 1
    indexes.set(key, index)
    return index
  }
  const ofTests = contexts.filter((_, index) => blocks[index]?.kind === 'test').map((each) => indexOf(claimsOf(each)))
  const { labels, stories, asides } = remarks.header
  return {
    labellings,
    ofTests,
    header: {
      stories: [...new Set([...stories, ...asides])],
      isAside: stories.length === 0 && asides.length > 0,
      claims: labels
        .filter((label) => label.stance === 'claims')
        .map((label) => ({ ...toClaim(label, 'comment'), isHint: true })),
    },
  }
}

function readRemarks(blocks: Block[], notes: Note[], source: string[]): Remarks {
  const remarks: Remarks = { header: emptyReading(), shared: [], own: [], banners: [], headings: new Map() }
  if (notes.length === 0) return remarks
  const layout = new Layout(blocks, notes, source)
  const add = (lists: Said[][], block: number, said: Said) => {
    lists[block] ??= []
    lists[block].push(said)
  }
  const opening = openingOf(blocks)
  let titles: TitlePairs | undefined
  for (const note of notes) {
    const placement = layout.place(note)
    const reading = note.isDeadCode && placement.kind !== 'header' ? emptyReading() : readProse(note.lines)
    const owner = 'block' in placement ? placement.block : undefined
    if (reading.labels.length > 0) titles ??= new TitlePairs(blocks)
    const pairs = reading.labels.length > 0 ? (titles?.in(note.lines) ?? []) : []
    for (const { block, labels } of pairs) {
      const paired = { labels, stories: [], asides: [] }
      if (block !== owner)
        add(remarks.own, block, {
          via: 'paired-comment',
          reading: paired,
          stories: [...reading.stories, ...reading.asides],
        })
      else if (!reading.labels.some((label) => label.stance === 'claims'))
        add(remarks.own, block, { via: 'comment', reading: paired })
    }
    const isMap = pairs.some(({ block }) => block !== owner)
    if (isMap)
      for (const { block, labels } of pairs)
        if (block === owner) add(remarks.own, block, { via: 'comment', reading: { ...reading, labels } })
    const isHint = isMap || isListing(note, reading, placement, blocks, opening, layout.isAtTop(note))

    const isHeader =
      placement.kind === 'header' || layout.isAtTop(note) || (isHint && owner === 0 && placement.kind === 'lead')
    if (isHeader) {
      remarks.header.stories.push(...reading.stories)
      remarks.header.asides.push(...reading.asides)
      if (placement.kind === 'header') for (const label of reading.labels) remarks.header.labels.push(label)
    }
    if (placement.kind === 'body') {
      // A remark on one step names a story for its own ids, not for the whole test.
      const step = { ...reading, stories: [], asides: [...reading.stories, ...reading.asides] }
      add(remarks.own, placement.block, { via: 'comment', reading: step, stories: reading.stories, isHint: isMap })
    }
    if (placement.kind === 'lead') {
      add(remarks.shared, placement.block, { via: 'comment', reading, isHint })
      const [first = ''] = note.lines.filter((line) => line !== '')
      const isHeading =
        !note.isInline && !note.isDoc && first !== '' && !first.startsWith(blocks[placement.block]?.title ?? '')
      if (isHeading)
        remarks.headings.set(placement.block, {
          opensWithId: LISTED_ID.test(first),
          ids: reading.labels.map((label) => label.id),
        })
    }
    if (placement.kind === 'banner' || (note.isDeadCode && placement.kind === 'none')) {
      const isSilent = placement.kind !== 'banner' || placement.isSilent
      const said: Said = { via: 'banner', reading: isSilent ? emptyReading() : reading, isHint }
      const untilLine = placement.kind === 'banner' ? placement.untilLine : note.endLine
      remarks.banners.push({
        line: note.line,
        untilLine,
        said,
        isPlain: !note.isDecorated,
        isBare: layout.isBare(note),
      })
    }
  }
  return remarks
}

interface Opening {
  /** The first block holds all the others. */
  isWholeFile: boolean
  hasSeveralTests: boolean
}

function openingOf(blocks: Block[]): Opening {
  return {
    isWholeFile: blocks.every((block, index) => index === 0 || block.parent !== undefined),
    hasSeveralTests: blocks.filter((block) => block.kind === 'test').length > 1,
  }
}

/** Whether a comment lists criteria for a whole file or suite, which says nothing of any one test. */
function isListing(
  note: Note,
  reading: Reading,
  placement: Placement,
  blocks: Block[],
  opening: Opening,
  isAtTop: boolean,
): boolean {
  if (placement.kind === 'body') return false
  const isOnTest = placement.kind === 'lead' && blocks[placement.block]?.kind === 'test'
  if (!isOnTest && labelsOnlyItems(note.lines)) return true
  if (reading.labels.length < 2) return false
  const listed = note.lines.filter((line) => LISTED_ID.test(line)).length
  if (placement.kind !== 'lead') {
    const opensFile = note.line < (blocks[0]?.line ?? 0) && (!note.isDecorated || reading.stories.length > 0)
    return listed > 1 || ((isAtTop || opensFile) && countIds(reading) > 1)
  }
  const isFirst = placement.block === 0
  if (blocks[placement.block]?.kind === 'suite')
    return listed > 1 || (isFirst && (isAtTop || opening.isWholeFile) && countIds(reading) > 1)
  if (!isFirst) return false
  if (isAtTop)
    return (
      listed > 1 ||
      (opening.hasSeveralTests && countIds(reading) > 1 && (reading.stories.length > 0 || note.lines.length > 1))
    )
  return opening.hasSeveralTests && (listed > 2 || (listed > 1 && reading.stories.length > 0))
}

/** Whether the ids stand only in items of a list, so that each speaks for its own item and not for the others. */
function labelsOnlyItems(lines: string[]): boolean {
  const isItem = (line: string) => BULLET.test(line) || OTHER_ITEM.test(line)
  const labelled = lines.filter((line) => findIds(line).length > 0)
  return labelled.length > 0 && labelled.every(isItem) && lines.filter(isItem).length > 1
}

function countIds({ labels }: Reading): number {
  return new Set(labels.filter((label) => /^(?:AC|N?FR|REQ)-/.test(label.id)).map((label) => label.id)).size
}

function readDocstring(doc: string, into = emptyReading()): Reading {
  return readProse(
    doc.split('\n').map((line) => line.trim()),
    into,
  )
}

function docstringOf({ kind, doc = '' }: Block): Said {
  const lines = doc.split('\n').map((line) => line.trim())
  const isList = lines.filter((line) => LISTED_ID.test(line)).length > 1 || labelsOnlyItems(lines)
  return { via: 'docstring', reading: readDocstring(doc), isHint: kind === 'suite' && isList }
}
