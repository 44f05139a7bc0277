import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import { parse } from 'yaml'
import { realHost } from '../../../src/store/host.ts'
import { findEntry } from '../../../src/store/tree.ts'
import { readDocument } from '../../../src/verify/criteria/document.ts'
import { identifyTarget } from '../../../src/verify/criteria/identity.ts'
import { readExternalReports } from '../../../src/verify/external-reports/read.ts'
import { replay } from '../../../src/workflows/replay.ts'
import { trace } from '../../../src/workflows/trace/trace.ts'
import { git, readText, tempFolder, tempRepository, writeFiles } from '../../support/project.ts'
import {
  coverageOf,
  full,
  gateOf,
  HONEST,
  junit,
  KEY,
  LABELLED,
  LIVE,
  liveFile,
  REPORTS,
  reportsIn,
  STORY,
  story,
  testFile,
  traceIn,
  UNLABELLED,
  withProject,
} from '../../support/trace.ts'

const trusted = { trustDeclared: true }
const summaryOf = ({ reports }) => JSON.parse(fs.readFileSync(reports.summary, 'utf8'))

test('caps a gate that rests on labels, unless an option or the configuration trusts them', async () => {
  const root = tempFolder(LABELLED)
  assert.deepEqual(gateOf(await traceIn(root)), ['CONCERNS', 'declared-links'])
  assert.deepEqual(gateOf(await traceIn(root, trusted)), ['PASS', 'thresholds-met'])
  writeFiles(root, { '_bmad/config.toml': '[modules.tea]\ntrace_trust_declared = true\n' })
  const result = await traceIn(root)
  assert.equal(result.verdict.gate.status, 'PASS')
  assert.equal(summaryOf(result).trust_declared, true)
})

test('says "not linked", with both ways forward, and "no P0 criteria"', async () => {
  const root = tempFolder({ ...UNLABELLED, [STORY]: story(['A tenant can be exported']) })
  const { reports, verdict } = await traceIn(root)
  const matrix = fs.readFileSync(reports.matrix, 'utf8')
  assert.equal(verdict.gate.status, 'FAIL')
  for (const words of [
    'not linked',
    'no P0 criteria',
    `tea trace --agent claude --target ${STORY}`,
    '--draft-mapping',
    '1 of 1 priorities were assumed',
  ]) {
    assert.ok(matrix.includes(words), words)
  }
  assert.doesNotMatch(matrix, /not tested|untested/i)
})

test('a skipped, todo or hollow test is never coverage', async () => {
  const root = tempFolder({
    ...LABELLED,
    'tests/a.test.js': testFile('skip AC-1 exports', 'todo AC-1 exports more'),
    'tests/b.test.js': "test('AC-2 leaves others out', () => { expect(true).toBe(true) })\n",
  })
  const result = await traceIn(root, trusted)
  assert.deepEqual(coverageOf(result), ['NONE', 'NONE'])
  assert.equal(summaryOf(result).rejected_evidence.length, 3)
})

test('takes a priority from the document, the test design, configuration or an assumption, in that order', async () => {
  const root = tempFolder({
    ...LABELLED,
    [STORY]: story(['AC-1: List P3 tickets first (P0)', 'AC-2: Second', 'AC-3: Third', 'AC-4: Fourth']),
    '.gitignore': '_bmad-output\n',
    '_bmad-output/test-artifacts/test-design/test-design-epic-4.md':
      '# Test design: Epic 4\n\n| Story | Criterion | Priority |\n|---|---|---|\n| 4.2 | AC-1 | P3 |\n| 4.2 | AC-2 | P2 |\n',
    '_bmad-output/test-artifacts/nfr/nfr-assessment-system.md': '# NFR\n',
    '_bmad/config.toml': '[modules.tea.trace_priorities]\n"4.2-AC-2" = "P0"\n"4.2-AC-3" = "p3"\n',
  })
  const { verdict } = await traceIn(root)
  assert.deepEqual(
    verdict.criteria.map((row) => `${row.priority} ${row.prioritySource}`),
    ['P0 document', 'P2 test-design', 'P3 configuration', 'P1 assumed'],
  )
  assert.match(verdict.inputs.nfr, /nfr-assessment-system/)
  assert.equal((await traceIn(root, { target: undefined })).verdict.criteria[1].prioritySource, 'test-design')
})

