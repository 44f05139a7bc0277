import { dirname } from 'node:path'
import * as v from 'valibot'
import { formatJson, parseJson } from '../parse.ts'
import { makeFolders, randomName, readFileIfPresent, replaceFile } from './disk-files.ts'
import { sha256 } from './link.ts'
import type { Project } from './project.ts'
import { MASK } from './secret-shapes.ts'

/** Enough to find a secret again, and not to read it. */
const TraceSchema = v.object({
  path: v.string(),
  firstByte: v.number(),
  sizeBytes: v.number(),
  salt: v.string(),
  hash: v.string(),
})
type Trace = v.InferOutput<typeof TraceSchema>

/**
 * The secrets that a set-up's agent wrote into project files. A later command may not know them, as when it has another
 * environment, and must still not freeze them. The note is local, like the vault.
 */
export class LeftSecrets {
  readonly #project: Project
  readonly #file: string
  readonly #traces: Trace[]
  readonly #paths: Set<string>

  constructor(project: Project) {
    const { store, scopes } = project
    this.#project = project
    this.#file = `${store.path}/left-secrets/${sha256(scopes.workspace).slice(0, 16)}.json`
    const bytes = readFileIfPresent(store.host.disk, this.#file)
    this.#traces = bytes ? parseJson(v.array(TraceSchema), bytes, this.#file) : []
    this.#paths = new Set(this.#traces.map(({ path }) => path))
  }

  has(path: string): boolean {
    return this.#paths.has(path)
  }

  /** Whether this version of the file at `path` holds one. One too large to have been read may. */
  isIn(path: string, bytes: Buffer | undefined): boolean {
    return this.has(path) && (bytes === undefined || this.#findIn(path, bytes).length > 0)
  }

  /** The bytes of the file at `path`, with the secrets that were left there masked. */
  mask(path: string, bytes: Buffer): Buffer {
    if (!this.has(path)) return bytes
    const masked = this.#findIn(path, bytes).reduce(
      (text, secret) => text.replaceAll(secret.toString('latin1'), MASK),
      bytes.toString('latin1'),
    )
    return Buffer.from(masked, 'latin1')
  }

  note(path: string, secrets: Buffer[]): void {
    const count = this.#traces.length
    for (const secret of secrets) {
      if (this.#findIn(path, secret).some((known) => known.equals(secret))) continue
      const salt = randomName()
      this.#traces.push({ path, firstByte: secret[0] ?? 0, sizeBytes: secret.length, salt, hash: hashOf(salt, secret) })
      this.#paths.add(path)
    }
    if (this.#traces.length === count) return
    const { disk } = this.#project.store.host
    makeFolders(disk, dirname(this.#file), { permissions: 0o700, sync: true })
    replaceFile(disk, this.#file, [Buffer.from(formatJson(this.#traces))], { permissions: 0o600, sync: true })
  }

  /** Longest first, since one may hold another. */
  #findIn(path: string, bytes: Buffer): Buffer[] {
    const found = this.#traces.flatMap((trace) => (trace.path === path && findTrace(trace, bytes)) || [])
    return found.sort((a, b) => b.length - a.length)
  }
}

function findTrace({ firstByte, sizeBytes, salt, hash }: Trace, bytes: Buffer): Buffer | undefined {
  for (let at = bytes.indexOf(firstByte); at >= 0; at = bytes.indexOf(firstByte, at + 1)) {
    const candidate = bytes.subarray(at, at + sizeBytes)
    if (hashOf(salt, candidate) === hash) return candidate
  }
  return undefined
}

const hashOf = (salt: string, secret: Buffer) => sha256(Buffer.concat([Buffer.from(salt), secret]))
