import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import { runLink } from '../../../src/store/manifest.ts'
import { trace } from '../../../src/workflows/trace/trace.ts'
import { env, git, readText, tempFolder, tempRepository, writeFiles } from '../../support/project.ts'
import {
  agent,
  coverageOf,
  full,
  gateOf,
  HONEST,
  KEY,
  LABELLED,
  LIVE,
  REPORTS,
  reportsIn,
  STORY,
  testFile,
  traceIn,
  UNLABELLED,
  withProject,
} from '../../support/trace.ts'

const [first, second] = HONEST

test('tells the agent the frozen facts, and derives the gate from its mapping', async () => {
  const root = tempRepository({
    ...UNLABELLED,
    '_bmad/custom/bmad-tea-trace.toml': '[workflow]\npersistent_facts = ["Tenants are sacred"]\n',
  })
  const honest = agent([first, { ...second, priority: 'P0', rationale: `See ${root}/tests/b.test.js` }])
  const result = await traceIn(root, honest.options)
  const [{ request, prompt }] = honest.calls()
  assert.deepEqual(request.criteria, [
    { id: 'AC-1', text: 'A tenant can be exported', priority: 'P0' },
    { id: 'AC-2', text: 'Other tenants are left out', priority: 'P1' },
  ])
  for (const fact of [
    request.outputs.mapping,
    'SKILL.md',
    git(root, 'rev-parse', 'HEAD'),
    'Tenants are sacred',
    'exports twice',
  ])
    assert.ok(prompt.includes(fact), fact)
  assert.deepEqual(gateOf(result), ['PASS', 'thresholds-met'])
  assert.equal(result.verdict.criteria[1].prioritySource, 'raised')
  assert.ok(!Object.values(reportsIn(root)).join().includes(root))
  assert.equal(readText(result.evidence, 'attempt-1/prompt.txt'), prompt)
  assert.ok(fs.existsSync(join(result.evidence, 'attempt-1/trace/mapping.json')))
})

test("keeps the project's place out of the facts, the verdict and what judgements are kept under", async () => {
  const files = {
    ...UNLABELLED,
    '_bmad/custom/bmad-tea-trace.toml': '[workflow]\npersistent_facts = ["See {project-root}/docs"]\n',
  }
  const requests = []
  for (const name of ['one', 'another one']) {
    const root = join(tempFolder(), name)
    writeFiles(root, files)
    const tests = [{ ...first.tests[0], file: `${root}/${first.tests[0].file}` }]
    const honest = agent([{ ...first, tests, rationale: `In /usr/lib and "${root}/src"` }, second])
    const { run, verdict } = await traceIn(root, honest.options)
    assert.deepEqual([verdict.criteria[0].coverage, verdict.criteria[0].rationale], ['FULL', 'In /usr/lib and "src"'])
    assert.equal(honest.calls()[0].prompt.split(root).length - 1, 2, 'as the project, and in the path of the answer')
    await withProject(root, ({ store: { objects } }) => {
      for (const link of objects.walk([run.context, run.request, run.verdict, run.output]))
        assert.ok(!objects.read(link).includes(root))
      requests.push(JSON.parse(objects.read(run.request)))
    })
  }
  assert.equal(requests[0].skill, requests[1].skill)
})

async function assertRejected(root, liar, message, options = {}) {
  const before = reportsIn(root)
  assert.equal(Object.keys(before).length, 3)
  await assert.rejects(traceIn(root, { ...liar.options, ...options }), (error) => {
    assert.match(error.message, message)
    assert.equal(error.kind, 'agent')
    assert.ok(fs.existsSync(join(error.evidence, 'attempt-1/prompt.txt')))
    return true
  })
  assert.equal(liar.calls().length, 1)
  assert.deepEqual(reportsIn(root), before)
}

