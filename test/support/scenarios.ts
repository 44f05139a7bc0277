import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { TeaError } from '../../src/errors.ts'
import { sha256 } from '../../src/store/link.ts'
import { publish, rollback } from '../../src/store/publication.ts'
import { undo } from '../../src/store/undo.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { change } from '../../src/workflows/tavo/change.ts'
import { trace } from '../../src/workflows/trace/trace.ts'
import { writeFiles } from './project.ts'
import { seededBytes } from './random.ts'
import { recordReports } from './runs.ts'
import { collect, editFiles, filesHolding, forget, purge, snapshotMany } from './upkeep.ts'

const files = { 'src/a.txt': 'alpha', 'src/b.txt': 'beta', 'run.sh': 'true', '.env': 'KEY=old' }
const EDITS = {
  'src/a.txt': 'changed',
  'src/b.txt': null,
  'new/deep/c.txt': 'new',
  'run.sh': 'false',
  '.env': 'KEY=new',
}
const SECRET = seededBytes('secret', 4000)

async function publishReports(project, reports, outcome, acknowledge = (_id) => {}) {
  const run = await recordReports(project, 'k', reports, outcome)
  acknowledge(run.id)
  await publish(project, run)
}
const publishFirst = (project) => publishReports(project, { 'out/r.md': 'one', 'out/gate.json': 'FAIL' }, 'FAIL')
const publishSecond = (project, acknowledge?) =>
  publishReports(project, { 'out/r.md': 'two', 'out/gate.json': null, 'more/s.md': 'new' }, 'PASS', acknowledge)
const takeSnapshot = async (project, acknowledge) => acknowledge((await snapshot(project)).run.id)
const traceStory = (project) => trace(project, { agent: 'builtin', target: 'docs/1.1.story.md', trustDeclared: true })
const purgeSecret = (project) => purge(project, SECRET)

/** The commands that faults are injected into. See `stage` in faults.ts. */
export const SCENARIOS = {
  'first snapshot': { files, act: takeSnapshot },
  'snapshot that merges packs': { files, prepare: (project) => snapshotMany(project, 16), act: takeSnapshot },
  publication: { files, prepare: publishFirst, act: publishSecond },
  trace: {
    files: {
      'docs/1.1.story.md': '# Story 1.1: Loans\n\n## Acceptance Criteria\n\n1. A book can be lent.\n',
      'tests/loan.test.js': "test('something else', () => { assert.ok(lend()) })\n",
    },
    async prepare(project) {
      await traceStory(project)
      writeFiles(project.root, { 'tests/loan.test.js': "test('Story 1.1 AC1 lends', () => { assert.ok(lend()) })\n" })
    },
    act: async (project, acknowledge) => acknowledge((await traceStory(project)).run.id),
  },
  'tavo change': {
    files,
    async act(project, acknowledge) {
      const range = { start: { line: 1, column: 1 }, end: { line: 1, column: 3 } }
      const operations = [
        { id: 'a', kind: 'replace-range', file: 'src/a.txt', expectedSha256: sha256('alpha'), range, text: 'AL' },
        { id: 'b', kind: 'delete-file', file: 'src/b.txt', expectedSha256: sha256('beta') },
        { id: 'c', kind: 'create-file', file: 'new/deep/c.txt', content: 'new' },
      ]
      const { receipt, diagnostics, run } = await change(project, { schemaVersion: 1, operations })
      if (receipt?.transaction === 'committed') return acknowledge(run.id)
      throw new TeaError(receipt ? 'NOT_COMMITTED' : 'ROLLBACK_FAILED', JSON.stringify(diagnostics), { hint: '' })
    },
  },
  rollback: {
    files,
    prepare: (project) => publishFirst(project).then(() => publishSecond(project)),
    act: (project) => rollback(project),
  },
  'change of files': {
    files,
    async prepare(project) {
      fs.chmodSync(join(project.root, 'run.sh'), 0o750)
      await snapshot(project)
    },
    act: (project) => editFiles(project, EDITS),
  },
  undo: { files, prepare: (project) => editFiles(project, EDITS), act: (project) => undo(project) },
  'forget and gc': {
    files,
    prepare: (project) => snapshotMany(project, 3),
    act: (project) => forget(project, { keepLast: 2 }).then(() => collect(project)),
  },
  'gc that folds the log': {
    files,
    prepare: (project) => snapshotMany(project, 32),
    act: collect,
  },
  purge: {
    files: { ...files, 'leak.bin': SECRET },
    async prepare(project) {
      await snapshotMany(project, 2)
      await editFiles(project, { 'leak.bin': null })
      writeFiles(project.store.path, { 'vault/0123456789abcdef': SECRET })
    },
    act: purgeSecret,
    async afterwards(project, wasDone) {
      const holding = () => filesHolding(project.store.path, SECRET.subarray(2000, 2032))
      if (!project.store.objects.isPurged(sha256(SECRET))) return assert.notDeepEqual(holding(), [])
      if (!wasDone) await purgeSecret(project)
      assert.deepEqual(holding(), [])
    },
  },
}
