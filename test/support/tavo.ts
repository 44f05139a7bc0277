import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { tea, tempFolder } from './project.ts'

export const hash = (content) => createHash('sha256').update(content).digest('hex')

export const PAGE = 'export default function Page() {\n  return <h1>Page</h1>;\n}\n'

export const config = (settings = 'cssEntries: ["src/styles.css"]', before = '') =>
  `import { defineConfig } from "@tavojs/core/config";\n${before}\nexport default defineConfig({ ${settings} });\n`

/** A Tavo.js app with no packages installed. Null leaves a file out. */
export function tempApp(files = {}) {
  const all = {
    'package.json': '{"name": "shop"}',
    'tavo.config.ts': config(),
    'src/main.tsx': 'import { bootTavo } from "@tavojs/core";\nimport "./styles.css";\nvoid bootTavo();\n',
    'src/styles.css': '',
    'src/pages/index.tsx': PAGE,
    ...files,
  }
  return tempFolder(Object.fromEntries(Object.entries(all).filter(([, content]) => content !== null)))
}

export const plan = (...operations) => ({
  schemaVersion: 1,
  operations: operations.map((operation, index) => ({ id: `op${index + 1}`, ...operation })),
})
export const create = (file, content = 'new\n') => ({ kind: 'create-file', file, content })
export const remove = (file, old) => ({ kind: 'delete-file', file, expectedSha256: hash(old) })
export const replace = (file, old, [line, column, endLine, endColumn], text) => ({
  kind: 'replace-range',
  file,
  expectedSha256: hash(old),
  range: { start: { line, column }, end: { line: endLine, column: endColumn } },
  text,
})

export const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code)

/** Everything below a folder, with modes and content, to show that nothing changed. */
export function contentsOf(root, skipped = /^$/) {
  const paths = fs.readdirSync(root, { recursive: true }).filter((path) => !skipped.test(path))
  return paths.sort().map((path) => {
    const stat = fs.lstatSync(join(root, path))
    return [path, stat.mode, stat.isFile() && hash(fs.readFileSync(join(root, path)))]
  })
}

export const tavo = (root, args, options = {}) => tea(root, args, { bin: 'tavo', ...options })

/** Runs `tavo`, checks its exit code and that stdout is exactly one envelope, and returns that. */
export function tavoJson(root, args, expectedStatus = 0, options = {}) {
  const { status, stdout, stderr } = tavo(root, args, options)
  assert.equal(status, expectedStatus, stdout + stderr)
  const envelope = JSON.parse(stdout)
  assert.equal(envelope.ok, expectedStatus === 0)
  assert.equal(envelope.metrics.bytes + 1, Buffer.byteLength(stdout))
  return envelope
}

/** The files of a package that stands in for the framework's CLI. It prints its arguments, and exits as it is told. */
export const STAND_IN_CLI = {
  'package.json': '{"name": "@tavojs/cli", "version": "1.0.2", "bin": {"tavo": "dist/tavo.mjs"}}',
  'dist/tavo.mjs': `#!/usr/bin/env node
import fs from 'node:fs'
const args = process.argv.slice(2)
console.log(JSON.stringify(args), process.env.API_TOKEN ?? '')
if (args.includes('--report-json')) {
  fs.mkdirSync('.tavo/generated', { recursive: true })
  const routes = [{ route: '/', mode: 'SSR', size: 2048, firstLoadJs: 4096 }]
  fs.writeFileSync('.tavo/generated/build-report.json', JSON.stringify({ routes }))
}
process.exitCode = Number(process.env.EXIT_WITH ?? 0)
`,
}

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]))
