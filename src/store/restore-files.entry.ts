import { parentPort, workerData } from 'node:worker_threads'
import { toTeaError } from '../errors.ts'
import { type WriteFailure, type WriteJob, writeShare } from './restore-files.ts'
import { Store } from './store.ts'

async function main({ storePath, destination, contents, writtenBytes, slot }: WriteJob): Promise<void> {
  const store = new Store(storePath)
  try {
    await writeShare(store.host.disk, store.objects, destination, JSON.parse(contents), (sizeBytes) => {
      writtenBytes[slot] = sizeBytes
    })
  } finally {
    store.close()
  }
}

function describe(error: unknown): WriteFailure {
  const { code, message, hint, kind } = toTeaError(error)
  return { code, message, hint, kind }
}

void main(workerData)
  .then(() => null, describe)
  .then((failure) => parentPort?.postMessage(failure))
