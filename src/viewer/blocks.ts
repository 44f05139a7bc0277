import type { Badge, Block, Inline, Section } from './model.ts'

type Maybe<T> = T | false | null | undefined | ''

/** A word coloured by what it means. One that is not known to be good never looks good. */
export function badge(word: string): Badge {
  if (/^(pass|passed|complete|committed|applied|full|valid|counted|proven)$/i.test(word))
    return { badge: word, tone: 'good' }
  if (/^(fail|failed|rejected|incomplete|none|invalid|contradicted|missing|corrupt)$/i.test(word))
    return { badge: word, tone: 'bad' }
  return { badge: word, tone: /^(completed|added|removed|modified|absent)$/.test(word) ? 'plain' : 'warn' }
}

/** A section, or none if all its blocks are empty. */
export function section(title: string, ...blocks: Maybe<Block>[]): Section[] {
  const present = blocks.filter((block) => !!block)
  return present.length > 0 ? [{ title, blocks: present }] : []
}

/** A table, less the columns that are empty throughout. */
export function table(head: string[], rows: Inline[][]): Maybe<Block> {
  const isUsed = head.map((_, column) => rows.some((row) => !isBlank(row[column])))
  const used = <T>(cells: T[]) => cells.filter((_, column) => isUsed[column])
  return rows.length > 0 && { type: 'table', head: used(head), rows: isUsed.every(Boolean) ? rows : rows.map(used) }
}

function isBlank(cell: Inline | undefined): boolean {
  return !cell || (typeof cell === 'object' && 'code' in cell && cell.code === '')
}

export function notes(...items: Maybe<Inline>[]): Maybe<Block> {
  const present = items.filter((item): item is Inline => !!item)
  return present.length > 0 && { type: 'notes', items: present }
}

/** Named values, less those that are empty. */
export function pairs(values: Record<string, Maybe<Inline>>): [string, Inline][] {
  return Object.entries(values).flatMap(([name, value]): [string, Inline][] =>
    !value || (Array.isArray(value) && value.length === 0) ? [] : [[name, value]],
  )
}

export function facts(values: Record<string, Maybe<Inline>>): Maybe<Block> {
  const rows = pairs(values)
  return rows.length > 0 && { type: 'facts', rows }
}

export function count(number: number): string {
  return number.toLocaleString('en-US')
}

export function describeExit(exitCode: number | null): string {
  return exitCode === null ? 'It did not finish' : `It exited ${exitCode}`
}
