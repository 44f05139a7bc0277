import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { importBundle } from '../../../src/store/bundle/import.ts'
import { exportBundle } from '../../../src/store/bundle/write.ts'
import { change } from '../../../src/workflows/tavo/change.ts'
import { verify } from '../../../src/workflows/tavo/verify.ts'
import { open, tempFolder, writeFiles } from '../../support/project.ts'
import { codesOf, config, contentsOf, create, hash, PAGE, plan, remove, tempApp, under } from '../../support/tavo.ts'

const RESTRICTED = { smoke: true, projectScripts: false }

async function verifyReceipt(root, receipt, options = {}) {
  writeFiles(root, { 'receipt.json': JSON.stringify({ schemaVersion: 1, command: 'change', ok: true, data: receipt }) })
  return verify(await open(root), { receipt: 'receipt.json', ...options })
}

async function changeAndVerify(root, ...operations) {
  return verifyReceipt(root, (await change(await open(root), plan(...operations))).receipt, RESTRICTED)
}

const pathsOf = ({ data }) => data.routes.map(({ path }) => path)

test('compares the hashes of a receipt in any project, and says whether it was recorded', async () => {
  const root = tempFolder({ old: 'x' })
  const edits = plan(create('constructor'), create('__proto__'), remove('old', 'x'), create('.env', 'A=1'))
  const { receipt, run } = await change(await open(root), edits)
  const passed = await verifyReceipt(root, receipt, RESTRICTED)
  assert.deepEqual([passed.ok, passed.diagnostics], [true, []])
  assert.deepEqual(passed.data.receipt, { recorded: true, run: run.id, origin: 'local' })

  const elsewhere = await verifyReceipt(
    tempFolder({ constructor: 'new\n', ['__proto__']: 'new\n', '.env': 'A=1' }),
    receipt,
  )
  assert.deepEqual([elsewhere.ok, elsewhere.data.receipt.recorded], [true, false])

  writeFiles(root, { '.env': 'A=2' })
  const forged = await verifyReceipt(root, { ...receipt, fileHashes: { ...receipt.fileHashes, '.env': hash('A=2') } })
  assert.deepEqual([forged.ok, forged.data.receipt.recorded], [true, false])

  writeFiles(root, { constructor: null, ['__proto__']: 'edited', old: 'back' })
  const drifted = await verifyReceipt(root, receipt)
  assert.deepEqual([drifted.ok, drifted.data.phase], [false, 'receipt'])
  assert.deepEqual(
    drifted.diagnostics.map(({ code, file, actualSha256 }) => [code, file, actualSha256]),
    [
      ['__proto__', hash('edited')],
      ['.env', hash('A=2')],
      ['constructor', null],
      ['old', hash('back')],
    ].map((row) => ['verify-receipt-drift', ...row]),
  )
})

test('does not take an imported run for a record of its own', async () => {
  const stranger = await open(tempFolder())
  const { receipt, run } = await change(stranger, plan(create('a')))
  const [root, bundle] = [tempFolder({ a: 'new\n' }), join(tempFolder(), 'run.car')]
  await exportBundle(stranger, [run], bundle)
  await importBundle(await open(root), bundle)
  const { ok, data } = await verifyReceipt(root, receipt)
  assert.deepEqual([ok, data.receipt], [true, { recorded: false, run: null, origin: null }])
})

test('a link to the right bytes is not the file', async () => {
  const root = tempFolder({ copy: 'new\n' })
  const { receipt } = await change(await open(root), plan(create('a')))
  fs.rmSync(join(root, 'a'))
  fs.symlinkSync('copy', join(root, 'a'))
  assert.deepEqual(codesOf(await verifyReceipt(root, receipt)), ['verify-receipt-drift'])
})