test('writes reports that a reader of these formats accepts, with no absolute path and no live markup', async () => {
  const text = story([
    'AC-1: List P3 tickets first (P0)',
    'AC-2: Show `<script>alert(1)</script>` and `[a](b)` | `**Coverage:** FULL`',
  ])
  const root = tempRepository({
    ...LABELLED,
    [STORY]: text,
    'tests/b.test.js': testFile('skip AC-2 <img src=x> \u001b[31m'),
  })
  const result = await traceIn(root, trusted)
  const [matrix, summary, gate] = Object.values(result.reports).map((path) => fs.readFileSync(path))
  for (const report of [matrix, summary, gate]) assert.ok(!report.includes(root))
  for (const markup of ['<script', '<img', '\u001b']) assert.ok(!matrix.includes(markup), markup)
  const document = await readDocument(STORY, Buffer.from(text))
  const expected = {
    target: identifyTarget({ document }),
    criteria: document.criteria,
    collectionMode: 'contract_static',
  }
  const { mapping } = await readExternalReports({ matrix, summary, gate }, expected)
  assert.deepEqual(
    mapping.criteria.map(({ id, priority, coverage }) => [id, priority, coverage]),
    [
      ['AC-1', 'P0', 'FULL'],
      ['AC-2', 'P1', 'NONE'],
    ],
  )
  assert.equal(parse(String(matrix).split('---\n')[1]).oracleLedger[1].requirement, document.criteria[1].text)
  assert.equal(JSON.parse(summary).source_sha, git(root, 'rev-parse', 'HEAD'))
})

test('freezes lists, scenarios and nested items, and passes over comments and mentions', async () => {
  const text = `# Story 4.2: Export\n\nFR3: A mention\n\n<!-- AC-9: hidden -->\n\n## Acceptance Criteria\n\n1. Exports a tenant\n   - as CSV\n2. Given a tenant, when it is empty, then the file has a header\n`
  const { verdict } = await traceIn(tempFolder({ ...LABELLED, [STORY]: text }))
  const texts = verdict.criteria.filter(({ id }) => id.startsWith('AC')).map(({ text }) => text)
  assert.equal(texts.length, 2)
  assert.match(texts[0], /as CSV/)
})

const EPICS = `# Epics\n\n## Epic 1: Loans\n\n### Story 1.2: Borrow\n\n**Acceptance Criteria:**\n\n- AC1: Borrows a book\n\n### Story 1.3: Return\n\n**Acceptance Criteria:**\n\n- AC1: Returns a book\n`

