import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { replay } from '../../src/workflows/replay.ts'
import { trace } from '../../src/workflows/trace/trace.ts'
import { open, tempFolder } from './project.ts'

export const STORY = 'docs/4-2-export.md'
export const KEY = 'story-4-2-export'
export const REPORTS = '_bmad-output/test-artifacts/trace'
export const LIVE = '_bmad-output/test-artifacts/live-verification-results.json'

export function story(criteria, title = 'Story 4.2: Export') {
  return `# ${title}\n\n## Acceptance Criteria\n\n${criteria.map((line) => `- ${line}\n`).join('')}`
}

/** A test file. A title may begin with `skip ` or `todo `. */
export function testFile(...titles) {
  const line = (title) => {
    const [, mark, rest] = /^(?:(skip|todo) )?(.*)$/s.exec(title)
    return `test${mark ? `.${mark}` : ''}(${JSON.stringify(rest)}, () => {\n  assert.equal(run(), 1)\n})\n`
  }
  return `import assert from 'node:assert'\nimport test from 'node:test'\nimport { run } from '../src/export.js'\n${titles.map(line).join('')}`
}

/** Two criteria, each proved by a test that has no label. */
export const UNLABELLED = {
  [STORY]: story(['AC-1: A tenant can be exported (P0)', 'AC-2: Other tenants are left out']),
  'src/export.js': 'export const run = () => 1\n',
  'tests/a.test.js': testFile('exports a tenant', 'skip exports twice'),
  'tests/b.test.js': testFile('leaves others out'),
}

export const LABELLED = {
  ...UNLABELLED,
  'tests/a.test.js': testFile('AC-1 exports a tenant', 'skip exports twice'),
  'tests/b.test.js': testFile('AC-2 leaves others out'),
}

export const full = (id, file, title, more = {}) => ({ id, coverage: 'FULL', tests: [{ file, title }], ...more })
export const HONEST = [
  full('AC-1', 'tests/a.test.js', 'exports a tenant'),
  full('AC-2', 'tests/b.test.js', 'leaves others out'),
]

/**
 * Options for a scripted agent that answers each criterion it is asked about from `entries`, or gives all of them if
 * `isVerbatim`. `script` runs afterwards, with `fs`, `request` and `prompt`. `calls()` lists what each start was told.
 */
export function agent(entries, { script = '', isVerbatim = false } = {}) {
  const folder = tempFolder({
    'agent.cjs': `
      const fs = require('node:fs')
      const prompt = fs.readFileSync(0, 'utf8')
      const request = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
      fs.appendFileSync(__dirname + '/calls', JSON.stringify({ request, prompt }) + '\\n')
      const entries = ${JSON.stringify(entries)}
      const criteria = ${isVerbatim} ? entries : entries?.filter(({ id }) => request.criteria.some((each) => each.id === id))
      if (entries) fs.writeFileSync(request.outputs.mapping, JSON.stringify({ schemaVersion: 1, criteria }))
      ${script}`,
    calls: '',
  })
  const path = join(folder, 'agent.cjs')
  const calls = () => fs.readFileSync(join(folder, 'calls'), 'utf8').split('\n').filter(Boolean).map(JSON.parse)
  return {
    options: { agent: 'custom', agentCmd: process.execPath, agentArgs: [path] },
    args: ['--agent', 'custom', '--agent-cmd', process.execPath, '--agent-arg', path],
    calls,
    asked: () => calls().map(({ request }) => request.criteria.map(({ id }) => id)),
  }
}

export async function withProject(root, use, options) {
  const project = await open(root, options)
  try {
    return await use(project)
  } finally {
    project.store.close()
  }
}

/** Traces the story, by default with no model, and checks that the run replays, whether it completed or was rejected. */
export function traceIn(root, options = {}) {
  return withProject(root, async (project) => {
    const assertReplays = async (run) => {
      const { differences, match } = await replay(project.store.objects, run)
      assert.deepEqual({ differences, match }, { differences: [], match: true })
    }
    const result = await trace(project, { agent: 'builtin', target: STORY, ...options }).catch(async (error) => {
      if (error.run && error.code !== 'HISTORY_REWRITTEN') await assertReplays(error.run)
      throw error
    })
    await assertReplays(result.run)
    return result
  })
}

export const coverageOf = ({ verdict }) => verdict.criteria.map(({ coverage }) => coverage)
export const gateOf = ({ verdict }) =>
  verdict.gate && [verdict.gate.status, ...verdict.gate.reasons.map(({ code }) => code)]

export function reportsIn(root) {
  const folder = join(root, REPORTS)
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : []
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(join(folder, name), 'utf8')]))
}

export function liveFile(revision, ...records) {
  const results = records.map(([requirement_id, status, more], index) => ({
    id: `LIVE-${index}`,
    requirement_id,
    status,
    ...more,
  }))
  return JSON.stringify({ schema_version: '0.1.0', source_sha: revision, results })
}

export function junit(cases) {
  const inner = { passed: '', failed: '<failure message="no"/>', skipped: '<skipped/>' }
  const lines = cases.map(
    ([file, name, status]) => `<testcase name="${name}" classname="${file}" file="${file}">${inner[status]}</testcase>`,
  )
  return `<testsuites><testsuite name="all">${lines.join('')}</testsuite></testsuites>`
}
