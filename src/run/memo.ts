import { readCache, writeCache } from '../store/cache.ts'
import type { Store } from '../store/store.ts'
import type { Memo } from '../verify/judge.ts'

/** A hash of the source, set by the bundler, so that no release reads another's results. */
declare const BUILD_ID: string | undefined

/** Entries that the run did not use are kept up to this many, for other scopes and branches. */
const MAX_SPARE_ENTRIES = 5000

export const NO_MEMO: Memo = async (_key, compute) => compute()

/** The results that earlier runs of one kind computed. They are kept as JSON text, and parsed only when asked for. */
export function openMemo(store: Store, name: string): { memo: Memo; load(): void; save(): void } {
  const build = typeof BUILD_ID === 'string' ? BUILD_ID : 'source'
  const used = new Map<string, string>()
  let known: Map<string, string> | undefined
  const { epoch } = store.state
  let isChanged = false
  const load = () => {
    if (known) return known
    const [madeBy, ...lines] = readCache(store, `memo-${name}`)?.toString().split('\n') ?? []
    const rows = madeBy === build ? lines : []
    known = new Map(rows.map((line) => [line.slice(0, line.indexOf('\t')), line.slice(line.indexOf('\t') + 1)]))
    return known
  }
  return {
    load,
    async memo(key, compute) {
      const quoted = JSON.stringify(key)
      const text = used.get(quoted) ?? load().get(quoted)
      const value = text === undefined ? await compute() : JSON.parse(text)
      used.set(quoted, text ?? JSON.stringify(value))
      isChanged ||= text === undefined
      return value
    },
    save() {
      // A purge may have cleared the caches meanwhile, and these results could quote what it destroyed.
      if (!isChanged || store.state.epoch !== epoch) return
      const spare = [...load()].filter(([key]) => !used.has(key)).slice(0, MAX_SPARE_ENTRIES)
      const lines = [...used, ...spare].map(([key, text]) => `${key}\t${text}`)
      writeCache(store, `memo-${name}`, Buffer.from([build, ...lines].join('\n')))
    },
  }
}
