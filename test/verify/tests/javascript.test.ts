import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { inventoryOf } from '../../support/sources.ts'

const OK = 'expect(total()).toBe(3)'
const BODY = `() => { ${OK} }`

async function testsIn(source, others = {}, path = 'tests/cart.test.ts') {
  const inventory = await inventoryOf({ [path]: source, ...others })
  assert.deepEqual(inventory.problems, [])
  return inventory.tests
}

/** Each test's title begins with the state that it must have. */
function statesHold(name, source, count, others = {}) {
  test(name, async () => {
    const tests = await testsIn(source, others)
    assert.deepEqual(
      tests.map((each) => `${each.title}: ${each.state}`),
      tests.map((each) => `${each.title}: ${each.title.split(' ')[0]}`),
    )
    assert.equal(tests.length, count)
    for (const each of tests) assert.equal(each.reason === null, each.state === 'active')
  })
}

describe('finding tests', () => {
  test('gives the title, suites and lines', async () => {
    const [found] = await testsIn(
      `// é😀\ndescribe('cart', () => {\n  context(Cart.name, () => {\n    it('adds', () => {\n${OK}\n    })\n  })\n})`,
    )
    assert.deepEqual([found.title, found.suites, found.line, found.endLine], ['adds', ['cart', 'Cart'], 4, 6])
  })

  test('takes nothing in strings, comments or other calls for a test', async () => {
    const source = `// it('a', ${BODY})\nconst text = "it('b', () => {})";\n/x/.test('c')\npattern.test('d', ${BODY})\nconst context = load()\ncontext('e')`
    assert.deepEqual(await testsIn(source), [])
  })

  test('builds titles from constants and keeps what is unknown as a placeholder', async () => {
    const tests = await testsIn(
      `const ID = 'AC-1'\nit(\`\${ID} adds\`, ${BODY})\nfor (const n of rows) it('takes ' + n, ${BODY})`,
    )
    assert.deepEqual(
      tests.map((each) => [each.title, each.cases]),
      [
        ['AC-1 adds', null],
        [`takes \${n}`, []],
      ],
    )
  })

  test('lists the rows of each and for tables', async () => {
    const tests = await testsIn(
      `it.each([[1, 'a'], [2, 'b']])('maps %i to %s', ${BODY})\ntest.for([{ name: 'eu' }])('ships to $name', ${BODY})\nit.each\`a|b\`('adds $a', ${BODY})`,
    )
    assert.deepEqual(
      tests.map((each) => each.cases),
      [['maps 1 to a', 'maps 2 to b'], ['ships to eu'], []],
    )
  })

  test('reads Playwright tags, annotations and steps', async () => {
    const [found] = await testsIn(`import { test as base, expect } from '@playwright/test'
      const test = base.extend({})
      test.describe.serial('cart', () => {
        test.beforeEach('open', async () => {})
        test('adds', { tag: ['@p0', '@AC-1'], annotation: { type: 'ac', description: '2' } }, async ({ page }) => {
          test.info().annotations.push({ type: 'story', description: '4.2' })
          await test.step('pays (AC-3)', async () => { await expect(page).toHaveURL('/') })
        })
      })`)
    assert.deepEqual(
      [found.tags, found.level, found.state],
      [['@p0', '@AC-1', 'ac: 2', 'story: 4.2', 'pays (AC-3)'], 'e2e', 'active'],
    )
  })
})

