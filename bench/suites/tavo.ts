// Options: --tavo-peer=APP, the starter app as `@tavojs/cli create app` makes it, with its packages installed.
import { createHash } from 'node:crypto'
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { type Bench, type Contender, env, race, reportRace, run, tea } from '../measure.ts'

const SIZES = { 'starter app': 0, 'app of 2,000 files': 2000 }

export default function tavo(bench: Bench): void {
  const named = bench.options['tavo-peer']
  const starter = named && resolve(named)
  Object.assign(env, { XDG_CACHE_HOME: join(bench.scratch, 'cache') })
  for (const [label, fileCount] of Object.entries(SIZES)) {
    const tools: Record<string, string[]> = { tea: tea('tavo') }
    if (starter) tools['@tavojs/cli'] = [process.execPath, join(starter, 'node_modules/@tavojs/cli/dist/tavo.mjs')]
    // Each tool has its own copy, so that neither sees the other's caches or changes.
    const apps = Object.entries(tools).map(([name, command], index) => {
      const folder = join(bench.scratch, `${fileCount}-${index}`)
      makeApp(folder, starter, fileCount)
      return { name, command, folder }
    })
    const measure = (work: string, args: string[], prepare?: (folder: string) => void) => {
      const contenders = apps.map(({ name, command, folder }): [string, Contender] => [
        name,
        { run: () => run(folder, [...command, ...args]), ...(prepare && { prepare: () => prepare(folder) }) },
      ])
      reportRace(bench, `${work}, ${label}`, race(bench.rounds, Object.fromEntries(contenders)))
    }
    const restricted = ['verify', '--smoke', '--no-project-scripts', '--json']
    measure('`tavo agent-context`', ['agent-context', '--json', '--task', 'modify-route', '--target', '/'])
    measure('`tavo inspect route`', ['inspect', 'route', '/', '--json'])
    measure('`tavo change`', ['change', '--from-json', 'plan.json'], writePlan)
    measure('`tavo verify --smoke --no-project-scripts`', restricted)
    measure(
      'The same with `--receipt`, just after a change',
      [...restricted, '--receipt', 'receipt.json'],
      (folder) => {
        writePlan(folder)
        const { command = [] } = apps.find((app) => app.folder === folder) ?? {}
        writeFileSync(join(folder, 'receipt.json'), run(folder, [...command, 'change', '--from-json', 'plan.json']))
      },
    )
    measure('`tavo verify --smoke --no-project-scripts` with no cache', restricted, (folder) => {
      for (const cache of [join(bench.scratch, 'cache'), join(folder, '.tavo/cache')])
        rmSync(cache, { recursive: true, force: true })
    })
  }
}

function writePlan(folder: string): void {
  const file = 'src/pages/index.tsx'
  const expectedSha256 = createHash('sha256')
    .update(readFileSync(join(folder, file)))
    .digest('hex')
  const at = { line: 1, column: 1 }
  const edit = {
    id: 'edit',
    kind: 'replace-range',
    file,
    expectedSha256,
    range: { start: at, end: at },
    text: '// edited\n',
  }
  writeFileSync(join(folder, 'plan.json'), JSON.stringify({ schemaVersion: 1, operations: [edit] }))
}

/** A Git repository. Of the added files, two fifths are pages, two fifths components, and the rest stores and helpers. */
function makeApp(folder: string, starter: string | undefined, fileCount: number): void {
  const write = (path: string, ...lines: string[]) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), `${lines.join('\n')}\n`)
  }
  if (starter) {
    cpSync(starter, folder, {
      recursive: true,
      filter: (path) => !/^\/(node_modules|\.git|\.tavo)$/.test(path.slice(starter.length)),
    })
    symlinkSync(join(starter, 'node_modules'), join(folder, 'node_modules'))
  } else {
    write('package.json', '{}')
    write('tavo.config.ts', 'import { defineConfig } from "@tavojs/core/config";', 'export default defineConfig({});')
    write('src/pages/index.tsx', 'export default () => <h1>Home</h1>;')
  }
  const rows = Array.from({ length: 12 }, (_, row) => `      <li class="row-${row}">Row ${row} of the list</li>`)
  for (let index = 0; index < fileCount * 0.4; index++) {
    const shared = index >> 2
    write(`src/lib/format${shared}.ts`, `export const format${shared} = (value: number) => value.toFixed(2);`)
    write(
      `src/store/items${shared}.ts`,
      'import { defineGlobalStore } from "@tavojs/core";',
      `export const items${shared} = defineGlobalStore("items${shared}", () => ({ count: ${shared} }));`,
    )
    write(
      `src/components/Card${index}/index.tsx`,
      'import { createTavo } from "@tavojs/core";',
      `import { format${shared} } from "../../lib/format${shared}";`,
      `import { items${shared} } from "../../store/items${shared}";`,
      `export const Card${index} = createTavo({`,
      `  model: () => items${shared},`,
      `  view: ({ state }) => <ul title={format${shared}(state.count)}>`,
      ...rows,
      '  </ul>,',
      '});',
    )
    write(
      `src/pages/section${index % 40}/page${index}${index % 5 === 0 ? '/[id]' : '/index'}.tsx`,
      `import { Card${index} } from "../../../components/Card${index}";`,
      `export async function load() { return { title: "Page ${index}" }; }`,
      `export const head = <title>Page ${index}</title>;`,
      `export default function Page${index}() {`,
      `  return <main><Card${index} /><ul>`,
      ...rows,
      '  </ul></main>;',
      '}',
    )
  }
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Start'],
  ])
    run(folder, ['git', ...args])
}
