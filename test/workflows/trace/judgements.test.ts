import assert from 'node:assert/strict'
import test from 'node:test'
import { publishedRuns, rollback } from '../../../src/store/publication.ts'
import { transact } from '../../../src/store/transaction.ts'
import { explainCriterion } from '../../../src/workflows/trace/history.ts'
import { MAX_CHAIN_LENGTH } from '../../../src/workflows/trace/plan.ts'
import { findStaleness } from '../../../src/workflows/trace/staleness.ts'
import { tempFolder, writeFiles } from '../../support/project.ts'
import {
  agent,
  coverageOf,
  gateOf,
  HONEST,
  LABELLED,
  reportsIn,
  STORY,
  story,
  testFile,
  traceIn,
  UNLABELLED,
  withProject,
} from '../../support/trace.ts'

const [first] = HONEST
const refusal = { id: 'AC-2', coverage: 'NONE', rationale: 'It checks something else.' }
const touch = (root, path, files = UNLABELLED) => writeFiles(root, { [path]: `${files[path]}// edited\n` })
const origins = ({ verdict }) => verdict.criteria.map(({ judgedBy }) => judgedBy?.run)

test('asks only about criteria whose text, tests or helpers changed', async () => {
  const helper = 'tests/helpers/check.js'
  const files = {
    ...UNLABELLED,
    [helper]: 'export const check = 1\n',
    'tests/a.test.js': `import { check } from './helpers/check.js'\n${UNLABELLED['tests/a.test.js']}`,
  }
  const root = tempFolder(files)
  const { options, asked } = agent(HONEST)
  const { run } = await traceIn(root, options)
  touch(root, 'src/export.js')
  writeFiles(root, { 'tests/c.test.js': testFile('unrelated') })
  const unchanged = await traceIn(root, options)
  assert.deepEqual([origins(unchanged), unchanged.run.attempts], [[run.id, run.id], []])
  assert.ok(
    Object.values(reportsIn(root))
      .join()
      .includes(`run ${run.id.slice(0, 12)}`),
  )
  assert.deepEqual(
    (await traceIn(root, options)).run.uses.map(({ hash }) => hash),
    [run.id],
  )

  touch(root, 'tests/b.test.js')
  assert.deepEqual(origins(await traceIn(root, options)), [run.id, null])
  touch(root, helper, files)
  await traceIn(root, options)
  writeFiles(root, { [STORY]: files[STORY].replace('left out', 'never included') })
  await traceIn(root, options)
  await traceIn(root, { ...options, fresh: true })
  assert.deepEqual(asked(), [['AC-1', 'AC-2'], ['AC-2'], ['AC-1'], ['AC-2'], ['AC-1', 'AC-2']])
})

test('asks again under other levels or instructions, and about a gap when any test changed', async () => {
  const root = tempFolder(UNLABELLED)
  const { options, asked } = agent([first, refusal])
  await traceIn(root, options)
  await traceIn(root, options)
  writeFiles(root, { 'tests/c.test.js': testFile('new') })
  await traceIn(root, options)
  await traceIn(root, { ...options, coverageLevels: ['e2e'] })
  writeFiles(root, { '_bmad/custom/bmad-tea-trace.toml': '[workflow]\npersistent_facts = ["Be strict"]\n' })
  await traceIn(root, options)
  assert.deepEqual(asked(), [['AC-1', 'AC-2'], ['AC-2'], ['AC-1', 'AC-2'], ['AC-1', 'AC-2']])
})

test('builtin holds the gate on earlier judgements, in any scope, until a cited test changes', async () => {
  const root = tempFolder({
    ...UNLABELLED,
    'docs/4-3-twin.md': story(['AC-1: A tenant can be exported'], 'Story 4.3: Twin'),
  })
  await traceIn(root, agent(HONEST).options)
  assert.equal(gateOf(await traceIn(root))[0], 'PASS')
  assert.equal(gateOf(await traceIn(root, { fresh: true }))[0], 'FAIL')
  assert.deepEqual(coverageOf(await traceIn(root, { target: undefined })), ['FULL', 'FULL', 'NONE'])
  writeFiles(root, { 'tests/a.test.js': testFile('skip exports a tenant') })
  assert.deepEqual(coverageOf(await traceIn(root)), ['NONE', 'FULL'])
  writeFiles(root, UNLABELLED)
  assert.equal(gateOf(await traceIn(root))[0], 'PASS')
})

test('a refused label stays refused when other tests change, and a new label counts', async () => {
  const root = tempFolder({ ...LABELLED, 'tests/a.test.js': UNLABELLED['tests/a.test.js'] })
  await traceIn(root, agent([first, refusal]).options)
  writeFiles(root, { 'tests/c.test.js': testFile('unrelated') })
  assert.deepEqual(coverageOf(await traceIn(root, { trustDeclared: true })), ['FULL', 'NONE'])
  writeFiles(root, { 'tests/c.test.js': testFile('AC-2 really leaves others out') })
  assert.deepEqual(gateOf(await traceIn(root)), ['CONCERNS', 'declared-links'])
})

