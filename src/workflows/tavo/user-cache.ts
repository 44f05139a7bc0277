import type { Stats } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { realDisk } from '../../store/disk.ts'
import { bestEffort, makeFolders, readFile, replaceFile } from '../../store/disk-files.ts'
import { sha256 } from '../../store/link.ts'
import type { Environment } from '../../store/project.ts'
import { relativeInside } from '../../store/project-paths.ts'

/** A hash of the source, set by the bundler, so that no release reads another's results. */
declare const BUILD_ID: string | undefined

const KEEP_MS = 30 * 24 * 3600 * 1000
/** Longer than a tick of the clock that stamps files: of most file systems, and of those that count whole seconds. */
const TICK_MS = { fine: 50, coarse: 3000 }

export type Stamp = Pick<Stats, 'size' | 'ino' | 'mtimeMs' | 'ctimeMs'>

/** The cache files of one project. They are in the user's cache folder, so that reading a project writes nothing to it. */
export class UserCache {
  readonly #prefix: string | undefined
  readonly #startedMs = Date.now()

  constructor(root: string, env: Environment) {
    const base = [env.XDG_CACHE_HOME, env.LOCALAPPDATA].find((each) => each && isAbsolute(each))
    const folder = join(base ?? join(env.HOME || (bestEffort(homedir) ?? ''), '.cache'), 'tea-store', 'sources')
    const isUsable = typeof BUILD_ID === 'string' && isAbsolute(folder) && relativeInside(root, folder) === undefined
    this.#prefix = isUsable ? join(folder, sha256(root).slice(0, 32)) : undefined
  }

  /** A file that is absent, damaged or another release's is simply not there. */
  read(name: string): string | undefined {
    const bytes = this.#prefix && bestEffort(() => readFile(realDisk, `${this.#prefix}.${name}`))
    if (!bytes) return undefined
    const body = bytes.subarray(bytes.indexOf('\n') + 1)
    return bytes.toString('utf8', 0, bytes.length - body.length) === headerOf(body) ? body.toString() : undefined
  }

  write(name: string, text: string): void {
    if (!this.#prefix) return
    const [path, body] = [`${this.#prefix}.${name}`, Buffer.from(text)]
    bestEffort(() => {
      makeFolders(realDisk, dirname(path), { permissions: 0o700 })
      if (!realDisk.lstat(path)) this.#prune(dirname(path))
      replaceFile(realDisk, path, [Buffer.from(headerOf(body)), body], { permissions: 0o600 })
    })
  }

  /** Whether any later write must change the file's stamp. Within one tick of the clock, it need not. */
  isSettled({ ctimeMs }: Stamp): boolean {
    return ctimeMs < this.#startedMs - (ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine)
  }

  #prune(folder: string): void {
    for (const name of realDisk.list(folder)) {
      const writtenMs = realDisk.lstat(join(folder, name))?.mtimeMs ?? this.#startedMs
      if (writtenMs < this.#startedMs - KEEP_MS) realDisk.remove(join(folder, name))
    }
  }
}

const headerOf = (body: Buffer) => `${BUILD_ID} ${sha256(body)}\n`
