import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, reportRace, run } from '../measure.ts'
import { storesOf } from '../peers.ts'

const EDITS = 10

export default function edits(bench: Bench): void {
  const tree = join(bench.scratch, 'tree')
  run('.', ['cp', '-a', bench.tree('large'), tree])
  const files = run(tree, ['find', '.', '-type', 'f', '-size', '-64k']).trim().split('\n')
  const { tools, snapshots, firstSnapshots } = storesOf(tree, bench.scratch)
  const names = tools.filter((name) => name !== 'ostree')
  // Each tool gets ten new edits of its own, so it first catches up with those made for the others.
  let edited = 0
  const contenderOf = (name: (typeof names)[number]) => ({
    prepare() {
      snapshots[name]()
      for (let count = 0; count < EDITS; count++)
        appendFileSync(join(tree, files[(++edited * 7919) % files.length] ?? ''), '\n')
    },
    run: snapshots[name],
  })
  for (const name of names) firstSnapshots[name]?.prepare?.()
  const { restic, ...times } = race(
    bench.rounds + 2,
    Object.fromEntries(names.map((name) => [name, contenderOf(name)])),
  )
  reportRace(bench, `Snapshot after ${EDITS} edits, large tree`, times)
  if (restic) reportRace(bench, 'The same, beside restic', { tea: times.tea ?? 0, restic })
}
