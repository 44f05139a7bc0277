import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { takeInventory } from '../../../src/verify/tests/inventory.ts'
import { MAX_SOURCE_BYTES } from '../../../src/verify/tests/sources.ts'
import { frozenTree, inventoryOf } from '../../support/sources.ts'

const BODY = '() => { expect(total()).toBe(3) }'
const ONE = `it('adds', ${BODY})\n`
const filesOf = (inventory) => inventory.tests.map((each) => each.file)

describe('where tests are looked for', () => {
  test("the whole project when there is no tests folder, but not in others' code", async () => {
    const foreign = [
      'node_modules/a/a.test.js',
      'dist/a.test.js',
      '.cache/a.test.js',
      'test/fixtures/app/a.test.js',
      'src/a.ts',
    ]
    const inventory = await inventoryOf(
      Object.fromEntries([...foreign, 'src/a.test.ts', 'test/b.js'].map((path) => [path, ONE])),
    )
    assert.deepEqual([inventory.searched, filesOf(inventory)], [[''], ['src/a.test.ts', 'test/b.js']])
  })

  test('the tests folder when there is one, with a mention of what lies outside', async () => {
    const inventory = await inventoryOf({ 'tests/a.test.ts': ONE, 'src/b.test.ts': ONE + ONE })
    assert.deepEqual(
      [filesOf(inventory), inventory.outside],
      [['tests/a.test.ts'], [{ file: 'src/b.test.ts', tests: 2 }]],
    )
  })

  test('each named folder, once, whatever it is called', async () => {
    const files = { 'checks/a.js': ONE, 'checks2/a.test.js': ONE, 'web/b.test.ts': ONE }
    assert.deepEqual(filesOf(await inventoryOf(files, ['checks/', './web', 'web'])), ['checks/a.js', 'web/b.test.ts'])
  })

  test('test files in other languages are listed', async () => {
    const { unparsed } = await inventoryOf({ 'spec/cart_spec.rb': '', 'lib/cart.rb': '', 'App/CartTests.swift': '' })
    assert.deepEqual(unparsed, [
      { file: 'App/CartTests.swift', language: 'Swift' },
      { file: 'spec/cart_spec.rb', language: 'Ruby' },
    ])
  })

  test('levels come from test folders, names, ids and imports', async () => {
    const { tests } = await inventoryOf({
      'a/tests/e2e/a.test.ts': ONE,
      'b/cart.integration.test.ts': ONE,
      'c/cart.test.tsx': `import { render } from '@testing-library/react'\n${ONE}`,
      'd/src/api/cart.test.ts': ONE,
      'e/cart.test.ts': `it('4.2-API-001 adds', ${BODY})`,
      'f/test/performance/a.test.ts': ONE,
    })
    assert.deepEqual(
      tests.map((each) => each.level),
      ['e2e', 'api', 'component', 'unit', 'api', 'other'],
    )
  })
})

describe('files that cannot be read', () => {
  const bad = {
    'a syntax error': [`${ONE}it('b', () => { f( })`, /Unexpected token/],
    'UTF-16': [Buffer.from(ONE, 'utf16le'), /not UTF-8/],
    'too many bytes': [' '.repeat(MAX_SOURCE_BYTES + 1), /limit for a source file/],
    'deep brackets': [`x = ${'['.repeat(50_000)}${']'.repeat(50_000)}`, /nests too deeply/],
    'a very long sum': [`x = a${' +\n a'.repeat(100_000)}`, /nests too deeply/],
    'functions within functions': [`x = ${'a => '.repeat(20_000)}1`, /nests too deeply/],
    'a very long chain': [`x${'\n.a()'.repeat(100_000)}`, /nests too deeply/],
  }
  for (const [name, [content, message]] of Object.entries(bad)) {
    test(`${name} is reported and hides nothing else`, async () => {
      const inventory = await inventoryOf({ 'tests/a.test.js': content, 'tests/b.test.js': ONE })
      assert.deepEqual(
        [filesOf(inventory), inventory.problems.map((each) => each.file)],
        [['tests/b.test.js'], ['tests/a.test.js']],
      )
      assert.match(inventory.problems[0].message, message)
    })
  }

  test('CRLF, CR and a byte order mark change nothing', async () => {
    const clean = `// one\n\n${ONE}`
    const testsOf = async (text) => (await inventoryOf({ 'tests/é a.test.js': text })).tests
    for (const text of [`\ufeff${clean.replaceAll('\n', '\r\n')}`, clean.replaceAll('\n', '\r')]) {
      assert.deepEqual(await testsOf(text), await testsOf(clean))
    }
  })
})

