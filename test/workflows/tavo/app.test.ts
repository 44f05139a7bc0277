import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { undo } from '../../../src/store/undo.ts'
import { parseSpecs } from '../../../src/verify/tavo/generator-spec.ts'
import { openApp } from '../../../src/workflows/tavo/app.ts'
import { change } from '../../../src/workflows/tavo/change.ts'
import { diagnose } from '../../../src/workflows/tavo/diagnose.ts'
import { repair } from '../../../src/workflows/tavo/doctor.ts'
import { generate } from '../../../src/workflows/tavo/generate.ts'
import { findEntity } from '../../../src/workflows/tavo/inspect.ts'
import { verify } from '../../../src/workflows/tavo/verify.ts'
import { env, open, readText, tempFolder } from '../../support/project.ts'
import { codesOf, config, contentsOf, hash, PAGE, plan, tempApp, under } from '../../support/tavo.ts'

const appAt = (root) => openApp({ root, env })
const pages = (folder, names) => under(folder, Object.fromEntries(names.map((name) => [`${name}.tsx`, PAGE])))

test('derives routes, parameters and layouts from any pagesDir, in the order of matching', async () => {
  const names = [
    '[[...d]]',
    '[...c]',
    '[[b]]',
    '[a]',
    '(g)/z',
    '(g)/_layout',
    '_layout',
    '_lib/y',
    'index',
    '404',
    '_error',
  ]
  const root = tempApp({ 'tavo.config.ts': config('pagesDir: "./src/routes/"'), ...pages('src/routes', names) })
  const routes = await appAt(root).routes()
  assert.deepEqual(
    routes.map(({ path }) => path),
    ['/', '/z', '/_lib/y', '/:a', '/:?b', '/*c', '/*?d'],
  )
  assert.deepEqual(routes[1].layouts, ['src/routes/_layout.tsx', 'src/routes/(g)/_layout.tsx'])
  assert.deepEqual(routes[5].params, [{ name: 'c', optional: false, catchAll: true }])
})

test('inspects imports, exports and the hash of the bytes', async () => {
  const page = [
    'import A, { b as c, type D } from "a";',
    'import type { E } from "e";',
    'import * as f from "f";',
    'const load = 1;',
    'export { load };',
    'export type G = 1;',
    'export { h as action } from "h";',
    'export default function Shop() {}',
  ].join('\n')
  const binary = Buffer.from([0xff, 0xfe])
  const app = appAt(tempApp({ 'src/pages/shop.tsx': page, 'a.bin': binary, 'src/store/cart/index.ts': '\n😀(' }))
  const route = await findEntity(app, 'route', '/shop')
  assert.deepEqual(
    [route.exports, route.hasLoader, route.hasAction],
    [['load', 'action', 'default', 'Shop'], true, true],
  )
  assert.deepEqual(route.imports, [
    { module: 'a', names: ['b', 'type D'], defaultName: 'A' },
    { module: 'e', names: ['E'] },
    { module: 'f', names: [], namespaceName: 'f' },
  ])
  assert.equal((await findEntity(app, 'file', 'a.bin')).sha256, hash(binary))
  assert.equal((await findEntity(app, 'file', 'src/styles.css')).sha256, hash(''))
  const [{ sourceRange }] = (await findEntity(app, 'store', 'cart')).parseDiagnostics
  assert.deepEqual(sourceRange, { startLine: 2, startColumn: 1, endLine: 2, endColumn: 3 })
  fs.symlinkSync(join(tempFolder({ a: '' }), 'a'), join(app.root, 'out'))
  assert.equal(await findEntity(app, 'file', 'out'), undefined)
})

