import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import manifest from '../../../package.json' with { type: 'json' }
import { whichTavo } from '../../../src/workflows/tavo/framework-cli.ts'
import { env, repositoryRoot, tea, tempFolder } from '../../support/project.ts'
import { STAND_IN_CLI, tempApp } from '../../support/tavo.ts'

const run = (cwd, program, ...args) =>
  execFileSync(program, args, {
    cwd,
    env: { ...env, npm_config_offline: 'true' },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim()
const pack = (folder) => join(folder, run(folder, 'npm', 'pack', '--silent'))

// Only the executables matter here, so the dependencies are left out and nothing is downloaded.
const { name, version, bin } = manifest
const ours = tempFolder({ 'package.json': JSON.stringify({ name, version, bin }) })
fs.cpSync(join(repositoryRoot, 'dist'), join(ours, 'dist'), { recursive: true })
const packages = { 'tea-store': pack(ours), '@tavojs/cli': pack(tempFolder(STAND_IN_CLI)) }

for (const order of [Object.keys(packages), Object.keys(packages).reverse()]) {
  test(`with ${order.join(' installed before ')}, each tavo can be reached and the doctor knows which npx runs`, () => {
    const root = tempApp({ '.gitignore': 'node_modules\n' })
    for (const each of order) run(root, 'npm', 'install', '--no-audit', packages[each])
    const owner = run(root, 'npx', 'tavo', '--version') === version ? 'tea-store' : '@tavojs/cli'
    assert.equal(whichTavo(root).owner, owner)
    assert.ok(tea(root, ['doctor']).stdout.includes(`\`npx tavo\` runs ${owner}`))
    assert.equal(run(root, 'npx', 'tea', 'tavo', '--version'), version)
    for (const words of [['tavo'], ['tea', 'tavo']])
      assert.equal(run(root, 'npx', ...words, 'build', '--a'), '["build","--a"]')
  })
}
