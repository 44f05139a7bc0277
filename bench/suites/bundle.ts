import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, reportRace, run, tea } from '../measure.ts'
import { storesOf } from '../peers.ts'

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

  // Real trees hold sample keys. Each file is scanned all the same; those findings are then allowed.
  const allowed: string[] = []
  for (;;) {
    const reply = run(
      bench.tree('large'),
      tea('export', 'latest', '-o', car, '--json', '--store', join(scratch, 'tea'), ...allowed),
      [0, 1],
    )
    const [finding] = JSON.parse(reply).diagnostics
    if (!finding) break
    if (finding.code !== 'CREDENTIAL_FOUND') throw new Error(finding.message)
    for (const [, path = ''] of finding.message.matchAll(/[0-9a-f]{12}:(.+?) \(/g)) allowed.push('--allow', path)
  }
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
