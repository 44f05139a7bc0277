// Bundles the executables and the library into dist/. Each command is a chunk that loads only when it runs.
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build, transform } from 'esbuild'
import manifest from '../package.json' with { type: 'json' }
import { executable } from './executable.ts'
import { linkDirectly } from './link-chunks.ts'

const EXECUTABLES = { tea: [], 'tea-trace': ['trace'], 'tea-framework': ['framework'], tavo: ['tavo'] }
/** These find native code, WebAssembly or a compiler beside their own files. */
const EXTERNAL = ['oxc-parser', 'web-tree-sitter', '@vscode/tree-sitter-wasm', 'jiti']
const OWN_IMPORT = /\bimport\(("(?:\.\/[\w.-]+-[A-Z0-9]{8}\.js|node:[\w/]+)")\)/g

const sources = readdirSync('src', { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name))
  .sort()
const buildId = createHash('sha256').update(JSON.stringify(manifest))
for (const path of sources) buildId.update(readFileSync(path))

// A file named `NAME.entry.ts` runs as a process or a thread of its own, from dist/NAME.js. It cannot use top-level await.
const entries = sources.filter((path) => path.endsWith('.entry.ts')).map((path) => [basename(path, '.entry.ts'), path])

const { outputFiles, metafile } = await build({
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
  write: false,
  metafile: true,
  logLevel: 'warning',
})

// Node starts CommonJS in two thirds of the time, but esbuild only splits ES modules, so each chunk is converted.
const files = new Map<string, string>()
const convert = async ({ path, text }: { path: string; text: string }) => {
  const { code } = await transform(linkDirectly(text), {
    format: 'cjs',
    logOverride: { 'assign-to-constant': 'error' },
    platform: 'node',
    define: { 'import.meta.url': '__meta.url' },
    banner: `'use strict';const __meta = { get url() { return require('node:url').pathToFileURL(__filename).href } };`,
  })
  // Only our own chunks and Node's modules are required; a project's modules still need a real import().
  files.set(basename(path), code.replace(OWN_IMPORT, '(async () => require($1))()'))
}
await Promise.all(outputFiles.map(convert))
for (const [name, words] of Object.entries(EXECUTABLES)) files.set(`${name}.js`, executable(words))
const exported = metafile.outputs['dist/index.js']?.exports.join(', ')
files.set('index.mjs', `import library from './index.js'\nexport const { ${exported} } = library\n`)
const page = await build({
  entryPoints: ['main.ts', 'style.css'].map((name) => ({ in: `src/viewer/browser/${name}`, out: 'viewer' })),
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: ['chrome123', 'firefox120', 'safari17.5'],
  write: false,
  logLevel: 'warning',
})
for (const { path, text } of page.outputFiles) files.set(basename(path), text)
files.set('package.json', '{ "type": "commonjs" }\n')
files.set('types/package.json', '{ "type": "module" }\n')

mkdirSync('dist/types', { recursive: true })
for (const name of readdirSync('dist')) if (name !== 'types') rmSync(join('dist', name))
for (const [name, text] of files)
  writeFileSync(join('dist', name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 })
