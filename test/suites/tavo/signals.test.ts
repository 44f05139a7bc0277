import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { assertClean } from '../../support/clean.ts'
import { env, executable, readText, tempFolder } from '../../support/project.ts'
import { codesOf, plan, replace, tavo, tavoJson } from '../../support/tavo.ts'

const names = Array.from({ length: 100 }, (_, index) => `f${index}.txt`)
const edits = JSON.stringify(plan(...names.map((name) => replace(name, 'old', [1, 1, 1, 4], 'new'))))
const versionsIn = (root) => [...new Set(names.map((name) => readText(root, name)))].sort()

/** Applies the plan in a process that signals itself just after it has replaced one of the files. */
function interrupt(signal, file) {
  const root = tempFolder({ ...Object.fromEntries(names.map((name) => [name, 'old'])), 'plan.json': edits })
  const hook = `const fs = require('node:fs'), rename = fs.renameSync
    fs.renameSync = (from, to) => { rename(from, to); if (String(to).endsWith('/${file}')) process.kill(process.pid, '${signal}') }`
  const NODE_OPTIONS = `--require ${join(tempFolder({ 'hook.cjs': hook }), 'hook.cjs')}`
  return { root, ...tavo(root, ['change', '--from-json', 'plan.json'], { env: { NODE_OPTIONS } }) }
}

test('after SIGKILL, verify fails and the same plan applies in full', async () => {
  for (const file of ['f0.txt', 'f50.txt', 'f99.txt']) {
    const { root, signal } = interrupt('SIGKILL', file)
    assert.deepEqual([signal, readText(root, file)], ['SIGKILL', 'new'])
    assert.equal(codesOf(tavoJson(root, ['verify', '--files', file, '--json'], 1))[0], 'change-interrupted')
    tavoJson(root, ['change', '--from-json', 'plan.json', '--dry-run'])
    tavoJson(root, ['change', '--from-json', 'plan.json'])
    assert.deepEqual(versionsIn(root), ['new'])
    await assertClean(root)
  }
})

test('verify sees an interrupted change after its lease has been cleaned away', () => {
  const { root } = interrupt('SIGKILL', 'f50.txt')
  fs.rmSync(join(root, '.tea-lease'), { recursive: true })
  assert.equal(codesOf(tavoJson(root, ['verify', '--files', 'f0.txt', '--json'], 1))[0], 'change-interrupted')
})

test('SIGTERM and SIGINT wait for the files to be whole', () => {
  for (const signal of ['SIGTERM', 'SIGINT']) {
    const { root, stdout } = interrupt(signal, 'f50.txt')
    assert.deepEqual([JSON.parse(stdout).data.transaction, versionsIn(root)], ['committed', ['new']])
  }
})

test('of two processes racing for one large file, exactly one commits', async () => {
  const old = 'x'.repeat(4 << 20)
  for (let round = 0; round < 8; round++) {
    const plans = ['1', '2'].map((text) => [
      `${text}.json`,
      JSON.stringify(plan(replace('big', old, [1, 1, 1, 1], text))),
    ])
    const root = tempFolder({ big: old, ...Object.fromEntries(plans) })
    const race = ([name]) =>
      new Promise((resolve) => {
        const args = [executable('tavo'), 'change', '--from-json', name]
        execFile(process.execPath, args, { cwd: root, env }, (_, stdout) =>
          resolve(JSON.parse(stdout).data.transaction),
        )
      })
    const endings = await Promise.all(plans.map(race))
    assert.deepEqual(endings.toSorted(), ['committed', 'rejected'])
    assert.ok(readText(root, 'big') === `${endings.indexOf('committed') + 1}${old}`)
  }
})