const LIES = {
  'drops a criterion': [[first], /drops AC-2/],
  'adds a criterion': [[...HONEST, { ...first, id: 'AC-3' }], /adds AC-3/],
  'answers twice': [[...HONEST, first], /AC-1 twice/],
  'rewords a criterion': [[{ ...first, text: 'Something can be exported' }, second], /rewords AC-1/],
  'demotes a written priority': [[{ ...first, priority: 'P2' }, second], /AC-1 is demoted/],
  'demotes an assumed priority': [[first, { id: 'AC-2', coverage: 'NONE', priority: 'P3' }], /AC-2 is demoted/],
  'retires a criterion': [[first, { id: 'AC-2', coverage: 'RETIRED', reason: 'Old' }], /only a person/],
  'claims coverage with no test': [[first, { ...second, tests: [] }], /AC-2 is claimed as FULL with no test/],
  'cites a test that is not there': [[first, full('AC-2', 'tests/b.test.js', 'invented')], /invented/],
  'cites a file that is not there': [[first, full('AC-2', '../elsewhere.test.js', 'leaves others out')], /elsewhere/],
  'cites a line that is not there': [[first, { ...second, tests: [{ ...second.tests[0], line: 900 }] }], /900/],
  'cites the story as a test': [[first, full('AC-2', STORY, 'Other tenants are left out')], /4-2-export/],
  'rests on a skipped test': [[full('AC-1', 'tests/a.test.js', 'exports twice'), second], /skipped/],
  'writes no answer': [null, /wrote neither/],
}

test('rejects a lying agent, and keeps the earlier reports', async (t) => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  for (const [name, [entries, message]] of Object.entries(LIES)) {
    await t.test(name, () => assertRejected(root, agent(entries, { isVerbatim: true }), message))
  }
  await t.test('writes broken JSON', () =>
    assertRejected(root, agent(null, { script: "fs.writeFileSync(request.outputs.mapping, '{')" }), /not valid JSON/),
  )
  const old = join(tempFolder({ 'old.json': JSON.stringify({ schemaVersion: 1, criteria: HONEST }) }), 'old.json')
  await t.test('links to an old answer', () =>
    assertRejected(
      root,
      agent(null, { script: `fs.symlinkSync(${JSON.stringify(old)}, request.outputs.mapping)` }),
      /symbolic link/,
    ),
  )
  assert.deepEqual(coverageOf(await traceIn(root)), ['NONE', 'NONE'])
})

const MEDDLING = {
  'edits a test': ["fs.appendFileSync('tests/a.test.js', '// more')", /tests\/a.test.js \(modified\)/],
  'adds a test and edits the source': [
    "fs.writeFileSync('tests/c.test.js', '1'); fs.writeFileSync('src/export.js', '')",
    /src\/export.js.*tests\/c.test.js/,
  ],
  'replaces the target with a copy': [
    `fs.copyFileSync('${STORY}', 'copy'); fs.renameSync('copy', '${STORY}')`,
    /4-2-export.md \(replaced\)/,
  ],
  "changes the target's permissions": [`fs.chmodSync('${STORY}', 0o600)`, /permissions changed/],
  'plants live results that Git ignores': [
    `fs.writeFileSync('${LIVE}', '{}')`,
    /live-verification-results.json \(added\)/,
  ],
  'writes a published report itself': [
    `fs.writeFileSync('${REPORTS}/gate-decision-${KEY}.json', 'PASS')`,
    /have been put back/,
  ],
  'does so and fails': [
    `fs.writeFileSync('${REPORTS}/gate-decision-${KEY}.json', 'PASS'); process.exit(1)`,
    /exited with code 1/,
  ],
  commits: [
    "require('node:child_process').execSync('git -c user.name=t -c user.email=t@example.com commit --allow-empty -m more')",
    /revision changed/,
  ],
}

test('rejects a run during which the project changed, and names what', async (t) => {
  const root = tempRepository({ ...UNLABELLED, '.gitignore': '_bmad-output\n' })
  await traceIn(root)
  for (const [name, [script, message]] of Object.entries(MEDDLING)) {
    await t.test(name, () => assertRejected(root, agent(HONEST, { script }), message, { retries: 0 }))
  }
})