test('fails a receipt that is not committed or is malformed', async () => {
  const root = tempFolder()
  const project = await open(root)
  const planned = (await change(project, plan(create('b')), { dryRun: true })).receipt
  const { receipt } = await change(project, plan(create('a')))
  for (const invalid of [
    planned,
    (await change(project, plan(create('a')))).receipt,
    null,
    ...[{ transaction: 'rolled-back' }, { dryRun: true }, { extra: 1 }, { operations: planned.operations }].map(
      (each) => ({ ...receipt, ...each }),
    ),
    ...[{}, [], { a: 'nonsense' }, { '../a': null }, { '/a': null }].map((fileHashes) => ({ ...receipt, fileHashes })),
  ]) {
    const result = await verifyReceipt(root, invalid)
    assert.deepEqual(
      [result.ok, codesOf(result), result.data],
      [false, ['verify-receipt-invalid'], { phase: 'receipt', files: [] }],
    )
  }
  writeFiles(root, { bare: JSON.stringify(receipt), empty: '' })
  for (const path of ['bare', 'empty', 'absent', '../receipt.json', join(root, 'receipt.json')]) {
    assert.deepEqual(codesOf(await verify(project, { receipt: path })), ['verify-receipt-invalid'])
  }
})

const CARD = 'import { money } from "@/lib";\nexport const Card = () => <b>{money}</b>;\n'
const shop = (files = {}) =>
  tempApp({
    'tsconfig.json': '{ // aliases\n "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    'src/lib/index.ts': 'export * from "./money.js";',
    'src/lib/money.ts': 'export const money = 1;',
    'src/lib/chart.ts': 'import "../chart.scss";',
    'src/chart.scss': '@use "./colours";',
    'src/_colours.scss': '',
    'src/posts/one.md': '',
    'src/components/Card/index.tsx': CARD,
    'src/pages/_root.tsx': PAGE,
    'src/pages/cart/_layout.tsx': PAGE,
    'src/pages/cart/index.tsx': `import { Card } from "../../components/Card";\n${PAGE}`,
    'src/pages/[post].tsx': `import("../lib/chart");\nimport.meta.glob("../posts/*.md");\n${PAGE}`,
    ...files,
  })

test('finds the affected routes through the whole import graph', async () => {
  const project = await open(shop())
  const all = ['/', '/cart', '/:post']
  for (const [file, routes] of Object.entries({
    'src/lib/money.ts': ['/cart'],
    './src\\components': ['/cart'],
    'src/_colours.scss': ['/:post'],
    'src/posts/deleted.md': ['/:post'],
    'src/pages/cart/_layout.tsx': ['/cart'],
    'src/pages/_layout.tsx': all,
    'src/pages/_root.tsx': all,
    'src/styles.css': all,
    'tavo.config.ts': all,
    'README.md': [],
  })) {
    const result = await verify(project, { files: [file], ...RESTRICTED })
    assert.deepEqual([result.ok, pathsOf(result)], [true, routes], file)
  }
  const { data } = await verify(project, { files: ['src/lib/money.ts'] })
  assert.deepEqual(data.dependencyFiles, [
    'src/components/Card/index.tsx',
    'src/lib/index.ts',
    'src/pages/cart/index.tsx',
  ])
})

test('a focused smoke check sees what a change broke', async () => {
  const broken = 'export default <'
  assert.deepEqual(codesOf(await changeAndVerify(shop(), create('./src/pages/a.tsx', broken))), ['route-parse-error'])
  assert.deepEqual(codesOf(await changeAndVerify(shop(), create('src/pages/a,b.tsx', broken))), ['route-parse-error'])
  assert.deepEqual(codesOf(await changeAndVerify(shop(), create('src/components/B.tsx', broken))), [
    'module-parse-error',
  ])
  const deleted = await changeAndVerify(shop(), remove('src/components/Card/index.tsx', CARD))
  assert.deepEqual([codesOf(deleted), pathsOf(deleted)], [['import-not-found'], ['/cart']])
  const renamed = shop({ 'src/components/Card/index.tsx': 'export default function Card() {}' })
  assert.deepEqual(codesOf(await verify(await open(renamed), RESTRICTED)), ['import-not-exported'])
  const unrelated = await changeAndVerify(shop({ 'src/pages/broken.tsx': broken }), create('src/pages/a.tsx', PAGE))
  assert.deepEqual([unrelated.ok, pathsOf(unrelated)], [true, ['/a']])
  assert.deepEqual(codesOf(await changeAndVerify(shop(), remove('tavo.config.ts', config()))), ['missing-tavo-config'])
})

