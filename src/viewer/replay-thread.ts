import { once } from 'node:events'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { packageRoot } from '../package-root.ts'
import type { Replay } from '../run/replay.ts'
import type { Hash } from '../store/link.ts'
import type { Store } from '../store/store.ts'

let queue: Promise<unknown> = Promise.resolve()

/** Replays wait for each other, so that paging through many runs costs the memory of one. */
export function replayOnThread({ path }: Store, id: Hash): Promise<Replay> {
  const result = queue.then(async () => {
    const worker = new Worker(join(packageRoot, 'dist/replay.js'), { workerData: { path, id } })
    const [replay] = await once(worker, 'message')
    return replay as Replay
  })
  queue = result.catch(() => {})
  return result
}
