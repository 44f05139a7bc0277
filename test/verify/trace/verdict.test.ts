import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readTraceVerdict } from '../../../src/verify/trace/verdict.ts'
import { tempFolder } from '../../support/project.ts'
import { LABELLED, traceIn, withProject } from '../../support/trace.ts'

test('a stored verdict reads as it was made, and a malformed test in it is refused when it is read', async () => {
  const root = tempFolder(LABELLED)
  const { run, verdict } = await traceIn(root)
  await withProject(root, ({ store }) => {
    assert.equal(JSON.stringify(readTraceVerdict(store.objects, run).criteria), JSON.stringify(verdict.criteria))
    verdict.criteria[1].tests[0].counts = 'yes'
    const bytes = Buffer.from(JSON.stringify(verdict))
    const { criteria } = readTraceVerdict({ read: () => bytes }, run)
    assert.equal(criteria[0].tests[0].counts, true)
    assert.throws(() => criteria[1].tests, { code: 'INVALID_SHAPE' })
  })
})
