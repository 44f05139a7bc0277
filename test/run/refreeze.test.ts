import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { join, relative } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { deserialize, serialize } from 'node:v8'
import { prepareRefreeze } from '../../src/run/project-watch/refreeze.ts'
import { readCache, writeCache } from '../../src/store/cache.ts'
import { realDisk } from '../../src/store/disk.ts'
import { freezeProject } from '../../src/store/freeze.ts'
import { realHost } from '../../src/store/host.ts'
import { sha256 } from '../../src/store/link.ts'
import { Scratch } from '../../src/store/scratch.ts'
import { readTreeFile } from '../../src/store/tree.ts'
import { diffTrees } from '../../src/store/tree-diff.ts'
import { readTestRunFacts } from '../../src/verify/junit/recorded.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { runTests } from '../../src/workflows/test-run.ts'
import { env, executable, git, open, tempFolder, writeFiles } from '../support/project.ts'

const TICK_MS = 20
/** More than a spot check reads. */
const NEWER_FILES = 520

/** `files` are too old for the spot check, and by the host's clock too old to be doubted. */
async function agedProject(files, host = {}) {
  const root = tempFolder(files)
  git(root, 'init', '-q')
  for (const path of Object.keys(files)) fs.utimesSync(join(root, path), 1000, 1000)
  await sleep(TICK_MS)
  writeFiles(root, Object.fromEntries(Array.from({ length: NEWER_FILES }, (_, index) => [`newer/${index}`, ''])))
  return open(root, { host: { ...realHost, now: () => new Date(Date.now() + 5000), ...host } })
}

async function changedBy(project, script) {
  const { run } = await runTests(project, { argv: ['sh', '-c', script] })
  return readTestRunFacts(project.store.objects, run).changes.map(({ path }) => path)
}

const cacheNames = ({ store }) => fs.readdirSync(`${store.path}/cache`).filter((name) => name.startsWith('stat-'))

/** Makes the cache say that the file with `real` in it has `claimed` in it. Returns the cache's file. */
function poison(project, real, claimed) {
  const [name] = cacheNames(project)
  const cache = deserialize(readCache(project.store, name))
  const at = cache.hashes.indexOf(sha256(real), 0, 'hex')
  assert.ok(at >= 0)
  cache.hashes.write(sha256(claimed), at, 'hex')
  writeCache(project.store, name, serialize(cache))
  return `${project.store.path}/cache/${name}`
}

test('finds every change that reading all files finds, and reads no old file that was left alone', async () => {
  const names = ['alone', 'edited', 'reverted', 'left', 'right', 'hidden', 'mode', 'gone', 'twin', 'dir/a', 'other/a']
  const files = Object.fromEntries([...names, 'shown'].map((name, index) => [name, `text ${index + 10}`]))
  const opened = []
  const disk = { ...realDisk, open: (path, ...rest) => opened.push(path) && realDisk.open(path, ...rest) }
  const project = await agedProject({ ...files, '.gitignore': 'shown\n.env\n' }, { disk })
  await snapshot(project)
  opened.length = 0
  const changed = await changedBy(
    project,
    `printf 'text XX' > edited; touch -r alone edited
     printf 'text XX' > reverted; printf '${files.reverted}' > reverted; touch -r alone reverted
     mv left t; mv right left; mv t right
     mv dir t; mv other dir; mv t other
     printf 'hidden\\n.env\\n' > .gitignore
     chmod +x mode; rm gone; ln -s twin .env; : > added`,
  )
  const expected = '.gitignore added dir/a edited gone hidden left mode other/a right shown twin'
  assert.deepEqual(changed.sort(), expected.split(' '))
  const read = opened.map((path) => relative(project.root, path))
  assert.deepEqual([read.includes('reverted'), read.includes('alone')], [true, false])
  assert.deepEqual(await changedBy(project, 'rm .env'), ['twin'])
})

