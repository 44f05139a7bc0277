export interface Counts {
  passed: number
  failed: number
  skipped: number
  cancelled: number
}

export const NO_COUNTS: Readonly<Counts> = { passed: 0, failed: 0, skipped: 0, cancelled: 0 }

export function addCounts(...all: (Counts | undefined)[]): Counts {
  const sum = { ...NO_COUNTS }
  for (const counts of all) {
    for (const key of Object.keys(sum) as (keyof Counts)[]) sum[key] += counts?.[key] ?? 0
  }
  return sum
}

export function isFailing(counts: Counts | undefined): boolean {
  return counts !== undefined && counts.failed + counts.cancelled > 0
}

/** Reads one runner's lines into a tally. It holds a bounded amount, however many lines there are. */
export type Reader = (tally: Tally) => { line(text: string): void; end?(): void }

/**
 * The summaries of one runner. A test can print what looks like a summary, but only before its runner prints the real
 * one, so within a run each summary replaces the one before it. What was replaced is still added up, because two runs
 * cannot always be told apart.
 */
export class Tally {
  /** The last summary of each run. */
  kept: Counts = NO_COUNTS
  replaced: Counts = NO_COUNTS
  last: Counts | undefined
  summaries = 0
  /** A failure that no count shows, such as a crash or a missed coverage threshold. */
  fault: string | undefined
  /** The runner said that it found no tests. */
  foundNone = false
  /** Why the output cannot prove a pass. */
  doubt: string | undefined
  #current: Counts | undefined
  #open = false

  /** Marks the first line of a run, for runners that print one. */
  start(): void {
    this.finish()
    this.#open = true
  }

  add(counts: Partial<Counts>): void {
    this.replaced = addCounts(this.replaced, this.#current)
    this.last = { ...NO_COUNTS, ...counts }
    this.last.passed = Math.max(0, this.last.passed)
    this.#current = this.last
    this.summaries++
  }

  /** Adds to the latest summary, for those that span lines. */
  amend(counts: Partial<Counts>): void {
    if (this.#current) Object.assign(this.#current, addCounts(this.#current, { ...NO_COUNTS, ...counts }))
  }

  /** Adds a summary that no later one replaces. */
  settle(counts: Partial<Counts>): void {
    this.add(counts)
    this.finish()
  }

  /** Records that the run found no tests. */
  none(): void {
    this.foundNone = true
    this.add({})
  }

  finish(): void {
    if (this.#open && !this.#current)
      this.doubt ??= 'a run has no summary, so it ended early or its output is cut short'
    this.kept = addCounts(this.kept, this.#current)
    this.#current = undefined
    this.#open = false
  }
}

/** The sum of the numbers before these words, as in `2 passed`. Each word is a regular expression. */
export function countBefore(text: string, ...words: string[]): number {
  return sumMatches(text, `(?<!\\d)(\\d+) (?:${words.join('|')})\\b`)
}

/** The sum of the numbers after these labels, as in `Failed: 2` or `failures=2`, at the start of a list item. */
export function countAfter(text: string, ...labels: string[]): number {
  return sumMatches(text, `(?:^|[,(:-] *)(?:${labels.join('|')})[:=] *(\\d+)`)
}

function sumMatches(text: string, pattern: string): number {
  return [...text.matchAll(new RegExp(pattern, 'g'))].reduce((sum, match) => sum + Number(match[1]), 0)
}
