import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, run, tea } from '../measure.ts'
import { allowFindings } from '../peers.ts'
import { FILE_COUNTS } from '../trees.ts'

/** The commands that have no suite of their own, once each in the order a user might, on both trees. */
export default function commands(bench: Bench): void {
  const [small, large] = [timeAll(bench, 'small'), timeAll(bench, 'large')]
  const growth = (FILE_COUNTS.large / FILE_COUNTS.small).toFixed(0)
  for (const [name, largeMs] of large) {
    const smallMs = small.get(name) ?? Number.NaN
    bench.report(
      `\`${name}\``,
      `small tree ${smallMs.toFixed(0)} ms, large tree ${largeMs.toFixed(0)} ms`,
      `${(largeMs / smallMs).toFixed(1)}× for ${growth}× the files`,
    )
  }
}

function timeAll(bench: Bench, size: 'small' | 'large'): Map<string, number> {
  const at = (name: string) => join(bench.scratch, size, name)
  const tree = at('tree')
  mkdirSync(at('remote'), { recursive: true })
  run('.', ['cp', '-a', bench.tree(size), tree])
  const times = new Map<string, number>()
  const time = (name: string, args: string[], store = 'store') => {
    run('.', ['sync'])
    const startedMs = performance.now()
    run(tree, ['env', `TEA_STORE=${at(store)}`, ...tea(...name.split(' '), ...args)])
    times.set(name, performance.now() - startedMs)
  }
  const snapshot = () => run(tree, tea('snapshot', '--store', at('store')))
  snapshot()
  writeFileSync(join(tree, 'note.txt'), 'A line that no other file holds.\n')
  snapshot()
  const allowed = allowFindings(tree, at('store'), at('runs.car')).flatMap((path) => ['--allow', path])

  time('status', [])
  time('ls', ['latest:input'])
  time('cat', ['latest:input/note.txt'])
  time('diff', ['latest~1', 'latest'])
  time('op log', [])
  time('tag', ['kept', 'latest'])
  time('undo', [])
  time('replay', ['latest'])
  time('report', ['latest', '-o', at('report.html'), ...allowed])
  time('grep', ['no other file holds'])
  time('keygen', ['-o', at('signer')])
  const key = readdirSync(at('')).find((name) => name.startsWith('signer') && !name.endsWith('.pub')) ?? ''
  time('attest', ['latest', '--key', at(key)])
  time('import', [at('runs.car')], 'imported')
  time('export --git', [at('git'), 'latest', ...allowed])
  time('push', [at('remote'), ...allowed])
  time('pull', [at('remote')], 'pulled')
  time('run', ['--', process.execPath, '-e', '0'])
  time('gc', [])
  time('purge', ['latest:input/note.txt', '--reason', 'Benchmark', '--yes'])
  time('forget', ['--keep-last', '1', '--yes'])
  return times
}
