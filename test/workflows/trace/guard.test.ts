import assert from 'node:assert/strict'
import { test } from 'node:test'
import { tempRepository } from '../../support/project.ts'
import { agent, gateOf, HONEST, REPORTS, reportsIn, traceIn, UNLABELLED } from '../../support/trace.ts'

const adding = (...paths) =>
  agent(HONEST, { script: paths.map((path) => `fs.writeFileSync('${path}', 'text')`).join(';') }).options

test('rejects a run during which a file appeared that the trace or its tests would have read', async () => {
  const added = ['docs/4-3-import.md', 'pytest.ini', 'tests/rows.json']
  await assert.rejects(traceIn(tempRepository(UNLABELLED), { ...adding(...added, 'result.json'), target: undefined }), {
    message: new RegExp(`during the run: ${added.map((path) => `${path} .added.`).join(', ')}\\.`),
  })
  assert.equal(
    gateOf(await traceIn(tempRepository(UNLABELLED), adding('docs/4-3-import.md', 'result.json')))[0],
    'PASS',
  )
})

test('puts back the published reports that a failing agent removed', async () => {
  const root = tempRepository(UNLABELLED)
  await traceIn(root)
  const before = reportsIn(root)
  const { options } = agent(HONEST, { script: `fs.rmSync('${REPORTS}', { recursive: true }); process.exit(1)` })
  await assert.rejects(traceIn(root, { ...options, retries: 0 }), { code: 'AGENT_FAILED' })
  assert.equal(Object.keys(before).length, 3)
  assert.deepEqual(reportsIn(root), before)
})

test('rejects an edit that keeps the size and the mtime, and accepts one that was taken back', async () => {
  const editing = (last) => {
    const script = `const { mtime } = fs.statSync('lib.js')
      for (const text of ['two', '${last}']) fs.writeFileSync('lib.js', text)
      fs.utimesSync('lib.js', mtime, mtime)`
    return traceIn(tempRepository({ ...UNLABELLED, 'lib.js': 'one' }), agent(HONEST, { script }).options)
  }
  await assert.rejects(editing('six'), { message: /during the run: lib\.js \(modified\)/ })
  assert.equal(gateOf(await editing('one'))[0], 'PASS')
})
