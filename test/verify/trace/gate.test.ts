import assert from 'node:assert/strict'
import test from 'node:test'
import fc from 'fast-check'
import MarkdownIt from 'markdown-it'
import { parse } from 'yaml'
import { bucketOf, countBuckets, decideGate } from '../../../src/verify/trace/gate.ts'
import { code, markdownTable, plain, yamlValue } from '../../../src/verify/trace/markdown.ts'

const gate = (counts, caps) => {
  const rows = Object.entries(counts).flatMap(([priority, [covered, total]]) =>
    Array.from({ length: total }, (_, index) => ({ priority, isCovered: index < covered })),
  )
  return decideGate(
    countBuckets(rows, (row) => row.isCovered),
    caps,
  )
}

test('compares exact counts, never rounded percentages', () => {
  assert.equal(bucketOf(200, 199).pct, 100)
  assert.equal(gate({ P0: [199, 200] }).status, 'FAIL')
  assert.equal(gate({ P1: [26, 29] }).status, 'CONCERNS')
  assert.equal(gate({ P1: [35, 44] }).status, 'FAIL')
  assert.equal(gate({ P2: [35, 44] }).status, 'FAIL')
  assert.equal(gate({ P1: [8, 10] }).status, 'CONCERNS')
  assert.equal(gate({ P1: [9, 10] }).status, 'PASS')
  assert.equal(gate({ P0: [4, 4], P3: [0, 1] }).status, 'PASS')
})

test('shows the percentages that other readers of the summary expect', () => {
  assert.deepEqual(
    [bucketOf(40, 23), bucketOf(200, 29), bucketOf(200, 57), bucketOf(0, 0)].map(({ pct }) => pct),
    [57, 14, 28, 100],
  )
})

test('a cap turns PASS into CONCERNS and never softens a FAIL', () => {
  const caps = [{ code: 'cap', message: '' }]
  assert.equal(gate({ P0: [1, 1] }, caps).status, 'CONCERNS')
  assert.equal(gate({ P0: [0, 1] }, caps).status, 'FAIL')
})

const pieces = [...'\\`*_[]()<>|&#~$!-+=.:1a '].concat(['\n', '&amp;', '<script>', '](http://x)', '**', '---', '1. '])
const nasty = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''))

test('any text stays that text in a table cell, a list item and a heading', () => {
  const markdown = new MarkdownIt({ html: true })
  const shown = (source) =>
    markdown
      .parse(source, {})
      .filter(({ type }) => type === 'inline')
      .at(-1).children
  fc.assert(
    fc.property(nasty, (text) => {
      const line = text.replace(/\s+/g, ' ').trim()
      fc.pre(line !== '')
      const sources = [
        markdownTable(['x'], [[plain(text)]]),
        markdownTable(['x'], [[code(text)]]),
        `- ${plain(text)}`,
        `# ${plain(text)}`,
      ]
      for (const tokens of sources.map(shown)) {
        assert.ok(tokens.every(({ type }) => type === 'text' || type === 'code_inline'))
        assert.equal(tokens.map(({ content }) => content).join(''), line)
      }
      assert.equal(parse(`a: ${yamlValue(text)}`).a, text)
    }),
    { seed: 7, numRuns: 1500 },
  )
})
