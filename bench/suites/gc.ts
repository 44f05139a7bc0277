import { mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type Bench, run, sizeOnDiskMB } from '../measure.ts'
import { storesOf } from '../peers.ts'

/** Snapshots the last commits of the repository named by `--history=DIR` into tea and git, and compacts both. */
export default function gc(bench: Bench): void {
  const { history, commits: count = '500' } = bench.options
  if (!history) {
    bench.report('Size after real commits and gc', 'not measured', 'pass --history=DIR, a Git repository')
    return
  }
  const tree = join(bench.scratch, 'tree')
  mkdirSync(tree)
  const source = (...args: string[]) => run(resolve(history), ['git', ...args]).trim()
  const gitFolder = source('rev-parse', '--absolute-git-dir')
  const commits = source('rev-list', '--first-parent', '--reverse', `--max-count=${count}`, 'HEAD').split('\n')
  const { paths, commands, snapshots } = storesOf(tree, bench.scratch)
  // An index of its own leaves the source repository as it is.
  const checkOut = ['env', `GIT_INDEX_FILE=${join(bench.scratch, 'index')}`, 'git', `--git-dir=${gitFolder}`]
  commands.git('init', '-q', '--template=')
  for (const commit of commits) {
    run(tree, [...checkOut, '--work-tree=.', 'read-tree', '-u', '--reset', commit])
    snapshots.tea()
    snapshots.git()
  }
  const seconds = (['tea', 'git'] as const).map((name) => {
    const startedMs = performance.now()
    commands[name]('gc')
    return ((performance.now() - startedMs) / 1000).toFixed(1)
  })
  commands.tea('fsck')
  const [own, git] = [sizeOnDiskMB(paths.tea), sizeOnDiskMB(paths.git)]
  bench.report(
    `Size after ${commits.length} real commits and gc`,
    `tea ${own.toFixed(1)} MB (gc ${seconds[0]} s), git ${git.toFixed(1)} MB (gc ${seconds[1]} s)`,
    `${(own / git).toFixed(2)}× the size of git`,
  )
}