test('finds each mistake in a page, and none in its comments', async () => {
  const root = tempApp(
    under('src/pages', {
      'a[b].tsx': PAGE,
      'b.tsx': 'export const render = "csr";\nexport const revalidate = 5;',
      'c.tsx': '\nexport const load = (context: PageLoadContext) => window.name;',
      'd.tsx': 'export default () => useState(0);',
      'e.tsx': 'import type { PageLoadContext } from "@tavojs/core";',
      'fine.tsx':
        '// PageLoadContext useState( render: "csr" static\nexport const load = (a) => a.window;\nexport default () => window;',
    }),
  )
  const findings = await diagnose(appAt(root))
  assert.deepEqual(
    findings.map(({ code, line, safeToAutoFix }) => [code, line, safeToAutoFix]),
    [
      ['invalid-route-segment', undefined, false],
      ['csr-static-options', 1, false],
      ['missing-page-load-context-import', 2, false],
      ['browser-api-in-loader', 2, false],
      ['react-api-in-tavo-component', 1, false],
      ['missing-page-load-context-import', 1, false],
    ],
  )
  const bare = tempFolder({ 'tavo.config.ts': config('cssEntries: []'), 'src/main.jsx': '' })
  assert.deepEqual(
    (await diagnose(appAt(bare))).map(({ code }) => code),
    ['missing-package-json', 'missing-pages-dir', 'missing-bootstrap'],
  )
})

const fixable = (manifest) =>
  tempApp({
    'src/main.tsx': null,
    'src/styles.css': null,
    '.tavo/generated/route-manifest.json': manifest,
    'src/pages/a.tsx': 'import { Seo } from "@tavojs/core";\r\nlet a: PageLoadContext;\r\n',
    'src/pages/(g)/[id].tsx': [
      'import { defineRoutePage } from "@tavojs/core/router";',
      "// defineRoutePage<'/old'>('/old'",
      "export default defineRoutePage<'/old'>('/old', { load(_: PageLoadContext) {} });",
    ].join('\n'),
  })

test('every fix that is offered as safe can be applied by a plan', async () => {
  const manifests = { '{': 'invalid-route-manifest', '{"schemaVersion": 2}': 'incompatible-route-manifest' }
  for (const [manifest, expected] of Object.entries(manifests)) {
    const root = fixable(manifest)
    const findings = await diagnose(appAt(root))
    assert.equal(findings.at(-1).code, expected)
    for (const { code, file, fix, safeToAutoFix } of manifest === '{' ? findings : findings.slice(-1)) {
      const precondition =
        fix.kind === 'create-file' ? { expectedMissing: true } : { expectedSha256: hash(readText(root, file)) }
      const result = await change(
        await open(root),
        plan({ kind: 'apply-fix', file, diagnosticCode: code, ...precondition }),
      )
      assert.deepEqual([safeToAutoFix, result.diagnostics], [true, []], code)
    }
    assert.ok(!(await diagnose(appAt(root))).some(({ code }) => code === expected))
  }
  const unneeded = {
    kind: 'apply-fix',
    file: 'src/pages/index.tsx',
    diagnosticCode: 'route-pattern-mismatch',
    expectedSha256: hash(PAGE),
  }
  assert.equal(codesOf(await change(await open(tempApp()), plan(unneeded)))[1], 'change-fix-unavailable')
})

test('the doctor applies all safe fixes, and they are right', async () => {
  const root = fixable('{"schemaVersion": 1, "routes": []}')
  const { appliedFixes, skippedFixes, diagnostics } = await repair(await open(root))
  assert.deepEqual([appliedFixes.length, skippedFixes, diagnostics], [6, [], []])
  assert.match(readText(root, 'src/main.tsx'), /import "\.\/styles\.css"/)
  assert.equal(
    readText(root, 'src/pages/a.tsx'),
    'import { Seo } from "@tavojs/core";\r\nimport type { PageLoadContext } from "@tavojs/core/router";\r\nlet a: PageLoadContext;\r\n',
  )
  assert.deepEqual(readText(root, 'src/pages/(g)/[id].tsx').split('\n'), [
    'import { defineRoutePage, type PageLoadContext } from "@tavojs/core/router";',
    "// defineRoutePage<'/old'>('/old'",
    'export default defineRoutePage<"/[id]">("/[id]", { load(_: PageLoadContext) {} });',
  ])
})

