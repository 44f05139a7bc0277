import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as v from 'valibot'
import { parseArguments } from '../../src/commands/arguments.ts'
import { escapeControls, safeJson } from '../../src/commands/text.ts'
import { EnvelopeSchema } from '../../src/envelope.ts'
import {
  env,
  executable,
  git,
  readText,
  tea,
  teaJson,
  tempFolder,
  tempRepository,
  writeFiles,
} from '../support/project.ts'

const bytes = Buffer.from([0xff, 0, 0x1b, 13, 10])
const root = tempRepository({
  'a.txt': 'one\ntwo\n',
  'gone.txt': 'bye',
  'bin.dat': bytes,
  big: 'line\n'.repeat(1e5),
  '.env': 'A=1',
})
const first = teaJson(root, ['snapshot', '-m', 'first \x1b[2J']).data
writeFiles(root, { 'a.txt': 'one\n2\n', 'gone.txt': null, 'new/b.txt': 'b\n' })
const second = teaJson(root, ['snapshot']).data

test('lists runs newest first, in an envelope that counts its own bytes', () => {
  const { stdout } = tea(root, ['--json', 'log'])
  const envelope = v.parse(EnvelopeSchema, JSON.parse(stdout))
  assert.equal(envelope.metrics.bytes, Buffer.byteLength(stdout) - 1)
  assert.deepEqual(
    envelope.data.runs.map(({ id, kind, status }) => [id, kind, status]),
    [second, first].map(({ run }) => [run, 'snapshot', 'completed']),
  )
})

test('gives patches that turn one run into the other', () => {
  const { files } = teaJson(root, ['diff', 'latest~1', 'latest']).data
  assert.deepEqual(
    files.map(({ path, change }) => `${change} ${path}`),
    ['modified a.txt', 'removed gone.txt', 'added new/b.txt'],
  )
  const copy = join(tempFolder(), 'copy')
  assert.deepEqual(teaJson(root, ['restore', first.run, '--to', copy]).data.skipped, [
    { path: '.env', reason: 'withheld' },
  ])
  writeFiles(copy, { patch: files.map(({ patch }) => patch).join('') })
  git(copy, 'apply', 'patch')
  assert.deepEqual(
    [readText(copy, 'a.txt'), readText(copy, 'new/b.txt'), fs.existsSync(join(copy, 'gone.txt'))],
    ['one\n2\n', 'b\n', false],
  )
  assert.equal(teaJson(root, ['restore', 'latest', '--to', copy], 2).diagnostics[0].code, 'FOLDER_NOT_EMPTY')
})

test('prints exact bytes, and is quiet when the pipe closes', () => {
  assert.deepEqual(tea(root, ['cat', 'latest:input/bin.dat'], { encoding: 'buffer' }).stdout, bytes)
  const piped = spawnSync('sh', ['-c', `node ${executable()} cat latest:input/big | head -1`], {
    cwd: root,
    env,
    encoding: 'utf8',
  })
  assert.deepEqual([piped.stdout, piped.stderr], ['line\n', ''])
})

test('a mistake gets one message with the next step, and an envelope with --json', () => {
  const { status, stdout, stderr } = tea(root, ['cat', 'latest:a.txt'])
  const id = second.run.slice(0, 12)
  assert.deepEqual(
    [status, stdout, stderr],
    [2, '', `tea: Run ${id} has no file "a.txt".\nNext: Did you mean ${id}:input/a.txt?\n`],
  )
  assert.equal(teaJson(root, ['log', '--knid', 'trace'], 2).diagnostics[0].suggestedFix, 'Did you mean --kind?')
  assert.equal(teaJson(root, ['stauts'], 2).ok, false)
})

test('stored text cannot act on a terminal or a CI runner', () => {
  assert.match(tea(root, ['show', first.run]).stdout, /first \\x1b\[2J/)
  const text = 'a\r\n  ::error::x\n##[group]\u202e\u009b'
  assert.equal(escapeControls(text), 'a\\x0d\n  :\\:error::x\n##\\[group]\\u202e\\x9b')
  assert.doesNotMatch(safeJson({ text }), /::|##\[|[^ -~]/)
  assert.equal(JSON.parse(safeJson({ text })).text, text)
})

test('reading a project with no store makes none', () => {
  const empty = tempFolder()
  assert.deepEqual(teaJson(empty, ['log']).data.runs, [])
  assert.deepEqual(teaJson(empty, ['status']).data.published, [])
  assert.deepEqual(fs.readdirSync(empty), [])
})

test('keeps values as typed, and refuses what it does not know', () => {
  const options = { id: { value: 'id' }, arg: { value: 'arg', repeats: true, takesFlags: true }, 'dry-run': {} }
  const parse = (line) => parseArguments('x', { options, examples: ['x'] }, line.split(' ')).flags
  assert.deepEqual(parse('--id 1.10 --arg --foo --arg=007'), { id: '1.10', arg: ['--foo', '007'], 'dry-run': false })
  for (const line of [
    '--dryrun',
    '--dry-run=false',
    '--id',
    '--id --dry-run',
    '--id 1 --id 2',
    'extra',
    '--constructor',
  ]) {
    assert.throws(() => parse(line), { code: 'USAGE' }, line)
  }
})
