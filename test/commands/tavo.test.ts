import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { whichTavo } from '../../src/workflows/tavo/framework-cli.ts'
import { readBounded } from '../../src/workflows/tavo/input.ts'
import { executable, tea, teaJson, tempFolder, writeFiles } from '../support/project.ts'
import {
  codesOf,
  config,
  contentsOf,
  create,
  PAGE,
  plan,
  replace,
  STAND_IN_CLI,
  tavo,
  tavoJson,
  tempApp,
  under,
} from '../support/tavo.ts'

test('changes a file, verifies the receipt and shows the patch', () => {
  const root = tempFolder({
    a: 'old\n',
    'plan.json': `\ufeff${JSON.stringify(plan(replace('a', 'old\n', [1, 1, 1, 4], 'new')))}`,
  })
  writeFiles(root, { 'receipt.json': JSON.stringify(tavoJson(root, ['change', '--from-json', 'plan.json'])) })
  assert.match(
    tea(root, ['tavo', 'verify', '--receipt', 'receipt.json']).stdout,
    /^Verified: 1 file\nThe receipt is that of run/,
  )
  assert.match(tea(root, ['show']).stdout, /\n-old\n\+new\n/)
})

test('no mistyped flag, dry run or read writes anything', () => {
  const root = tempApp()
  const before = contentsOf(root)
  const input = JSON.stringify(plan(create('a')))
  assert.equal(tavoJson(root, ['change', '--from-stdin', '--dryrun'], 1, { input }).data.transaction, 'rejected')
  assert.equal(tavoJson(root, ['change', '--from-stdin', '--dry-run'], 0, { input }).data.transaction, 'planned')
  const { data } = tavoJson(root, ['generate', 'page', 'x', '--dry-run'])
  assert.deepEqual(data, { dryRun: true, files: [{ kind: 'page', target: 'src/pages/x.tsx', operation: 'create' }] })
  assert.deepEqual(codesOf(tavoJson(root, ['verify', '--no-project-scripts=true', '--json'], 1)), ['usage'])
  assert.equal(tavoJson(root, ['inventory', '--json']).data.pages.length, 1)
  assert.deepEqual(contentsOf(root), before)
})

test('refuses oversized input without reading it all', async () => {
  let count = 0
  const endless = Readable.from(
    (function* () {
      for (; ; count++) yield Buffer.alloc(1 << 20)
    })(),
    { highWaterMark: 1 },
  )
  await assert.rejects(readBounded(endless, 4 << 20, 'The plan'), /larger than the limit of 4 MiB/)
  assert.ok(count < 10)
  const root = tempFolder({ 'plan.json': '' })
  fs.truncateSync(join(root, 'plan.json'), 200 << 20)
  assert.deepEqual(codesOf(tavoJson(root, ['change', '--from-json', 'plan.json'], 1)), [
    'change-plan-rejected',
    'input-too-large',
  ])
})

test('stdout is one envelope whatever a script or the config prints', () => {
  const root = tempApp({
    'package.json': JSON.stringify({ scripts: { typecheck: 'echo a.ts is wrong; exit 2' } }),
    'node_modules/typescript/package.json': '{}',
    'tavo.config.ts': config('cssEntries: []', 'console.log("noise");'),
  })
  const { diagnostics } = tavoJson(root, ['check', '--json'], 1)
  assert.deepEqual([diagnostics.length, diagnostics[0].code], [1, 'typecheck-failed'])
  assert.match(diagnostics[0].message, /^a\.ts is wrong$/m)
})

test('a broken config gives an envelope, and does not block its own repair', () => {
  const root = tempApp({ 'tavo.config.ts': '{' })
  for (const args of [
    ['verify', '--json'],
    ['inspect', 'route', '/', '--json'],
    ['generate', '404', '--dry-run'],
  ]) {
    assert.deepEqual(codesOf(tavoJson(root, args, 1)), ['invalid-tavo-config'])
  }
  const input = JSON.stringify(plan(replace('tavo.config.ts', '{', [1, 1, 1, 2], config())))
  tavoJson(root, ['change', '--from-stdin'], 0, { input })
})

test('a cut summary keeps its errors and says that it was cut', () => {
  const noisy = Array.from({ length: 12 }, (_, index) => [`src/pages/a${index}.tsx`, `import "react";\n${PAGE}`])
  const wide = Array.from({ length: 900 }, (_, index) => `export const name${index} = 1;`).join('\n')
  const root = tempApp({ ...Object.fromEntries(noisy), 'src/pages/z[.tsx': PAGE, 'src/store/wide.ts': wide })
  const context = (status, ...args) => tavoJson(root, ['agent-context', '--json', ...args], status)
  const { diagnostics } = context(1)
  assert.deepEqual(
    [diagnostics.length, diagnostics[0].code, diagnostics[9].omittedDiagnostics],
    [10, 'invalid-route-segment', 4],
  )
  assert.equal(context(1, '--detail', 'full').diagnostics.length, 13)
  assert.equal(context(0, '--task', 'style-ui', '--target', 'src/styles.css').data.focus.file, 'src/styles.css')

  const cut = context(0, '--target', 'wide')
  assert.deepEqual([cut.data.focus.exports.length, codesOf(cut)], [16, ['agent-context-truncated']])
  const exceeded = context(1, '--task', 'create-route', '--target', 'x'.repeat(9000))
  assert.deepEqual(codesOf(exceeded), ['agent-context-budget-exceeded'])
  assert.ok(cut.metrics.bytes <= 8192 && exceeded.metrics.bytes <= 8192)
  assert.equal(tavoJson(root, ['doctor', '--json'], 1).diagnostics.length, 13)
})

