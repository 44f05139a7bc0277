import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'
import { readDocument } from '../../../src/verify/criteria/document.ts'
import { normaliseId } from '../../../src/verify/criteria/ids.ts'

// Invented documents, one for each common form. Each NAME.expected.json is model-labelled.
const folder = new URL('../../fixtures/requirements/', import.meta.url)

for (const name of readdirSync(folder).filter((file) => !file.endsWith('.json'))) {
  test(`reads every criterion of ${name}, and nothing else`, async () => {
    const bytes = readFileSync(new URL(name, folder))
    const expected = JSON.parse(readFileSync(new URL(name.replace(/\.\w+$/, '.expected.json'), folder), 'utf8'))
    const { criteria } = await readDocument(name, bytes)
    assert.deepEqual(
      criteria.map(({ text, priority }, at) => {
        const contains = expected.criteria[at]?.contains
        return { contains: text.includes(contains) ? contains : text, priority }
      }),
      expected.criteria,
    )
    assert.equal(new Set(criteria.map(({ id }) => normaliseId(id))).size, expected.count)
    const saved = `\ufeff${bytes.toString().replace('\ufeff', '').replace(/\r?\n/g, '\r\n')}`
    assert.deepEqual((await readDocument(name, Buffer.from(saved))).criteria, criteria)
  })
}
