import type { Link } from '../../store/link.ts'
import type { Transaction } from '../../store/transaction.ts'
import { type DirectoryEntry, type Entry, putTree, readTree, type Tree } from '../../store/tree.ts'

/** A tree with `entry` at `path`, and the folders that lead there. */
export function graft(transaction: Transaction, root: Link | undefined, path: string, entry: Entry): DirectoryEntry {
  const tree: Tree = new Map(root && readTree(transaction.objects, root))
  const [name = '', below] = path.split(/\/(.*)/s)
  const old = tree.get(name)
  const folder = old?.kind === 'directory' ? old.link : undefined
  return putTree(transaction, tree.set(name, below === undefined ? entry : graft(transaction, folder, below, entry)))
}
