import { type Replay, replayRun } from '../run/replay.ts'
import type { Hash } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'
import type { Judge } from '../verify/judge.ts'

/** Judges a run of any kind again. Each kind's judge is the default export of `judges/<kind>.ts`. */
export async function replay(objects: ObjectReader, run: Run, intact?: ReadonlySet<Hash>): Promise<Replay> {
  const module: { default: Judge } = await import(`./judges/${run.kind}.ts`)
  return replayRun(objects, run, module.default, intact)
}
