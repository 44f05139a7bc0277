import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { loansProject, traceLoans } from '../support/loans.ts'
import { repositoryRoot, writeFiles } from '../support/project.ts'

// Libraries that load on demand can behave differently once bundled, which a test of the source would not show.
test('the built command reads configuration in YAML and in TOML', () => {
  const forms = {
    '_bmad/tea/config.yaml': 'test_artifacts: out\n',
    '_bmad/config.toml': '[modules.tea]\ntest_artifacts = "out"\n',
  }
  for (const [path, text] of Object.entries(forms)) {
    const root = loansProject()
    writeFiles(root, { [path]: text })
    assert.ok(traceLoans(root).artifacts.matrix.startsWith(join(root, 'out/trace/')))
  }
})

test('the built library exports all that its source does', async () => {
  const [built, source] = [await import('../../dist/index.mjs'), await import('../../src/index.ts')]
  assert.deepEqual(Object.keys(built), Object.keys(source))
  assert.deepEqual(
    Object.keys(built).filter((name) => built[name] === undefined),
    [],
  )
  const { bin } = JSON.parse(fs.readFileSync(join(repositoryRoot, 'package.json'), 'utf8'))
  for (const path of Object.values(bin)) fs.accessSync(join(repositoryRoot, path), fs.constants.X_OK)
})
