import type { Disk } from './disk.ts'
import { type Frame, readFrame } from './frame.ts'
import type { Location } from './pack-index.ts'

const AHEAD_BYTES = 12 << 20
const AHEAD_FRAMES = 64

/** The part of an object that lies in one frame. */
export interface Piece {
  location: Location
  bytes: Buffer
  isFirst: boolean
  isLast: boolean
}

export interface SweptFrame {
  position: number
  /** Undefined if the frame is damaged. The objects in it then never get all their pieces. */
  sizeBytes: number | undefined
  pieces: Piece[]
}

interface PlannedFrame {
  position: number
  frame: Frame | undefined
  parts: { location: Location; start: number; end: number; isFirst: boolean; isLast: boolean }[]
}

/**
 * Reads many objects of one pack in the order they were written. Each frame is inflated once, on the thread pool,
 * while the caller works on an earlier one. The caller checks the hashes.
 */
export async function* sweepPack(disk: Disk, file: number, locations: Location[]): AsyncGenerator<SweptFrame> {
  const planned = planFrames(disk, file, locations)
  const ahead: (PlannedFrame & { inflating: Promise<Buffer | undefined> | undefined })[] = []
  let aheadBytes = 0
  for (;;) {
    while (ahead.length < 2 || (aheadBytes < AHEAD_BYTES && ahead.length < AHEAD_FRAMES)) {
      const { done, value } = planned.next()
      if (done) break
      ahead.push({ ...value, inflating: value.frame?.inflate() })
      aheadBytes += value.frame?.plainBytes ?? 0
    }
    const next = ahead.shift()
    if (!next) return
    const { position, frame, parts } = next
    aheadBytes -= frame?.plainBytes ?? 0
    const plain = await next.inflating
    const pieces = plain
      ? parts.map(({ location, start, end, isFirst, isLast }) => ({
          location,
          bytes: plain.subarray(start, end),
          isFirst,
          isLast,
        }))
      : []
    yield { position, sizeBytes: plain && frame?.sizeBytes, pieces }
  }
}

function* planFrames(disk: Disk, file: number, locations: Location[]): Generator<PlannedFrame, undefined> {
  let current: PlannedFrame | undefined
  const sorted = locations.toSorted((a, b) => a.frame - b.frame || a.offset - b.offset || a.sizeBytes - b.sizeBytes)
  for (const location of sorted) {
    let { frame: position, offset: start, sizeBytes: left } = location
    do {
      if (current?.position !== position) {
        if (current) yield current
        current = { position, frame: readFrame(disk, file, position), parts: [] }
      }
      if (!current.frame) break
      const length = Math.min(left, Math.max(0, current.frame.plainBytes - start))
      left -= length
      const isFirst = position === location.frame
      current.parts.push({ location, start, end: start + length, isFirst, isLast: left === 0 })
      position += current.frame.sizeBytes
      start = 0
    } while (left > 0)
  }
  if (current) yield current
}
