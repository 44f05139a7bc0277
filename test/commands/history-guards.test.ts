import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { mock, test } from 'node:test'
import { parseArguments } from '../../src/commands/arguments.ts'
import { patchText } from '../../src/commands/patch-text.ts'
import { Terminal } from '../../src/commands/terminal.ts'
import { flowing, renderStyles } from '../../src/commands/text.ts'
import { watchedHost } from '../../src/commands/watched-host.ts'
import { realDisk } from '../../src/store/disk.ts'
import { readFile } from '../../src/store/disk-files.ts'
import { patchOf } from '../../src/store/patch.ts'
import { restoreTree } from '../../src/store/restore.ts'
import { resolveRev } from '../../src/store/revs.ts'
import { findRunFile } from '../../src/store/run-files.ts'
import { diffTrees } from '../../src/store/tree-diff.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { loansProject, STORY, traceLoans } from '../support/loans.ts'
import { env, executable, git, open, readText, tea, teaJson, tempFolder, writeFiles } from '../support/project.ts'

const MATRIX = '_bmad-output/test-artifacts/trace/traceability-matrix-story-1.1.story.md'
const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code)

test('git applies the patches of odd names, empty files, modes, links and line endings', async () => {
  const names = ['é 日本.txt', 'new\nline', 'q"uo\\te']
  const root = tempFolder({
    ...Object.fromEntries(names.map((name) => [name, 'old'])),
    gone: '',
    x: 'x',
    crlf: 'a\r\n',
  })
  writeFiles(root, { link: 'a file' })
  const project = await open(root)
  const before = await snapshot(project)
  writeFiles(root, Object.fromEntries(names.flatMap((name) => [name, `${name}2`]).map((name) => [name, 'new\n'])))
  writeFiles(root, { gone: null, empty: '', crlf: 'a\n', link: null })
  fs.chmodSync(join(root, 'x'), 0o755)
  fs.symlinkSync('x', join(root, 'link'))
  const after = await snapshot(project)

  const copy = tempFolder()
  await restoreTree(realDisk, project.store.objects, before.tree, copy)
  const patch = Array.from(diffTrees(project.store.objects, before.tree, after.tree), (each) =>
    patchOf(project.store.objects, each),
  ).join('')
  git(copy, 'apply', join(tempFolder({ patch }), 'patch'))
  assert.equal((await snapshot(await open(copy))).tree.hash, after.tree.hash)
  const shown = renderStyles(patchText(patch), false)
  assert.match(shown, /^-a\^M\n\+a$/m)
  assert.match(shown, /^--- a\/é 日本.txt$/m)
})

test('a name that is no run or file gets the likely one', async () => {
  const root = loansProject()
  const id = traceLoans(root).run.slice(0, 12)
  const project = await open(root)
  const hints = {
    HEAD: 'Did you mean latest?',
    'latest^^': 'Did you mean latest~2?',
    lates: 'Did you mean latest?',
    'story-1.1': 'Did you mean runs/trace/story-1.1.story?',
    'package.json': 'Did you mean latest:input/package.json?',
    'latest:input': /takes a run alone/,
    abc: /at least four digits/,
    nonsense: /`tea log` lists/,
  }
  for (const [rev, hint] of Object.entries(hints)) await assert.rejects(resolveRev(project, rev), { hint }, rev)
  const run = await resolveRev(project, 'latest')
  assert.throws(() => findRunFile(project.store.objects, run, 'input/scr/libary.js'), {
    hint: `Did you mean ${id}:input/src/library.js?`,
  })
  assert.match(teaJson(root, ['diff'], 2).diagnostics[0].message, new RegExp(`^No run comes before ${id},`))
  assert.deepEqual(teaJson(root, ['diff', `${id}..latest`]).data.files, [])
  assert.equal(teaJson(root, ['commit'], 2).diagnostics[0].suggestedFix, 'Did you mean `tea snapshot`?')
})

test('status --check cannot pass where it compared nothing', () => {
  const root = loansProject()
  assert.deepEqual(codesOf(teaJson(root, ['status', '--check'], 1)), ['NOTHING_PUBLISHED'])
  assert.deepEqual(codesOf(teaJson(root, ['status', '--check', '--store', 'mistyped'], 2)), ['NO_STORE'])
  const { run } = traceLoans(root)
  teaJson(root, ['status', '--check'])
  const store = join(tempFolder(), 'store')
  fs.renameSync(join(root, '.git/tea-store'), store)
  fs.rmSync(root, { recursive: true })
  const { data } = teaJson(tempFolder(), ['status', '--check', '--store', store], 1)
  assert.deepEqual(data.elsewhere, [{ scope: 'trace/story-1.1.story', key: 'story-1.1.story', run, outcome: 'PASS' }])
})