test('the newest judgement wins, even once it has lapsed, until a rollback revokes it', async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root, agent(HONEST).options)
  const partial = { id: 'AC-2', coverage: 'PARTIAL', tests: first.tests }
  await traceIn(root, { ...agent([first, partial]).options, fresh: true })
  await withProject(root, (project) => rollback(project))
  assert.deepEqual(coverageOf(await traceIn(root)), ['FULL', 'FULL'])
  await traceIn(root, { ...agent([first, partial]).options, fresh: true })
  assert.deepEqual(coverageOf(await traceIn(root)), ['FULL', 'PARTIAL'])
  touch(root, 'tests/a.test.js')
  assert.deepEqual(coverageOf(await traceIn(root)), ['NONE', 'NONE'])
})

test('an imported run lends no judgement', async () => {
  const root = tempFolder(UNLABELLED)
  const { run } = await traceIn(root, agent(HONEST).options)
  await withProject(root, ({ store }) =>
    transact(store, (transaction) => transaction.commit('import', (state) => state.addRun(run, 'imported', ''))),
  )
  assert.deepEqual(coverageOf(await traceIn(root)), ['NONE', 'NONE'])
})

const staleness = (root) =>
  withProject(root, async (project) => (await findStaleness(project, publishedRuns(project))).flat())

test('a verdict goes stale with its criteria, tests and inputs, and with nothing else', async () => {
  const root = tempFolder(LABELLED)
  await traceIn(root)
  writeFiles(root, {
    'README.md': '# Read me\n',
    'src/export.js': 'export const run = () => 2\n',
    'tests/c.test.js': testFile('other'),
  })
  assert.deepEqual(await staleness(root), [])
  touch(root, STORY)
  writeFiles(root, { 'tests/b.test.js': null, '_bmad-output/test-artifacts/gate-waivers.md': '' })
  assert.deepEqual(await staleness(root), [
    'input added: _bmad-output/test-artifacts/gate-waivers.md',
    `requirements modified: ${STORY}`,
    'test removed: tests/b.test.js',
  ])
})

test('a whole-project verdict with gaps goes stale with a new test or story', async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root, { target: undefined })
  writeFiles(root, {
    'README.md': '# Read me\n',
    'docs/4-3.md': story(['AC-1: More'], 'Story 4.3: More'),
    'tests/c.test.js': testFile('Story 4.2 AC-1'),
  })
  assert.deepEqual(await staleness(root), ['requirements added: docs/4-3.md', 'test added: tests/c.test.js'])
})

test('explains in which run a criterion last changed', async () => {
  const root = tempFolder(UNLABELLED)
  const oldest = await traceIn(root)
  writeFiles(root, { 'tests/a.test.js': LABELLED['tests/a.test.js'] })
  const changed = await traceIn(root)
  await traceIn(root)
  await withProject(root, (project) => {
    const [[one], [two]] = ['ac1', '4.2 AC-2'].map((id) => explainCriterion(project, id))
    assert.deepEqual(
      [one.since.run.id, one.since.change.before, one.criterion.coverage],
      [changed.run.id, 'NONE', 'FULL'],
    )
    assert.deepEqual([two.since.run.id, two.since.change], [oldest.run.id, null])
  })
})

test("another story's test leaves a gap current, unless an agent judged that gap", async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root)
  writeFiles(root, { 'tests/c.test.js': testFile('Story 9.1 AC-1 pays') })
  assert.deepEqual(await staleness(root), [])
  await traceIn(root, agent([first, refusal]).options)
  writeFiles(root, { 'tests/d.test.js': testFile('pays twice') })
  assert.deepEqual(await staleness(root), ['test added: tests/d.test.js'])
})

test('a verdict goes stale when a new story makes its labels ambiguous', async () => {
  const root = tempFolder(LABELLED)
  await traceIn(root)
  writeFiles(root, { 'docs/4-3.md': story(['AC-1: More'], 'Story 4.3: More') })
  assert.equal((await staleness(root))[0], 'the link of AC-1 changed: tests/a.test.js')
})

test('the chain of linked runs stays short however often the agent is asked', async () => {
  const root = tempFolder(UNLABELLED)
  const { options, asked } = agent(HONEST)
  const runs = [await traceIn(root, options)]
  for (let edit = 1; edit <= MAX_CHAIN_LENGTH + 1; edit++) {
    const path = `tests/${'ab'[edit % 2]}.test.js`
    writeFiles(root, { [path]: `${UNLABELLED[path]}// ${edit}\n` })
    runs.push(await traceIn(root, options))
  }
  assert.deepEqual(
    runs.map(({ run }) => run.uses.length),
    [0, 1, 1, 1, 1, 1, 0, 1],
  )
  assert.ok(
    asked()
      .slice(1)
      .every((ids) => ids.length === 1),
  )
  assert.deepEqual(origins(runs[6]), [null, runs[5].run.id])
  writeFiles(root, { 'tests/b.test.js': `${UNLABELLED['tests/b.test.js']}// 5\n` })
  await withProject(root, (project) => rollback(project))
  const adopted = await traceIn(root)
  assert.deepEqual(
    [origins(adopted), adopted.run.uses.map(({ hash }) => hash)],
    [[runs[6].run.id, runs[5].run.id], [runs[6].run.id]],
  )
})

test("a verdict goes stale when another scope's newer judgement contradicts it", async () => {
  const root = tempFolder(UNLABELLED)
  await traceIn(root, agent(HONEST).options)
  const { run } = await traceIn(root, { ...agent([first, refusal]).options, target: undefined, fresh: true })
  assert.deepEqual(await staleness(root), [`AC-2 was judged NONE in run ${run.id.slice(0, 12)}`])
})
