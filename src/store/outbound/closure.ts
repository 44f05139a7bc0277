import type { Hash, Link } from '../link.ts'
import { type Run, readRun } from '../manifest.ts'
import type { ObjectReader } from '../objects.ts'
import { runParts } from '../run-parts.ts'
import { walkTree } from '../tree.ts'

/** The runs and all that their verdicts rest on, each once, with a run after those it uses. */
export function withUsedRuns(objects: ObjectReader, runs: Run[]): Run[] {
  const ordered = new Map<Hash, Run>()
  const open = runs.toSorted((a, b) => (a.time < b.time ? 1 : -1))
  for (let run = open.at(-1); run; run = open.at(-1)) {
    const waiting = run.uses.filter(({ hash }) => !ordered.has(hash))
    if (waiting.length === 0) ordered.set(run.id, open.pop() ?? run)
    for (const { hash } of waiting) open.push(readRun(objects, hash))
  }
  return [...ordered.values()]
}

/** Every file of a run, with its path as in `REV:PATH`. `enter` may pass over a part, such as `input`. */
export function* filesOfRun(
  objects: ObjectReader,
  run: Run,
  enter: (part: string, link: Link) => boolean,
): Generator<[string, Link]> {
  for (const [part, link] of runParts(run).filter(([name, each]) => enter(name, each))) {
    if (link.codec === 'raw') yield [part, link]
    else for (const [path, entry] of walkTree(objects, link, part)) if (entry.link) yield [path, entry.link]
  }
}

export interface SourceCount {
  /** Distinct versions of project files. */
  fileCount: number
  sizeBytes: number
}

/** How much of the project's own files these runs hold. */
export function countSource(objects: ObjectReader, runs: Run[]): SourceCount {
  const trees = runs.flatMap(({ input, after }) => (after ? [input, after] : [input]))
  const count = { fileCount: 0, sizeBytes: 0 }
  for (const { codec, hash } of objects.walk(trees, (link) => !objects.isPurged(link.hash))) {
    if (codec === 'node') continue
    count.fileCount++
    count.sizeBytes += objects.sizeOf(hash) ?? 0
  }
  return count
}