test('no cache hides an edit that keeps the size and the modification time, a new file or a deleted one', async () => {
  const root = tempApp({ 'src/pages/index.tsx': 'import "../../lib/a"; export default 1', 'lib/a.ts': 'a' })
  const verify = async (status) => {
    // Files that were written just now are never taken from the cache.
    await sleep(60)
    return codesOf(tavoJson(root, ['verify', '--smoke', '--json'], status))
  }
  const write = (content) => {
    writeFiles(root, { 'lib/a.ts': content })
    fs.utimesSync(join(root, 'lib/a.ts'), 1000, 1000)
  }
  write('a')
  assert.deepEqual(await verify(0), [])
  write('(')
  assert.deepEqual(await verify(1), ['module-parse-error'])
  assert.deepEqual(await verify(1), ['module-parse-error'])
  writeFiles(root, { 'lib/a.ts': null })
  assert.deepEqual(await verify(1), ['import-not-found'])
  writeFiles(root, { 'src/store/deep/b.ts': '(' })
  assert.deepEqual(await verify(1), ['import-not-found', 'module-parse-error'])
})

test("passes the framework's commands on, and records each build", () => {
  const root = tempApp({ '.gitignore': 'node_modules\n.tavo\n', ...under('node_modules/@tavojs/cli', STAND_IN_CLI) })
  const args = ['build', '--max-route-js', '40kb', '--report-json']
  const built = tavo(root, args, { env: { EXIT_WITH: '3', API_TOKEN: 'a-long-secret-value' } })
  assert.equal(built.status, 3)
  assert.ok(built.stdout.startsWith(JSON.stringify(args)))
  const { outcome, verdict } = teaJson(root, ['show']).data
  assert.deepEqual([outcome, verdict.exitCode, verdict.routes[0].size], ['FAIL', 3, 2048])
  assert.doesNotMatch(tea(root, ['cat', 'latest:attempt-1/stdout.txt']).stdout, /a-long-secret-value/)
  assert.equal(teaJson(root, ['replay']).data.match, true)
  assert.equal(tavo(root, ['build']).status, 0)
  assert.match(tea(root, ['show']).stdout, /PASS.*It wrote no report/s)

  const unreadable = tavo(root, ['build', '--max-route-js=1k'])
  assert.deepEqual([unreadable.status, unreadable.stdout], [1, ''])
  writeFiles(root, { '.tavo/build/client/index.html': '' })
  const preview = tavo(root, ['preview', '--host'], { env: { EXIT_WITH: '7' } })
  assert.deepEqual([preview.status, preview.stdout.trim()], [7, '["preview","--host"]'])
  assert.match(preview.stderr, /preview --ssr/)
})

test('records the build that `preview --ssr` needs, and serves nothing if that fails', () => {
  const root = tempApp({ '.gitignore': 'node_modules\n.tavo\n', ...under('node_modules/@tavojs/cli', STAND_IN_CLI) })
  const preview = (env) => {
    const { status, stdout } = tavo(root, ['preview', '--ssr'], { env })
    return [status, stdout.match(/build|preview/g)]
  }
  assert.deepEqual(preview({ EXIT_WITH: '3' }), [3, ['build']])
  assert.equal(teaJson(root, ['show']).data.outcome, 'FAIL')
  writeFiles(root, { '.tavo/build/server/start.mjs': '' })
  assert.deepEqual(preview(), [0, ['preview']])
  fs.utimesSync(join(root, 'src/pages'), new Date(), new Date(Date.now() + 60_000))
  assert.deepEqual(preview(), [0, ['build', 'preview']])
})

test('never takes itself for the framework', () => {
  const root = tempApp()
  assert.match(tavo(root, ['dev']).stderr, /@tavojs\/cli, which is not installed/)
  assert.equal(whichTavo(root).owner, 'none')
  const manifest = JSON.stringify({ name: '@tavojs/cli', bin: { tavo: 'tavo.js' } })
  writeFiles(root, {
    'node_modules/@tavojs/cli/package.json': manifest,
    'node_modules/.bin/tavo': 'node ../@tavojs/cli/dist/tavo.mjs',
  })
  fs.symlinkSync(executable('tavo'), join(root, 'node_modules/@tavojs/cli/tavo.js'))
  assert.match(tavo(root, ['dev']).stderr, /no tavo executable of its own/)
  assert.equal(whichTavo(root).owner, '@tavojs/cli')
})
