import type { Link } from './link.ts'
import { childPath } from './names.ts'
import type { ObjectReader } from './objects.ts'
import { type Entry, guardedReader, type Tree } from './tree.ts'

export interface FileDifference {
  path: string
  change: 'added' | 'removed' | 'modified'
  before: Entry | undefined
  after: Entry | undefined
}

/** The files that differ between two trees. A folder with the same hash on both sides is never opened. */
export function diffTrees(
  objects: ObjectReader,
  from: Link | undefined,
  to: Link | undefined,
  root = '',
): Generator<FileDifference> {
  const [readLeft, readRight] = [from && guardedReader(objects, from), to && guardedReader(objects, to)]
  function* diff(a: Link | undefined, b: Link | undefined, folder: string, depth: number): Generator<FileDifference> {
    if (a?.hash === b?.hash) return
    const left: Tree = (a && readLeft?.(a, depth)) ?? new Map()
    const right: Tree = (b && readRight?.(b, depth)) ?? new Map()
    for (const name of [...new Set([...left.keys(), ...right.keys()])].sort()) {
      const path = childPath(folder, name)
      const [oldEntry, newEntry] = [left.get(name), right.get(name)]
      const [before, after] = [leafOf(oldEntry), leafOf(newEntry)]
      if (before?.kind !== after?.kind || before?.link?.hash !== after?.link?.hash) {
        yield { path, change: !before ? 'added' : !after ? 'removed' : 'modified', before, after }
      }
      yield* diff(subtreeOf(oldEntry), subtreeOf(newEntry), path, depth + 1)
    }
  }
  return diff(from, to, root, 0)
}

const leafOf = (entry: Entry | undefined) => (entry?.kind === 'directory' ? undefined : entry)
const subtreeOf = (entry: Entry | undefined) => (entry?.kind === 'directory' ? entry.link : undefined)
