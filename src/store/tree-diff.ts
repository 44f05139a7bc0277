import type { Link } from './link.ts'
import { childPath } from './names.ts'
import type { ObjectReader } from './objects.ts'
import { type Entry, readTree, type Tree } from './tree.ts'

export interface FileDifference {
  path: string
  change: 'added' | 'removed' | 'modified'
  before: Entry | undefined
  after: Entry | undefined
}

/** The files that differ between two trees. A folder with the same hash on both sides is never opened. */
export function* diffTrees(
  objects: ObjectReader,
  from: Link | undefined,
  to: Link | undefined,
  folder = '',
): Generator<FileDifference> {
  if (from?.hash === to?.hash) return
  const read = (link: Link | undefined): Tree => (link ? readTree(objects, link) : new Map())
  const [left, right] = [read(from), read(to)]
  for (const name of [...new Set([...left.keys(), ...right.keys()])].sort()) {
    const path = childPath(folder, name)
    const [oldEntry, newEntry] = [left.get(name), right.get(name)]
    const [before, after] = [leafOf(oldEntry), leafOf(newEntry)]
    if (before?.kind !== after?.kind || before?.link?.hash !== after?.link?.hash) {
      yield { path, change: !before ? 'added' : !after ? 'removed' : 'modified', before, after }
    }
    yield* diffTrees(objects, subtreeOf(oldEntry), subtreeOf(newEntry), path)
  }
}

const leafOf = (entry: Entry | undefined) => (entry?.kind === 'directory' ? undefined : entry)
const subtreeOf = (entry: Entry | undefined) => (entry?.kind === 'directory' ? entry.link : undefined)
