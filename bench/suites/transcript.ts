// Peak memory and time while a very long transcript is masked, spooled, stored and copied. Option: --transcript-mib=N
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, peakMiB, tea } from '../measure.ts'

const TARGET_MIB = 256

export default function transcript(bench: Bench): void {
  const sizeMiB = Number(bench.options['transcript-mib'] ?? 2048)
  const sample = join(bench.scratch, 'sample.txt')
  writeFileSync(sample, sampleMiB())
  const print = `i=0; while [ $i -lt ${sizeMiB} ]; do cat "${sample}"; i=$((i + 1)); done`
  const mapping = JSON.stringify({
    schemaVersion: 1,
    criteria: [
      {
        id: 'AC-1',
        coverage: 'FULL',
        rationale: 'It exports.',
        tests: [{ file: 'tests/a.test.js', title: 'exports' }],
      },
    ],
  })
  const answer = `node -e 'fs.writeFileSync(require(process.env.TEA_REQUEST).outputs.mapping, process.argv[1])' '${mapping}'`
  const agent = ['--agent', 'custom', '--agent-cmd', 'sh', '--agent-arg', '-c', '--agent-arg', `${print}; ${answer}`]
  const root = makeProject(join(bench.scratch, 'project'))
  const startedMs = performance.now()
  const peak = peakMiB(bench, root, tea('trace', '--target', 'epic-1.md', ...agent))
  const seconds = (performance.now() - startedMs) / 1000
  const figures = `peak ${peak} MiB, ${seconds.toFixed(1)} s, ${Math.round(sizeMiB / seconds)} MiB/s`
  const comparison = `${peak < TARGET_MIB ? 'within' : 'over'} ${TARGET_MIB} MiB`
  bench.report(`Trace with a transcript of ${sizeMiB} MiB`, figures, comparison)
}

/** Source code, which is most of what a real transcript holds, with a secret to mask in each mebibyte. */
function sampleMiB(): Buffer {
  const source = new URL('../../src/', import.meta.url)
  const paths = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'))
  return Buffer.alloc(1 << 20, `key-0123456789\n${paths.map((path) => readFileSync(new URL(path, source))).join('')}`)
}

function makeProject(root: string): string {
  mkdirSync(join(root, 'tests'), { recursive: true })
  writeFileSync(join(root, '.env'), 'API_KEY=key-0123456789\n')
  writeFileSync(join(root, 'epic-1.md'), '# Epic 1: Export\n\n- AC-1: A tenant can be exported (P0)\n')
  writeFileSync(join(root, 'tests/a.test.js'), "test('exports', () => expect(exportTenant()).toBe(1))\n")
  return root
}
