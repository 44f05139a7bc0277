// Replays one run on a thread of its own, so that `tea ui` goes on answering while a large project is judged again.
import { parentPort, workerData } from 'node:worker_threads'
import { readRun } from '../store/manifest.ts'
import { Store } from '../store/store.ts'
import { replay } from '../workflows/replay.ts'

async function main({ path, id }: { path: string; id: string }): Promise<void> {
  const store = new Store(path)
  try {
    parentPort?.postMessage(await replay(store.objects, readRun(store.objects, id)))
  } finally {
    store.close()
  }
}

void main(workerData)
