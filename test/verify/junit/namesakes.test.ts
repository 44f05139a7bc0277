import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { fitOf } from '../../../src/verify/junit/fit.ts'
import { resultMatcher } from '../../../src/verify/junit/match.ts'
import { placesOfResult, placesOfTest } from '../../../src/verify/junit/namesakes.ts'

const file = fc.constantFrom('a.test.js', 'x/a.test.js', 'y/x/a.test.js', '/ci/x/a.test.js', 'x/a.py', 'x/a_test.go')
const suites = fc.array(fc.constantFrom('cart', 'cart.', 'row %s', 'row 1', 'a', ''), { maxLength: 2 })

test('a result that fits a test always shares a place with it', () => {
  const results = fc.record({
    file: fc.option(file, { freq: 2 }),
    classname: fc.constantFrom('test', '', 'x.a', 'cart'),
    suites,
    name: fc.constant('adds'),
    status: fc.constantFrom('passed', 'failed', 'skipped'),
  })
  const tests = fc.record({ file, suites, title: fc.constant('adds') })
  const shares = fc.property(results, tests, (result, identity) => {
    fc.pre(fitOf(result, identity) > 0)
    return placesOfResult(result).some((place) => placesOfTest(identity).includes(place))
  })
  fc.assert(shares, { seed: 1, numRuns: 3000 })
})

test('tells apart one title in many files, by file or by suite', () => {
  const tests = Array.from({ length: 50 }, (_, at) => ({ file: `m${at}/a.test.js`, suites: [`s${at}`], title: 'adds' }))
  const statuses = tests.map((_, at) => ['passed', 'skipped', 'failed'][at % 3])
  for (const place of [
    ({ file }) => ({ file: `/ci/${file}`, classname: '' }),
    () => ({ file: null, classname: 'test' }),
  ]) {
    const results = tests.map((each, at) => ({
      ...place(each),
      suites: each.suites,
      name: 'adds',
      status: statuses[at],
    }))
    const find = resultMatcher([results], tests)
    assert.deepEqual(
      tests.map((each) => find(each)?.status),
      statuses,
    )
  }
})
