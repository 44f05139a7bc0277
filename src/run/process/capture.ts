import { appendFileSync, closeSync, openSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { hasCode } from '../../errors.ts'
import type { Masker } from '../masker.ts'

const TAIL_BYTES = 2048
/** After the child has gone, a process that could not be killed may hold the pipe: silent, or writing for ever. */
const MAX_SILENCE_MS = 1000
const MAX_LATE_BYTES = 16 << 20

/** Carries one output stream through the masker to a file and a listener, no faster than the slower of them. */
export class Capture {
  sizeBytes = 0
  #tail: Buffer = Buffer.alloc(0)
  #limitBytes = Number.POSITIVE_INFINITY
  #waitingSinceMs: number | undefined
  readonly #source: Readable
  readonly finished: Promise<void>

  constructor(source: Readable, masker: Masker, path: string | undefined, listen: (chunk: Buffer) => unknown) {
    this.#source = source
    this.finished = this.#copy(masker, path, listen)
  }

  /** The end of what was written, masked. */
  get tail(): string {
    return this.#tail.toString()
  }

  /** Call once no writer should be left. */
  async drain(): Promise<void> {
    this.#limitBytes = this.sizeBytes + MAX_LATE_BYTES
    const startedMs = performance.now()
    let wasSilent = false
    // Silence must be seen twice, so that a stalled event loop is not mistaken for it.
    const watch = setInterval(() => {
      const sinceMs = Math.max(startedMs, this.#waitingSinceMs ?? Number.POSITIVE_INFINITY)
      const isSilent = performance.now() - sinceMs > MAX_SILENCE_MS
      if (isSilent && wasSilent) this.#source.destroy()
      wasSilent = isSilent
    }, 100)
    await this.finished.finally(() => clearInterval(watch))
  }

  async #copy(masker: Masker, path: string | undefined, listen: (chunk: Buffer) => unknown): Promise<void> {
    const file = path === undefined ? undefined : openSync(path, 'wx', 0o600)
    const stream = masker.stream()
    const keep = async (masked: Buffer) => {
      if (masked.length === 0) return
      if (file !== undefined) appendFileSync(file, masked)
      this.#tail = Buffer.concat([this.#tail, masked.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES)
      await listen(masked)
    }
    try {
      for await (const chunk of this.#chunks()) await keep(stream.push(chunk))
      await keep(stream.end())
    } finally {
      if (file !== undefined) closeSync(file)
    }
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      this.#waitingSinceMs = performance.now()
      for await (const chunk of this.#source) {
        this.#waitingSinceMs = undefined
        this.sizeBytes += chunk.length
        yield chunk
        if (this.sizeBytes > this.#limitBytes) return
        this.#waitingSinceMs = performance.now()
      }
    } catch (error) {
      if (!hasCode(error, 'ERR_STREAM_PREMATURE_CLOSE')) throw error
    }
  }
}