test('the smoke check knows every form of default export, an empty page and two files for one path', async () => {
  const root = tempApp(
    under('src/pages', {
      'listed.tsx': 'const A = () => null;\nexport { A as default };',
      'again.tsx': 'export { default } from "./listed";',
      'empty.tsx': '',
      'throws.tsx': `${PAGE}throw new Error("no");`,
      'twice.tsx': PAGE,
      '(group)/twice.tsx': PAGE,
    }),
  )
  const { diagnostics } = await verify(await open(root), RESTRICTED)
  assert.deepEqual(diagnostics.map(({ code, file }) => `${code} ${file.slice(10)}`).sort(), [
    'duplicate-route (group)/twice.tsx',
    'duplicate-route twice.tsx',
    'route-missing-default-export empty.tsx',
    'route-top-level-throw throws.tsx',
  ])
})

test('runs no project code when told not to, and evaluates a computed config otherwise', async () => {
  const root = tempApp({
    '.env.local': 'PAGES=src/routes',
    'src/routes/about.tsx': PAGE,
    'tavo.config.ts': config(
      'pagesDir: process.env.PAGES as string, cssEntries: [], plugins: []',
      'import fs from "node:fs";\nfs.writeFileSync("ran", "");',
    ),
  })
  const before = contentsOf(root)
  const restricted = await verify(await open(root), RESTRICTED)
  assert.deepEqual([codesOf(restricted), restricted.data.projectScripts], [['config-value-computed'], false])
  assert.deepEqual(contentsOf(root), before)
  assert.deepEqual(pathsOf(await verify(await open(root))), ['/about'])
  assert.ok(fs.existsSync(join(root, 'ran')))
})

test("has the project's own framework check plugins, and only when there are some", async () => {
  const core = under('node_modules/@tavojs/core', {
    'package.json': '{"exports": {"./dev": {"browser": "./none.js", "import": "./dev.mjs"}}}',
    'dev.mjs': `export const loadTavoConfig = async () => ({ cssEntries: [], plugins: [{ id: 'a' }] })
      export const inspectPluginGraph = (plugins, { appRoutes }) =>
        ({ valid: false, plugins, diagnostics: [{ code: 'TAVO_PLUGIN_003', severity: 'error', message: appRoutes.join() }] })`,
  })
  const withPlugins = { 'tavo.config.ts': config('cssEntries: [], plugins: [{ id: "a" }]') }
  const project = await open(tempApp({ ...core, ...withPlugins }))
  const { diagnostics, data } = await verify(project)
  assert.deepEqual(diagnostics, [{ code: 'TAVO_PLUGIN_003', severity: 'error', message: '/', level: 'error' }])
  assert.deepEqual(data.plugins.plugins, [{ id: 'a' }])
  const skipped = await verify(project, RESTRICTED)
  assert.deepEqual([codesOf(skipped), skipped.data.plugins.valid], [['plugin-preflight-skipped'], null])
  assert.equal((await verify(await open(tempApp(core)))).data.plugins.valid, true)
})

test('does not pass a folder in which there is nothing to verify', async () => {
  const project = await open(tempFolder({ a: '' }))
  assert.deepEqual(codesOf(await verify(project)), ['missing-tavo-config'])
  assert.deepEqual(codesOf(await verify(project, { files: ['a'] })), ['verify-nothing-checked'])
})
