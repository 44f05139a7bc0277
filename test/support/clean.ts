import assert from 'node:assert/strict'
import { Store } from '../../src/store/store.ts'
import { fsck } from '../../src/store/upkeep/fsck.ts'
import { open } from './project.ts'

/** Fails unless `fsck` finds nothing, reading from disk afresh. Takes a project, a store or a project's folder. */
export async function assertClean(target, message?: string) {
  const store =
    typeof target === 'string'
      ? (await open(target, { writes: false })).store
      : new Store((target.store ?? target).path)
  try {
    const check = await fsck(store)
    assert.deepEqual(check.problems, [], message && `${message}: ${JSON.stringify(check.problems)}`)
    return check
  } finally {
    store.close()
  }
}
