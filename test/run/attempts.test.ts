import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { describe, test } from 'node:test'
import { parseAgentOptions } from '../../src/commands/agent-options.ts'
import { resolveAgentOptions } from '../../src/run/agents/options.ts'
import { prepareAgent } from '../../src/run/agents/readiness.ts'
import { sealFailure } from '../../src/run/attempt-files.ts'
import { readAttemptRecords } from '../../src/run/attempt-record.ts'
import { runAttempts } from '../../src/run/attempts.ts'
import { createEvidenceFolder, writeEvidenceFolder } from '../../src/run/evidence-folder.ts'
import { withRun } from '../../src/run/lifecycle.ts'
import { projectMasker } from '../../src/run/secrets.ts'
import { resolveSkill } from '../../src/run/skill.ts'
import { evidenceFolders } from '../../src/store/evidence-folders.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { walkTree } from '../../src/store/tree.ts'
import judge from '../../src/workflows/judges/snapshot.ts'
import { until } from '../support/processes.ts'
import { env, executable, git, open, readText, tempFolder, tempRepository } from '../support/project.ts'

const SECRET = 'planted-0123456789'

/** A folder that holds a shell script of this name, in which `$OUT` is the attempt's folder. */
function program(name, script) {
  const folder = tempFolder({ [name]: `#!/bin/sh\nOUT=$(dirname "$(dirname "$TEA_REQUEST")")\n${script}\n` })
  fs.chmodSync(`${folder}/${name}`, 0o755)
  return folder
}

async function attempt(script, { variables = {}, parent = '.tea-runs', ...choice } = {}) {
  const root = tempRepository({ 'a.txt': 'a' })
  const project = await open(root, { env: { ...env, ...variables } })
  const options = resolveAgentOptions({ agent: 'custom', agentCmd: `${program('agent', script)}/agent`, ...choice })
  const agent = await prepareAgent(project, options, 'scoped-artifact-writes')
  const masker = projectMasker(project, { passed: options.envPass })
  const folder = createEvidenceFolder(project, parent, 'tea-trace')
  const prepare = ({ number }) => ({ prompt: `prompt ${number} ${variables.PLANTED ?? ''}`, request: { number } })
  let error = null
  const run = await withRun(
    project,
    async (transaction) => ({
      kind: 'snapshot',
      key: 'k',
      request: {},
      input: (await freezeProject(project, transaction)).tree,
    }),
    async (open) => {
      try {
        await runAttempts(open, { agent, masker, evidenceFolder: folder, prepare })
        return await open.seal((await open.judge(judge)).ending)
      } catch (thrown) {
        error = thrown
        return sealFailure(open, thrown, masker)
      }
    },
  )
  writeEvidenceFolder(project, folder, run, {
    agent: 'custom',
    model: null,
    timeoutMs: 1,
    capabilities: [],
    mode: 'live',
  })
  return { root, project, folder, run, error, records: readAttemptRecords(project.store.objects, run.attempts) }
}

