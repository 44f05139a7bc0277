import assert from 'node:assert/strict'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { readText, tea, tempRepository } from '../../support/project.ts'
import { codexSandboxFault, DUMMY_KEY, processesWith, runWithAgents, teaWithAgents } from './harness.ts'

const skip = { codex: codexSandboxFault(), claude: false }

function attempt(choice, options) {
  const root = tempRepository({ 'a.txt': 'a' })
  const script = fileURLToPath(new URL('one-attempt.ts', import.meta.url))
  const result = runWithAgents(
    root,
    [process.execPath, '--import', import.meta.resolve('tsx'), script, JSON.stringify(choice)],
    options,
  )
  assert.equal(result.status, 0, result.stderr)
  const stored = (name) => tea(root, ['cat', `latest:attempt-1/${name}`]).stdout
  return { ...result, root, stored, record: JSON.parse(stored('attempt.json')) }
}

for (const agent of ['codex', 'claude']) {
  test(`the commands of ${agent} see what was passed but not its key, and none outlives it`, {
    skip: skip[agent],
  }, () => {
    const pause = `sleep 600.${process.pid}`
    const { root, record, requests } = attempt(
      { agent, envPass: ['PASSED'] },
      { steps: [{ shell: `env > env.txt; (${pause} >/dev/null 2>&1 &)` }], env: { PASSED: 'yes', UNLISTED: 'no' } },
    )
    assert.equal(record.status, 'completed', record.message)
    assert.equal(requests[0].key, DUMMY_KEY)
    const seen = readText(root, 'env.txt')
    assert.match(seen, /^PASSED=yes$/m)
    assert.match(seen, /^TEA_REQUEST=/m)
    assert.doesNotMatch(seen, new RegExp(`UNLISTED|${DUMMY_KEY}`))
    assert.deepEqual(processesWith(pause), [])
  })

  test(`${agent} is stopped at the time limit, with its transcript so far`, { skip: skip[agent] }, () => {
    const pause = `sleep 601.${process.pid}`
    const { record, stored } = attempt(
      { agent, timeoutMs: 20_000 },
      { steps: [{ shell: `true; ${pause}` }, { hang: true }] },
    )
    assert.equal(record.failureClass, 'environment-timeout')
    assert.ok(stored('stdout.txt').includes(pause))
    assert.deepEqual(processesWith(pause), [])
  })
}

test('codex reaches the network only when it is allowed to', { skip: skip.codex }, () => {
  const shell = `node -e "fetch(process.env.MODEL_URL).then(() => 'reached', () => 'refused').then((word) => require('fs').writeFileSync('net.txt', word))"`
  const reach = (allowNetwork) =>
    readText(attempt({ agent: 'codex', allowNetwork, envPass: ['MODEL_URL'] }, { steps: [{ shell }] }).root, 'net.txt')
  assert.deepEqual([reach(false), reach(true)], ['refused', 'reached'])
})

test('codex is given OPENAI_API_KEY in the form that it sends', () => {
  const { requests, record } = attempt(
    { agent: 'codex' },
    { provider: 'openai', env: { OPENAI_API_KEY: 'dummy-openai-key' } },
  )
  assert.equal(record.status, 'completed', record.message)
  assert.equal(requests[0].key, 'dummy-openai-key')
})

test('doctor finds both agents, their logins and the sandbox, and calls no model', { skip: skip.codex }, () => {
  const doctor = (args, options) => {
    const { status, stdout, requests } = teaWithAgents(tempRepository(), ['doctor', '--json', ...args], options)
    assert.deepEqual(requests, [])
    return {
      status,
      ...Object.fromEntries(
        JSON.parse(stdout).data.checks.map((check) => [check.name, `${check.status}: ${check.message}`]),
      ),
    }
  }
  const ready = doctor([])
  assert.match(ready.codex, /^ok: .* \d+\.\d+.*the provider mock/)
  assert.match(ready.claude, /^ok: .* \d+\.\d+.*ANTHROPIC_API_KEY/)
  assert.equal(ready['codex sandbox'], 'ok: runs commands')
  const loggedOut = doctor(['--agent', 'codex'], { provider: 'openai' })
  assert.deepEqual([loggedOut.status, loggedOut.codex], [1, 'error: codex is not logged in.'])
})