describe('states', () => {
  statesHold(
    'markers',
    `it('active', ${BODY}); it.skip('skipped a', ${BODY}); xit('skipped b', ${BODY}); it.todo('todo a'); it('todo b')
    it('empty', () => { /* later */ }); test.failing('todo c', ${BODY}); it.concurrent.skip.each([1])('skipped c', ${BODY})
    it.each([])('skipped d', ${BODY}); it['skip']('skipped e', ${BODY})`,
    10,
  )
  statesHold(
    'a skipped suite skips all that is in it',
    `describe.skip('a', () => { describe('b', () => { it('skipped a', ${BODY}) }) })
    xdescribe('c', () => { it('skipped b', ${BODY}) }); describe('d', () => { it('active', ${BODY}) })`,
    3,
  )
  statesHold(
    'tautologies',
    `it('hollow a', () => { expect(true).toBe(true) }); it('hollow b', () => { assert.ok(true, 'fine') })
    it('hollow c', () => { const ok = true; expect(ok).toBeTruthy() }); it('hollow d', () => { const x = f(); expect(x).toEqual(x) })
    it('hollow e', () => { expect(1 + 1).toBe(2); assert.equal(1, 1) }); it('active a', () => { expect(true).toBe(true); ${OK} })
    it('active b', () => { let done = false; run(() => { done = true }); expect(done).toBe(true) })
    it('active c', () => { const seen = []; run(seen); expect(seen).toEqual([]) }); it('active d', () => { expect(next()).toBe(next()) })`,
    9,
  )
  statesHold(
    'no assertion',
    `it('hollow a', () => { total() }); it('hollow b', () => { expect(total()) }); it('hollow c', () => { expect(total()).toBe })
    it('hollow d', () => { expect.assertions(0) }); it('hollow e', () => { run(jest.fn(() => { throw new Error() })) })
    it('hollow f', () => { const unused = () => { ${OK} } }); it('hollow g', () => { return; ${OK} })`,
    7,
  )
  statesHold(
    'swallowed failures',
    `const check = ${BODY}
    it('hollow a', () => { try { ${OK} } catch {} }); it('hollow b', () => { try { check() } catch (error) { console.log(error) } })
    it('active a', () => { try { ${OK} } finally { stop() } }); it('active b', (done) => { try { ${OK} } catch (error) { done(error) } })
    it('active c', () => { try { stop() } catch {} ${OK} }); it('active d', (t) => { try { t.is(f(), 1) } catch {} })
    try { it('active e', ${BODY}) } catch {}`,
    7,
  )
  statesHold(
    'ways to assert',
    `import { strictEqual } from 'node:assert'
    it('active a', () => { strictEqual(f(), 1) }); it('active b', () => { expect(f()).to.be.true }); it('active c', () => { f().should.equal(1) })
    it('active d', () => request(app).get('/').expect(200)); it('active e', () => { cy.get('a').should('exist') })
    it('active f', () => { if (f()) throw new Error('no') }); it('active g', () => { screen.getByText('Hi') })
    it('active h', async () => { await expect(f()).rejects.toThrow() }); it('active i', fakeAsync(${BODY}))`,
    9,
  )
  statesHold(
    'callbacks',
    `test('active a', () => { const onDone = ${BODY}; run({ onDone }) }); test('active b', (t) => { t.plan(1); run(() => t.pass()) })
    test('hollow a', (t) => { t.plan(1); t.pass() }); test('hollow b', (t) => { run(() => t.pass()) })`,
    4,
  )
  statesHold(
    'helpers in the file',
    `function check() { inner() } const inner = ${BODY}; function build() { if (!f()) throw new Error() }
    function loop() { loop() }
    it('active a', () => { check() }); it('active b', check); it('hollow a', () => { build() }); it('hollow b', () => { loop() })`,
    4,
  )
  statesHold(
    'helpers in other files',
    `import { paid, seed, needsDocker } from './support/index.js'; import * as h from '@t/support/checks'
    import { verifyToken } from '../src/token'; import { CartPage } from './cart-page'
    it('active a', () => { paid() }); it('active b', () => { h.paid() }); it('hollow a', () => { seed() }); it('hollow b', () => { verifyToken() })
    it('conditional', (t) => { needsDocker(t); ${OK} }); it('active c', () => new CartPage().pay()); it('hollow c', () => new CartPage().open())`,
    7,
    {
      'tsconfig.json': '{ // aliases\n "compilerOptions": { "paths": { "@t/*": ["./tests/*"] } } }',
      'tests/support/index.ts': "export * from './checks'",
      'tests/support/checks.ts': `export const paid = ${BODY}\nexport function seed() {}\nexport function needsDocker(t) { if (!up()) t.skip() }`,
      'tests/cart-page.ts': `export class CartPage { open() { go() } pay() { this.settled() } settled() { ${OK} } }`,
      'src/token.ts': "import assert from 'node:assert'\nexport function verifyToken(token) { assert(token) }",
    },
  )
  statesHold(
    'aliases',
    `import { it as check } from 'vitest'; import { describeDb, slow } from './gates'
    const d = hasDocker ? describe : describe.skip; const off = it.skip; const itIf = (ok) => (ok ? it : it.skip)
    function onLinux(name, body) { if (linux) it(name, body) }
    check('active', ${BODY}); d('a', () => { it('conditional a', ${BODY}) }); off('skipped', ${BODY}); itIf(ci)('conditional b', ${BODY})
    onLinux('conditional c', ${BODY}); (ci ? it.skip : it)('conditional d', ${BODY}); describeDb('b', () => { it('conditional e', ${BODY}) })
    it.skipIf(ci)('conditional f', ${BODY}); it[ci ? 'skip' : 'only']('conditional g', ${BODY}); if (ci) { it('conditional h', ${BODY}) }`,
    10,
    {
      'tests/gates.ts': 'export const describeDb = process.env.DB ? describe : describe.skip',
    },
  )
  statesHold(
    'a suite declared through an unknown function',
    `import { withDocker } from './gates'
    withDocker('a', () => { it('conditional a', ${BODY}) }); rows.forEach(() => { it('active', ${BODY}) })`,
    2,
    {
      'tests/gates.ts': 'export const withDocker = process.env.DOCKER ? describe : describe.skip',
    },
  )
  statesHold(
    'skips at run time',
    `it('skipped a', function () { this.skip(); ${OK} }); it('conditional a', function () { if (ci) this.skip(); ${OK} })
    it('conditional b', ({ skip }) => { skip(ci, 'slow'); ${OK} }); it('conditional c', () => { if (!docker) { log('off'); return } ${OK} })
    it('active a', () => { ${OK}; if (!r.ok) return; ${OK} }); it('active b', () => { query.skip(10); ${OK} })
    describe('a', () => { it('conditional d', ${BODY}); before(function () { if (ci) this.skip() }) })
    describe('b', () => { if (!docker) return; it('conditional e', ${BODY}) })`,
    8,
  )
  statesHold(
    'Playwright',
    `import { test, expect } from '@playwright/test'
    test('conditional a', async ({ browserName }) => { test.skip(browserName === 'webkit', 'no'); ${OK} })
    test('skipped a', async () => { test.fixme(); ${OK} }); test.fixme('skipped b', ${BODY}); test('skipped c', () => { test.skip(true, 'later'); ${OK} })
    test.describe('a', () => { test.skip(({ isMobile }) => isMobile, 'no'); test('conditional b', ${BODY}) })
    test('hollow', async ({ page }) => { await page.getByRole('button').click() }); test('active', ${BODY})`,
    7,
  )
  statesHold(
    'node:test',
    `import test from 'node:test'
    test('skipped a', { skip: 'later' }, ${BODY}); test('conditional a', { skip: !docker }, ${BODY}); test('todo', { todo: true }, ${BODY})
    test('active a', { skip: false, only: true }, ${BODY})
    test('active b', async (t) => { await t.test('active c', (t) => { t.assert.equal(f(), 1) }); await t.test('skipped b', { skip: true }, ${BODY}) })
    test('skipped c', async (t) => { await t.test('skipped d', (t) => { t.skip(); ${OK} }) })`,
    9,
  )
  statesHold(
    'a condition on a test that only runs subtests',
    `import test from 'node:test'; import { needsDocker } from './gates'
    test('conditional a', { skip: !docker }, async (t) => { await t.test('conditional b', ${BODY}) })
    test('conditional c', async (t) => { needsDocker(t); await t.test('conditional d', (t) => t.test('conditional e', ${BODY})) })
    test('conditional f', async (t) => { if (ci) t.skip(); await t.test('conditional g', ${BODY}) })`,
    7,
    { 'tests/gates.ts': 'export function needsDocker(t) { if (!up()) t.skip() }' },
  )
  statesHold(
    'AVA',
    `import test from 'ava'; test('active', (t) => { t.is(f(), 1) }); test.serial('hollow', (t) => { t.pass() }); test.before('a', ${BODY})`,
    2,
  )
  statesHold(
    'Deno',
    `import { assertEquals } from 'jsr:@std/assert'
    Deno.test({ name: 'skipped', ignore: true, fn() { assertEquals(f(), 1) } }); Deno.test(function active() { assertEquals(f(), 1) })
    Deno.test('active a', async (t) => { await t.step('active b', () => { assertEquals(f(), 1) }) })`,
    4,
  )
  statesHold(
    "a file's own `it` or `assert`",
    `const it = () => {}; const assert = () => {}; it('conditional', ${BODY}); test('hollow', () => { assert(f()) })`,
    2,
  )
  statesHold(
    'Bun',
    `const { test, expect } = require('bun:test'); test.if(mac)('conditional', ${BODY}); test('active', ${BODY})`,
    2,
  )
  statesHold(
    '.only leaves its siblings out',
    `it('excluded a', ${BODY}); describe('a', () => { it.only('active a', ${BODY}); it('excluded b', ${BODY}) })
    describe.only('b', () => { it('active b', ${BODY}) }); describe('c', () => { it('excluded c', ${BODY}) })`,
    5,
  )
  statesHold(
    'tests in a function are as good as its callers',
    `function a() { it('active', ${BODY}) } function b() { it('skipped a', ${BODY}) }
    function c() { it('skipped b', ${BODY}) } describe('x', () => { a() }); describe.skip('y', () => { a(); b() })`,
    3,
  )
})