describe('attempts', { concurrency: 2 }, () => {
  test('keeps each attempt, adds up usage, and copies them into a folder that Git does not see', async () => {
    const { root, project, folder, records } = await attempt(
      `cat; cat "$TEA_REQUEST" > "$OUT/seen.json"; echo mine > "$OUT/stdout.txt"
       echo 'TEA_EVALUATE_USAGE_JSON:{"inputTokens":10,"outputTokens":2,"costUsd":"0.1"}' >&2
       case "$OUT" in *-3) ;; *) echo overloaded >&2; exit 5;; esac`,
      { retries: 3, parent: '.' },
    )
    assert.deepEqual(
      records.map(({ status }) => status),
      ['failed', 'failed', 'completed'],
    )
    assert.deepEqual(
      [records[0].failureClass, records[0].diagnostic],
      ['environment-transport', 'The agent exited with code 5: overloaded'],
    )
    assert.deepEqual(JSON.parse(readText(folder, 'run.json')).usage, {
      inputTokens: 30,
      outputTokens: 6,
      costUsd: '0.3',
    })
    assert.deepEqual(
      ['stdout.txt', 'agent-stdout.txt'].map((name) => readText(folder, `attempt-2/${name}`)),
      ['prompt 2 ', 'mine\n'],
    )
    assert.deepEqual(JSON.parse(readText(folder, 'attempt-3/seen.json')), { number: 3 })
    assert.deepEqual([git(root, 'status', '--porcelain'), fs.existsSync(`${root}/.gitignore`)], ['', false])
    assert.deepEqual(evidenceFolders(project.store), [folder])
  })

  test('passes only listed variables, and a secret reaches neither the store nor the evidence', async () => {
    const { project, folder, run, error } = await attempt(
      'env; echo "$PLANTED" > "$OUT/$PLANTED.txt"; echo "bad key $PLANTED" >&2; exit 1',
      {
        variables: { PLANTED: SECRET, UNLISTED: 'x', https_proxy: 'http://proxy', SSL_CERT_FILE: '/ca' },
        envPass: ['PLANTED'],
        agentArgs: [SECRET],
        parent: tempFolder(),
      },
    )
    const seen = readText(folder, 'attempt-1/stdout.txt')
    for (const line of ['PLANTED=[masked]', 'https_proxy=http://proxy', 'SSL_CERT_FILE=/ca'])
      assert.ok(seen.includes(line))
    assert.doesNotMatch(seen, /UNLISTED/)
    assert.match(error.message, /bad key \[masked\]/)
    assert.equal(readText(folder, 'attempt-1/[masked].txt'), '[masked]\n')
    const { objects, state } = project.store
    for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(SECRET))
    assert.ok(!readText(folder, 'run.json').includes(SECRET))
    assert.equal(run.status, 'failed')
  })

  test('refuses links among the outputs, with no retry, and keeps none of their bytes', async () => {
    const { project, run, records, root } = await attempt(
      'ln a.txt "$OUT/hard"; ln -s "$PWD" "$OUT/soft"; echo > "$OUT/own"',
      { retries: 1 },
    )
    assert.deepEqual(
      records.map(({ failureClass }) => failureClass),
      ['environment-parser'],
    )
    assert.match(records[0].message, /hard is a hard link.*soft is a symbolic link/)
    const kept = Array.from(walkTree(project.store.objects, run.attempts[0]), ([path]) => path)
    assert.deepEqual(kept, ['attempt.json', 'own', 'prompt.txt', 'request.json', 'stderr.txt', 'stdout.txt'])
    assert.equal(readText(root, 'a.txt'), 'a')
  })

  test('does not follow an output folder that was swapped for a link', async () => {
    const { error, root } = await attempt('rm -r "$OUT"; ln -s "$PWD" "$OUT"')
    assert.match(error.message, /removed or replaced/)
    assert.equal(readText(root, 'a.txt'), 'a')
  })

  test('retries a timeout', async () => {
    const { records } = await attempt('sleep 120', { timeoutMs: 50, retries: 1 })
    assert.deepEqual(
      records.map(({ failureClass }) => failureClass),
      ['environment-timeout', 'environment-timeout'],
    )
  })

  test('believes is_error over the exit code, and does not pay twice for a refused login', async () => {
    const result = { type: 'result', subtype: 'success', is_error: true, api_error_status: 401, result: 'Invalid key' }
    const { records, error } = await attempt(`printf '%s' '${JSON.stringify(result)}'`, { agent: 'claude', retries: 2 })
    assert.deepEqual(
      [records.length, error.kind, error.message],
      [1, 'environment', 'claude was refused by its provider: Invalid key'],
    )
  })

  test('gives agy its prompt in a file, and nothing on stdin', async () => {
    const { folder, records } = await attempt('cat; cat "$(echo "$2" | sed \'s/[^"]*"//; s/".*//\')"', {
      agent: 'agy',
      model: 'm',
    })
    assert.equal(readText(folder, 'attempt-1/stdout.txt'), 'prompt 1 ')
    assert.deepEqual(records[0].argv.slice(3), [
      '--output-format',
      'text',
      '--dangerously-skip-permissions',
      '--model',
      'm',
    ])
  })

  test('finds a missing or logged-out agent beforehand', async () => {
    const PATH = `${program('codex', 'case "$2" in --help) echo "  status";; *) exit 1;; esac')}:${env.PATH}`
    const prepare = async (agent, variables) =>
      prepareAgent(
        await open(tempFolder(), { env: { ...env, PATH, ...variables } }),
        resolveAgentOptions({ agent }),
        'read-only',
      )
    await assert.rejects(prepare('claude'), { code: 'AGENT_MISSING' })
    await assert.rejects(prepare('codex'), { code: 'AGENT_LOGGED_OUT' })
    assert.equal((await prepare('codex', { OPENAI_API_KEY: SECRET })).env.CODEX_API_KEY, SECRET)
    const CODEX_HOME = tempFolder({ 'config.toml': 'model_provider = "own"\n[model_providers.own]\nenv_key = "OWN"' })
    assert.equal((await prepare('codex', { CODEX_HOME, OWN: SECRET })).env.OWN, SECRET)
    await assert.rejects(prepare('codex', { CODEX_HOME }), /needs OWN/)
    const confined = `${program('codex', 'echo "bwrap: No permissions to create a new namespace" >&2; exit 1')}:${env.PATH}`
    await assert.rejects(prepare('codex', { PATH: confined, CODEX_API_KEY: SECRET }), { code: 'SANDBOX_UNAVAILABLE' })
  })
})

