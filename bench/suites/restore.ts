import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, reportRace } from '../measure.ts'
import { storesOf } from '../peers.ts'

export default function restore(bench: Bench): void {
  const { tools, commands, firstSnapshots } = storesOf(bench.tree('large'), bench.scratch)
  const names = tools.filter((name) => name !== 'ostree')
  for (const name of names) {
    firstSnapshots[name]?.prepare?.()
    firstSnapshots[name]?.run()
  }
  const to = join(bench.scratch, 'restored')
  const prepare = () => {
    rmSync(to, { recursive: true, force: true })
    mkdirSync(to)
  }
  const restores = {
    tea: () => commands.tea('restore', 'latest', '--to', to),
    git: () => commands.git(`--work-tree=${to}`, 'checkout', '-qf', 'HEAD', '--', ':/'),
    restic: () => commands.restic('restore', 'latest', '--target', to),
  }
  const contenders = Object.fromEntries(names.map((name) => [name, { prepare, run: restores[name] }]))
  reportRace(bench, 'Restore, large tree', race(bench.rounds, contenders))
}
