import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readText, tempFolder } from '../../support/project.ts'
import { STORY, story, testFile, traceIn } from '../../support/trace.ts'

test('a draft offers a test once, though it is both ambiguous and likely', async () => {
  const root = tempFolder({
    [STORY]: story(['AC-1: A tenant can be exported']),
    'docs/4-3-import.md': story(['AC-1: A tenant can be imported'], 'Story 4.3: Import'),
    'tests/export.test.js': testFile('AC-1 a tenant can be exported'),
  })
  await traceIn(root, { target: STORY, draftMapping: 'map.json' })
  assert.equal(JSON.parse(readText(root, 'map.json')).criteria[0].tests.length, 1)
})
