import * as v from 'valibot'
import { isFile } from '../store/disk.ts'
import { listIfPresent, readChunks } from '../store/disk-files.ts'
import type { Hash, Link } from '../store/link.ts'
import { LinkSchema } from '../store/node.ts'
import type { Store } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import { type DirectoryEntry, putTree, type Tree } from '../store/tree.ts'

/** A run that has begun an attempt and has not been sealed. */
export const StartedSchema = v.strictObject({
  type: v.literal('started'),
  start: LinkSchema,
  context: LinkSchema,
  owner: v.string(),
  scopes: v.strictObject({ project: v.string(), workspace: v.string() }),
})
export type Started = v.InferOutput<typeof StartedSchema>

export function startedRef(start: Hash): string {
  return `:started/${start}`
}

/** Where the attempts of an unfinished run are written as they happen. */
export function spoolFolder(store: Store, start: Hash): string {
  return `${store.path}/spool/${start}`
}

/** Stores each spooled attempt as a tree, in order. */
export async function putAttempts(transaction: Transaction, start: Hash): Promise<Link[]> {
  const folder = spoolFolder(transaction.store, start)
  const names = listIfPresent(transaction.store.host.disk, folder)
  const attempts: Link[] = []
  for (let number = 1; names.includes(`attempt-${number}`); number++) {
    attempts.push((await putFolder(transaction, `${folder}/attempt-${number}`)).link)
  }
  return attempts
}

async function putFolder(transaction: Transaction, folder: string): Promise<DirectoryEntry> {
  const { disk } = transaction.store.host
  const tree: Tree = new Map()
  for (const [name, isFolder] of disk.listWithKinds(folder)) {
    const path = `${folder}/${name}`
    if (isFolder) tree.set(name, await putFolder(transaction, path))
    else if (isFile(disk.lstat(path))) {
      tree.set(name, { kind: 'file', ...(await transaction.putChunks(() => readChunks(disk, path))) })
    }
  }
  return putTree(transaction, tree)
}
