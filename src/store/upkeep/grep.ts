import { readChunks, unless } from '../disk-files.ts'
import { type Hash, Link } from '../link.ts'
import { runLink } from '../manifest.ts'
import type { Store } from '../store.ts'
import { filesBelow, looseFiles } from './loose-files.ts'
import { findPlaces, type Place, readable } from './places.ts'

export interface GrepResult {
  /** A match with no place is in a name or a record, or in a file that no run holds any more. */
  matches: { object: Hash; line: number; places: Place[] }[]
  /** Matches outside the packs: in the vault, spools, caches and evidence folders. */
  files: { path: string; line: number }[]
  /** Damaged objects and missing packs, which could not be searched. */
  unsearched: string[]
}

/**
 * Finds every stored object that holds `text`, as it is or as JSON writes it, since transcripts are JSON.
 * With `runs`, it searches only what those runs hold. It never returns the text around a match.
 */
export async function grep(store: Store, text: string, runs?: Hash[]): Promise<GrepResult> {
  const state = store.refresh()
  const { objects } = state
  const needles = [...new Set([text, JSON.stringify(text).slice(1, -1)])].map((each) => Buffer.from(each))
  const links = runs
    ? [...objects.walk(runs.map(runLink))]
    : store.packs().flatMap((pack) => pack.locations().map(({ hash }) => new Link('raw', hash)))
  const lines = new Map<Hash, number>()
  const isIndexed = (name: string) => store.packs().some((pack) => pack.name === name && pack.index?.all())
  const unsearched = runs ? [] : state.packs.filter((name) => !isIndexed(name)).map((name) => `packs/${name}`)
  await objects.readMany(
    links.filter(({ hash }) => !objects.isPurged(hash)),
    ({ hash }, chunks) => {
      const line = readable(() => firstLine(chunks, needles))
      if (line === undefined) unsearched.push(hash)
      else if (line !== null) lines.set(hash, line)
    },
  )
  const { byObject } = findPlaces(state, new Set(lines.keys()))
  const matches = Array.from(lines, ([object, line]) => {
    const places = byObject.get(object) ?? []
    return { object, line, places: runs ? places.filter(({ run }) => run && runs.includes(run)) : places }
  })
  const { disk } = store.host
  const files = (runs ? [] : [...looseFiles(store), ...filesBelow(disk, `${store.path}/cache`)]).flatMap((path) => {
    const line = unless(['ENOENT'], () => firstLine(readChunks(disk, path), needles))
    return line ? { path, line } : []
  })
  const pathOf = ({ places }: { places: Place[] }) => places[0]?.path ?? '\uffff'
  return { matches: matches.sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1)), files, unsearched }
}

/** The line on which a needle first begins, or null. */
function firstLine(chunks: Iterable<Buffer>, needles: Buffer[]): number | null {
  const overlap = Math.max(...needles.map(({ length }) => length)) - 1
  // Most files are one chunk and hold no match, so their lines are never counted.
  const isWhole = Array.isArray(chunks) && chunks.length === 1
  let carried: Buffer = Buffer.alloc(0)
  let line = 1
  for (const chunk of chunks) {
    const bytes = carried.length === 0 ? chunk : Buffer.concat([carried, chunk])
    const at = Math.min(...needles.map((needle) => bytes.indexOf(needle)).filter((index) => index >= 0))
    if (Number.isFinite(at)) return line + countLines(bytes.subarray(0, at))
    if (isWhole) break
    const passed = Math.max(0, bytes.length - overlap)
    line += countLines(bytes.subarray(0, passed))
    carried = Buffer.from(bytes.subarray(passed))
  }
  return null
}

function countLines(bytes: Buffer): number {
  let count = 0
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) count++
  return count
}
