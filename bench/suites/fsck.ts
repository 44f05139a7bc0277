import { type Bench, race, reportRace } from '../measure.ts'
import { storesOf } from '../peers.ts'

export default function fsck(bench: Bench): void {
  const { tools, commands, firstSnapshots } = storesOf(bench.tree('large'), bench.scratch)
  const checks = { tea: ['fsck'], git: ['fsck', '--full'], restic: ['check', '--read-data'] }
  const contenders = tools
    .filter((name) => name !== 'ostree')
    .map((name) => {
      firstSnapshots[name].prepare?.()
      firstSnapshots[name].run()
      return [name, { run: () => commands[name](...checks[name]) }]
    })
  reportRace(bench, 'fsck, large tree', race(bench.rounds, Object.fromEntries(contenders)))
}
