import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, reportRace, run, tea } from '../measure.ts'
import { allowFindings, storesOf } from '../peers.ts'

export default function bundle(bench: Bench): void {
  const { scratch } = bench
  const { commands, firstSnapshots } = storesOf(bench.tree('large'), scratch)
  for (const name of ['tea', 'git']) {
    firstSnapshots[name]?.prepare?.()
    firstSnapshots[name]?.run()
  }
  const [car, gitBundle, clone] = ['runs.car', 'runs.bundle', 'clone'].map((name) => join(scratch, name)) as [
    string,
    string,
    string,
  ]
  const remove = (path: string) => () => rmSync(path, { recursive: true, force: true })

  const allowed = allowFindings(bench.tree('large'), join(scratch, 'tea'), car).flatMap((path) => ['--allow', path])
  const exports = race(bench.rounds, {
    tea: { prepare: remove(car), run: () => commands.tea('export', 'latest', '-o', car, ...allowed) },
    git: { prepare: remove(gitBundle), run: () => commands.git('bundle', 'create', '-q', gitBundle, '--all') },
  })
  reportRace(bench, 'Export, large tree, beside `git bundle create`', exports)
  const audits = race(bench.rounds, {
    tea: { run: () => run(scratch, tea('audit', car)) },
    git: { prepare: remove(clone), run: () => run(scratch, ['git', 'clone', '-q', gitBundle, clone]) },
  })
  reportRace(bench, 'Audit of that bundle, beside `git clone` of its own', audits)
}
