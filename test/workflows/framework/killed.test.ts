import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { recover } from '../../../src/run/recovery.ts'
import { undo } from '../../../src/store/undo.ts'
import { assertClean } from '../../support/clean.ts'
import { env, executable, git, open, readText, tempFolder, writeFiles } from '../../support/project.ts'
import { APP, agent, app, codesOf, setUpIn } from '../../support/setup.ts'

const SECRET = 'correct-horse-battery-staple'

/** Kills a set-up once its agent has run `script`, and returns when the moment of its death is on record. */
async function killAfter(root, script) {
  const done = `${tempFolder()}/done`
  const { args } = agent(`${script}; write('${done}', ''); setInterval(() => {}, 1000)`)
  const options = { cwd: root, env: { ...env, DEPLOY_TOKEN: SECRET }, stdio: 'ignore' }
  const child = spawn(process.execPath, [executable(), 'framework', ...args, '--env-pass', 'DEPLOY_TOKEN'], options)
  while (!fs.existsSync(done) && child.exitCode === null) await sleep(10)
  child.kill('SIGKILL')
  await once(child, 'exit')
  const spool = `${root}/.git/tea-store/spool`
  while (!fs.existsSync(`${spool}/${fs.readdirSync(spool)[0]}/watch.json.ended`)) await sleep(10)
  // Past the tick of the disk's clock.
  await sleep(30)
}

test('undo takes back what a killed set-up changed, and spares what was written after it', {
  timeout: 60_000,
}, async () => {
  const root = app({
    '.gitignore': '.env\n',
    '.env': 'TOKEN=old-secret-value',
    'docs/a.md': 'A',
    'docs/b.md': 'B',
    'notes/c.md': 'C',
  })
  fs.chmodSync(`${root}/package.json`, 0o640)
  await killAfter(
    root,
    `save({}); until(isSaved); fs.rmSync('docs/a.md'); fs.rmSync('package.json'); fs.symlinkSync('src', 'link')
    write(path.dirname(request.journal) + '/.tea-staged-0123456789abcdef', '')
    for (const file of ['package.json', '.env', 'docs/b.md', 'tests/unit/a.js']) write(file, process.env.DEPLOY_TOKEN)`,
  )
  writeFiles(root, { 'mine.txt': 'Mine', 'docs/b.md': 'Mine too' })
  fs.rmSync(`${root}/notes/c.md`)
  const project = await open(root)
  assert.equal((await recover(project)).sealed.length, 1)
  const { objects, state } = project.store
  for (const link of objects.walk(state.roots)) assert.ok(!objects.read(link).includes(SECRET))
  await undo(project)
  assert.deepEqual(git(root, 'status', '--porcelain').trim().split(/\n ?/), [
    'M docs/b.md',
    'D notes/c.md',
    '?? mine.txt',
  ])
  assert.deepEqual(
    ['package.json', '.env', 'docs/b.md'].map((path) => readText(root, path)),
    [APP['package.json'], 'TOKEN=old-secret-value', 'Mine too'],
  )
  assert.equal(fs.statSync(`${root}/package.json`).mode & 0o777, 0o640)
  assert.ok(!fs.existsSync(`${root}/tests`))
  await assertClean(root)
})

test('a Resume does not launder what a killed set-up changed', { timeout: 60_000 }, async () => {
  const root = app()
  await killAfter(root, "save({}); until(isSaved); write('src/price.js', 'export const total = () => 6')")
  const resume = () => setUpIn(root, 'create()', { operation: 'resume' })
  assert.deepEqual(codesOf(await resume()), ['STRAY_CHANGE'])
  writeFiles(root, APP)
  assert.deepEqual(codesOf(await resume()), [])
})