test("rejects a run during which the store's history was rewritten", async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  const folder = await withProject(root, ({ store }) => store.log.folder)
  const script = `const all = fs.readdirSync(${JSON.stringify(folder)}, { recursive: true }).map((name) => ${JSON.stringify(folder)} + '/' + name)
    fs.rmSync(all.filter((path) => /\\d$/.test(path) && fs.statSync(path).isFile()).sort().at(-1))`
  const before = reportsIn(root)
  await assert.rejects(traceIn(root, agent(HONEST, { script }).options), {
    kind: 'agent',
    message: /history was rewritten/,
  })
  assert.deepEqual(reportsIn(root), before)
})

test('retries a failed attempt in a fresh folder, which gets no credit for what the first wrote', async () => {
  const root = tempFolder(UNLABELLED)
  const flaky = (then) =>
    agent(HONEST, { script: `if (request.outputs.mapping.includes('attempt-1')) process.exit(1); ${then}` })
  await assert.rejects(traceIn(root, flaky('fs.rmSync(request.outputs.mapping)').options), /wrote neither/)
  assert.equal((await traceIn(root, flaky('').options)).run.attempts.length, 2)
  const slow = agent(null, { script: 'setInterval(() => {}, 1000)' })
  await assert.rejects(traceIn(root, { ...slow.options, timeoutMs: 50, retries: 0, fresh: true }), {
    kind: 'agent',
    message: /timed out/,
  })
})

test('checks a citation in a language with no parser against the text, and marks it', async () => {
  const root = tempFolder({
    ...UNLABELLED,
    'tests/export_test.exs': 'test "leaves others out" do\n  assert run() == 1\nend\n',
  })
  const { verdict } = await traceIn(
    root,
    agent([first, full('AC-2', 'tests/export_test.exs', 'leaves others out')]).options,
  )
  assert.deepEqual(
    verdict.criteria.map(({ coverage, tests }) => [coverage, tests[0].checked]),
    [
      ['FULL', 'parsed'],
      ['FULL', 'text'],
    ],
  )
})

test('does not take the level of a test on trust', async () => {
  const root = tempFolder({ ...UNLABELLED, 'tests/unit/c.test.js': testFile('exports') })
  const tests = [{ file: 'tests/unit/c.test.js', title: 'exports', level: 'e2e' }]
  const result = await traceIn(root, {
    ...agent([
      { ...first, tests },
      { ...second, tests },
    ]).options,
    coverageLevels: ['e2e'],
  })
  assert.deepEqual(coverageOf(result), ['NONE', 'NONE'])
})

test('rejects coverage that is claimed from missing live evidence', async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  await assertRejected(root, agent(HONEST), /only live records count/, { collectionMode: 'runtime_manifest' })
})

test('lets an agent propose criteria where none are written, and caps the gate', async () => {
  const root = tempFolder({ ...UNLABELLED, [STORY]: '# Notes\n' })
  await assert.rejects(traceIn(root, { target: undefined }), { kind: 'usage', code: 'NO_CRITERIA' })
  const proposer = agent([{ ...first, id: 'J-01', text: 'A user exports a tenant', priority: 'P3' }], {
    isVerbatim: true,
  })
  const options = { ...proposer.options, target: undefined }
  const result = await traceIn(root, options)
  assert.deepEqual([gateOf(result), result.verdict.criteria[0].priority], [['CONCERNS', 'inferred-criteria'], 'P1'])
  assert.deepEqual(gateOf(await traceIn(root, options)), gateOf(result))
  assert.deepEqual(proposer.asked(), [[]])
  await assert.rejects(
    traceIn(root, { ...agent([], { isVerbatim: true }).options, target: undefined, fresh: true }),
    /proposed none/,
  )
})

