import assert from 'node:assert/strict'
import fs from 'node:fs'
import { dirname } from 'node:path'
import { test } from 'node:test'
import { repositoryRoot } from '../../support/project.ts'
import { app, JOURNAL, pipeline, TEST, WORKFLOW } from '../../support/setup.ts'
import { codexSandboxFault, teaWithAgents } from './harness.ts'

const skip = { codex: codexSandboxFault(), claude: false }

const write = (path, text) => ({ shell: `mkdir -p ${dirname(path)} && cat > ${path} <<'END'\n${text}\nEND` })

function journal(status, command) {
  const fields = {
    run_id: 'first',
    workflowStatus: status,
    setup_scope: 'both',
    setup_operation: 'create',
    phase_status: { framework: status, ci: status },
    contract: { test_commands: [command], test_dir: 'tests', pipeline_target: WORKFLOW },
    hooks_started: [],
    hooks_completed: [],
  }
  return write(JOURNAL, `---\n${JSON.stringify(fields)}\n---`)
}

function create(root, agent, { command = 'node --test', source = TEST } = {}) {
  const steps = [
    journal('in-progress', command),
    write('tests/price.test.js', source),
    write(WORKFLOW, pipeline()),
    journal('completed', command),
  ]
  return teaWithAgents(root, ['framework', '--agent', agent, '--scope', 'both'], { steps })
}

for (const agent of ['codex', 'claude']) {
  test(`${agent} completes a set-up`, { skip: skip[agent] }, () => {
    const { status, stdout, stderr, requests } = create(app(), agent)
    assert.equal(status, 0, stderr)
    assert.equal(JSON.parse(stdout).verification[0].passedTests, 1)
    assert.match(JSON.stringify(requests), /Test set-up: create, scope both/)
  })
}

test('what codex froze is rerun in the sandbox that codex had', { skip: skip.codex }, (context) => {
  // The sandbox lets a command write in the temporary folder, so this one lies elsewhere.
  const outside = fs.mkdtempSync(`${repositoryRoot}dist/outside-`)
  context.after(() => fs.rmSync(outside, { recursive: true }))
  const source = `${TEST}import os from 'node:os'\ntest('is offline', () => assert.deepEqual(os.networkInterfaces(), {}))`
  const { status, stderr } = create(app(), 'codex', { command: `touch ${outside}/made; node --test`, source })
  assert.equal(status, 0, stderr)
  assert.deepEqual(fs.readdirSync(outside), [])
})