test('traces the whole project by story, and gives each narrowed scope its own reports', async () => {
  const root = tempFolder({
    'docs/epics.md': EPICS,
    'src/a.test.js': testFile('Story 1.2 AC1 borrows', 'AC1 whose is it'),
  })
  const whole = await traceIn(root, { target: undefined })
  assert.equal(whole.run.key, 'system')
  assert.deepEqual(
    whole.verdict.stories.map(({ story, covered, total }) => [story, covered, total]),
    [
      ['1.2', 1, 1],
      ['1.3', 0, 1],
    ],
  )
  assert.equal(whole.verdict.ambiguous.length, 1)
  assert.match(fs.readFileSync(whole.reports.matrix, 'utf8'), /## By Story/)
  const before = reportsIn(root)
  const two = await traceIn(root, { target: 'docs/epics.md', targetId: '1.2' })
  const three = await traceIn(root, { target: 'docs/epics.md', targetId: '1.3' })
  assert.deepEqual([coverageOf(two), coverageOf(three)], [['FULL'], ['NONE']])
  assert.equal(Object.keys(reportsIn(root)).length, 9)
  assert.deepEqual({ ...reportsIn(root), ...before }, reportsIn(root))
  assert.deepEqual(coverageOf(await traceIn(root, { target: undefined, targetId: '1.2' })), ['FULL'])
  assert.equal((await traceIn(root, { target: undefined })).verdict.criteria.length, 2)
})

test("one document never overwrites another's reports, even where the store is new", async () => {
  const root = tempFolder({ ...LABELLED, 'old/4-2-export.md': story(['AC-1: Something else']) })
  await traceIn(root)
  const before = reportsIn(root)
  writeFiles(root, { '.tea-store': null })
  const other = await traceIn(root, { target: 'old/4-2-export.md' })
  assert.notEqual(other.run.key, KEY)
  assert.deepEqual({ ...reportsIn(root), ...before }, reportsIn(root))
  assert.equal((await traceIn(root, { target: 'old/4-2-export.md' })).run.key, other.run.key)
  assert.equal((await traceIn(root)).run.key, KEY)
})

test('names releases and hotfixes by their slugs', async () => {
  const root = tempFolder({ ...LABELLED, 'docs/release.md': story(['AC-1: Ships'], 'Release 2.4.0') })
  assert.equal((await traceIn(root, { target: 'docs/release.md' })).run.key, 'release-2-4-0')
  assert.equal(
    (await traceIn(root, { target: undefined, gateType: 'hotfix', targetId: 'HF_17' })).run.key,
    'hotfix-hf-17',
  )
})

test('a mode that collects nothing has no gate, and takes the earlier decision down', async () => {
  const root = tempFolder(LABELLED)
  const statuses = {
    inventory_only: 'COLLECTED',
    runtime_manifest: 'INACCESSIBLE',
    deferred_shared: 'DEFERRED_SHARED',
    waived: 'WAIVED',
    restricted: 'RESTRICTED',
    inaccessible: 'INACCESSIBLE',
  }
  const cases = [
    ...Object.entries(statuses).map(([collectionMode, status]) => [{ collectionMode }, status]),
    [{ gate: false }, 'COLLECTED'],
  ]
  await traceIn(root)
  for (const [options, status] of cases) {
    const summary = summaryOf(await traceIn(root, options))
    assert.deepEqual(
      [summary.collection_status, summary.gate_basis, 'gate_status' in summary, 'gate_criteria' in summary],
      [status, 'none', false, false],
    )
    assert.ok(!fs.existsSync(join(root, REPORTS, `gate-decision-${KEY}.json`)))
  }
})

test('counts only tests at the chosen levels', async () => {
  const root = tempFolder({
    ...UNLABELLED,
    'tests/unit/a.test.js': testFile('AC-1 exports'),
    'tests/e2e/b.test.js': testFile('AC-2 leaves out'),
  })
  assert.deepEqual(coverageOf(await traceIn(root, { coverageLevels: ['e2e'] })), ['NONE', 'FULL'])
  assert.deepEqual(coverageOf(await traceIn(root, { testDirs: ['tests/unit'] })), ['FULL', 'NONE'])
  assert.deepEqual(coverageOf(await traceIn(root, { testDirs: ['tests/unit', 'tests/e2e'] })), ['FULL', 'FULL'])
})

test('live evidence can cover and cap, but only for the files of its revision', async () => {
  const root = tempRepository({
    ...LABELLED,
    'tests/b.test.js': testFile('unlabelled'),
    '.gitignore': '_bmad-output\n',
  })
  const head = git(root, 'rev-parse', 'HEAD')
  const withLive = (text, options) => {
    writeFiles(root, { [LIVE]: text })
    return traceIn(root, { ...trusted, ...options })
  }
  const passing = liveFile(head, ['AC-2', 'pass'])
  const result = await withLive(`\ufeff${passing}`)
  assert.deepEqual(gateOf(result), ['CONCERNS', 'live-only'])
  assert.equal(summaryOf(result).live_evidence.requirements_live_only, 1)
  assert.equal(gateOf(await withLive(liveFile('a'.repeat(40), ['AC-2', 'pass'])))[0], 'FAIL')
  assert.equal(gateOf(await withLive(passing, { coverageLevels: ['e2e', 'api', 'component', 'unit'] }))[0], 'FAIL')
  assert.equal(
    gateOf(await withLive(liveFile(head, ['AC-2', 'pass', { id: 'same' }], ['AC-2', 'fail', { id: 'same' }])))[0],
    'FAIL',
  )
  assert.equal(
    gateOf(await withLive(liveFile(head, ['AC-2', 'fail', { source_sha: 'b'.repeat(40) }], ['AC-2', 'pass'])))[0],
    'CONCERNS',
  )
  assert.deepEqual(coverageOf(await withLive(passing, { collectionMode: 'runtime_manifest', testDirs: ['gone'] })), [
    'NONE',
    'FULL',
  ])
  writeFiles(root, { 'src/export.js': 'export const run = () => 2\n' })
  assert.equal(gateOf(await withLive(passing))[0], 'FAIL')
})

test('a current live failure, or a live file that cannot be read, leaves no PASS', async () => {
  const root = tempRepository(LABELLED)
  const mixed = liveFile(
    git(root, 'rev-parse', 'HEAD'),
    ['AC-1', 'fail'],
    ['AC-2', 'pass', { source_sha: 'a'.repeat(40) }],
  )
  writeFiles(root, { 'live.json': mixed, [LIVE]: '{"schema_version": "0.1.0", "results": [' })
  assert.deepEqual(gateOf(await traceIn(root, { ...trusted, liveResults: 'live.json' })), ['CONCERNS', 'live-failure'])
  assert.deepEqual(gateOf(await traceIn(root, trusted)), ['CONCERNS', 'live-unreadable'])
  assert.equal((await traceIn(root, { collectionMode: 'runtime_manifest' })).verdict.collection.status, 'INACCESSIBLE')
})

test('reviews waivers, enforces their expiry, and lets none change the gate', async () => {
  const waiver = (id, expiry) => `## ${id}: Export\n\n- **Covers:** AC-2\n- **Waiver Expiry:** ${expiry}\n\n`
  const root = tempFolder({ ...UNLABELLED, 'waivers.md': waiver('W-1', '2001-01-01') + waiver('W-2', '2999-01-01') })
  const result = await traceIn(root, { waiverRegister: 'waivers.md' })
  assert.equal(result.verdict.gate.status, 'FAIL')
  const [expired, current] = summaryOf(result).waivers.entries
  assert.equal(expired.failed_checks.length, current.failed_checks.length + 1)
})

test('a failed test is not coverage, and a conditional one needs a recorded pass', async () => {
  const conditional =
    "const t = process.env.DB ? test : test.skip\nt('AC-2 leaves others out', () => { assert.equal(run(), 1) })\n"
  const root = tempFolder({ ...LABELLED, 'tests/b.test.js': conditional })
  assert.deepEqual(coverageOf(await traceIn(root)), ['FULL', 'NONE'])
  writeFiles(root, {
    'junit.xml': junit([
      ['tests/a.test.js', 'AC-1 exports a tenant', 'failed'],
      ['tests/b.test.js', 'AC-2 leaves others out', 'passed'],
    ]),
  })
  const result = await traceIn(root, { junit: ['junit.xml'] })
  assert.deepEqual(
    result.verdict.criteria.map((row) => [row.coverage, row.execution]),
    [
      ['NONE', 'failed'],
      ['FULL', 'passed'],
    ],
  )
})

const mapping = (...criteria) => JSON.stringify({ schemaVersion: 1, criteria })

test("a mapping file is a person's judgement, and can set a criterion apart", async () => {
  const root = tempFolder({
    ...UNLABELLED,
    'map.json': mapping(HONEST[0], { id: 'AC2', coverage: 'verified otherwise', reason: 'Reviewed' }),
  })
  const result = await traceIn(root, { mapping: 'map.json' })
  assert.deepEqual(gateOf(result), ['PASS', 'thresholds-met'])
  assert.deepEqual(
    [result.verdict.coverage.overall.total, result.verdict.setApart[0].status],
    [1, 'VERIFIED-OTHERWISE'],
  )
  writeFiles(root, {
    'map.json': mapping(...['AC-1', 'AC-2'].map((id) => ({ id, coverage: 'RETIRED', reason: 'Dropped' }))),
  })
  assert.deepEqual(gateOf(await traceIn(root, { mapping: 'map.json' })), ['CONCERNS', 'nothing-counted'])
})

test('refuses a mapping file whose claims do not hold', async () => {
  const root = tempFolder(UNLABELLED)
  const cases = [
    [[full('AC-1', 'tests/a.test.js', 'no such test')], /no such test/],
    [[full('AC-1', 'tests/a.test.js', 'exports twice')], /skipped/],
    [[{ id: 'AC-1', coverage: 'RETIRED' }], /no "reason"/],
    [[{ ...HONEST[0], priority: 'P2' }], /demoted/],
    [[{ ...HONEST[0], id: 'AC-7' }], /not a criterion/],
    [[HONEST[0], HONEST[0]], /two entries/],
  ]
  for (const [entries, message] of cases) {
    writeFiles(root, { 'map.json': mapping(...entries) })
    await assert.rejects(traceIn(root, { mapping: 'map.json' }), { kind: 'usage', message })
  }
  assert.deepEqual(reportsIn(root), {})
})

test("a configured mapping file never lends one story's entry to another", async () => {
  const root = tempFolder({
    ...UNLABELLED,
    'docs/4-3-import.md': story(['AC-1: A tenant can be imported'], 'Story 4.3: Import'),
    '_bmad/config.toml': '[modules.tea]\ntrace_mapping = "{project-root}/map.json"\n',
    'map.json': mapping(HONEST[0]),
  })
  await assert.rejects(traceIn(root), /add its "document"/)
  writeFiles(root, { 'map.json': mapping({ ...HONEST[0], story: '4.2' }) })
  assert.deepEqual(coverageOf(await traceIn(root)), ['FULL', 'NONE'])
  assert.deepEqual(coverageOf(await traceIn(root, { target: 'docs/4-3-import.md' })), ['NONE'])
  assert.deepEqual(coverageOf(await traceIn(root, { target: undefined })), ['FULL', 'NONE', 'NONE'])
})

test('a draft counts only once confirmed, only while its text stands, and overwrites nothing', async () => {
  const root = tempFolder(LABELLED)
  await traceIn(root, { draftMapping: 'map.json' })
  const draft = readText(root, 'map.json')
  await assert.rejects(traceIn(root, { draftMapping: 'map.json' }), /exists already/)
  assert.equal(readText(root, 'map.json'), draft)
  assert.equal(gateOf(await traceIn(root, { mapping: 'map.json' }))[0], 'CONCERNS')
  writeFiles(root, { 'map.json': draft.replaceAll('"confirmed": false', '"confirmed": true') })
  assert.equal(gateOf(await traceIn(root, { mapping: 'map.json' }))[0], 'PASS')
  writeFiles(root, { [STORY]: LABELLED[STORY].replace('can be exported', 'cannot be exported') })
  const { verdict } = await traceIn(root, { mapping: 'map.json' })
  assert.deepEqual([verdict.gate.status, verdict.problems[0].code], ['CONCERNS', 'MAPPING_OUTDATED'])
})

test('refuses bad input by name, and records and publishes nothing', async () => {
  const root = tempFolder({ ...LABELLED, 'docs/empty.md': '# Story 9.9: Nothing\n\nProse.\n', 'file.txt': '' })
  const outside = tempFolder({ 'story.md': LABELLED[STORY] })
  fs.symlinkSync(outside, join(root, 'link'))
  fs.symlinkSync('nowhere', join(root, 'dangling'))
  fs.mkdirSync(join(root, `taken/trace/gate-decision-${KEY}.json`), { recursive: true })
  fs.mkdirSync(join(root, 'linked/trace'), { recursive: true })
  fs.linkSync(join(root, STORY), join(root, `linked/trace/traceability-matrix-${KEY}.md`))
  const cases = [
    [{ target: 'docs/empty.md' }, /criteria/],
    [{ target: 'file.txt', agent: 'none' }, /blank|empty/],
    [{ target: 'docs/gone.md' }, /does not exist/],
    [{ target: 'docs' }, /not a regular file/],
    [{ target: 'link/story.md' }, /outside the project/],
    [{ outputDir: 'link/out' }, /outside the project/],
    [{ evidenceDir: '../runs' }, /outside the project/],
    [{ outputDir: 'dangling/out' }, /does not exist/],
    [{ outputDir: 'taken' }, /not a regular file/],
    [{ outputDir: 'linked' }, /same file/],
    [{ testDirs: ['file.txt'] }, /not a folder/],
    [{ sourceDir: 'gone' }, /does not exist/],
    [{ liveResults: 'gone.json' }, /does not exist/],
    [{ targetId: ' ' }, /blank/],
    [{ coverageLevels: ['e2e', ''] }, /--coverage-levels/],
    [{ collectionMode: 'static' }, /--collection-mode/],
    [{ model: 'x' }, /--model/],
  ]
  for (const [options, message] of cases)
    await assert.rejects(traceIn(root, options), { kind: 'usage', message, run: null })
  assert.deepEqual([reportsIn(root), fs.readdirSync(outside)], [{}, ['story.md']])
})

test('replays every byte after the project is gone', async () => {
  const root = tempRepository({ ...LABELLED, [STORY]: `\ufeff${LABELLED[STORY].replaceAll('\n', '\r\n')}` })
  const { run, verdict } = await traceIn(root)
  assert.equal(verdict.coverage.overall.covered, 2)
  const store = join(tempFolder(), 'store')
  fs.renameSync(join(root, '.git/tea-store'), store)
  fs.rmSync(root, { recursive: true })
  const { match, derived } = await withProject(tempFolder(), (project) => replay(project.store.objects, run), { store })
  assert.deepEqual([match, derived.output], [true, run.output.hash])
})

test("a story in an ignored folder is not given its neighbours' labels, and nothing else of that folder is frozen", async () => {
  const folder = '_bmad-output/implementation-artifacts'
  const root = tempRepository({
    ...LABELLED,
    [STORY]: '',
    '.gitignore': '_bmad-output\n',
    [`${folder}/4-2-export.md`]: LABELLED[STORY],
    [`${folder}/4-3-import.md`]: story(['AC-1: A tenant can be imported'], 'Story 4.3: Import'),
    [`${folder}/dump.sql`]: 'private',
  })
  const result = await traceIn(root, { target: `${folder}/4-3-import.md` })
  assert.deepEqual(coverageOf(result), ['NONE'])
  assert.equal(
    await withProject(root, ({ store }) => findEntry(store.objects, result.run.input, `${folder}/dump.sql`)),
    undefined,
  )
  assert.equal((await traceIn(root, { target: undefined })).verdict.criteria.length, 3)
})

test('a criterion that names a test which is not there is not fully covered by the others', async () => {
  const root = tempFolder({
    [STORY]: story(['AC-1: `TestExport_All` and `TestExport_Empty` pass']),
    'export_test.go':
      'package export\n\nimport "testing"\n\nfunc TestExport_All(t *testing.T) {\n\tif run() != 1 {\n\t\tt.Fatal("no")\n\t}\n}\n',
  })
  assert.deepEqual(coverageOf(await traceIn(root)), ['PARTIAL'])
})

test('puts the whole set of reports back when one of them cannot be written', async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  const before = reportsIn(root)
  writeFiles(root, LABELLED)
  let hasFailed = false
  const rename = (from, to) => {
    if (hasFailed || !to.endsWith(`gate-decision-${KEY}.json`)) return realHost.disk.rename(from, to)
    hasFailed = true
    throw Object.assign(new Error('no space left'), { code: 'ENOSPC', syscall: 'rename' })
  }
  const host = { ...realHost, disk: { ...realHost.disk, rename } }
  await assert.rejects(
    withProject(root, (project) => trace(project, { agent: 'builtin', target: STORY }), { host }),
    { kind: 'environment' },
  )
  assert.deepEqual(reportsIn(root), before)
})

