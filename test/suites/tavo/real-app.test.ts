// TAVO_APP names the starter app, as `@tavojs/cli create app` makes it, with its packages installed.
import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { env, executable, readText, teaJson, tempFolder, writeFiles } from '../../support/project.ts'
import { codesOf, config, PAGE, tavo, tavoJson, under } from '../../support/tavo.ts'

const starter = process.env.TAVO_APP
const options = { skip: !starter && 'TAVO_APP is not set' }

/** A copy of the starter in which `npx tavo` is ours. */
function realApp(files = {}) {
  const root = tempFolder()
  fs.cpSync(starter, root, {
    recursive: true,
    filter: (path) => !path.slice(starter.length).startsWith('/node_modules'),
  })
  fs.mkdirSync(join(root, 'node_modules/.bin'), { recursive: true })
  const installed = fs.readdirSync(join(starter, 'node_modules')).filter((name) => !name.startsWith('.'))
  for (const name of [...installed, '.bin/tsc', '.bin/vite']) {
    fs.symlinkSync(join(starter, 'node_modules', name), join(root, 'node_modules', name))
  }
  fs.symlinkSync(executable('tavo'), join(root, 'node_modules/.bin/tavo'))
  writeFiles(root, files)
  return root
}

function peer(root, ...args) {
  const script = join(starter, 'node_modules/@tavojs/cli/dist/tavo.mjs')
  return JSON.parse(
    spawnSync(process.execPath, [script, ...args, '--json'], { cwd: root, env, encoding: 'utf8' }).stdout,
  )
}

function everySpec() {
  const flags = (names) =>
    Array.from({ length: 2 ** names.length }, (_, bits) =>
      Object.fromEntries(names.map((name, at) => [name, !!(bits & (1 << at))])),
    )
  const segments = ['plain', '[id]', '[user-id]', '[[maybe]]', '[...all]', '[[...rest]]']
  const pages = flags(['loader', 'seo', 'typedRoute']).flatMap((each, index) =>
    segments.map((segment, at) => ({ kind: 'page', name: `p${index}-${at}/${segment}`, ...each })),
  )
  const names = ['日本', 'a"b', "it's", 'a b', 'a$b`{c}', '(shop)/cart', '2fa', 'define-global', 'object']
  return [
    ...pages,
    ...names.map((name) => ({
      kind: 'feature',
      name,
      loader: true,
      seo: true,
      typedRoute: true,
      props: true,
      shape: 'class,b',
    })),
    { kind: 'feature', name: 'bare', parts: ['page', 'component', 'store', 'action', 'layout'] },
    ...['layout', '404', 'error'].map((kind) => ({ kind })),
  ]
}

test("every generator's output passes the strict type check, builds and is served", options, async () => {
  const root = realApp()
  const { files } = tavoJson(root, ['generate', '--from-stdin', '--json'], 0, {
    input: JSON.stringify(everySpec()),
  }).data
  const modules = files.filter(({ kind }) => kind === 'component' || kind === 'store')
  const imports = modules.map(
    ({ target }) =>
      `import ${JSON.stringify(target.replace(/^src|\.tsx?$/g, (part) => (part === 'src' ? '..' : '')))};`,
  )
  const uses = 'import { Bare } from "../components/bare";\nexport default () => <Bare />;'
  writeFiles(root, { 'src/pages/uses.tsx': `${imports.join('\n')}\n${uses}` })
  assert.match(readText(root, 'tsconfig.json'), /"strict": true/)
  assert.deepEqual(tavoJson(root, ['verify', '--smoke', '--json']).diagnostics, [])

  const built = tavo(root, ['build', '--report-json', '--max-first-load-js', '1mb', '--prerender-styles', 'external'])
  assert.equal(built.status, 0, built.stdout + built.stderr)
  const { routes } = tavoJson(root, ['routes', '--json']).data
  assert.deepEqual(
    teaJson(root, ['show']).data.verdict.routes.map(({ route }) => route),
    routes.map(({ path }) => path),
  )
  assert.deepEqual(tavoJson(root, ['doctor', '--json']).diagnostics, [])

  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const PORT = String(probe.address().port)
  await once(probe.close(), 'close')
  const server = spawn(process.execPath, [executable('tavo'), 'preview', '--ssr'], {
    cwd: root,
    env: { ...env, PORT },
    stdio: 'ignore',
    detached: true,
  })
  try {
    const origin = `http://127.0.0.1:${PORT}`
    while (server.exitCode === null && !(await fetch(origin).catch(() => false))) await sleep(100)
    const textAt = async (path) => (await fetch(origin + path)).text()
    assert.match(await textAt('/p7-2/seven'), /<h1>seven<\/h1>/)
    assert.match(await textAt('/uses'), /<output>0<\/output>/)
    assert.match(await textAt('/none'), /Page not found/)
    const posted = await fetch(`${origin}/bare/action`, {
      method: 'POST',
      headers: { origin },
      body: new URLSearchParams({ message: 'hi' }),
    })
    assert.deepEqual(await posted.json(), { ok: true, values: { message: 'hi' } })
  } finally {
    process.kill(-server.pid, 'SIGKILL')
  }
})

test('a build over its budget fails, and is recorded with its report', options, () => {
  const root = realApp()
  assert.equal(tavo(root, ['build', '--max-route-js', '1b', '--report-json']).status, 1)
  const { outcome, verdict } = teaJson(root, ['show']).data
  assert.deepEqual([outcome, verdict.routes.length], ['FAIL', 1])
})

