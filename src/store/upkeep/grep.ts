import { basename, dirname } from 'node:path'
import { listIfPresent, readChunks, unless } from '../disk-files.ts'
import { FrameCache } from '../frame-cache.ts'
import { type Hash, Link } from '../link.ts'
import { runLink } from '../manifest.ts'
import type { ObjectReader } from '../objects.ts'
import { Pack } from '../pack.ts'
import type { Store } from '../store.ts'
import { readTree } from '../tree.ts'
import { filesBelow, looseFiles } from './loose-files.ts'
import { findPlaces, type Place, readable } from './places.ts'
import { asideFolder } from './set-aside.ts'

export interface GrepResult {
  /** `isName` marks a folder with the text in a name. A match with no place is in a record, or in a file no run holds. */
  matches: { object: Hash; line: number; places: Place[]; isName: boolean }[]
  /** Matches in the vault, spools, caches, evidence folders and the log; with `object`, in a pack that is not in use. */
  files: { path: string; line: number; object?: Hash }[]
  /** Damaged objects and missing packs, which could not be searched. */
  unsearched: string[]
}

/**
 * Finds every stored object that holds `text`, in any of its `spellings`.
 * With `runs`, it searches only what those runs hold. It never returns the text around a match.
 */
export async function grep(store: Store, text: string, runs?: Hash[]): Promise<GrepResult> {
  const state = store.refresh()
  const { objects } = state
  const needles = spellings(text)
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
    const isName = places.length > 0 && isFolder(objects, object)
    return { object, line, places: runs ? places.filter(({ run }) => run && runs.includes(run)) : places, isName }
  })
  const files = runs ? [] : searchOutside(store, needles)
  const pathOf = ({ places }: { places: Place[] }) => places[0]?.path ?? '\uffff'
  return { matches: matches.sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1)), files, unsearched }
}

/** As it is and as JSON escapes it, since transcripts are JSON; and as Windows saves it, in UTF-16 or Latin-1. */
function spellings(text: string): Buffer[] {
  const escaped = JSON.stringify(text).slice(1, -1)
  const ascii = escaped.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const lines = [text, text.replace(/\r?\n/g, '\r\n')]
  const all = [
    ...[...lines, escaped, ascii, escaped.replaceAll('/', '\\/')].map((each) => Buffer.from(each)),
    ...lines.flatMap((each) => [Buffer.from(each, 'utf16le'), Buffer.from(each, 'utf16le').swap16()]),
    ...lines.flatMap((each) => (/^[\0-\xff]*$/.test(each) ? [Buffer.from(each, 'latin1')] : [])),
  ]
  return all.filter((needle, index) => all.findIndex((other) => other.equals(needle)) === index)
}

function isFolder(objects: ObjectReader, hash: Hash): boolean {
  return readable(() => readTree(objects, new Link('node', hash))) !== undefined
}

/** Searches all that the store keeps besides its live packs. */
function searchOutside(store: Store, needles: Buffer[]): GrepResult['files'] {
  const { disk } = store.host
  const folders = [`${store.path}/cache`, store.log.folder, asideFolder(store)]
  // A killed command leaves a pack that no operation names.
  const unnamed = listIfPresent(disk, store.packFolder).filter((name) => !store.state.packs.includes(name))
  const paths = [
    ...looseFiles(store),
    ...folders.flatMap((folder) => filesBelow(disk, folder)),
    ...unnamed.map((name) => `${store.packFolder}/${name}`),
  ]
  const search = (path: string) => {
    if (path.endsWith('.pack')) return searchPack(store, path, needles)
    const line = firstLine(readChunks(disk, path), needles)
    return line ? [{ path, line }] : []
  }
  return paths.flatMap((path) => unless(['ENOENT'], () => search(path)) ?? [])
}

function searchPack(store: Store, path: string, needles: Buffer[]): GrepResult['files'] {
  const pack = new Pack(store.host.disk, dirname(path), basename(path), new FrameCache())
  try {
    return pack.locations().flatMap((location) => {
      const line = firstLine(pack.chunks(location), needles)
      return line ? { path, line, object: location.hash } : []
    })
  } finally {
    pack.close()
  }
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