describe("the runner's configuration", () => {
  const source = `it('a', ${BODY})`
  const cases = {
    'Jest ignore patterns': [
      { 'jest.config.js': "module.exports = { testPathIgnorePatterns: ['<rootDir>/tests/slow/'] }" },
      'excluded',
    ],
    'Jest in package.json': [{ 'package.json': '{ "jest": { "roots": ["<rootDir>/src"] } }' }, 'excluded'],
    'Jest testMatch': [
      { 'jest.config.ts': "const config = { testMatch: ['**/*.spec.ts'] }\nexport default config" },
      'excluded',
    ],
    'a second configuration that takes the file': [
      {
        'jest.config.js': "module.exports = { testPathIgnorePatterns: ['slow'] }",
        'jest.slow.config.js': 'module.exports = {}',
      },
      'active',
    ],
    'Vitest exclude': [
      { 'vite.config.ts': "export default defineConfig(() => ({ test: { exclude: [...defaults, '**/slow/**'] } }))" },
      'excluded',
    ],
    'an include list that cannot be read': [
      { 'vitest.config.ts': "export default { test: { include: ['src/**', ...more] } }" },
      'active',
    ],
    'Mocha ignore': [{ '.mocharc.yml': 'ignore:\n  - tests/slow/*.ts\n' }, 'excluded'],
    "another runner's configuration": [{ 'playwright.config.ts': "export default { testDir: './e2e' }" }, 'active'],
    'a broken configuration': [{ 'jest.config.js': 'module.exports = { testPathIgnorePatterns: ["(" ' }, 'active'],
  }
  for (const [name, [files, state]] of Object.entries(cases)) {
    test(name, async () => assert.equal((await testsIn(source, files, 'tests/slow/cart.test.ts'))[0].state, state))
  }

  test('a Playwright file is judged by Playwright alone', async () => {
    const spec = `import { test } from '@playwright/test'\ntest('a', ${BODY})`
    const { tests } = await inventoryOf({
      'vitest.config.ts': "export default { test: { exclude: ['e2e'] } }",
      'playwright.config.ts': "export default defineConfig({ testDir: './e2e', testIgnore: /old/ })",
      'e2e/new.spec.ts': spec,
      'e2e/old.spec.ts': spec,
    })
    assert.deepEqual(
      tests.map((each) => each.reason),
      [null, 'testIgnore in playwright.config.ts leaves it out'],
    )
  })
})

test('does not take thousands of tests without semicolons for deep nesting', async () => {
  assert.equal((await testsIn(`it('a', ${BODY})\n\n`.repeat(2600))).length, 2600)
})
