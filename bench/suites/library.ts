import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Bench, race, run, tea } from '../measure.ts'
import { allowFindings } from '../peers.ts'

const LIBRARY = new URL('../../dist/index.mjs', import.meta.url).href

interface Work {
  name: string
  args: string[]
  /** The same work, with `tea`, `project`, `store` and `latest()` in scope. */
  call: string
  /** Removed before each round. */
  output?: string
}

/** A program that imports the library and makes one call, beside the command that does the same. */
export default function library(bench: Bench): void {
  for (const size of ['small', 'large'] as const) {
    const tree = bench.tree(size)
    const [store = '', to = '', bundle = ''] = ['store', 'to', 'car'].map((name) =>
      join(bench.scratch, `${size}.${name}`),
    )
    const measure = (work: Work) => compare(bench, tree, store, { ...work, name: `${work.name}, ${size} tree` })
    const text = JSON.stringify
    measure({ name: 'First snapshot', args: ['snapshot'], call: 'tea.snapshot(project)', output: store })
    measure({ name: 'Unchanged snapshot', args: ['snapshot'], call: 'tea.snapshot(project)' })
    measure({ name: 'fsck', args: ['fsck'], call: 'tea.fsck(store)' })
    measure({
      name: 'Restore',
      args: ['restore', 'latest', '--to', to],
      call: `tea.restoreTree(store.host.disk, store.objects, (await latest()).input, ${text(to)}, { storePath: store.path })`,
      output: to,
    })
    const allow = allowFindings(tree, store, bundle)
    measure({
      name: 'Export',
      args: ['export', 'latest', '-o', bundle, ...allow.flatMap((path) => ['--allow', path])],
      call: `tea.exportBundle(project, [await latest()], ${text(bundle)}, ${text({ allow })})`,
      output: bundle,
    })
    measure({ name: 'Audit', args: ['audit', bundle], call: `tea.audit(${text(bundle)})` })
  }
  const example = join(bench.scratch, 'example')
  const store = join(bench.scratch, 'example.store')
  cpSync(new URL('../../examples/library-loans', import.meta.url), example, { recursive: true })
  const call = "tea.trace(project, { agent: 'builtin' })"
  compare(bench, example, store, {
    name: 'Trace of the example',
    args: ['trace', '--agent', 'builtin'],
    call,
    output: store,
  })
}

function compare(bench: Bench, tree: string, store: string, { name, args, call, output }: Work): void {
  const program = `
    import * as tea from ${JSON.stringify(LIBRARY)}
    const project = await tea.openProject()
    const { store } = project
    const latest = () => tea.resolveRev(project, 'latest')
    await ${call}
    store.close()`
  const prepare = output ? () => rmSync(output, { recursive: true, force: true }) : undefined
  const inStore = ['env', `TEA_STORE=${store}`]
  const times = race(bench.rounds, {
    command: { prepare, run: () => run(tree, [...inStore, ...tea(...args)], args[0] === 'trace' ? [0, 1] : [0]) },
    library: { prepare, run: () => run(tree, [...inStore, process.execPath, '--input-type=module', '-e', program]) },
  })
  bench.report(
    name,
    `library ${times.library.toFixed(0)} ms, command ${times.command.toFixed(0)} ms`,
    `${(times.library / times.command).toFixed(2)}× the command's time`,
  )
}
