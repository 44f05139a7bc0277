import { type ErrorKind, TeaError } from '../errors.ts'
import type { Disk } from './disk.ts'
import { createFile } from './disk-files.ts'
import { type Hash, Link } from './link.ts'
import type { ObjectReader } from './objects.ts'
import { MAX_THREADS, startThread, threadCount } from './threads.ts'
import type { EntryKind } from './tree.ts'

/** Creating a file takes about as long as writing this many bytes. */
const BYTES_PER_FILE = 12 << 10
/** Below this much work a thread, starting it costs more than it saves. */
const BYTES_PER_THREAD = 200 << 20

/** One object, and the places where it goes. */
export interface RestoredContent {
  hash: Hash
  sizeBytes: number
  copies: { path: string; kind: EntryKind }[]
}

export interface WriteOptions {
  /** The store that holds the objects, on the real disk. With it, other threads share a large job. */
  storePath?: string
  onProgress?: (writtenBytes: number) => void
}

/** What a thread is given. It counts what it has written in its own slot of `writtenBytes`. */
export interface WriteJob {
  storePath: string
  destination: string
  /** As JSON, which is much quicker to send to a thread. */
  contents: string
  writtenBytes: Float64Array
  slot: number
}

export type WriteFailure = { code: string; message: string; hint: string; kind: ErrorKind }

/** Writes the files into folders that exist. It ends only once every thread has, so that a failure can be cleared up. */
export async function writeContents(
  disk: Disk,
  objects: ObjectReader,
  destination: string,
  contents: RestoredContent[],
  { storePath, onProgress }: WriteOptions,
): Promise<void> {
  const [own = [], ...others] = storePath === undefined ? [contents] : divide(contents)
  const writtenBytes = new Float64Array(new SharedArrayBuffer(MAX_THREADS * Float64Array.BYTES_PER_ELEMENT))
  const threads = others.map((share, index) =>
    writeOnThread({
      storePath: storePath ?? '',
      destination,
      contents: JSON.stringify(share),
      writtenBytes,
      slot: index + 1,
    }),
  )
  const writing = writeShare(disk, objects, destination, own, (ownBytes) => {
    onProgress?.(writtenBytes.reduce((sum, each) => sum + each, ownBytes))
  })
  for (const result of await Promise.allSettled([writing, ...threads])) {
    if (result.status === 'rejected') throw result.reason
  }
}

export function writeShare(
  disk: Disk,
  objects: ObjectReader,
  destination: string,
  contents: RestoredContent[],
  onProgress: (writtenBytes: number) => void,
): Promise<void> {
  const byHash = new Map(contents.map(({ hash, copies }) => [hash, copies]))
  let writtenBytes = 0
  function* counted(chunks: Iterable<Buffer>) {
    for (const chunk of chunks) {
      yield chunk
      writtenBytes += chunk.length
      onProgress(writtenBytes)
    }
  }
  return objects.readMany(
    contents.map(({ hash }) => new Link('raw', hash)),
    (link, chunks) => {
      for (const [index, { path, kind }] of byHash.get(link.hash)?.entries() ?? []) {
        const content = counted(index === 0 || Array.isArray(chunks) ? chunks : objects.stream(link))
        if (kind === 'symlink') disk.symlink(objects.read(link), `${destination}/${path}`)
        else createFile(disk, `${destination}/${path}`, content, { permissions: kind === 'file' ? 0o666 : 0o777 })
      }
    },
  )
}

/** Equal shares in the tree's order, so that threads seldom meet in a frame or a folder. */
function divide(contents: RestoredContent[]): RestoredContent[][] {
  const workOf = ({ sizeBytes, copies }: RestoredContent) => (sizeBytes + BYTES_PER_FILE) * copies.length
  const total = contents.reduce((sum, content) => sum + workOf(content), 0)
  const count = threadCount(total / BYTES_PER_THREAD)
  const shares = Array.from({ length: count }, (): RestoredContent[] => [])
  let done = 0
  for (const content of contents) {
    shares[Math.min(Math.floor((done / total) * count), count - 1)]?.push(content)
    done += workOf(content)
  }
  return shares.filter((share) => share.length > 0)
}

function writeOnThread(workerData: WriteJob): Promise<void> {
  return new Promise((resolve, reject) => {
    startThread('restore-files', workerData)
      .on('message', (failure: WriteFailure | null) =>
        failure ? reject(new TeaError(failure.code, failure.message, failure)) : resolve(),
      )
      .on('error', reject)
  })
}
