import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { TeaError } from '../../errors.ts'
import type { Project } from '../project.ts'
import type { WantedRange } from './ranges.ts'

/** Where a remote's files are kept. Keys use forward slashes. A write is durable, and all or nothing, when it resolves. */
export interface Backend {
  /** Tells remotes apart. It holds no credential. */
  readonly address: string
  readonly traffic: Traffic
  get(key: string): Promise<Buffer | undefined>
  put(key: string, bytes: Uint8Array): Promise<void>
  /** False, with nothing written, if the key exists. */
  create(key: string, bytes: Uint8Array): Promise<boolean>
  /** The names in a folder that sort after `after`, in order. */
  list(folder: string, after?: string): Promise<string[]>
  /** For a file of any size. */
  upload(key: string, path: string): Promise<void>
  /** As much of the range as the file has. */
  read(key: string, range: WantedRange): Promise<Part | undefined>
}

export interface Part {
  bytes: Buffer
  /** Of the whole file. */
  sizeBytes: number
}

export interface Traffic {
  requests: number
  sentBytes: number
  receivedBytes: number
}

export interface RemoteOptions {
  /** `s3://bucket/prefix`, or a folder. */
  url: string
  /** What a relative folder is resolved against; by default the project root. */
  cwd?: string | undefined
  /** Of an S3-compatible service; by default `AWS_ENDPOINT_URL_S3` or `AWS_ENDPOINT_URL`. */
  endpoint?: string | undefined
  /** Goes on with a remote whose history is not the one that was seen before. */
  acceptRewrite?: boolean | undefined
}

export async function openBackend(
  project: Project,
  { url, cwd = project.root, endpoint }: RemoteOptions,
): Promise<Backend> {
  if (url.startsWith('s3://'))
    return new (await import('./s3.ts')).S3Backend(project.store.host.disk, url, project.env, endpoint)
  if (url === '' || /^(?!file:\/\/)[a-z][\w+.-]+:\/|^[\w.-]+@[\w.-]+:/i.test(url)) {
    throw new TeaError('INVALID_REMOTE', 'A remote is an s3:// address or a folder.', {
      hint: 'Use s3://bucket/prefix, with --endpoint URL for a service other than AWS.',
    })
  }
  const { FolderBackend } = await import('./folder.ts')
  return new FolderBackend(project.store.host.disk, url.startsWith('file://') ? fileURLToPath(url) : resolve(cwd, url))
}

/** Calls `work` for every item, a few at a time. After a failure it starts no more, and throws once the rest have ended. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>, width = 8): Promise<R[]> {
  const results: R[] = []
  const queue = items.entries()
  let failure: { error: unknown } | undefined
  const worker = async () => {
    for (const [index, item] of queue) {
      if (failure) return
      try {
        results[index] = await work(item)
      } catch (error) {
        failure ??= { error }
      }
    }
  }
  await Promise.all(Array.from({ length: width }, worker))
  if (failure) throw failure.error
  return results
}
