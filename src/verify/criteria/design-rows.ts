import { readText } from './document.ts'
import { cellPriority, takePriority } from './labels.ts'
import { readLines } from './lines.ts'
import { splitFrontmatter } from './markdown.ts'
import type { Priority } from './model.ts'
import { readOutline } from './outline.ts'
import { citedIds, citedStories } from './references.ts'

export interface TestDesign {
  /** Every story that it names. */
  stories: string[]
  rows: { priority: Priority; line: number; ids: ReturnType<typeof citedIds>; text: string }[]
}

/** The rows and items of a test design that have a priority, from a column, a mark or the heading above. */
export function readDesign(bytes: Uint8Array, path: string): TestDesign {
  const { body } = splitFrontmatter(readText(bytes, path))
  const rows: TestDesign['rows'] = []
  for (const { scope, lines } of readOutline(readLines(body, path)).parts) {
    let above = scope
    while (above.parent && above.owner?.kind !== 'story') above = above.parent
    for (const line of lines.filter(({ kind }) => kind === 'row' || kind === 'item')) {
      const { header, row } = line.kind === 'row' ? line.cells() : { header: [], row: [line.plain().text] }
      const cell = (name: RegExp) => row[header.findIndex((title) => name.test(title))]
      const priority = cellPriority(cell(/^priority/i) ?? '') ?? takePriority(row[0] ?? '').priority ?? scope.priority
      if (!priority) continue
      // A note may mention other criteria in passing.
      const subject = row.filter((_, at) => !/^(notes?|comments?|risk)/i.test(header[at] ?? '')).join(' | ')
      const story =
        /^\d+[.-]\d+[a-z]?$/.exec(cell(/^story/i) ?? '')?.[0] ??
        (above.owner?.kind === 'story' ? above.owner.id : undefined)
      const ids = citedIds(subject).map((cited) => ({ id: cited.id, story: cited.story ?? story }))
      rows.push({ priority, line: line.number, ids, text: cell(/^requirement/i) ?? row[0] ?? '' })
    }
  }
  const stories = [...citedStories(body), ...rows.flatMap(({ ids }) => ids.flatMap(({ story }) => story ?? []))]
  return { stories: [...new Set(stories)], rows }
}