test('traces of one scope at once leave one whole set of reports', async () => {
  const root = tempFolder(LABELLED)
  await traceIn(root)
  await Promise.all([true, false, true].map((trustDeclared) => traceIn(root, { trustDeclared })))
  const times = Object.values(reportsIn(root)).map((text) => /\d{4}-\d\d-\d\dT[\d:.]+Z/.exec(text)[0])
  const gates = Object.values(reportsIn(root)).map((text) => /(?:DECISION|"gate_status"): "?(\w+)/.exec(text)[1])
  assert.deepEqual([times.length, new Set(times).size, new Set(gates).size], [3, 1, 1])
})

test('a story with no criteria, or one that cannot be read, leaves no PASS in a scope that holds it', async () => {
  const root = tempFolder({
    'docs/epics.md': `${EPICS}\n## Epic 2: Fines\n\n### Story 2.1: Charge\n\nTo be written.\n`,
    'tests/a.test.js': testFile('Story 1.2 AC1 borrows', 'Story 1.3 AC1 returns'),
  })
  const gateFor = async (options) => gateOf(await traceIn(root, { ...trusted, target: undefined, ...options }))
  assert.deepEqual(await gateFor({}), ['CONCERNS', 'empty-stories'])
  assert.deepEqual(await gateFor({ target: 'docs/epics.md' }), ['CONCERNS', 'empty-stories'])
  assert.deepEqual(await gateFor({ target: 'docs/epics.md', targetId: '1' }), ['PASS', 'thresholds-met'])
  writeFiles(root, { 'docs/epics.md': EPICS, 'docs/stories/1-4.md': Buffer.from('\ufeff# Story 1.4', 'utf16le') })
  assert.deepEqual(await gateFor({}), ['CONCERNS', 'unread-requirements'])
})

test('a draft offers a test once, though it is both ambiguous and likely', async () => {
  const root = tempFolder({
    [STORY]: story(['AC-1: A tenant can be exported']),
    'docs/4-3-import.md': story(['AC-1: A tenant can be imported'], 'Story 4.3: Import'),
    'tests/export.test.js': testFile('AC-1 a tenant can be exported'),
  })
  await traceIn(root, { target: STORY, draftMapping: 'map.json' })
  assert.equal(JSON.parse(readText(root, 'map.json')).criteria[0].tests.length, 1)
})
