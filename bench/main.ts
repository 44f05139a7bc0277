// Usage: npm run bench -- [SUITE…] [--rounds=N] [--small=DIR] [--large=DIR] [options of a suite]
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { availableParallelism, cpus, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { type Bench, run } from './measure.ts'
import { FILE_COUNTS, gatherTree } from './trees.ts'

const { values, positionals } = parseArgs({ strict: false, allowPositionals: true })
const options = values as Bench['options']
const all = readdirSync(new URL('suites', import.meta.url)).map((name) => name.replace(/\.ts$/, ''))
const unknown = positionals.find((name) => !all.includes(name))
if (unknown) throw new Error(`There is no suite ${unknown}. Choose from: ${all.join(', ')}`)

const base = mkdtempSync(join(tmpdir(), 'tea-bench-'))
process.on('exit', () => rmSync(base, { recursive: true, force: true }))
const trees = new Map<string, string>()

function tree(size: 'small' | 'large'): string {
  const folder = trees.get(size) ?? join(base, size)
  if (!trees.has(size)) {
    const named = options[size]
    if (named) run('.', ['cp', '-a', `${resolve(named)}/.`, folder])
    else gatherTree(folder, FILE_COUNTS[size])
    run(folder, ['find', '.', '-name', '.git*', '-prune', '-exec', 'rm', '-rf', '{}', '+'])
    const count = run(folder, ['find', '.', '-type', 'f']).split('\n').length - 1
    console.log(
      `The ${size} tree: ${count} files, ${run(folder, ['du', '-sh', '--apparent-size', '--si']).split('\t')[0]}B`,
    )
  }
  trees.set(size, folder)
  return folder
}

console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, ${run('.', ['git', '--version']).trim()}`,
)
for (const name of positionals.length > 0 ? positionals : all) {
  const scratch = join(base, `suite-${name}`)
  mkdirSync(scratch)
  const report = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`)
  const bench: Bench = { scratch, options, rounds: Number(options.rounds ?? 3), tree, report }
  await (await import(`./suites/${name}.ts`)).default(bench)
  rmSync(scratch, { recursive: true, force: true })
}
