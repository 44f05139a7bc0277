import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, reportRace, sizeOnDiskMB } from '../measure.ts'
import { storesOf } from '../peers.ts'

export default function snapshot(bench: Bench): void {
  for (const size of ['small', 'large'] as const) {
    const scratch = join(bench.scratch, size)
    mkdirSync(scratch)
    const { tools, paths, firstSnapshots } = storesOf(bench.tree(size), scratch)
    reportRace(bench, `First snapshot, ${size} tree`, race(bench.rounds, firstSnapshots))
    const sizes = tools.map((name) => `${name} ${sizeOnDiskMB(paths[name]).toFixed(1)} MB`)
    const share = tools.includes('restic') ? sizeOnDiskMB(paths.tea) / sizeOnDiskMB(paths.restic) : undefined
    bench.report('Its size on disk', sizes.join(', '), share ? `${share.toFixed(2)}× the size of restic` : 'no peer')
  }
}
