import assert from 'node:assert/strict'
import { test } from 'node:test'
import { resultMatcher } from '../../../src/verify/junit/match.ts'
import { parseJunit } from '../../../src/verify/junit/parse.ts'

const parse = (xml) => parseJunit(Buffer.from(xml), 'junit.xml', '/project')
const suite = (cases, attributes = 'name="s"') =>
  parse(`<testsuites><testsuite ${attributes}>${cases}</testsuite></testsuites>`)
const one = (classname, name, body = '', more = '') =>
  `<testcase classname="${classname}" name="${name}" ${more}>${body}</testcase>`
const at = (file, ...titles) => ({ file, suites: titles.slice(0, -1), title: titles.at(-1) })
const fates = (sets, tests) => tests.map(resultMatcher(sets, tests)).map((found) => found?.status)
const FAIL = '<failure/>'

test('reads each way of saying that a test failed or did not run', () => {
  const bodies = [
    '',
    FAIL,
    '<error/>',
    '<skipped/>',
    `<skipped/>${FAIL}`,
    `<skipped type="todo"/>${FAIL}`,
    '<flakyFailure><error/></flakyFailure>',
  ]
  const results = suite(
    bodies.map((body) => one('c', 'n', body)).join('') +
      one('c', 'n', '', 'status="notrun"') +
      one('c', 'n', '', 'status="failed"'),
  )
  assert.equal(
    results.map(({ status }) => status).join(),
    'passed,failed,failed,skipped,failed,skipped,passed,skipped,failed',
  )
})

test('accepts what runners really write, and names the line of what is not a report', () => {
  const xml = `\ufeff\r\n<?xml version="1.0"?>\r\n<testsuite>${one('c', 'a &amp; é', '<system-out>\x1b[31m&#27;\0</system-out>', 'file="/project/t/a.js" line="3"')}</testsuite>`
  assert.deepEqual(parse(xml), [
    { file: 't/a.js', classname: 'c', suites: [''], name: 'a & é', status: 'passed', line: 3 },
  ])
  for (const bad of [
    '',
    '<testsuites>\n<testcase name="a"/>',
    '<html/>',
    '> npm test\n<testsuites/>',
    '<testsuites/><testsuites/>',
  ]) {
    assert.throws(() => parse(bad), { code: 'INVALID_JUNIT', message: /^junit.xml:\d/ })
  }
  assert.throws(() => parseJunit(Buffer.from('\ufeff<testsuites/>', 'utf16le'), 'junit.xml'), { code: 'NOT_UTF8' })
  assert.throws(() => parse('<!DOCTYPE a [<!ENTITY e SYSTEM "file:///x">]><testsuite name="&e;"/>'), /undefined entity/)
})

test('a Node file that declares no tests is not a passing test', () => {
  assert.deepEqual(
    parse(`<testsuites>${one('test', '/project/a.test.js')}${one('test', 'test/b.js')}</testsuites>`),
    [],
  )
  assert.equal(parse(`<testsuites>${one('test', 'loads index.js')}</testsuites>`).length, 1)
})

test('finds a test under the name that each runner gives it, and not its namesake', () => {
  for (const [runner, results, own, namesake] of [
    [
      'node',
      suite(one('test', 'says &amp;quot;hi&amp;quot;'), 'name="cart"'),
      at('a.test.js', 'cart', 'says "hi"'),
      at('a.test.js', 'says "hi"'),
    ],
    [
      'vitest',
      suite(one('src/a.test.ts', 'cart &gt; adds')),
      at('web/src/a.test.ts', 'cart', 'adds'),
      at('web/src/a.test.ts', 'list', 'adds'),
    ],
    [
      'playwright',
      suite(one('a.spec.ts', 'cart › adds')),
      at('e2e/a.spec.ts', 'cart', 'adds'),
      at('e2e/b.spec.ts', 'cart', 'adds'),
    ],
    [
      'jest each',
      suite(one('as admin adds', 'as admin adds')),
      at('a.test.js', 'as %s', 'adds'),
      at('a.test.js', 'to %s', 'adds'),
    ],
    ['jest', suite(one('cart adds', 'cart adds')), at('a.test.js', 'cart', 'adds'), at('a.test.js', 'list', 'adds')],
    [
      'mocha',
      suite(one('cart', 'adds', '', 'file="/ci/test/a.js"')),
      at('test/a.js', 'cart', 'adds'),
      at('test/a.js', 'adds'),
    ],
    [
      'pytest',
      suite(one('tests.test_a.TestCart', 'test_adds[1-2]')),
      at('tests/test_a.py', 'TestCart', 'test_adds'),
      at('tests/test_b.py', 'TestCart', 'test_adds'),
    ],
    [
      'go',
      suite(one('example.com/m/cart', 'TestAdd/two_items')),
      at('cart/a_test.go', 'TestAdd', 'two items'),
      at('list/a_test.go', 'TestAdd', 'two items'),
    ],
    [
      'nextest',
      suite(one('shop', 'cart::tests::adds')),
      at('src/cart.rs', 'tests', 'adds'),
      at('src/list.rs', 'tests', 'adds'),
    ],
    [
      'surefire',
      suite(one('com.x.CartTest$Inner', 'adds(int)[1]')),
      { ...at('src/com/x/CartTest.java', 'CartTest', 'Inner', 'Adds up'), name: 'adds' },
      at('src/com/x/ListTest.java', 'ListTest', 'adds'),
    ],
    [
      'dotnet',
      suite(one('Shop.CartTests', 'Shop.CartTests.Adds(n: 1.5)')),
      at('Tests.cs', 'CartTests', 'Adds'),
      at('Tests.cs', 'ListTests', 'Adds'),
    ],
    [
      'phpunit',
      suite(one('CartTest', 'testAdds with data set #0'), 'file="/project/t/CartTest.php"'),
      at('t/CartTest.php', 'CartTest', 'testAdds'),
      at('u/CartTest.php', 'CartTest', 'testAdds'),
    ],
    [
      'rspec',
      suite(one('spec.cart_spec', 'Cart#add adds', '', 'file="./spec/cart_spec.rb"')),
      at('spec/cart_spec.rb', 'Cart', '#add', 'adds'),
      at('spec/cart_spec.rb', 'List', 'adds'),
    ],
    [
      'each',
      suite(one('a.test.js', 'cart &gt; adds 3 items')),
      at('a.test.js', 'cart', 'adds %i items'),
      at('a.test.js', 'cart', 'drops %i items'),
    ],
    [
      'each',
      suite(one('a.test.js', 'cart &gt; adds 3 items')),
      at('a.test.js', 'cart', 'adds %i items'),
      at('a.test.js', 'list', 'adds %i items'),
    ],
  ]) {
    assert.deepEqual(fates([results], [own, namesake]), ['passed', undefined], runner)
  }
})

