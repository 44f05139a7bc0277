import { bestEffort, readChunks, removeAll } from './disk-files.ts'
import { hashChunks } from './objects.ts'
import type { Store } from './store.ts'
import type { Transaction } from './transaction.ts'

/**
 * Removes, at each later commit of `transaction`, the stat caches that were written from now on. A command or agent
 * runs between those commits, and the next freeze would believe whatever it left there.
 */
export function guardStatCaches(transaction: Transaction): void {
  const { store } = transaction
  const marks = new Map(statCaches(store).map((path) => [path, markOf(store, path)]))
  const check = () => {
    transaction.afterCommit(check)
    dropStatCaches(store, (path) => marks.get(path) !== markOf(store, path))
  }
  transaction.afterCommit(check)
}

/** Those of every worktree. The next freeze of each then reads all its files. */
export function dropStatCaches(store: Store, isDoubted: (path: string) => boolean = () => true): void {
  for (const path of statCaches(store)) bestEffort(() => isDoubted(path) && removeAll(store.host.disk, path))
}

function statCaches({ host, path }: Store): string[] {
  const names = bestEffort(() => host.disk.list(`${path}/cache`)) ?? []
  return names.filter((name) => name.startsWith('stat-')).map((name) => `${path}/cache/${name}`)
}

/** Where times are whole seconds, a write just after this one would not show in them. */
function markOf({ host: { disk } }: Store, path: string): string {
  const stat = disk.lstat(path)
  const isCoarse = stat !== undefined && stat.ctimeMs % 1000 === 0
  return JSON.stringify([stat?.ino, stat?.ctimeMs, isCoarse && hashChunks(readChunks(disk, path)).link.hash])
}
