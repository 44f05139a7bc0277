import { readCache, writeCache } from '../store/cache.ts'
import type { Store } from '../store/store.ts'
import type { Memo } from '../verify/judge.ts'

/** A hash of the source, set by the bundler, so that no release reads another's results. */
declare const BUILD_ID: string | undefined

/** Entries that the run did not use are kept up to this many, for other scopes and branches. */
const MAX_SPARE_ENTRIES = 5000

export const NO_MEMO: Memo = async (_key, compute) => compute()

const TAB = 9
const NEWLINE = 10

/**
 * The results that earlier runs of one kind computed, a line each: the key and the value as JSON, with a tab between.
 * They are held as bytes, off the heap, and decoded only when asked for.
 */
export function openMemo(store: Store, name: string): { memo: Memo; load(): void; save(): void } {
  const header = Buffer.from(`${typeof BUILD_ID === 'string' ? BUILD_ID : 'source'}\n`)
  const used = new Map<string, Buffer>()
  let known: Map<string, Buffer> | undefined
  const { epoch } = store.state
  let isChanged = false
  const load = () => (known ??= readLines(readCache(store, `memo-${name}`), header))
  return {
    load,
    async memo(key, compute) {
      const quoted = JSON.stringify(key)
      const line = used.get(quoted) ?? load().get(quoted)
      const value = line ? JSON.parse(line.toString('utf8', line.indexOf(TAB) + 1)) : await compute()
      used.set(quoted, line ?? Buffer.from(`${quoted}\t${JSON.stringify(value)}\n`))
      isChanged ||= !line
      return value
    },
    save() {
      // A purge may have cleared the caches meanwhile, and these results could quote what it destroyed.
      if (!isChanged || store.state.epoch !== epoch) return
      const spare = [...load()].flatMap(([key, line]) => (used.has(key) ? [] : [line])).slice(0, MAX_SPARE_ENTRIES)
      writeCache(store, `memo-${name}`, Buffer.concat([header, ...used.values(), ...spare]))
    },
  }
}

/** Each line by its key. There are none unless the file opens with this header. */
function readLines(bytes: Buffer | undefined, header: Buffer): Map<string, Buffer> {
  const lines = new Map<string, Buffer>()
  if (!bytes?.subarray(0, header.length).equals(header)) return lines
  for (let start = header.length, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length
    lines.set(bytes.toString('utf8', start, bytes.indexOf(TAB, start)), bytes.subarray(start, end))
  }
  return lines
}