test('the safe fixes and the API cards satisfy the compiler', options, () => {
  const cards = ['repair', 'create-route'].flatMap(
    (task) => tavoJson(realApp(), ['agent-context', '--json', '--task', task]).data.api,
  )
  const root = realApp({
    'src/main.tsx': null,
    'src/cards.ts': [...new Set(cards.map((card) => `export { ${card.id} } from "${card.import}";`))].join('\n'),
    'src/pages/a.tsx': `import { Seo } from "@tavojs/core";\nexport const load = (c: PageLoadContext) => c.pathname;\n${PAGE}`,
    'src/pages/[id].tsx':
      'import { defineRoutePage } from "@tavojs/core/router";\nexport default defineRoutePage<"/a">("/a", { default: ({ params }) => params.id });',
    'src/types.ts': `import type { AppRouteLoaderData, RouteParamsFor } from "../.tavo/generated/routes";
      export const pair: [AppRouteLoaderData["/a"], RouteParamsFor<"/:id">] = ["text", { id: "7" }];`,
    '.tavo/generated/route-manifest.json': '{}',
  })
  assert.equal(tavoJson(root, ['doctor', '--fix', '--json']).data.appliedFixes.length, 4)
  assert.deepEqual(tavoJson(root, ['check', '--json']).diagnostics, [])
  assert.deepEqual(codesOf(peer(root, 'doctor')), [])
})

test('the documented sequence of commands works as written', options, () => {
  const account = `${'//\n'.repeat(9)}const Text = ({ children }: { children?: string }) => <p>{children}</p>;\nexport default () => (\n  <Text>Settings</Text>\n);\n`
  const root = realApp({
    'src/pages/account.tsx': account,
    'tavo.generated.json': '{"kind": "page", "name": "shop", "typedRoute": true}',
  })
  const shell = (line) => {
    const { status, stdout, stderr } = spawnSync('bash', ['-c', line], { cwd: root, env, encoding: 'utf8' })
    assert.equal(status, 0, line + stdout + stderr)
    return stdout && JSON.parse(stdout)
  }
  const context = shell('npx tavo agent-context --json --task modify-route --target /account --detail summary')
  const expectedSha256 = shell('npx tavo inspect route /account --json').data.entity.sha256
  assert.equal(context.data.focus.sha256, expectedSha256)
  const range = { start: { line: 12, column: 3 }, end: { line: 12, column: 24 } }
  const edit = {
    id: 'title',
    kind: 'replace-range',
    file: 'src/pages/account.tsx',
    expectedSha256,
    range,
    text: '<Text>Account settings</Text>',
  }
  writeFiles(root, { 'change-plan.json': JSON.stringify({ schemaVersion: 1, operations: [edit] }) })
  shell('npx tavo change --from-json change-plan.json --dry-run')
  shell('npx tavo change --from-stdin --dry-run < change-plan.json')
  shell('npx tavo change --from-json change-plan.json > change-receipt.json')
  const { data } = shell('npx tavo verify --receipt change-receipt.json --smoke --no-project-scripts --json')
  assert.deepEqual(
    [data.projectScripts, data.receipt.recorded, data.routes.map(({ path }) => path)],
    [false, true, ['/account']],
  )
  assert.equal(readText(root, 'src/pages/account.tsx'), account.replace('Settings', 'Account settings'))
  shell('npx tavo generate --validate-spec tavo.generated.json')
  shell('npx tavo generate --from-json tavo.generated.json --dry-run')
  shell('npx tavo generate --from-stdin --dry-run < tavo.generated.json')
  assert.equal(shell('npx tavo inspect plugins --json').data.valid, true)
})

test("reports what the framework's own CLI reports, plugins included", options, () => {
  const names = [
    '(g)/a',
    '(g)/_layout',
    'B',
    'b-c/index',
    'b-c/[id]',
    'b-c/_layout',
    '[[s]]',
    'd/[[...s]]',
    'x/pages/y',
    '_root',
  ]
  const plugin = (path) =>
    `{ id: "demo", version: "1.0.0", apiVersion: 1, server: async () => ({}), client: async () => ({}), manifest: { pages: [{ id: "p", path: "${path}" }],
      permissions: [{ name: "unsafeHeadHtml", reason: "Tags" }], exposure: [{ target: "page", to: "/", reason: "Pages" }] } }`
  const settings = (path) => config(`pagesDir: ["src", "pages"].join("/"), cssEntries: [], plugins: [${plugin(path)}]`)
  const root = realApp({
    ...under('src/pages', Object.fromEntries(names.map((name) => [`${name}.tsx`, PAGE]))),
    'tavo.config.ts': settings('/free'),
  })
  for (const line of [
    'routes',
    'info',
    'inventory',
    'inspect route /',
    'inspect file src/main.tsx',
    'inspect plugins',
  ]) {
    assert.deepEqual(tavoJson(root, [...line.split(' '), '--json']).data, peer(root, ...line.split(' ')).data, line)
  }
  writeFiles(root, { 'tavo.config.ts': settings('/a') })
  const clash = tavoJson(root, ['inspect', 'plugins', '--json'], 1)
  assert.deepEqual(
    [codesOf(clash), clash.diagnostics],
    [['TAVO_PLUGIN_003'], peer(root, 'inspect', 'plugins').diagnostics],
  )
})
