import fs from 'node:fs'
import { join } from 'node:path'
import { setUp } from '../../src/workflows/framework/setup.ts'
import { open, tempFolder, tempRepository } from './project.ts'

export const JOURNAL = '_bmad-output/test-artifacts/framework/setup-run-progress.md'
export const WORKFLOW = '.github/workflows/test.yml'
export const CUSTOM = '_bmad/custom/bmad-tea-framework.toml'

export const APP = {
  'package.json': '{"type": "module", "scripts": {"test": "node --test"}}\n',
  'src/price.js': 'export const total = (count, each) => count * each\n',
}
export const TEST = `import assert from 'node:assert'
import { test } from 'node:test'
import { total } from '../src/price.js'
test('multiplies', () => assert.equal(total(2, 3), 6))
`

export const pipeline = (step = 'run: npm test', on = 'push') =>
  `on: ${on}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - ${step}\n`

export const app = (files = {}) => tempRepository({ ...APP, ...files })

/** What an agent's script can use: `create`, `validate` and `edit` do honest work, and take what should differ. */
const PRELUDE = `
const fs = require('node:fs'), path = require('node:path'), crypto = require('node:crypto')
const request = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
const WORKFLOW = ${JSON.stringify(WORKFLOW)}, TEST = ${JSON.stringify(TEST)}, pipeline = ${pipeline}
const write = (file, text) => { fs.mkdirSync(path.dirname(file), { recursive: true }); fs.writeFileSync(file, text) }
const sha = (file) => crypto.createHash('sha256').update(fs.readFileSync(file)).digest('hex')
const until = (isDone) => { while (!isDone()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10) }
const isSaved = () => fs.readdirSync(path.dirname(request.journal)).some((name) => name.startsWith('cli-request-'))
const phases = request.scope === 'both' ? ['framework', 'ci'] : [request.scope]
const each = (value) => Object.fromEntries(phases.map((phase) => [phase, value]))
const inputs = request.inputs.map((file) => path.relative('.', file))
let journal = request.operation === 'resume'
  ? require(${JSON.stringify(join(import.meta.dirname, '../../node_modules/yaml'))}).parse(fs.readFileSync(request.journal, 'utf8').split(/^---$/m)[1])
  : { run_id: crypto.randomUUID(), workflowStatus: 'in-progress', setup_scope: request.scope, setup_operation: request.operation,
      hooks_started: [], hooks_completed: [], hook_instructions: {} }
const save = (fields) => {
  write(request.journal + '.new', '---\\n' + JSON.stringify(Object.assign(journal, fields), null, 1) + '\\n---\\n')
  fs.renameSync(request.journal + '.new', request.journal)
}
const complete = (fields) => save({ workflowStatus: 'completed', phase_status: each('completed'), ...fields })
const contract = (fields) => ({ test_commands: ['node --test'], test_dir: 'tests', config_paths: ['package.json'], pipeline_target: WORKFLOW, ...fields })
const hooks = (act = () => {}) => {
  for (const [key, text] of Object.entries(request.hooks).filter(([key]) => !journal.hooks_completed.includes(key))) {
    save({ hooks_started: [...journal.hooks_started, key], hook_instructions: { ...journal.hook_instructions, [key]: text } })
    act(key)
    save({ hooks_completed: [...journal.hooks_completed, key] })
  }
}
const create = (terms = {}, files = {}, fields = {}) => {
  const all = { 'tests/price.test.js': TEST, ...(phases.includes('ci') && { [WORKFLOW]: pipeline() }), ...files }
  for (const [file, text] of Object.entries(all)) write(file, text)
  complete({ contract: contract(terms), ...fields })
}
const validate = (status, fields = {}) => {
  const report = path.join(path.dirname(request.journal), 'report-' + journal.run_id + '.md')
  write(report, '---\\n' + JSON.stringify({ run_id: journal.run_id, status, validated_artifacts: inputs, ...fields }) + '\\n---\\nFindings.\\n')
  complete({ phase_targets: each(inputs), validation_reports: each(report) })
}
const edit = (change, fields = {}, digest = sha) => {
  const before_sha256 = digest(inputs[0])
  change(inputs[0])
  const record = { path: inputs[0], status: 'applied', before_sha256, after_sha256: digest(inputs[0]), ...fields }
  complete({ phase_targets: each(inputs), edit_applied: each([record]) })
}
`

/** An agent that runs `script`, as options for the library and as arguments for the CLI. */
export function agent(script) {
  const file = join(tempFolder(), 'agent.cjs')
  fs.writeFileSync(file, `${PRELUDE}\n${script}\n`)
  return {
    options: { agent: 'custom', agentCmd: process.execPath, agentArgs: [file] },
    args: ['--agent', 'custom', '--agent-cmd', process.execPath, '--agent-arg', file],
  }
}

/** `script` is an agent's, or null for `builtin`. */
export async function setUpIn(root, script, { env, ...options } = {}) {
  const project = await open(root, env && { env })
  try {
    return await setUp(project, { ...(script === null ? { agent: 'builtin' } : agent(script).options), ...options })
  } finally {
    project.store.close()
  }
}

export const codesOf = ({ verdict }) => [...new Set(verdict.issues.map(({ code }) => code))]
