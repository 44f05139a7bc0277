import { hash } from 'node:crypto'
import fs from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { constants, deflate, deflateSync } from 'node:zlib'
import git from 'isomorphic-git'
import { randomName } from '../disk-files.ts'

const WORTH_A_THREAD_BYTES = 8 << 10
const MAX_PENDING_BYTES = 16 << 20
const STAGED_NAME = `tmp_obj_${randomName()}`
const deflateOnThread = promisify(deflate)

/** Adds objects to a repository. Node hashes and compresses them, many at a time, and the library stores the result. */
export class LooseObjects {
  readonly #gitdir: string
  readonly #pending: { sizeBytes: number; writing: Promise<unknown> }[] = []
  #pendingBytes = 0

  constructor(gitdir: string) {
    this.#gitdir = gitdir
  }

  /** Returns the object's id. It is sure to be in the repository only once `finish` has resolved. */
  async add(type: 'blob' | 'tree', chunks: Buffer[]): Promise<string> {
    const sizeBytes = chunks.reduce((sum, { length }) => sum + length, 0)
    const wrapped = Buffer.concat([Buffer.from(`${type} ${sizeBytes}\0`), ...chunks])
    const oid = hash('sha1', wrapped, 'hex')
    // Git's own level for loose objects. With room for all the output, a thread need not wait for the main one.
    const options = { level: constants.Z_BEST_SPEED, chunkSize: wrapped.length + 1024 }
    if (sizeBytes < WORTH_A_THREAD_BYTES) {
      await this.#store(oid, deflateSync(wrapped, options))
      return oid
    }
    const writing = deflateOnThread(wrapped, options).then((object) => this.#store(oid, object))
    // A failure surfaces when its turn comes.
    writing.catch(() => {})
    this.#pending.push({ sizeBytes, writing })
    this.#pendingBytes += sizeBytes
    await this.#settle(MAX_PENDING_BYTES)
    return oid
  }

  finish(): Promise<void> {
    return this.#settle(0)
  }

  async #settle(leftBytes: number): Promise<void> {
    while (this.#pendingBytes > leftBytes) {
      const oldest = this.#pending.shift()
      this.#pendingBytes -= oldest?.sizeBytes ?? 0
      await oldest?.writing
    }
  }

  #store(oid: string, object: Buffer): Promise<string> {
    return git.writeObject({ fs: DIRECT_FS, gitdir: this.#gitdir, format: 'deflated', oid, object })
  }
}

/** Made once, since taking a stack trace would cost more than the look-up. */
const ABSENT = Object.assign(new Error('No such file.'), { code: 'ENOENT' })

/** What the library calls for each object, without a trip to the thread pool for each call. */
export const DIRECT_FS = {
  promises: {
    ...fs.promises,
    // The library tries this without a path each time it is called, to learn whether it returns a promise.
    readFile: async (...args: Parameters<typeof fs.readFileSync>) => args[0] && fs.readFileSync(...args),
    stat: async (path: string) => fs.statSync(path, { throwIfNoEntry: false }) ?? Promise.reject(ABSENT),
    /** An object that exists is never written again, so a cut one must not get its name. `git gc` clears `tmp_obj_*`. */
    async writeFile(path: string, bytes: Uint8Array | string) {
      const staged = `${dirname(path)}/${STAGED_NAME}`
      fs.writeFileSync(staged, bytes)
      fs.renameSync(staged, path)
    },
  },
}
