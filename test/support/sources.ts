import { Link, sha256 } from '../../src/store/link.ts'
import { putFiles } from '../../src/store/tree.ts'
import { takeInventory } from '../../src/verify/tests/inventory.ts'

/** A tree of `files` held in memory, with a memo that passes results through JSON as the real one does. */
export function frozenTree(files, remembered = new Map()) {
  const stored = new Map()
  const put = (content, codec = 'raw') => {
    stored.set(sha256(content), Buffer.from(content))
    return Link.of(content, codec)
  }
  const memo = async (key, compute) => {
    if (!remembered.has(key)) remembered.set(key, JSON.stringify(await compute()))
    return JSON.parse(remembered.get(key))
  }
  return {
    objects: { read: (link) => stored.get(link.hash) },
    input: putFiles({ put }, Object.entries(files)).link,
    memo,
  }
}

export function inventoryOf(files, testDirs = []) {
  return takeInventory({ ...frozenTree(files), testDirs })
}
