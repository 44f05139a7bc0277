import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** What a suite, the default export of a file in `suites/`, is given. */
export interface Bench {
  /** A folder for this suite, removed afterwards. */
  scratch: string
  /** The `--name=value` options of the command line. */
  options: Record<string, string | undefined>
  rounds: number
  /** A folder of real files. Suites share it, so they must leave it as they found it. */
  tree(size: 'small' | 'large'): string
  /** Adds a line to the table of results. */
  report(work: string, figures: string, comparison: string): void
}

export interface Contender {
  /** Not timed. Runs before each round. */
  prepare?(): void
  /** Timed. */
  run(): void
}

const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env
export const env = {
  ...inherited,
  RESTIC_PASSWORD: 'bench',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'bench',
  GIT_AUTHOR_EMAIL: 'bench@example.com',
  GIT_COMMITTER_NAME: 'bench',
  GIT_COMMITTER_EMAIL: 'bench@example.com',
}

/** The command line of one of our executables. */
export function tea(...args: string[]): string[] {
  return [process.execPath, fileURLToPath(new URL('../dist/tea.js', import.meta.url)), ...args]
}

/** Runs a whole process, and throws unless it exits as expected. Returns its stdout. */
export function run(cwd: string, [program = '', ...args]: string[], expected = [0]): string {
  const result = spawnSync(program, args, { cwd, env, encoding: 'utf8', maxBuffer: 1 << 30 })
  if (result.status !== null && expected.includes(result.status)) return result.stdout
  throw new Error(`${program} ${args.join(' ')} failed: ${result.error?.message ?? result.stderr + result.stdout}`)
}

export function isInstalled(program: string): boolean {
  return spawnSync('sh', ['-c', 'command -v "$0"', program], { env }).status === 0
}

/** The median milliseconds of each contender. They take turns, after one round that warms the caches. */
export function race<Name extends string>(rounds: number, contenders: Record<Name, Contender>): Record<Name, number> {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    contender,
    times: [] as number[],
  }))
  for (let round = 0; round <= rounds; round++) {
    for (const { contender, times } of entries) {
      if (contender.prepare) {
        contender.prepare()
        // Otherwise whoever syncs next would pay for the preparation's writes.
        run('.', ['sync'])
      }
      const startedMs = performance.now()
      contender.run()
      if (round > 0) times.push(performance.now() - startedMs)
    }
  }
  const median = (times: number[]) => times.sort((a, b) => a - b)[times.length >> 1]
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) as Record<Name, number>
}

export const emptyNode: Contender = { run: () => run('.', [process.execPath, '-e', '0']) }

/** Reports a race that has a contender named `tea`, against the fastest of the others. */
export function reportRace(bench: Bench, work: string, times: Record<string, number>): void {
  const { tea: own = Number.NaN, ...peers } = times
  const [best] = Object.entries(peers).sort((a, b) => a[1] - b[1])
  const figures = Object.entries(times).map(([name, ms]) => `${name} ${Math.round(ms)} ms`)
  const ratio = best && best[1] / own
  const comparison = !ratio
    ? 'no peer'
    : ratio >= 1
      ? `${ratio.toFixed(2)}× as fast as ${best[0]}`
      : `${(1 / ratio).toFixed(2)}× the time of ${best[0]}`
  bench.report(work, figures.join(', '), comparison)
}

/** The peak resident memory of a command in MiB, from GNU time. Its stdout is thrown away. */
export function peakMiB(bench: Bench, cwd: string, command: string[]): number {
  const file = join(mkdtempSync(join(bench.scratch, 'time-')), 'peak')
  run(cwd, ['sh', '-c', 'env time -f %M -o "$0" "$@" >/dev/null', file, ...command])
  return Math.round(Number(readFileSync(file, 'utf8')) / 1024)
}

export function sizeOnDiskMB(path: string): number {
  return Number.parseInt(run('.', ['du', '-s', '--block-size=1', path]), 10) / 1e6
}
