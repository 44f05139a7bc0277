import assert from 'node:assert/strict'
import { test } from 'node:test'
import { verify } from '../../../src/workflows/tavo/verify.ts'
import { open, writeFiles } from '../../support/project.ts'
import { codesOf, PAGE, tempApp } from '../../support/tavo.ts'

const check = async (root, ...files) => verify(await open(root), { files, smoke: true, projectScripts: false })
const pathsOf = ({ data }) => data.routes.map(({ path }) => path)
const pageWith = (code) => ({ 'src/pages/a.tsx': `${code}\n${PAGE}` })

async function assertFollowed(files, specifier) {
  const root = tempApp({
    ...files,
    ...pageWith(`import { x } from '${specifier}'`),
    'src/ui/x.ts': 'export const x = 1',
  })
  const whole = await check(root, 'src/ui/x.ts')
  assert.deepEqual([codesOf(whole), pathsOf(whole)], [[], ['/a']], JSON.stringify(files))
  writeFiles(root, { 'src/ui/x.ts': null })
  assert.ok(codesOf(await check(root, 'src/ui/x.ts')).includes('import-not-found'))
  writeFiles(root, { 'src/ui/other.ts': '' })
  assert.deepEqual(codesOf(await check(root)), ['import-not-found'], 'the whole app')
}

test('follows the aliases of the Vite config, however they are spelled', async () => {
  const aliases = [
    `{ $ui: '/src/ui' }`,
    `{ '$ui': path.resolve(__dirname, './src', 'ui') }`,
    `{ $ui: fileURLToPath(new URL('./src/ui/', import.meta.url)) }`,
    `{ $ui: new URL('src/ui', import.meta.url).pathname }`,
    `{ '$ui/': \`\${path.join(process.cwd(), 'src')}/ui/\` }`,
    `[{ find: /^x/, replacement: 'y' }, { find: '$ui', replacement: root + '/src/ui' }]`,
    `{ ...shared, loop }`,
  ]
  const constants = `const root = dirname(fileURLToPath(import.meta.url)), loop = loop, shared = { $ui: at('src/ui') }`
  for (const alias of aliases) {
    await assertFollowed({ 'vite.config.ts': `${constants}\nexport default { resolve: { alias: ${alias} } }` }, '$ui/x')
  }
})

test('a name that no package can have must lead to a file, and an alias for a package need not', async () => {
  await assertFollowed({ 'tsconfig.json': '{"compilerOptions": {"paths": {"$ui/*": ["src/ui/*"]}}}' }, '$ui/x')
  const root = tempApp({
    ...pageWith(`import 'charts/line'`),
    'vite.config.ts': `export default { resolve: { alias: { charts: 'other-charts' } } }`,
  })
  assert.deepEqual(codesOf(await check(root)), [])
})

test('resolves the paths of a tsconfig against the baseUrl that it inherits', async () => {
  const files = {
    'tsconfig.json': '{"references": [{"path": "./tsconfig.node.json"}, {"path": "./tsconfig.app.json"}]}',
    'tsconfig.node.json': '{"extends": "./settings/base"}',
    'tsconfig.app.json': '{"extends": "./settings/base", "compilerOptions": {"paths": {"@/*": ["ui/*"]}}}',
    'settings/base.json': '{"extends": "./base.json", "compilerOptions": {"baseUrl": "../src"}}',
  }
  await assertFollowed(files, '@/x')
})

test('a worker affects the route that names it by a URL', async () => {
  const root = tempApp({ ...pageWith(`new Worker(new URL('../work.ts', import.meta.url))`), 'src/work.ts': '' })
  assert.deepEqual(pathsOf(await check(root, 'src/work.ts')), ['/a'])
})

test('fails when a stylesheet that another imports is deleted', async () => {
  const styles = `/* @import './old.css'; */\n@import url('./theme.css');\n@use '@/mixins';\na { background: url(logo.png) }`
  const root = tempApp({ 'src/styles.css': styles, 'src/theme.css': '', 'src/_mixins.scss': '' })
  const errorsOf = async (...files) =>
    (await check(root, ...files)).diagnostics
      .filter(({ level }) => level === 'error')
      .map(({ code, line }) => [code, line])
  assert.deepEqual(await errorsOf('src/theme.ts', 'src/old.css', 'src/logo.png', 'src/_mixins.scss'), [])
  assert.deepEqual(pathsOf(await check(root, 'src/_mixins.scss')), ['/'])
  writeFiles(root, { 'src/theme.css': null, 'src/_mixins.scss': null })
  assert.deepEqual(await errorsOf('src/theme.css', 'src/_mixins.scss'), [
    ['import-not-found', 2],
    ['import-not-found', 3],
  ])
})

test('looks for an export through every `export *`', async () => {
  const root = tempApp({
    ...pageWith(`import { Card } from '../ui'`),
    'src/ui/index.ts': `export * from './cards'`,
    'src/ui/cards.ts': `export * from './index'\nexport * from './card'`,
    'src/ui/card.ts': 'export const Card = 1',
  })
  assert.deepEqual(codesOf(await check(root, 'src/ui/card.ts')), [])
  writeFiles(root, { 'src/ui/card.ts': 'export default function Card() {}' })
  assert.deepEqual(codesOf(await check(root, 'src/ui/card.ts')), ['import-not-exported'])
  writeFiles(root, { 'src/ui/card.ts': `export * from 'a-package'` })
  assert.deepEqual(codesOf(await check(root, 'src/ui/card.ts')), [])
})
