import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { replaceRange } from '../../../src/verify/change/range.ts'
import { splitFileList, verifyCommand } from '../../../src/verify/change/verify-command.ts'
import { sortPaths } from '../../../src/verify/tavo/order.ts'

const edit = (content, [line, column, endLine, endColumn], text = 'X') =>
  replaceRange(Buffer.from(content), { start: { line, column }, end: { line: endLine, column: endColumn } }, text)

test('edits as a string would, wherever a range splits nothing', () => {
  const pieces = fc.array(fc.constantFrom('a', '\t', 'é', '日', '😀', '\n', '\r\n'), { maxLength: 8 })
  const joined = pieces.map((each) => each.join(''))
  const endOf = (text) => [text.split('\n').length, text.split('\n').at(-1).length + 1]
  const property = fc.property(joined, joined, joined, joined, (head, middle, tail, text) => {
    const result = edit(head + middle + tail, [...endOf(head), ...endOf(head + middle)], text)
    assert.equal(result.toString(), head + text + tail)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('refuses a range that splits a character, a CRLF or the byte order mark from its place', () => {
  assert.throws(() => edit('a😀b', [1, 3, 1, 4]), /splits a character/)
  assert.throws(() => edit('a😀b', [1, 1, 1, 3]), /splits a character/)
  assert.throws(() => edit('ab\r\ncd', [1, 4, 1, 4]), /splits a CRLF/)
  assert.throws(() => edit('\ufeffab', [1, 1, 1, 2]), /byte order mark/)
  assert.throws(() => edit('\ufeffab', [1, 1, 1, 1]), /byte order mark/)
  assert.equal(edit('\ufeffab', [1, 2, 1, 3]).toString(), '\ufeffXb')
  assert.throws(() => edit(Buffer.from('\ufeffab', 'utf16le'), [1, 3, 1, 3]), /UTF-16/)
})

test('clamps nothing', () => {
  assert.equal(edit('ab\ncd\n', [3, 1, 3, 1]).toString(), 'ab\ncd\nX')
  assert.equal(edit('', [1, 1, 1, 1]).toString(), 'X')
  assert.throws(() => edit('ab\ncd\n', [4, 1, 4, 1]), /past the last line/)
  assert.throws(() => edit('ab\ncd\n', [1, 4, 2, 1]), /past the end of its line/)
  assert.throws(() => edit('ab', [1, 2, 1, 1]), /before the start/)
})

test('keeps bytes that are not UTF-8, and refuses a column that they make ambiguous', () => {
  const latin = (text) => Buffer.from(text, 'latin1')
  assert.deepEqual(edit(latin('café au\n\xff'), [1, 6, 1, 8]), latin('café X\n\xff'))
  assert.throws(() => edit(latin('\xe9\xa9 a'), [1, 4, 1, 4]), /not UTF-8/)
  assert.deepEqual(edit(latin('\xe9\xa9 a\nb'), [1, 1, 2, 1]), latin('Xb'))
})

test('sorts ASCII paths as the English locale does', () => {
  const path = fc.string({ unit: fc.constantFrom(...'aAbB01_-./[]() :*?~'), maxLength: 6 })
  const property = fc.property(fc.array(path), (paths) => {
    assert.deepEqual(sortPaths(paths), paths.toSorted(new Intl.Collator('en').compare))
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test('a list of files survives commas and quotes in their names', () => {
  assert.equal(verifyCommand(['a,b', "it's"]), "tavo verify --files 'a\\,b,it'\\''s' --json")
  assert.deepEqual(
    splitFileList('a\\,b, c ,,', () => false),
    ['a,b', 'c'],
  )
  assert.deepEqual(
    splitFileList('x,a,b', (path) => path === 'a,b'),
    ['x', 'a,b'],
  )
})
