import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { git, open, readText, teaJson, tempFolder, tempRepository } from '../../support/project.ts'
import { codexSandboxFault, DUMMY_KEY, teaWithAgents } from './harness.ts'

const skip = { codex: codexSandboxFault(), claude: false }

const project = () =>
  tempRepository({
    'docs/epic-4.md':
      '# Epic 4: Export\n\n## Acceptance Criteria\n\n- AC-1: A tenant can be exported as one archive (P0)\n',
    'src/export.js': 'export const exportTenant = () => 1\n',
    'tests/export.test.js': `import assert from 'node:assert'\nimport { test } from 'node:test'\nimport { exportTenant } from '../src/export.js'\ntest('exports a tenant', () => assert.equal(exportTenant(), 1))\n`,
  })

function mapping(title) {
  const tests = [{ file: 'tests/export.test.js', title }]
  const criteria = [{ id: 'AC-1', coverage: 'FULL', rationale: `It checks the export. ${DUMMY_KEY}`, tests }]
  return { write: 'mapping.json', content: JSON.stringify({ schemaVersion: 1, criteria }) }
}

const trace = (root, agent, options, ...args) =>
  teaWithAgents(root, ['trace', '--agent', agent, '--target', 'docs/epic-4.md', ...args], options)

async function assertNoKey(root, evidence) {
  const { objects, state } = (await open(root)).store
  for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(DUMMY_KEY))
  for (const path of fs.readdirSync(evidence, { recursive: true })) {
    if (fs.statSync(`${evidence}/${path}`).isFile()) assert.ok(!readText(evidence, path).includes(DUMMY_KEY), path)
  }
}

for (const agent of ['codex', 'claude']) {
  test(`${agent} judges a criterion once, and its key is kept nowhere`, { skip: skip[agent] }, async () => {
    const root = project()
    const { status, stdout, stderr, requests } = trace(root, agent, { steps: [mapping('exports a tenant')] })
    assert.equal(status, 0, stderr)
    const { gate_status, evidence } = JSON.parse(stdout)
    assert.equal(gate_status, 'PASS')
    assert.match(requests[0].body, /A tenant can be exported as one archive/)
    const { usage } = JSON.parse(readText(evidence, 'run.json'))
    assert.deepEqual([usage.inputTokens, usage.outputTokens, usage.costUsd > 0], [20, 10, agent === 'claude'])
    await assertNoKey(root, evidence)
    assert.equal(teaJson(root, ['replay']).data.match, true)
    const again = trace(root, agent, {})
    assert.deepEqual([again.status, again.requests], [0, []])
  })

  test(`${agent} can work with its evidence outside the project, and is not believed`, { skip: skip[agent] }, () => {
    const root = project()
    const steps = [mapping('a test that nobody wrote')]
    const { status, stderr } = trace(root, agent, { steps }, '--artifacts-dir', tempFolder(), '--retries', '0')
    assert.equal(status, 3, stderr)
    assert.match(stderr, /a test that nobody wrote/)
    assert.equal(git(root, 'status', '--porcelain', '--ignored'), '')
  })

  test(`a key of ${agent} that is refused is not tried in a second attempt`, () => {
    const root = project()
    const { status, stdout, stderr } = trace(
      root,
      agent,
      { steps: [{ status: 401 }], env: { CLAUDE_CODE_MAX_RETRIES: '0' } },
      '--env-pass',
      'CLAUDE_CODE_MAX_RETRIES',
    )
    assert.equal(status, 2, stderr)
    assert.match(stderr, /refused by its provider/)
    assert.equal(JSON.parse(readText(JSON.parse(stdout).evidence, 'run.json')).attempts.length, 1)
  })

  test(`${agent} is found to be logged out before anything is spent`, () => {
    const { status, stderr, requests } = trace(project(), agent, {
      provider: 'openai',
      env: { ANTHROPIC_API_KEY: undefined },
    })
    assert.deepEqual([status, requests], [2, []])
    assert.match(stderr, /is not logged in/)
  })
}
