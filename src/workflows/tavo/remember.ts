import { sha256 } from '../../store/link.ts'
import type { App } from './app.ts'

interface Remembered<T> {
  folders: string[]
  paths: string[]
  digest: string
  result: T
}

/**
 * Gives the last result of `compute` again if every folder and path that it looked at is as it was. `compute` must look
 * only through `app`, and `key` must hold whatever else it depends on.
 */
export async function remember<T>(app: App, name: string, key: unknown, compute: () => Promise<T>): Promise<T> {
  const last: Remembered<T> | undefined = JSON.parse(app.cache.read(name) ?? 'null') ?? undefined
  if (last && last.digest === digestOf(app, key, last)) return last.result
  const result = await compute()
  const seen = app.seen()
  const digest = digestOf(app, key, seen)
  if (digest) app.cache.write(name, JSON.stringify({ ...seen, digest, result } satisfies Remembered<T>))
  return result
}

/** Undefined while a file could still change unnoticed. */
function digestOf(app: App, key: unknown, { folders, paths }: Pick<Remembered<unknown>, 'folders' | 'paths'>) {
  const stamps = new Float64Array(paths.length * 4)
  let at = 0
  for (const path of paths) {
    const stat = app.stat(path)
    if (stat?.isFile && !app.cache.isSettled(stat)) return undefined
    stamps[at++] = stat?.size ?? -1
    stamps[at++] = stat?.ino ?? -1
    stamps[at++] = stat?.mtimeMs ?? -1
    stamps[at++] = stat?.ctimeMs ?? -1
  }
  const listings = folders.map((folder) => app.filesIn(folder))
  return sha256(JSON.stringify([key, listings, sha256(new Uint8Array(stamps.buffer))]))
}
