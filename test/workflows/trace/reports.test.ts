import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { git, repositoryRoot, tempFolder, tempRepository, writeFiles } from '../../support/project.ts'
import { agent, gateOf, HONEST, LIVE, liveFile, STORY, traceIn, UNLABELLED } from '../../support/trace.ts'

const FIRST = '`4.2-UNIT-001` - `tests/a.test.js:4`'

/** Options for a skill that writes the three reports, and cites `tests` for AC-1. */
function skill(tests = [FIRST], more = {}) {
  const rows = { 'AC-1': { coverage: 'FULL', tests }, 'AC-2': { coverage: 'FULL', tests: ['tests/b.test.js:4'] } }
  const script = join(repositoryRoot, 'test/support/report-skill.cjs')
  return {
    agent: 'custom',
    agentCmd: process.execPath,
    agentArgs: [script, JSON.stringify({ rows, ...more })],
    fresh: true,
  }
}

test('accepts three reports with prose under their citations, and sources with no line', async () => {
  const tests = [`${FIRST}\n    - **Given:** \`api.example.com:443\` is up`, '`tests/a.test.js:5`', '`src/export.js`']
  const result = await traceIn(tempRepository(UNLABELLED), skill(tests, { source: STORY }))
  assert.deepEqual(gateOf(result), ['PASS', 'thresholds-met'])
})

test('rejects a false citation however it is written, and a source in another document', async () => {
  const root = tempRepository(UNLABELLED)
  const tests = [`${FIRST} and tests/one.test.js:4`, '`4.2-UNIT-002` - `tests/two.test.js`']
  await assert.rejects(traceIn(root, skill(tests)), { message: /one\.test\.js is not in.*two\.test\.js is not in/ })
  await assert.rejects(traceIn(root, skill([FIRST], { source: 'docs/other.md:5' })), { message: /source of AC-1/ })
})

test('accepts a freshness that leaves out unmatched records, and rejects a stale record called fresh', async () => {
  const root = tempRepository(UNLABELLED)
  const [revision, stale] = [git(root, 'rev-parse', 'HEAD'), ['AC-2', 'pass', { source_sha: 'abcdef1' }]]
  writeFiles(root, { [LIVE]: liveFile(revision, stale, ['AC-9', 'pass']) })
  assert.equal(gateOf(await traceIn(root, skill([FIRST], { live: { freshness: 'stale' } })))[0], 'PASS')
  writeFiles(root, { [LIVE]: liveFile(revision, stale) })
  await assert.rejects(traceIn(root, skill([FIRST], { live: { freshness: 'fresh' } })), { message: /freshness/ })
})

test('a live failure caps the gate even if it is misspelt or there is no revision, whichever way the agent answers', async () => {
  const misspelt = tempRepository(UNLABELLED)
  writeFiles(misspelt, { [LIVE]: liveFile(git(misspelt, 'rev-parse', 'HEAD'), ['AC-2', 'failed']) })
  const noRevision = tempFolder({ ...UNLABELLED, [LIVE]: liveFile('abcdef1', ['AC-1', 'fail']) })
  assert.deepEqual(gateOf(await traceIn(misspelt, agent(HONEST).options)), ['CONCERNS', 'live-failure'])
  for (const gate of ['PASS', 'CONCERNS']) {
    assert.deepEqual(gateOf(await traceIn(noRevision, skill([FIRST], { gate }))), ['CONCERNS', 'live-failure'])
  }
})