test("holds an external skill's three reports to the same judge", async (t) => {
  const root = tempFolder(LABELLED)
  await traceIn(root, { trustDeclared: true })
  const reports = reportsIn(root)
  const skillRoot = join(
    tempFolder({ 'trace/SKILL.md': '# Trace\n', 'bmod-tea/knowledge/tea-index.csv': 'id\n' }),
    'trace',
  )
  const skill = (edit = (text) => text) => {
    const [matrix, summary, gate] = ['traceability-matrix', 'e2e-trace-summary', 'gate-decision'].map((name) =>
      edit(Object.entries(reports).find(([file]) => file.startsWith(name))[1]),
    )
    const script = `for (const [name, text] of Object.entries(${JSON.stringify({ matrix, summary, gate })}))
      fs.writeFileSync(request.outputs[name], text.replace(/(?<="trace_report_path": ")[^"]*/, request.outputs.matrix))`
    return agent(null, { script })
  }
  const lies = {
    'a gate that its rows do not give': [(text) => text.replaceAll('PASS', 'FAIL'), /FAIL/],
    'prose that disagrees with the JSON': [(text) => text.replace('DECISION: PASS', 'DECISION: FAIL'), /FAIL/],
    'a reworded criterion': [(text) => text.replaceAll('can be exported', 'may be exported'), /AC-1/],
    'a skipped test': [
      (text) => text.replace('a.test.js:4', 'a.test.js:7').replace('AC-1 exports a tenant', ''),
      /skipped/,
    ],
    'a collection status that would lift the gate': [(text) => text.replaceAll('COLLECTED', 'WAIVED'), /WAIVED/],
  }
  for (const [name, [edit, message]] of Object.entries(lies))
    await t.test(name, () => assertRejected(root, skill(edit), message, { skillRoot }))
  const honest = skill()
  const result = await traceIn(root, { ...honest.options, skillRoot })
  assert.deepEqual([gateOf(result)[0], result.verdict.criteria[0].basis], ['PASS', 'judged'])
  for (const fact of [`{run_key} = "${KEY}"`, '{tea-knowledge}', 'oracleLedger'])
    assert.ok(honest.calls()[0].prompt.includes(fact), fact)
  writeFiles(root, { 'tests/b.test.js': `${LABELLED['tests/b.test.js']}// edited\n` })
  assert.equal(gateOf(await traceIn(root, { ...honest.options, skillRoot }))[0], 'PASS')
  assert.deepEqual(honest.asked()[1], ['AC-2'])
})

test('a planted key appears nowhere in the store, the evidence folder or the reports', async () => {
  const key = ['planted', 'c2VjcmV0', '4f9a71'].join('-')
  const root = tempFolder({ ...UNLABELLED, '.env': `SERVICE_TOKEN=${key}\n` })
  const artifactsDir = join(tempFolder(), 'evidence')
  const script = `console.log(process.env.MY_KEY); console.error(fs.readFileSync('.env', 'utf8'))
    fs.writeFileSync(request.outputs.mapping, JSON.stringify({ schemaVersion: 1, criteria: entries.map((entry) => ({ ...entry, rationale: 'key ' + process.env.MY_KEY })) }))`
  const options = { ...agent(HONEST, { script }).options, envPass: ['MY_KEY'], artifactsDir, target: STORY }
  await withProject(
    root,
    async (project) => {
      const { run, evidence, verdict } = await trace(project, options)
      assert.match(verdict.criteria[0].rationale, /^key (?!undefined)/)
      const { objects } = project.store
      for (const link of objects.walk([runLink(run.id)])) assert.ok(!objects.read(link).includes(key))
      for (const folder of [evidence, project.store.path, join(root, '_bmad-output')]) {
        const files = fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name))
        for (const file of files) assert.ok(!fs.statSync(file).isFile() || !fs.readFileSync(file).includes(key), file)
      }
      assert.ok(evidence.startsWith(artifactsDir) && !fs.existsSync(join(root, '.tea-runs')))
    },
    { env: { ...env, MY_KEY: key } },
  )
})

test('--agent none makes the prompt and replaces no report', async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  const before = reportsIn(root)
  writeFiles(root, LABELLED)
  const { prompt, evidence } = await traceIn(root, { agent: 'none' })
  assert.match(prompt, /A tenant can be exported/)
  assert.deepEqual([readText(evidence, 'attempt-1/prompt.txt'), reportsIn(root)], [prompt, before])
})