test('after one edit, only that file is read again', async () => {
  const remembered = new Map()
  const files = { 'tests/a.test.ts': ONE, 'tests/b.test.ts': ONE }
  await takeInventory(frozenTree(files, remembered))
  const tree = frozenTree({ ...files, 'tests/b.test.ts': `it.skip('adds', ${BODY})` }, remembered)
  const read = []
  const objects = {
    read(link) {
      if (link.codec === 'raw') read.push(link.hash)
      return tree.objects.read(link)
    },
  }
  const inventory = await takeInventory({ ...tree, objects })
  assert.deepEqual(
    [read, inventory.tests.map((each) => each.state)],
    [[inventory.hashOf('tests/b.test.ts')], ['active', 'skipped']],
  )
})

test('helpers are followed through other helpers, and not into the product', async () => {
  const inventory = await inventoryOf({
    'tests/a.test.ts': `import './support/db.js'\nimport '../src/cart'\nimport rows from './rows.json'\n${ONE}`,
    'tests/support/db.ts': "const seed = require('./seed')",
    'tests/support/seed/index.js': "import '../db'",
    'tests/rows.json': '[]',
    'src/cart.ts': '',
  })
  const helpers = await inventory.helpersOf('tests/a.test.ts')
  assert.deepEqual(
    helpers.map((each) => each.path),
    ['tests/rows.json', 'tests/support/db.ts', 'tests/support/seed/index.js'],
  )
  assert.equal(helpers[0].hash, inventory.hashOf('tests/rows.json'))
})

describe('cited tests', async () => {
  const inventory = await inventoryOf({
    'tests/a.test.ts': [
      "describe('cart', () => {",
      `it('adds', ${BODY})`,
      `it('empties', ${BODY})`,
      `it.each(rows)('ships to %s today', ${BODY})`,
      `it.each(rows)('%s', ${BODY})`,
      '})',
      `describe('list', () => { it('adds', ${BODY}) })`,
    ].join('\n'),
    'src/b.test.ts': ONE,
    'tests/fixtures/app/c.test.ts': ONE,
    'spec/cart_spec.rb': "# it 'is only a remark'\nit 'adds an item' do\nend\nxit 'removes an item' do\nend",
    'docs/story.md': 'adds an item',
    'tests/cart.feature': 'Scenario: adds an item',
  })
  const cite = (title, line, file = 'tests/a.test.ts') => inventory.findCited({ file, title, line })

  test('are found by a leaf title, a full title, a row or a line', async () => {
    const cited = [
      ['empties', 99],
      ['cart > adds'],
      ['list adds'],
      ['adds', 7],
      ['cart › ships to Oslo today'],
      ['', 3],
    ]
    const found = await Promise.all(cited.map(([title, line]) => cite(title, line)))
    assert.deepEqual(
      found.map((each) => each.test?.line),
      [3, 2, 7, 7, 4, 3],
    )
  })

  test('are ambiguous where two have the title', async () => assert.equal((await cite('adds')).candidates.length, 2))

  test('are missing where the title is invented, partial or a suite', async () => {
    for (const title of ['refunds', 'add', 'cart', 'list > empties', 'cart > refunds', ''])
      assert.equal((await cite(title)).kind, 'missing', title)
    assert.equal((await cite('adds', 1, 'tests/none.test.ts')).kind, 'missing')
  })

  test('may lie outside the searched folders, but a sample is not active', async () => {
    assert.equal((await cite('adds', 1, './src/b.test.ts')).test.state, 'active')
    assert.equal((await cite('adds', 1, 'tests/fixtures/app/c.test.ts')).test.state, 'excluded')
  })

  test('are checked against the text where the language has no parser', async () => {
    const file = 'spec/cart_spec.rb'
    assert.deepEqual(await cite('adds an item', undefined, file), {
      kind: 'text',
      file,
      line: 2,
      title: 'adds an item',
    })
    for (const title of ['is only a remark', 'removes an item', 'adds an it', 'end'])
      assert.equal((await cite(title, 1, file)).kind, 'missing', title)
    for (const other of ['docs/story.md', 'tests/cart.feature'])
      assert.equal((await cite('adds an item', 1, other)).kind, 'missing')
  })
})

test('reads only the files that are asked for, with their helpers', async () => {
  const tree = frozenTree({
    'tests/a.test.js': "import { paid } from './h'; it('a', () => paid())",
    'tests/h.js': 'export const paid = () => expect(f()).toBe(1)',
    'tests/b.test.js': "it('b', (",
  })
  const { tests, problems } = await takeInventory({ ...tree, only: (path) => path === 'tests/a.test.js' })
  assert.deepEqual([tests.map(({ title, state }) => [title, state]), problems], [[['a', 'active']], []])
})
