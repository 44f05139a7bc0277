import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { assertClean } from '../../support/clean.ts'
import {
  allowProgram,
  env,
  executable,
  git,
  readText,
  teaJson,
  tempFolder,
  tempRepository,
} from '../../support/project.ts'
import { contentsOf, create, plan, replace, tavoJson } from '../../support/tavo.ts'

for (const program of ['unshare', 'mount']) allowProgram(program)

/** Runs a script with mounts of its own, in which `tavo` is ours. */
function isolated(cwd, script) {
  const whole = `set -e; tavo() { node "$TAVO" "$@"; }; ${script}`
  const result = spawnSync('unshare', ['-m', 'bash', '-c', whole], {
    cwd,
    env: { ...env, TAVO: executable('tavo') },
    encoding: 'utf8',
  })
  assert.equal(result.status, 0, result.stdout + result.stderr)
  return result.stdout
}

for (const hasStore of [false, true]) {
  test(`changes and verifies where .git is read-only, ${hasStore ? 'with' : 'without'} a store in it`, async () => {
    const edit = plan(replace('a', 'old', [1, 1, 1, 4], 'new'), create('.env', 'A=1'))
    const root = tempRepository({ a: 'old', '.gitignore': '.env\nreceipt.json\n', 'plan.json': JSON.stringify(edit) })
    if (hasStore) teaJson(root, ['snapshot'])
    const before = contentsOf(join(root, '.git'))
    const output = isolated(
      root,
      `mount --bind .git .git; mount -o remount,bind,ro .git; if touch .git/probe 2>/dev/null; then exit 9; fi
       tavo change --from-json plan.json --dry-run >/dev/null; test ! -e .tea-store
       tavo change --from-json plan.json >receipt.json; tavo verify --receipt receipt.json --json`,
    )
    const { run } = JSON.parse(output).data.receipt
    assert.deepEqual(contentsOf(join(root, '.git')), before)
    assert.equal(git(root, 'status', '--porcelain'), 'M a')

    tavoJson(root, ['change', '--from-json', 'plan.json', '--dry-run'], 1)
    assert.deepEqual(contentsOf(join(root, '.git')), before)
    assert.equal(tavoJson(root, ['verify', '--receipt', 'receipt.json', '--json']).data.receipt.run, run)
    teaJson(root, ['undo'])
    assert.deepEqual(
      [readText(root, 'a'), fs.existsSync(join(root, '.env')), fs.existsSync(join(root, '.tea-store'))],
      ['old', false, false],
    )
    assert.equal(teaJson(root, ['replay', run]).data.match, true)
    await assertClean(root)
  })
}

test('a full disk or a limit on file size leaves every file as it was', () => {
  const old = 'x'.repeat(300_000)
  const edit = plan(replace('a', 'a', [1, 1, 1, 2], 'A'), replace('big', old, [1, 1, 1, 2], 'y'))
  const source = tempFolder({ a: 'a', big: old, 'plan.json': JSON.stringify(edit) })
  for (const limit of [
    'mount -t tmpfs -o size=800k none .; cd "$PWD"; cp "$1"/* .',
    'cp "$1"/* .; trap "" XFSZ; ulimit -f 100',
  ]) {
    const copy = tempFolder()
    const script = `set -- ${source}; (${limit}; tavo change --from-json plan.json || true); cp "$PWD"/{a,big} ${copy}`
    const { data, diagnostics } = JSON.parse(isolated(tempFolder(), script))
    assert.deepEqual([data.transaction, diagnostics[1].file], ['rolled-back', 'big'])
    assert.ok(readText(copy, 'a') === 'a' && readText(copy, 'big') === old)
  }
})
