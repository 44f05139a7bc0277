import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { remembering } from '../../src/verify/remembering.ts'
import { collapseSpaces, matchesOf } from '../../src/verify/text.ts'

const texts = fc.string({ unit: fc.constantFrom('a', '1', ' ', ' ', '\t', '\n', '\u00a0', '\ufeff', '\u3000', '語') })

test('every run of white space becomes one space', () => {
  fc.assert(
    fc.property(texts, (text) => collapseSpaces(text) === text.replace(/\s+/g, ' ')),
    { seed: 1, numRuns: 500 },
  )
})

test('a pattern finds all its matches, wherever an earlier search left it', () => {
  const pattern = /a+|\d/g
  fc.assert(
    fc.property(texts, (text) => {
      pattern.lastIndex = 3
      assert.deepEqual(matchesOf(pattern, text), [...text.matchAll(/a+|\d/g)])
    }),
    { seed: 1 },
  )
})

test('a remembered function is asked once for each text, and does not hold every text for ever', () => {
  let calls = 0
  const lengthOf = remembering((text) => {
    calls++
    return text.length || null
  })
  assert.deepEqual(['ab', '', 'ab', ''].map(lengthOf), [2, null, 2, null])
  assert.equal(calls, 2)
  for (let count = 0; count < 60_000; count++) lengthOf(String(count))
  assert.equal(lengthOf('ab'), 2)
  assert.equal(calls, 60_003)
})
