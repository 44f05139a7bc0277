/** The bytes of a file from `start` up to, but not including, `end`. */
export interface Range {
  start: number
  end: number
}

export type WantedRange = Range | { lastBytes: number }

/** The part of a wanted range that a file of this size has. */
export function rangeWithin(range: WantedRange, sizeBytes: number): Range {
  if ('lastBytes' in range) return { start: Math.max(0, sizeBytes - range.lastBytes), end: sizeBytes }
  return { start: Math.min(range.start, sizeBytes), end: Math.min(range.end, sizeBytes) }
}

/** Joins ranges that lie within `gapBytes` of each other, so that one request fetches them. */
export function joinRanges<T extends Range>(ranges: T[], gapBytes: number): (Range & { parts: T[] })[] {
  const joined: (Range & { parts: T[] })[] = []
  for (const part of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1)
    if (last && part.start - last.end <= gapBytes) {
      last.end = Math.max(last.end, part.end)
      last.parts.push(part)
    } else joined.push({ start: part.start, end: part.end, parts: [part] })
  }
  return joined
}

export function cutRange({ start, end }: Range, maxBytes: number): Range[] {
  return Array.from({ length: Math.ceil((end - start) / maxBytes) }, (_, index) => ({
    start: start + index * maxBytes,
    end: Math.min(end, start + (index + 1) * maxBytes),
  }))
}