test('the command that status offers makes the verdict current again, from a subfolder too', () => {
  const root = loansProject()
  traceLoans(root, ['--agent', 'builtin', '--trust-declared', '--output-dir', "the team's reports"])
  writeFiles(root, { [STORY]: `${readText(root, STORY)}\nA note.\n` })
  const cwd = join(root, 'src')
  const [{ command }] = teaJson(cwd, ['status']).nextActions
  assert.equal(spawnSync('sh', ['-c', `tea() { node ${executable()} "$@"; }; ${command}`], { cwd, env }).status, 0)
  const { published } = teaJson(cwd, ['status', '--check']).data
  assert.equal(published[0].outcome, 'PASS')
  assert.equal(fs.existsSync(join(root, '_bmad-output')), false)
})

test('says when it replaces a report that a person edited, and undo brings the edit back', () => {
  const root = loansProject()
  traceLoans(root)
  writeFiles(root, { [MATRIX]: 'my notes' })
  const { stderr } = tea(root, ['trace', '--agent', 'builtin', '--target', STORY])
  assert.equal(stderr, `tea-trace: ${MATRIX} had been edited. \`tea undo\` brings that version back.\n`)
  writeFiles(root, { [MATRIX]: 'more notes' })
  assert.deepEqual(teaJson(root, ['rollback']).data.overwritten, [MATRIX])
  teaJson(root, ['undo'])
  assert.equal(readText(root, MATRIX), 'more notes')
})

test('does not publish a run whose evidence is damaged', () => {
  const root = loansProject()
  const packs = join(root, '.git/tea-store/packs')
  writeFiles(root, { noise: randomBytes(4 << 20) })
  traceLoans(root)
  const [pack] = fs
    .readdirSync(packs)
    .map((name) => join(packs, name))
    .filter((path) => fs.statSync(path).size > 4 << 20)
  const bytes = fs.readFileSync(pack)
  bytes[5 << 19] ^= 1
  fs.rmSync(pack)
  fs.writeFileSync(pack, bytes)
  const [{ code, message }] = teaJson(root, ['publish', 'latest'], 1).diagnostics
  assert.equal(code, 'NOT_PUBLISHABLE')
  assert.match(message, /input\/noise is corrupt/)
})

test('a store with no runs in a subfolder does not hide the project', async () => {
  const root = tempFolder({ 'src/a': 'a' })
  await snapshot(await open(root))
  const cwd = join(root, 'src')
  const inner = await open(root, { projectRoot: 'src' })
  inner.store.create()
  assert.equal((await open(cwd)).root, root)
})

test('refuses an empty value, and a file where a folder is meant', async () => {
  const syntax = { options: { to: { value: 'dir' } }, examples: ['x'] }
  assert.throws(() => parseArguments('x', syntax, ['--to', '']), /empty value/)
  const root = tempFolder({ a: 'four' })
  await assert.rejects(open(root, { store: 'a' }), { code: 'NOT_A_STORE' })
  const project = await open(root)
  const { tree } = await snapshot(project)
  await assert.rejects(restoreTree(realDisk, project.store.objects, tree, join(root, 'a')), /is a file/)
  const counts = []
  await restoreTree(realDisk, project.store.objects, tree, tempFolder(), { onProgress: (count) => counts.push(count) })
  assert.deepEqual([counts, readText(root, 'a')], [[4], 'four'])
})

test('long work shows progress on a terminal, and clears it', async () => {
  const stderr = Object.assign(new PassThrough(), { isTTY: true })
  let shown = ''
  stderr.on('data', (chunk) => {
    shown += chunk
  })
  const terminal = new Terminal({ stdout: new PassThrough(), stderr, env: {} })
  await terminal.during('Waiting', () => once(stderr, 'data'))
  const { disk } = watchedHost(terminal)
  const file = join(tempFolder({ a: 'a' }), 'a')
  const write = mock.method(stderr, 'write')
  await terminal.during('Hashing', async () => {
    // The event loop is held, so only the reads can draw the line.
    for (let count = 0; count < 1e6 && write.mock.callCount() === 0; count++) readFile(disk, file)
  })
  await new Promise(setImmediate)
  assert.equal(shown.replace(/\d+ s/g, 'N s'), '\r\x1b[KWaiting (N s)\r\x1b[K\r\x1b[KHashing (N s)\r\x1b[K')
})

test('a narrow terminal gets prose broken between words, and commands whole', () => {
  const command = 'tea trace --agent builtin --target docs/stories/1.1.story.md'
  const text = `Next: ${flowing('Pick another run, then use `tea publish REV` to publish ::it')}\n${command}`
  const printed = (isTTY) => {
    const stdout = Object.assign(new PassThrough(), { isTTY, columns: 33 })
    new Terminal({ stdout, stderr: new PassThrough(), env: {} }).print(text)
    return stdout.read().toString().split('\n')
  }
  const wrapped = ['Next: Pick another run, then use', '      `tea publish REV` to', '      publish ::it', command, '']
  assert.deepEqual(printed(true), wrapped)
  assert.deepEqual(printed(false), renderStyles(`${text}\n`, false).split('\n'))
})

test('a closed stderr does not change the exit code', async () => {
  const child = spawn(process.execPath, [executable(), 'nonsense'], { env })
  child.stderr.destroy()
  assert.deepEqual(await once(child, 'exit'), [2, null])
})
