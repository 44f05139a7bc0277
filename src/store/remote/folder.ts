import { dirname } from 'node:path'
import type { Disk } from '../disk.ts'
import {
  createOnce,
  listIfPresent,
  makeFolders,
  randomName,
  readAt,
  readChunks,
  readFileIfPresent,
  replaceFile,
  STAGED_PREFIX,
  unless,
  withFile,
} from '../disk-files.ts'
import { realPathOfNew } from '../project-paths.ts'
import type { Backend, Part, Traffic } from './backend.ts'
import { rangeWithin, type WantedRange } from './ranges.ts'

/** A remote in a plain folder, such as a network share or a CI cache. */
export class FolderBackend implements Backend {
  readonly address: string
  readonly traffic: Traffic = { requests: 0, sentBytes: 0, receivedBytes: 0 }
  readonly #disk: Disk

  constructor(disk: Disk, path: string) {
    this.#disk = disk
    this.address = realPathOfNew(disk, path)
  }

  async get(key: string): Promise<Buffer | undefined> {
    const bytes = readFileIfPresent(this.#disk, this.#request(key))
    this.traffic.receivedBytes += bytes?.length ?? 0
    return bytes
  }

  async put(key: string, bytes: Uint8Array): Promise<void> {
    replaceFile(this.#disk, this.#prepare(key, bytes.length), [bytes], { sync: true })
  }

  async create(key: string, bytes: Uint8Array): Promise<boolean> {
    const path = this.#prepare(key, bytes.length)
    return createOnce(this.#disk, path, `${dirname(path)}/${STAGED_PREFIX}${randomName()}`, bytes)
  }

  async list(folder: string, after = ''): Promise<string[]> {
    return listIfPresent(this.#disk, this.#request(folder))
      .filter((name) => name > after && !name.startsWith(STAGED_PREFIX))
      .sort()
  }

  async upload(key: string, path: string): Promise<void> {
    replaceFile(this.#disk, this.#prepare(key, this.#disk.lstat(path)?.size ?? 0), readChunks(this.#disk, path), {
      sync: true,
    })
  }

  async read(key: string, range: WantedRange): Promise<Part | undefined> {
    const part = unless(['ENOENT', 'ENOTDIR'], () =>
      withFile(this.#disk, this.#request(key), 'read', (file) => {
        const sizeBytes = this.#disk.size(file)
        const { start, end } = rangeWithin(range, sizeBytes)
        return { bytes: readAt(this.#disk, file, Buffer.allocUnsafe(end - start), start), sizeBytes }
      }),
    )
    this.traffic.receivedBytes += part?.bytes.length ?? 0
    return part
  }

  #request(key: string): string {
    this.traffic.requests++
    return `${this.address}/${key}`
  }

  #prepare(key: string, sizeBytes: number): string {
    const path = this.#request(key)
    makeFolders(this.#disk, dirname(path), { sync: true })
    this.traffic.sentBytes += sizeBytes
    return path
  }
}