test('generates code that verifies, for every kind and for awkward names', async () => {
  const root = tempApp()
  const project = await open(root)
  const names = ['日本', 'a"b', 'users/[user-id]', '(shop)/cart', '2fa', 'define-global']
  const specs = [
    ...names.map((name) => ({ kind: 'feature', name, loader: true, seo: true, typedRoute: true, props: true })),
    ...['layout', '404', 'error'].map((kind) => ({ kind })),
    { kind: 'page', name: ' docs\\home ' },
    { kind: 'store', name: 'user/cart', shape: 'a, b' },
  ]
  const { files, diagnostics } = await generate(project, specs)
  assert.deepEqual([files.length, diagnostics], [29, []])
  assert.deepEqual((await verify(project, { smoke: true })).diagnostics, [])
  const decomposed = await generate(project, { kind: 'page', name: 'cafe\u0301' }, { dryRun: true })
  assert.equal(decomposed.files[0].target, 'src/pages/caf\u00e9.tsx')
  assert.match(readText(root, 'src/pages/docs/index.tsx'), /export default function DocsPage/)
  assert.match(readText(root, 'src/store/user/cart.ts'), /export const userCartStore.*a: null,\n {2}b: null/s)
})

test('generates all files or none, replaces only with force, and never through a link', async () => {
  const root = tempApp()
  const outside = tempFolder()
  fs.symlinkSync(outside, join(root, 'src/store'))
  const project = await open(root)
  const before = contentsOf(root)
  const home = { kind: 'page', name: 'home' }
  assert.deepEqual(codesOf(await generate(project, [{ kind: '404' }, home])), ['change-target-exists'])
  assert.deepEqual(codesOf(await generate(project, { kind: 'store', name: 'a' })), ['change-path-refused'])
  assert.deepEqual([contentsOf(root), fs.readdirSync(outside)], [before, []])
  assert.equal((await generate(project, home, { force: true })).files[0].operation, 'replace')
  await undo(project)
  assert.equal(readText(root, 'src/pages/index.tsx'), PAGE)
})

test('a spec that cannot be generated does not validate', () => {
  const cases = [
    [1, 'invalid-spec-item', ''],
    [{}, 'missing-kind', '.kind'],
    [{ kind: 'toString' }, 'unsupported-kind', '.kind'],
    [{ kind: 'page' }, 'missing-name', '.name'],
    ...['../x', '/x', ' ', 'a[b]', '_x', 'a?b', 'x.tsx'].map((name) => [
      { kind: 'page', name },
      'invalid-name',
      '.name',
    ]),
    [{ kind: 'page', name: 'a', loader: 'false' }, 'invalid-spec-option', '.loader'],
    [{ kind: '404', name: 'a' }, 'unknown-spec-key', '.name'],
    [{ kind: 'store', name: 'a', shape: 1 }, 'invalid-shape', '.shape'],
    [{ kind: 'store', name: 'a', shape: ['a', 'b-c'] }, 'invalid-shape-key', '.shape[1]'],
    [{ kind: 'feature', name: 'a', parts: ['page', 'page'] }, 'invalid-feature-parts', '.parts'],
  ]
  const expected = cases.map(([, code, place], index) => [code, `$[${index}]${place}`])
  assert.throws(
    () => parseSpecs(cases.map(([spec]) => spec)),
    ({ problems }) =>
      assert.deepEqual(
        problems.map(({ code, path }) => [code, path]),
        expected,
      ) ?? true,
  )
})

test('the hash of a source file is that of its bytes, in any encoding', async () => {
  const files = {
    'latin.ts': Buffer.from('// café', 'latin1'),
    'marked.ts': '\ufeff// café 😀\r\n',
    'replaced.ts': '// \ufffd',
    'wide.ts': Buffer.from('\ufeff// café', 'utf16le'),
  }
  const app = appAt(tempApp(files))
  for (const [file, content] of Object.entries(files))
    assert.equal((await findEntity(app, 'file', file)).sha256, hash(content), file)
})
