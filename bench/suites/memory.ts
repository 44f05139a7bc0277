import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, peakMiB, run, tea } from '../measure.ts'

const MANY_FILES = 400_000

export default function memory(bench: Bench): void {
  const large = join(bench.scratch, 'large')
  mkdirSync(large)
  // Half does not compress and half does, so that both kinds of frame are met.
  run(large, ['sh', '-c', '{ head -c 1G /dev/urandom; seq 1 200000000 | head -c 1G; } > file'])
  const peaks = {
    snapshot: peakMiB(bench, large, tea('snapshot')),
    cat: peakMiB(bench, large, tea('cat', 'latest:input/file')),
    restore: peakMiB(bench, large, tea('restore', 'latest', '--to', '../copy')),
  }
  run(large, ['cmp', 'file', '../copy/file'])
  report(bench, 'a 2 GiB file', peaks)

  const many = join(bench.scratch, 'many')
  for (let index = 0; index < MANY_FILES; index++) {
    const folder = join(many, `package-${Math.floor(index / 2000)}/folder-${Math.floor(index / 20)}`)
    if (index % 20 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `module-${index}.js`), `export const value = ${index}\n`)
  }
  report(bench, `${MANY_FILES.toLocaleString('en')} files`, {
    snapshot: peakMiB(bench, many, tea('snapshot')),
    again: peakMiB(bench, many, tea('snapshot')),
    fsck: peakMiB(bench, many, tea('fsck')),
  })
}

function report(bench: Bench, input: string, peaks: Record<string, number>): void {
  const figures = Object.entries(peaks).map(([name, peak]) => `${name} ${peak} MiB`)
  bench.report(`Peak memory, ${input}`, figures.join(', '), `at most ${Math.max(...Object.values(peaks))} MiB`)
}
