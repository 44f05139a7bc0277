// Bundles the executables and the library into dist/. Each command is a chunk that loads only when it runs.
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'esbuild'
import manifest from '../package.json' with { type: 'json' }

const EXECUTABLES = { tea: [], 'tea-trace': ['trace'], 'tea-framework': ['framework'], tavo: ['tavo'] }
/** These find native code or WebAssembly beside their own files. */
const EXTERNAL = ['oxc-parser', 'web-tree-sitter', '@vscode/tree-sitter-wasm']

const sources = readdirSync('src', { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name))
  .sort()
const buildId = createHash('sha256').update(JSON.stringify(manifest))
for (const path of sources) buildId.update(readFileSync(path))

// A file named `NAME.entry.ts` runs as a process or a thread of its own, from dist/NAME.js.
const entries = sources.filter((path) => path.endsWith('.entry.ts')).map((path) => [basename(path, '.entry.ts'), path])

const { outputFiles } = await build({
  entryPoints: { cli: 'src/cli.ts', index: 'src/index.ts', ...Object.fromEntries(entries) },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: EXTERNAL,
  define: { BUILD_ID: JSON.stringify(buildId.digest('hex')) },
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  write: false,
  logLevel: 'warning',
})

mkdirSync('dist', { recursive: true })
for (const name of readdirSync('dist')) if (name.endsWith('.js')) rmSync(join('dist', name))
for (const { path, contents } of outputFiles) writeFileSync(path, contents)
for (const [name, words] of Object.entries(EXECUTABLES)) {
  const script = `#!/usr/bin/env node\nimport { main } from './cli.js'\nmain([...${JSON.stringify(words)}, ...process.argv.slice(2)])\n`
  writeFileSync(`dist/${name}.js`, script, { mode: 0o755 })
}