test('where a report cannot tell two tests apart, a failure counts against both and one pass for neither', () => {
  const tests = [at('a.test.js', 'works'), at('b.test.js', 'works')]
  const node = (...bodies) => [
    parse(`<testsuites>${bodies.map((body) => one('test', 'works', body)).join('')}</testsuites>`),
  ]
  assert.deepEqual(fates(node('', FAIL), tests), ['failed', 'failed'])
  assert.deepEqual(fates(node(''), tests), [undefined, undefined])
  assert.deepEqual(fates(node('', ''), tests), ['passed', 'passed'])
})

test('a later result replaces an earlier one, but not a skip, nor another row', () => {
  const tests = [at('test_a.py', 'test_x')]
  const row = (name, body) => suite(one('test_a', name, body))
  assert.deepEqual(resultMatcher([row('test_x', FAIL), row('test_x')])(tests[0]), { status: 'passed', set: 1 })
  assert.deepEqual(fates([row('test_x'), row('test_x', FAIL)], tests), ['failed'])
  assert.deepEqual(fates([row('test_x', FAIL), row('test_x', '<skipped/>'), row('test_y')], tests), ['failed'])
  assert.deepEqual(fates([row('test_x[1]', FAIL), row('test_x[2]')], tests), ['failed'])
  assert.deepEqual(fates([row('test_x[1]', FAIL), row('test_x[1]')], tests), ['passed'])
})

test('a file that does not load fails its tests, and a subtest fails its parent', () => {
  const tests = [at('t/a.test.js', 'x'), at('t/b.test.js', 'y'), at('tests/test_c.py', 'test_z')]
  const broken = parse(
    `<testsuites>${one('test', '/project/t/a.test.js', FAIL)}${one('', 'tests.test_c', '<error/>')}</testsuites>`,
  )
  assert.deepEqual(fates([broken], tests), ['failed', undefined, 'failed'])
  assert.deepEqual(fates([broken, suite(one('t/a.test.js', 'x'))], tests), ['passed', undefined, 'failed'])
  assert.deepEqual(fates([suite(one('t/b.test.js', 't/b.test.js', FAIL))], tests), [undefined, 'failed', undefined])
  assert.deepEqual(fates([suite(one('test', 'inner', FAIL), 'name="x"')], tests), ['failed', undefined, undefined])
})

test('a masked word in a title or a path hides no result', () => {
  const tests = [at('t/checkout.test.js', 'pays'), at('t/a.test.js', 'opens checkout now'), at('t/a.test.js', 'other')]
  const results = suite(one('t/[masked].test.js', 'pays') + one('t/a.test.js', 'opens [masked] now', FAIL))
  assert.deepEqual(fates([results], tests), ['passed', 'failed', undefined])
})

test("a failure that Node counts but does not list is never read as a parent's pass", () => {
  const file = 't/a.test.js'
  const tests = [at(file, 'p'), at(file, 'p', 'child'), at(file, 'q'), at(file, 'q', 'child'), at(file, 'd', 'inner')]
  const group = (name, child, body = '') => `<testsuite name="${name}">${one('test', child, body)}</testsuite>`
  const report = (fail, ...parts) => parse(`<testsuites>${parts.join('')}<!-- fail ${fail} --></testsuites>`)
  const [p, q, d] = [group('p', 'child'), group('q', 'child'), group('d', 'inner')]
  const of = (...sets) => fates(sets, tests).join()
  assert.equal(of(report(0, p, q, d)), 'passed,passed,passed,passed,passed')
  assert.equal(of(report(1, p, q, d)), 'failed,passed,failed,passed,passed')
  assert.equal(of(report(1, p, q, d), report(0, p)), 'passed,passed,failed,passed,passed')
  assert.equal(of(report(2, group('p', 'child', FAIL), q, d)), 'failed,failed,passed,passed,passed')
  assert.equal(of(report(2, p, q, group('d', 'inner', FAIL))), 'failed,passed,failed,passed,failed')
  assert.equal(of(report(1, p, q, one('test', 'd', FAIL))), 'failed,passed,failed,passed,failed')
  assert.equal(of(report(1, one('test', 'p', FAIL), q, d)), 'failed,failed,passed,passed,passed')
  assert.deepEqual(fates([report(0, d)], [...tests, at('t/b.test.js', 'd')]).at(-1), undefined)
})