test('options that contradict each other are refused', () => {
  const parse = (flags) => parseAgentOptions(flags, { cwd: '/caller', retries: 1 })
  for (const [flags, message] of [
    [{}, /--agent is required/],
    [{ agent: 'gpt' }, /no agent called/],
    [{ agent: 'custom' }, /--agent-cmd/],
    [{ agent: 'custom', 'agent-cmd': 'x', model: 'm' }, /takes no --model/],
    [{ agent: 'none', 'env-pass': ['A'] }, /--env-pass has no meaning/],
    [{ agent: 'codex', model: 'a', 'agent-arg': ['-m', 'b'] }, /more than once/],
    [{ agent: 'claude', model: '-x' }, /not a model name/],
    [{ agent: 'claude', 'env-pass': [`A=${SECRET}`] }, /^--env-pass takes the name of one variable.$/],
    [{ agent: 'claude', retries: '4' }, /--retries/],
    [{ agent: 'claude', 'timeout-ms': '1e3' }, /--timeout-ms/],
  ]) {
    assert.throws(() => parse(flags), { message })
  }
  const { model, isModelInArgs, command, retries } = parse({
    agent: 'claude',
    'agent-arg': ['--model=opus[1m]'],
    'agent-cmd': './bin/c',
  })
  assert.deepEqual([model, isModelInArgs, command, retries], ['opus[1m]', true, '/caller/bin/c', 1])
})

test('an external skill needs its knowledge, which is part of its hash', async () => {
  const project = await open(tempFolder())
  const skills = (index) =>
    `${tempFolder({ 'trace/SKILL.md': 'a', ...(index && { 'bmod-tea/knowledge/tea-index.csv': index }) })}/trace`
  assert.throws(() => resolveSkill(project, 'trace', skills()), /tea-index.csv, which is missing/)
  const [first, same, other] = ['1', '1', '2'].map((index) => resolveSkill(project, 'trace', skills(index)).digest())
  assert.equal(first, same)
  assert.notEqual(first, other)
})

test('when the CLI is killed, the unmasked files of its agent go too', async () => {
  const root = tempFolder({
    'epic-1.md': '# Epic 1: A\n\n- AC-1: It works (P0)\n',
    'tests/a.test.js': "test('a', () => expect(f()).toBe(1))",
  })
  const note = tempFolder()
  const agent = program(
    'agent',
    `echo "$API_KEY" > "$OUT/raw"; echo "$OUT" > ${note}/new; mv ${note}/new ${note}/out; sleep 120`,
  )
  const args = [
    'trace',
    '--target',
    'epic-1.md',
    '--agent',
    'custom',
    '--agent-cmd',
    `${agent}/agent`,
    '--env-pass',
    'API_KEY',
  ]
  const cli = spawn(process.execPath, [executable(), ...args], {
    cwd: root,
    env: { ...env, API_KEY: SECRET },
    stdio: 'ignore',
  })
  await until('the agent has written', () => fs.existsSync(`${note}/out`))
  const folder = readText(note, 'out').trim()
  assert.equal(readText(folder, 'raw'), `${SECRET}\n`)
  cli.kill('SIGKILL')
  await until('its folder is gone', () => !fs.existsSync(folder))
})
