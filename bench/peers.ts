import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Contender, isInstalled, run, tea } from './measure.ts'

/** One store of each tool for the same folder. A contender empties its store, and is timed on a first snapshot. */
export function storesOf(tree: string, scratch: string) {
  const paths = {
    tea: join(scratch, 'tea'),
    git: join(scratch, 'git'),
    restic: join(scratch, 'restic'),
    ostree: join(scratch, 'ostree'),
  }
  const commands = {
    tea: (...args: string[]) => run(tree, tea(...args, '--store', paths.tea)),
    git: (...args: string[]) =>
      run(tree, [
        'git',
        '-c',
        'gc.auto=0',
        '-c',
        'maintenance.auto=false',
        `--git-dir=${paths.git}`,
        '--work-tree=.',
        ...args,
      ]),
    restic: (...args: string[]) =>
      run(tree, ['restic', '--quiet', '--repo', paths.restic, '--cache-dir', join(scratch, 'restic-cache'), ...args]),
    ostree: (...args: string[]) => run(tree, ['ostree', `--repo=${paths.ostree}`, ...args]),
  }
  const snapshots = {
    tea: () => commands.tea('snapshot'),
    git: () => commands.git('add', '-A') + commands.git('commit', '-q', '--allow-empty', '-m', 'Snapshot'),
    restic: () => commands.restic('backup', '.'),
    ostree: () => commands.ostree('commit', '--branch=main', '--no-xattrs', '--tree=dir=.'),
  }
  const inits = {
    tea: () => '',
    git: () => commands.git('init', '-q'),
    restic: () => commands.restic('init'),
    ostree: () => commands.ostree('init', '--mode=bare-user-only'),
  }
  const tools = (['tea', 'git', 'restic', 'ostree'] as const).filter((name) => name === 'tea' || isInstalled(name))
  const firstSnapshots = Object.fromEntries(
    tools.map((name): [string, Contender] => {
      const prepare = () => {
        rmSync(paths[name], { recursive: true, force: true })
        inits[name]()
      }
      return [name, { prepare, run: snapshots[name] }]
    }),
  )
  return { tools, paths, commands, snapshots, firstSnapshots }
}

/** Real trees hold sample keys. This exports `latest` to find their paths. Each file is scanned all the same. */
export function allowFindings(tree: string, store: string, bundle: string): string[] {
  const paths: string[] = []
  for (;;) {
    const allowed = paths.flatMap((path) => ['--allow', path])
    const reply = run(tree, tea('export', 'latest', '-o', bundle, '--json', '--store', store, ...allowed), [0, 1])
    const [finding] = JSON.parse(reply).diagnostics
    if (!finding) return paths
    if (finding.code !== 'CREDENTIAL_FOUND') throw new Error(finding.message)
    for (const [, path = ''] of finding.message.matchAll(/[0-9a-f]{12}:(.+?) \(/g)) paths.push(path)
  }
}