test('an edit within the clock tick of the file’s last one is found', async () => {
  let first: fs.Stats | undefined
  const lstat = (path) => (path.endsWith('/racy') ? (first ?? realDisk.lstat(path)) : realDisk.lstat(path))
  const project = await agedProject(
    { racy: 'old' },
    { disk: { ...realDisk, lstat }, now: () => new Date(first?.ctimeMs ?? 0) },
  )
  first = lstat(`${project.root}/racy`)
  assert.deepEqual(await changedBy(project, 'printf new > racy'), ['racy'])
})

test('each of several later freezes compares with the first, and sees a nested repository move', async () => {
  const project = await agedProject({ a: 'old', 'nested/file': '' })
  const commit = () => git(`${project.root}/nested`, 'commit', '-q', '--allow-empty', '-m', 'next')
  git(`${project.root}/nested`, 'init', '-q')
  commit()
  await sleep(TICK_MS)
  for (let index = 0; index < NEWER_FILES; index++) fs.chmodSync(`${project.root}/newer/${index}`, 0o644)
  const { remember, again } = prepareRefreeze(project)
  const scratch = new Scratch(project.store.objects)
  const before = await freezeProject(project, scratch, remember)
  const changed = async () => {
    const { tree } = await freezeProject(project, scratch, again)
    return Array.from(diffTrees(scratch.objects, before.tree, tree), ({ path }) => path)
  }
  assert.deepEqual(await changed(), [])
  writeFiles(project.root, { a: 'new' })
  commit()
  assert.deepEqual(await changed(), ['a', 'nested'])
})

test('a stat cache that a command wrote does not outlive its run, and one that it left alone does', async () => {
  const project = await agedProject({ code: 'real', other: 'fake' })
  await changedBy(project, 'true')
  const file = poison(project, 'real', 'fake')
  const forged = join(tempFolder(), 'forged')
  fs.renameSync(file, forged)
  await changedBy(project, `cat '${forged}' > '${file}'`)
  const { run } = await runTests(project, { argv: ['sh', '-c', 'true'] })
  assert.equal(cacheNames(project).length, 1)
  // A new entry has the folder's tree made again from the rows.
  writeFiles(project.root, { added: '' })
  for (const tree of [run.input, (await snapshot(project)).tree])
    assert.equal(readTreeFile(project.store.objects, tree, 'code').toString(), 'real')
})

test('a stat cache is not believed after its run was killed', async () => {
  const project = await agedProject({ code: 'real', other: 'fake' })
  await snapshot(project)
  const file = poison(project, 'real', 'fake')
  const forged = join(tempFolder(), 'forged')
  fs.renameSync(file, forged)
  const script = `cat '${forged}' > '${file}'; echo written; sleep 5`
  const cli = spawn(process.execPath, [executable('tea'), 'run', '--', 'sh', '-c', script], { cwd: project.root, env })
  await once(cli.stdout, 'data')
  cli.kill('SIGKILL')
  await once(cli, 'exit')
  writeFiles(project.root, { added: '' })
  project.store.refresh()
  const { tree } = await snapshot(project)
  assert.equal(readTreeFile(project.store.objects, tree, 'code').toString(), 'real')
})

test('an edit that a forged stat cache hides is reported as a change, and the cache is dropped', async () => {
  const project = await agedProject({ code: 'fake', other: 'fake' })
  await sleep(TICK_MS)
  writeFiles(project.root, { code: 'real' })
  await snapshot(project)
  poison(project, 'real', 'fake')
  writeFiles(project.root, { added: '' })
  assert.deepEqual(await changedBy(project, 'true'), ['code'])
  assert.deepEqual(await changedBy(project, 'true'), [])
})

test('an old folder that only lost a file, to removal or to an ignore rule, is not taken as unchanged', async () => {
  const project = await agedProject({
    'a/b/gone': '1',
    'a/b/kept': '2',
    'c/hidden': '3',
    'c/kept': '4',
    'd/e/only': '5',
    'd/kept': '6',
  })
  const script = 'rm a/b/gone d/e/only; echo hidden >> .git/info/exclude'
  assert.deepEqual(await changedBy(project, script), ['a/b/gone', 'c/hidden', 'd/e/only'])
})
